"""Distances between tensors and between their rows, and bounding the norms of slices."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import geometry
from ...core.op import Fused
from ...core.schema import number
from ...core.tensor import Spec, Tensor
from ..namespace import FUNCTIONS, function, method, public
from ..vector_norms import slopes, vector_norm
from .matrices import (
    aligned,
    check_inexact,
    check_same_dtype,
    check_tensors,
    in_full_precision,
    may_differentiate,
)

_MODES = {
    "use_mm_for_euclid_dist_if_necessary": None,
    "use_mm_for_euclid_dist": True,
    "donot_use_mm_for_euclid_dist": False,
}
_FEW_ROWS = 25  # up to which PyTorch subtracts, as it documents


def _differences(a: Tensor, b: Tensor) -> Tensor:
    return a.unsqueeze(-2) - b.unsqueeze(-3)


def _norms_of_differences(a: Tensor, b: Tensor, p: float) -> Any:
    if not a.shape[-1]:
        return _differences(a, b).sum(-1)
    return vector_norm(_differences(a, b), p, -1)


def _distances_spec(a: Tensor, b: Tensor, p: float) -> Spec:
    for name, t in (("X1", a), ("X2", b)):
        if t.ndim < 2:
            raise RuntimeError(f"cdist only supports at least 2D tensors, {name} got: {t.ndim}D")
        if not t._rl_dtype.is_floating_point:
            raise RuntimeError(
                f"cdist only supports floating-point dtypes, {name} got: {t.dtype._label}"
            )
    check_same_dtype("cdist", X1=a, X2=b)
    if a._rl_shape[-1] != b._rl_shape[-1]:
        raise RuntimeError(
            f"cdist: X1 and X2 must have the same number of columns. X1: {a.shape[-1]} "
            f"X2: {b.shape[-1]}"
        )
    if not p >= 0:
        raise RuntimeError(f"cdist only supports non-negative p values, not {p}")
    batch = geometry.broadcast(a._rl_shape[:-2], b._rl_shape[:-2])
    return Spec((*batch, a._rl_shape[-2], b._rl_shape[-2]), a._rl_dtype)


# Neither way do these hold all the differences at once, which would often not fit in memory.
_distances = Fused(
    "row_distances(Tensor a, Tensor b, float p) -> Tensor", _norms_of_differences, "rushlight"
)
_distances.meta(_distances_spec)
_distances.batch(lambda a, b, p: _distances.apply(aligned(a, b.ndim), aligned(b, a.ndim), p))
_distances.vjp(
    a=lambda grad, a, b, out, p: _pulls.apply(grad, a, b, out, p),
    b=lambda grad, a, b, out, p: _pulls.apply(grad.mT, b, a, out.mT, p),
)


@_distances.kernel
def _(out: np.ndarray, a: np.ndarray, b: np.ndarray, p: float) -> None:
    from ...kernels.linear_algebra.distances import distances

    distances(out, a, b, p)


def _pulls_on_ops(grad: Tensor, a: Tensor, b: Tensor, distances: Tensor, p: float) -> Tensor:
    steps = _differences(a, b)
    if not a.shape[-1]:
        return steps.sum(-2)
    return (grad.unsqueeze(-1) * slopes(steps, distances, p, (steps.ndim - 1,))).sum(-2).to(a.dtype)


_pulls: Fused = Fused(
    "row_distances_backward(Tensor grad, Tensor a, Tensor b, Tensor distances, float p) -> Tensor",
    _pulls_on_ops,
    "rushlight",
)


@_pulls.meta
def _(grad: Tensor, a: Tensor, b: Tensor, distances: Tensor, p: float) -> Spec:
    spec = _distances_spec(a, b, p)
    if any(t._rl_shape != spec.shape or t._rl_dtype is not spec.dtype for t in (grad, distances)):
        raise RuntimeError(f"cdist: expected {spec.dtype} distances of shape {list(spec.shape)}")
    return Spec((*spec.shape[:-1], a._rl_shape[-1]), spec.dtype)


@_pulls.kernel
def _(out: np.ndarray, *args: Any) -> None:
    from ...kernels.linear_algebra.distances import pulls

    pulls(out, *args)


def _by_products(a: Tensor, b: Tensor) -> Tensor:
    """Euclidean distances, with `|a|² - 2 a·b + |b|²` as one product of rows two longer."""
    left, right = (t.square().sum(-1, True) for t in (a, b))
    a = FUNCTIONS["cat"]([a * -2, left, left.new_ones(left.shape)], -1)
    b = FUNCTIONS["cat"]([b, right.new_ones(right.shape), right], -1)
    squares = a @ b.mT
    if not may_differentiate(squares):
        return squares.clamp_min_(0).sqrt_()
    same = squares <= 0
    return squares.masked_fill(same, 1).sqrt().masked_fill(same, 0)


@function()
def cdist(
    x1: Tensor,
    x2: Tensor,
    p: float = 2.0,
    compute_mode: str = "use_mm_for_euclid_dist_if_necessary",
) -> Tensor:
    """The `p`-norm distance from each row of `x1` to each row of `x2`."""
    check_tensors("cdist", x1=x1, x2=x2)
    if compute_mode not in _MODES:
        raise ValueError(f"{compute_mode} is not a valid value for compute_mode")
    p, multiply = float(p), _MODES[compute_mode]
    shape = _distances_spec(x1, x2, p).shape
    if p == 2 and (max(shape[-2:]) > _FEW_ROWS if multiply is None else multiply):
        return in_full_precision(_by_products, x1, x2)
    return in_full_precision(lambda a, b: _distances.apply(a, b, p), x1, x2)


@public()
def dist(input: Tensor, other: Tensor, p: float = 2) -> Tensor:
    """The `p`-norm of `input - other`."""
    check_tensors("dist", input=input, other=other)
    result: Tensor = vector_norm(input - other, p)
    return result


@public(out=True)
def renorm(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """Scale down each slice along `dim` whose `p`-norm is above `maxnorm`, to that norm."""
    check_tensors("renorm", input=input)
    p, maxnorm = number(p), number(maxnorm)
    if isinstance(p, complex) or not p > 0:
        raise RuntimeError(f"renorm: non-positive-norm not supported; p must be real, not {p}")
    if isinstance(maxnorm, complex) or not maxnorm >= 0:
        raise RuntimeError(f"renorm: expected maxnorm to be >= 0 but got {maxnorm}")
    if input.ndim < 2:
        raise RuntimeError(
            f"renorm: input needs at least 2 dimensions, got {input.ndim} dimensions"
        )
    check_inexact("renorm", input)
    others = [d for d in range(input.ndim) if d != geometry.wrap_dim(dim, input.ndim)]
    if maxnorm == math.inf or not input.numel():
        return input.clone()

    def compute(x: Tensor) -> Any:
        norms = vector_norm(x, p, others, True)
        within = ~(norms > maxnorm)
        # The margin, which is PyTorch's, keeps a rounded result within the bound.
        return x * (maxnorm / (norms.masked_fill(within, 1) + 1e-7)).masked_fill(within, 1)

    return in_full_precision(compute, input)


@method()
def renorm_(input: Tensor, p: float, dim: int, maxnorm: float) -> Tensor:
    """`renorm` in place."""
    before = input.clone() if may_differentiate(input) else input
    return input.copy_(renorm(before, p, dim, maxnorm))
