"""The three Fourier transforms that `fft` is written with. They load with it."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.geometry import Shape, wrap_dims
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import buffers, fourier
from ...kernels.pointwise import copy
from ..namespace import FUNCTIONS

#: The values of `normalization`: the result is divided by the number of points to half this power.
UNSCALED, BY_ROOT, BY_COUNT = range(3)

_START = "Tensor self, int[] dim, int normalization"
c2c = Op("_fft_c2c(Tensor self, SymInt[] dim, int normalization, bool forward) -> Tensor")
r2c = Op(f"_fft_r2c({_START}, bool onesided) -> Tensor")
c2r = Op(f"_fft_c2r({_START}, SymInt last_dim_size) -> Tensor")

for _op in (c2c, r2c, c2r):
    _op.normalize(lambda x, dims, *rest: (x, wrap_dims(dims, x.ndim), *rest))
    _op.linear()
    _op.batch(lambda x, dims, *rest, op=_op: op.apply(x, tuple(d + 1 for d in dims), *rest))


def _check(name: str, x: Tensor, dims: Shape, normalization: int) -> None:
    kinds = (dtypes.float32, dtypes.float64)
    if x.dtype.to_real() not in kinds or x.dtype.is_complex != (name[0] == "c"):
        raise RuntimeError(f"_fft_{name}: Unsupported dtype {x.dtype._label}")
    if normalization not in (UNSCALED, BY_ROOT, BY_COUNT):
        raise RuntimeError(f"_fft_{name}: normalization must be 0, 1 or 2, not {normalization}")
    if (name != "c2c" and not dims) or (dims and not x.ndim):
        raise RuntimeError(f"_fft_{name} must transform at least one axis")
    for dim in dims:
        check_points(x.shape[dim])


def check_points(n: int) -> None:
    if n < 1:
        raise RuntimeError(f"Invalid number of data points ({n}) specified")


def _with_size(shape: Shape, dim: int, size: int) -> Shape:
    return (*shape[:dim], size, *shape[dim + 1 :])


def _scale(signal: np.ndarray, dims: Shape, normalization: int) -> float:
    return float(math.prod(signal.shape[dim] for dim in dims) ** (-normalization / 2))


def _each_axis(out: np.ndarray, x: np.ndarray, dims: Shape, sign: int, scale: float) -> None:
    for dim in dims[:0:-1]:
        source, x = x, buffers.empty(x.shape, x.dtype)
        fourier.complex_to_complex(x, source, dim, sign, 1.0)
    fourier.complex_to_complex(out, x, dims[0], sign, scale)


@c2c.meta
def _(x: Tensor, dims: Shape, normalization: int, forward: bool) -> Spec:
    _check("c2c", x, dims, normalization)
    return Spec(x._rl_shape, x.dtype)


@c2c.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, normalization: int, forward: bool) -> None:
    if not dims:
        return copy(out, x)
    _each_axis(out, x, dims, -1 if forward else 1, _scale(x, dims, normalization))


c2c.vjp(self=lambda grad, dim, normalization, forward: c2c(grad, dim, normalization, not forward))


@r2c.meta
def _(x: Tensor, dims: Shape, normalization: int, onesided: bool) -> Spec:
    _check("r2c", x, dims, normalization)
    n = x.shape[dims[-1]]
    shape = _with_size(x._rl_shape, dims[-1], n // 2 + 1 if onesided else n)
    return Spec(shape, x.dtype.to_complex())


@r2c.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, normalization: int, onesided: bool) -> None:
    last, others = dims[-1], dims[:-1]
    shape = _with_size(x.shape, last, x.shape[last] // 2 + 1)
    half = out if onesided else buffers.empty(shape, out.dtype)
    partial = buffers.empty(shape, out.dtype) if others else half
    fourier.real_to_complex(partial, x, last, _scale(x, dims, normalization))
    if others:
        _each_axis(half, partial, others, -1, 1.0)
    if not onesided:
        out[tuple(map(slice, shape))] = half
        fourier.mirror(out, list(dims))


def _weighted(spectrum: Tensor, dim: int, n: int, factor: float) -> Tensor:
    """Scale the frequencies that stand for their negatives too: all but 0 and n / 2."""
    k = FUNCTIONS["arange"](spectrum.shape[dim], device=spectrum.device)
    weights = 1 + ((k > 0) & (2 * k < n)).to(spectrum.dtype.to_real()) * (factor - 1)
    return spectrum * weights.view(-1, *[1] * (spectrum.ndim - dim - 1))


def _r2c_gradient(
    grad: Tensor, self_spec: Spec, dim: Shape, normalization: int, onesided: bool
) -> Any:
    if not onesided:
        return c2c(grad, dim, normalization, False).real
    n = self_spec.shape[dim[-1]]
    return c2r(_weighted(grad, dim[-1], n, 0.5), dim, normalization, n)


r2c.vjp(self=_r2c_gradient)


@c2r.meta
def _(x: Tensor, dims: Shape, normalization: int, n: int) -> Spec:
    _check("c2r", x, dims, normalization)
    check_points(n)
    if x.shape[dims[-1]] != n // 2 + 1:
        raise RuntimeError(
            f"_fft_c2r: {n} points need {n // 2 + 1} frequencies, but got {x.shape[dims[-1]]}"
        )
    return Spec(_with_size(x._rl_shape, dims[-1], n), x.dtype.to_real())


@c2r.kernel
def _(out: np.ndarray, x: np.ndarray, dims: Shape, normalization: int, n: int) -> None:
    if dims[:-1]:
        source, x = x, buffers.empty(x.shape, x.dtype)
        _each_axis(x, source, dims[:-1], 1, 1.0)
    fourier.complex_to_real(out, x, dims[-1], _scale(out, dims, normalization))


c2r.vjp(
    self=lambda grad, dim, normalization, last_dim_size: _weighted(
        r2c(grad, dim, normalization, True), dim[-1], last_dim_size, 2
    )
)
