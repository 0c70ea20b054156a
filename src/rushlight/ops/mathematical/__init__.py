"""The rarer pointwise functions, special functions and Fourier transforms."""
