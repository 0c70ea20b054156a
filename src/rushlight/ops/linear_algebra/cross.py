"""Cross products."""

from __future__ import annotations

from typing import Any

import numpy as np

from ...core import dtypes, geometry
from ...core.op import Op
from ...core.tensor import Spec, Tensor
from ...kernels import casts
from ...kernels.linear_algebra import tiny
from ..namespace import public
from .matrices import check_same_dtype, check_tensors, deliver, total

_cross = Op("linalg_cross(Tensor self, Tensor other, *, int dim=-1) -> Tensor")
_cross.normalize(lambda a, b, dim: (a, b, a._rl_axis(dim)))
_cross.batch(lambda a, b, dim: _cross.apply(a, b, dim + 1))
_cross.vjp(
    True,
    self=lambda grad, other, dim: _cross.apply(other, grad, dim),
    other=lambda grad, self, dim: _cross.apply(grad, self, dim),
)


@_cross.meta
def _(a: Tensor, b: Tensor, dim: int) -> Spec:
    if a.ndim != b.ndim:
        raise RuntimeError(
            "linalg.cross: inputs must have the same number of dimensions, but have "
            f"{a.ndim} and {b.ndim}"
        )
    if a._rl_shape[dim] != 3 or b._rl_shape[dim] != 3:
        raise RuntimeError(
            f"linalg.cross: inputs dimension {dim - a.ndim} must have length 3. Got {a.size(dim)} "
            f"and {b.size(dim)}"
        )
    check_same_dtype("linalg.cross", input=a, other=b)
    if a._rl_dtype is dtypes.bool_:
        raise NotImplementedError("\"cross\" not implemented for 'Bool'")
    return Spec(geometry.broadcast(a._rl_shape, b._rl_shape), a._rl_dtype)


@_cross.kernel
def _(out: np.ndarray, a: np.ndarray, b: np.ndarray, dim: int) -> None:
    out, a, b = (t.swapaxes(dim, -1)[..., None, :] for t in (out, a, b))
    if not tiny.run(tiny.cross, [out], a, b):
        rows = ([[t[..., n] for n in range(3)]] for t in map(casts.widened, (a, b)))
        for n, part in enumerate(tiny.cross(*rows)[0][0]):
            casts.assign(out[..., n], part)


@_cross.jvp
def _(tangents: Any, out: Tensor, a: Tensor, b: Tensor, dim: int) -> Any:
    da, db, _ = tangents
    return total(
        None if da is None else _cross.apply(da, b, dim),
        None if db is None else _cross.apply(a, db, dim),
    )


def cross(input: Tensor, other: Tensor, *, dim: int = -1, out: Tensor | None = None) -> Tensor:
    """The cross products of the vectors of length 3 along `dim`."""
    result: Tensor = _cross(input, other, dim)
    return deliver("linalg.cross", out, result)


@public("cross", out=True)
def _along_any_dim(input: Tensor, other: Tensor, dim: int | None = None) -> Tensor:
    """The cross products along `dim`, which by default is the first dimension of size 3."""
    check_tensors("cross", input=input)
    if dim is None and 3 not in input._rl_shape:
        raise RuntimeError(f"cross: no dimension of size 3 in input of shape {list(input.shape)}")
    return cross(input, other, dim=input._rl_shape.index(3) if dim is None else dim)
