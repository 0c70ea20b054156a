"""Fourier transforms along one axis: plans for the compiled form, and NumPy for the rest.

Results go to a contiguous `out`. `sign` is the exponent's: -1 for a forward transform.
"""

from __future__ import annotations

import math
from functools import lru_cache

import numpy as np

from ..jit import loader, pool
from . import buffers
from .butterflies import RADICES, WIDEST, fourier
from .pointwise import LARGE, copy, dense

_CACHED = 256  # the points of a group that fill a first-level cache of 32 KiB
_LONGEST = 4096  # and those that fill half of a second-level one. Longer signals are split.


@lru_cache(maxsize=256)
def _radices(n: int) -> tuple[int, ...]:
    """The factors of `n`, or none if it has one that no butterfly serves."""
    found = []
    for radix in RADICES:
        while n % radix == 0:
            found.append(radix)
            n //= radix
    return tuple(found) if n == 1 else ()


def _passes(radices: tuple[int, ...], n: int, start: int) -> list[tuple[int, ...]]:
    """Rows of radix, start, stop, gap and twiddle step, which finish one cached block at a time."""
    size = gap = math.prod(radices)
    rows: list[tuple[int, ...]] = []
    for done, radix in enumerate(radices, 1):
        rows.append((radix, start, start + size, gap // radix, n // gap))
        gap //= radix
        if size > _CACHED:
            blocks = range(start, start + size, gap)
            return rows + [row for block in blocks for row in _passes(radices[done:], n, block)]
    return rows


def _floats(x: np.ndarray) -> np.ndarray:
    return x.view(x.real.dtype)


def _roots(numerators: np.ndarray, n: int, sign: int, dtype: np.dtype) -> np.ndarray:
    return np.exp(numerators * (sign * 2j * math.pi / n)).astype(np.result_type(dtype, 1j))


@lru_cache(maxsize=32)
def _plan(n: int, sign: int, dtype: np.dtype) -> tuple[np.ndarray, ...]:
    """The passes, where they leave each frequency, their twiddles, and those of a real signal."""
    radices = _radices(n)
    places = np.append(np.arange(n).reshape(radices).T, n)
    roots = _roots(np.arange(n), n, sign, dtype)
    turns = _roots(np.arange(n // 2 + 1), 2 * n, sign, dtype) * (sign * 1j)
    pairs = [_floats(table).reshape(-1, 2) for table in (roots, turns)]
    return np.array(_passes(radices, n, 0)), places, *pairs


@lru_cache(maxsize=2)
def _between_halves(rows: int, columns: int, sign: int, dtype: np.dtype) -> np.ndarray:
    return _floats(_roots(np.outer(range(rows), range(columns)), rows * columns, sign, dtype))


def _launch(
    kind: str,
    rows: tuple[bool, bool],
    x: np.ndarray,
    out: np.ndarray,
    n: int,
    sign: int,
    scale: float,
    factors: np.ndarray | None = None,
) -> None:
    x, out = _floats(x), _floats(out)
    tasks = 4 * pool.thread_count()
    room = buffers.empty((tasks, 2 * (n + 1) * WIDEST * 4 // x.itemsize), x.dtype)
    fourier(kind, *rows, x, out, factors, room, *_plan(n, sign, x.dtype), float(sign), scale)


def _suits(n: int, signals: int) -> bool:
    return signals >= WIDEST and WIDEST // 2 <= n <= _LONGEST and bool(_radices(n))


@lru_cache(maxsize=256)
def _split(n: int) -> int | None:
    """The rows of the squarest matrix as which one signal can be transformed."""
    heights = range(math.isqrt(n), WIDEST - 1, -1) if _radices(n) else ()
    return next((h for h in heights if n % h == 0 and _suits(n // h, h)), None)


def _is_large(x: np.ndarray) -> bool:
    return x.size >= LARGE and loader.available()


def _by_numpy(name: str, out: np.ndarray, x: np.ndarray, n: int, axis: int, scale: float) -> None:
    unscaled = "forward" if name[0] == "i" else "backward"
    getattr(np.fft, name)(x, n, axis, unscaled, out=out)
    if scale != 1:
        floats = _floats(out)
        floats *= scale


def complex_to_complex(out: np.ndarray, x: np.ndarray, axis: int, sign: int, scale: float) -> None:
    n, inner = x.shape[axis], math.prod(x.shape[axis + 1 :])
    if _is_large(x):
        signals, shape = (x.size // n, (1, -1, n)) if inner == 1 else (inner, (-1, n, inner))
        if _suits(n, signals):
            rows = (inner == 1,) * 2
            return _launch("c2c", rows, dense(x).reshape(shape), out.reshape(shape), n, sign, scale)
        if inner == 1 and (height := _split(n)):
            width, matrices = n // height, dense(x).reshape(-1, height, n // height)
            halfway = buffers.empty(matrices.shape, x.dtype)
            factors = _between_halves(height, width, sign, x.dtype)
            _launch("c2c", (False, False), matrices, halfway, height, sign, 1.0, factors)
            turned = out.reshape(-1, width, height)
            return _launch("c2c", (True, False), halfway, turned, width, sign, scale)
    _by_numpy("fft" if sign < 0 else "ifft", out, x, n, axis, scale)


def _route(real: np.ndarray, axis: int) -> str:
    """How to transform real signals: as half as many complex points, as many, or with NumPy."""
    n = real.shape[axis]
    if not _is_large(real) or axis != real.ndim - 1:
        return "numpy"
    if n % 2 == 0 and _suits(n // 2, real.size // n):
        return "paired"
    return "widened" if _suits(n, real.size // n) or _split(n) else "numpy"


def real_to_complex(out: np.ndarray, x: np.ndarray, axis: int, scale: float) -> None:
    """The frequencies from 0 to half of the length."""
    n, route = x.shape[axis], _route(x, axis)
    if route == "paired":
        signals, spectra = dense(x).reshape(1, -1, n), out.reshape(1, -1, n // 2 + 1)
        _launch("r2c", (True, True), signals, spectra, n // 2, -1, scale / 2)
    elif route == "widened":
        whole = buffers.empty(x.shape, out.dtype)
        complex_to_complex(whole, dense(x, out.dtype), axis, -1, scale)
        out[...] = whole[..., : n // 2 + 1]
        out.imag[..., 0 :: (n + 1) // 2] = 0  # at 0, and at half of an even length
    else:
        _by_numpy("rfft", out, x, n, axis, scale)


def complex_to_real(out: np.ndarray, x: np.ndarray, axis: int, scale: float) -> None:
    """The inverse of `real_to_complex`. It ignores imaginary parts that no real signal has."""
    n, route = out.shape[axis], _route(out, axis)
    if route == "paired":
        spectra, signals = dense(x).reshape(1, -1, n // 2 + 1), out.reshape(1, -1, n)
        _launch("c2r", (True, True), spectra, signals, n // 2, 1, scale)
    elif route == "widened":
        spectra, whole = buffers.empty(out.shape, x.dtype), buffers.empty(out.shape, x.dtype)
        spectra[..., : n // 2 + 1] = x
        spectra.imag[..., 0 :: (n + 1) // 2] = 0
        mirror(spectra, [axis])
        complex_to_complex(whole, spectra, axis, 1, scale)
        copy(out, whole.real)
    else:
        _by_numpy("irfft", out, x, n, axis, scale)


def mirror(spectrum: np.ndarray, axes: list[int]) -> None:
    """Fill in the negative frequencies along the last of `axes`, as a real signal's are."""
    *others, last = axes
    n, before = spectrum.shape[last], (slice(None),) * last
    source = spectrum[*before, (n - 1) // 2 : 0 : -1]
    if others:
        source = np.roll(np.flip(source, tuple(others)), 1, others)
    np.conjugate(source, out=spectrum[*before, n // 2 + 1 :])
