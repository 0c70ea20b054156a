"""Discrete Fourier transforms.

`n` and `s` cut the signal, or pad it with zeros. `norm` says which direction divides by the number
of points: "backward" (the default) or "forward". With "ortho", both divide by its square root.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from .core import dtypes
from .core.geometry import wrap_dim
from .core.promotion import floating
from .core.schema import Schema, as_dtype
from .core.tensor import Tensor
from .ops.creation import leaf
from .ops.mathematical.fourier import BY_COUNT, BY_ROOT, UNSCALED, c2c, c2r, check_points, r2c
from .ops.mathematical.results import deliver
from .ops.namespace import FUNCTIONS, publish_module

__all__ = [
    "fft", "fft2", "fftfreq", "fftn", "fftshift", "hfft", "hfft2", "hfftn", "ifft", "ifft2",
    "ifftn", "ifftshift", "ihfft", "ihfft2", "ihfftn", "irfft", "irfft2", "irfftn", "rfft", "rfft2",
    "rfftfreq", "rfftn",
]  # fmt: skip

Sizes = Sequence[int] | int | None

_ONE = Schema("fft(Tensor self, SymInt? n, int dim, str? norm) -> Tensor", "aten")
_MANY = Schema("fftn(Tensor self, SymInt[1]? s, int[1]? dim, str? norm) -> Tensor", "aten")
_SHIFT = Schema("fftshift(Tensor self, int[1]? dim) -> Tensor", "aten")
_FREQUENCIES = Schema("fftfreq(SymInt n, float d) -> Tensor", "aten")


def _axis(x: Tensor, dim: int) -> int:
    if not x.ndim:
        raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
    return wrap_dim(dim, x.ndim)


def _normalization(norm: str | None, forward: bool) -> int:
    if norm not in (None, "backward", "forward", "ortho"):
        raise RuntimeError(
            f'Invalid normalization mode: "{norm}". Use "backward", "forward" or "ortho".'
        )
    return BY_ROOT if norm == "ortho" else BY_COUNT if forward == (norm == "forward") else UNSCALED


def _resized(x: Tensor, dim: int, n: int) -> Tensor:
    if x.shape[dim] == n:
        return x
    if x.shape[dim] > n:
        return x.narrow(dim, 0, n)
    margins = [0, 0] * (x.ndim - dim - 1) + [0, n - x.shape[dim]]
    padded: Tensor = FUNCTIONS["constant_pad_nd"](x, margins)
    return padded


def _transform(
    name: str, x: Tensor, sizes: Sequence[int | None], dims: list[int], norm: str | None
) -> Any:
    """Any of the transforms, by its name. A size of None is the usual one."""
    kind, forward = name.rstrip("2n"), name[0] != "i"
    normalization, to_real = _normalization(norm, forward), kind in ("irfft", "hfft")
    x = x.to(floating(x.dtype))
    if x.dtype.to_real() not in (dtypes.float32, dtypes.float64):
        raise RuntimeError(f"{name}: Unsupported dtype {x.dtype._label}; convert to float32 first")
    if kind in ("rfft", "ihfft") and x.is_complex():
        raise RuntimeError(f"{name} expects a real input tensor, but got {x.dtype._label}")
    if not dims and kind not in ("fft", "ifft"):
        raise RuntimeError(f"{name} must transform at least one axis")
    for dim, n in zip(dims, sizes):
        halved = to_real and dim == dims[-1]
        usual = 2 * (x.shape[dim] - 1) if halved else x.shape[dim]
        points = usual if n is None else n
        check_points(points)
        x = _resized(x, dim, points // 2 + 1 if halved else points)
    if to_real:
        x = x.to(x.dtype.to_complex())
        return c2r(x.conj() if forward else x, dims, normalization, points)
    if x.is_complex() or not dims:
        return c2c(x.to(x.dtype.to_complex()), dims, normalization, forward)
    spectrum = r2c(x, dims, normalization, kind in ("rfft", "ihfft"))
    return spectrum if forward else spectrum.conj()


def _along_one(name: str, *args: Any) -> Any:
    x, n, dim, norm = _ONE.bind(args, {})
    return _transform(name, x, [n], [_axis(x, dim)], norm)


def _along_many(name: str, *args: Any) -> Any:
    x, sizes, given, norm = _MANY.bind(args, {})
    if given is None:
        count = x.ndim if sizes is None else len(sizes)
        if count > x.ndim:
            raise RuntimeError(
                f"{name}: Got shape with {count} values but input tensor only has {x.ndim} "
                "dimensions."
            )
        given = range(-count, 0)
    dims = [_axis(x, dim) for dim in given]
    if len(set(dims)) < len(dims):
        raise RuntimeError(f"{name}: FFT dims must be unique, but got {list(given)}")
    if sizes is not None and len(sizes) != len(dims):
        raise RuntimeError(
            f"{name}: When given, dim and shape arguments must have the same length, but got "
            f"{list(given)} and {list(sizes)}"
        )
    wanted = [None if n == -1 else n for n in sizes or [-1] * len(dims)]
    return _transform(name, x, wanted, dims, norm)


def fft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The discrete Fourier transform along `dim`, for `n` points."""
    return deliver("fft", out, _along_one("fft", input, n, dim, norm))


def fft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The discrete Fourier transform in two dimensions."""
    return deliver("fft2", out, _along_many("fft2", input, s, dim, norm))


def fftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The discrete Fourier transform in any dimensions."""
    return deliver("fftn", out, _along_many("fftn", input, s, dim, norm))


def ifft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `fft`."""
    return deliver("ifft", out, _along_one("ifft", input, n, dim, norm))


def ifft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `fft2`."""
    return deliver("ifft2", out, _along_many("ifft2", input, s, dim, norm))


def ifftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `fftn`."""
    return deliver("ifftn", out, _along_many("ifftn", input, s, dim, norm))


def rfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The transform of real values, without negative frequencies, along `dim`, for `n` points."""
    return deliver("rfft", out, _along_one("rfft", input, n, dim, norm))


def rfft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The transform of real values, without negative frequencies, in two dimensions."""
    return deliver("rfft2", out, _along_many("rfft2", input, s, dim, norm))


def rfftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The transform of real values, without negative frequencies, in any dimensions."""
    return deliver("rfftn", out, _along_many("rfftn", input, s, dim, norm))


def irfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `rfft`. The last size is even unless it is given."""
    return deliver("irfft", out, _along_one("irfft", input, n, dim, norm))


def irfft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `rfft2`. The last size is even unless it is given."""
    return deliver("irfft2", out, _along_many("irfft2", input, s, dim, norm))


def irfftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `rfftn`. The last size is even unless it is given."""
    return deliver("irfftn", out, _along_many("irfftn", input, s, dim, norm))


def hfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The real transform of half of a Hermitian signal, along `dim`, for `n` points."""
    return deliver("hfft", out, _along_one("hfft", input, n, dim, norm))


def hfft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The real transform of half of a Hermitian signal, in two dimensions."""
    return deliver("hfft2", out, _along_many("hfft2", input, s, dim, norm))


def hfftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The real transform of half of a Hermitian signal, in any dimensions."""
    return deliver("hfftn", out, _along_many("hfftn", input, s, dim, norm))


def ihfft(
    input: Tensor,
    n: int | None = None,
    dim: int = -1,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `hfft`."""
    return deliver("ihfft", out, _along_one("ihfft", input, n, dim, norm))


def ihfft2(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = (-2, -1),
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `hfft2`."""
    return deliver("ihfft2", out, _along_many("ihfft2", input, s, dim, norm))


def ihfftn(
    input: Tensor,
    s: Sizes = None,
    dim: Sizes = None,
    norm: str | None = None,
    *,
    out: Tensor | None = None,
) -> Tensor:
    """The inverse of `hfftn`."""
    return deliver("ihfftn", out, _along_many("ihfftn", input, s, dim, norm))


def _frequencies(
    name: str, n: int, d: float, out: Tensor | None, dtype: Any, requires_grad: bool, **where: Any
) -> Tensor:
    n, d = _FREQUENCIES.bind((n, d), {})
    dtype = as_dtype(dtype or (dtypes.defaults.floating if out is None else out.dtype))
    if n < 0:
        raise RuntimeError(f"{name}: n must not be negative, but is {n}")
    if not dtype._differentiable:
        raise RuntimeError(f"{name} requires a floating point or complex dtype, not {dtype}")
    k = FUNCTIONS["arange"](n if name == "fftfreq" else n // 2 + 1, dtype=dtypes.float64, **where)
    signed = k.where(2 * k < n, k - n) if name == "fftfreq" else k
    return leaf(deliver(name, out, (signed / n / d).to(dtype)), requires_grad)


def fftfreq(
    n: int,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: dtypes.dtype | None = None,
    layout: Any = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each element of `fft`, for `n` samples that are `d` apart."""
    return _frequencies("fftfreq", n, d, out, dtype, requires_grad, layout=layout, device=device)


def rfftfreq(
    n: int,
    d: float = 1.0,
    *,
    out: Tensor | None = None,
    dtype: dtypes.dtype | None = None,
    layout: Any = None,
    device: Any = None,
    requires_grad: bool = False,
) -> Tensor:
    """The frequency of each element of `rfft`, for `n` samples that are `d` apart."""
    return _frequencies("rfftfreq", n, d, out, dtype, requires_grad, layout=layout, device=device)


def _shifted(direction: int, *args: Any) -> Tensor:
    x, given = _SHIFT.bind(args, {})
    dims = [_axis(x, dim) for dim in (range(x.ndim) if given is None else given)]
    shifts = [direction * (x.shape[dim] // 2) for dim in dims]
    result: Tensor = x.roll(shifts, dims) if dims else x.clone()
    return result


def fftshift(input: Tensor, dim: Sizes = None) -> Tensor:
    """A spectrum with its zero frequency moved to the middle."""
    return _shifted(1, input, dim)


def ifftshift(input: Tensor, dim: Sizes = None) -> Tensor:
    """The inverse of `fftshift`."""
    return _shifted(-1, input, dim)


publish_module(__name__)
