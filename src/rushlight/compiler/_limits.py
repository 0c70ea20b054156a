"""What a fused kernel can take."""

from __future__ import annotations

import math
from functools import cache
from typing import Any

from ..core import dtypes
from ..core.geometry import Shape
from ..kernels import casts
from ..kernels.fused import WIDEST
from ._steps import Ref

#: The shortest row that is worth a pass of its own, in a tensor of more than `FEW` elements.
NARROWEST, FEW = 16, 4096


@cache
def is_compiled(dtype: dtypes.dtype) -> bool:
    return casts.compiled(dtype._numpy)


def all_compiled(*refs: Any) -> bool:
    return all(is_compiled(ref.dtype) for ref in refs if type(ref) is Ref)


def rows_of(x: Ref, dims: Shape) -> Shape | None:
    """The shape of a reduction that keeps its dims, if those make rows that a kernel takes."""
    inner = sorted((dim for dim in dims if x.shape[dim] > 1), key=lambda dim: -x.strides[dim])
    sizes, strides = (tuple(values[dim] for dim in inner) for values in (x.shape, x.strides))
    row = x._replace(shape=sizes, strides=strides).reshaped((width := math.prod(sizes),))
    if row is None or not 1 < width <= WIDEST:
        return None
    if math.prod(x.shape) > FEW and (width < NARROWEST or row.strides[0] > 1):
        return None
    return tuple(1 if dim in dims else size for dim, size in enumerate(x.shape))
