"""The rarer pointwise functions, special functions and Fourier transforms."""

from . import floats, logarithms, short_time, windows  # noqa: F401 (each registers its ops)
