"""A weight as a magnitude times a direction."""

from __future__ import annotations

from ..core.geometry import wrap_dim
from ..core.op import composite
from ..core.tensor import Tensor
from .namespace import publish_op


@composite("norm_except_dim(Tensor v, int pow=2, int dim=0) -> Tensor")
def norm_except_dim(v: Tensor, pow: int, dim: int) -> Tensor:
    if dim == -1:
        return v.norm(pow)
    kept = wrap_dim(dim, v.ndim)
    others = [axis for axis in range(v.ndim) if axis != kept]
    return v.norm(pow, others, True) if others else v.unsqueeze(-1).norm(pow, -1)


@composite("_weight_norm(Tensor v, Tensor g, int dim=0) -> Tensor")
def weight_norm(v: Tensor, g: Tensor, dim: int) -> Tensor:
    wide = v.to(v.dtype._compute)
    return (wide * (g / norm_except_dim.apply(wide, 2, dim))).to(v.dtype)


publish_op(norm_except_dim, "The norm of each slice along `dim`, or with -1 that of all of `v`.")
publish_op(weight_norm, "Scale each slice of `v` along `dim` to the norm `g`.")
