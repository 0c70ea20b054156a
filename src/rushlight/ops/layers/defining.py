"""What the files of this package share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import numpy as np

from ...core.op import Composite, Op
from ...core.tensor import Tensor, spec_like
from ...kernels import casts
from ...kernels.pointwise import copy
from ..creation import arange
from ..namespace import publish_op


def in_parts(schema: str, top_level: bool = False) -> Callable[[Callable[..., Any]], Composite]:
    """Define a composite that handlers see only in parts, as they do in PyTorch."""

    def define(body: Callable[..., Any]) -> Composite:
        op = Composite(schema, body)
        op.shown_as = body
        if top_level:
            publish_op(op, body.__doc__ or "")
        return op

    return define


#: A copy of `self`, once its values are checked. Unlike `if t.min() < low`, it can be batched and
#: traced. NaN passes.
in_range = Op(
    "in_range(Tensor self, Scalar low, Scalar high, str complaint) -> Tensor", namespace="rushlight"
)
in_range.meta(lambda x, *rest: spec_like(x))
in_range.vjp(self=lambda grad: grad)
in_range.jvp(lambda tangents, out, *args: tangents[0].clone())
in_range.batch(in_range.apply)


class OutOfRange(ValueError, RuntimeError):
    """PyTorch raises either type, depending on whether it checks in Python or in C++."""


@in_range.kernel
def _(out: np.ndarray, x: np.ndarray, low: float, high: float, complaint: str) -> None:
    values = casts.widened(x) if x.dtype.kind not in "iub" else x
    if x.size and not low <= values.min().item() <= values.max().item() <= high:
        strays = values[(values < low) | (values > high)]
        if strays.size:
            raise OutOfRange(f"{complaint}: {strays[0]} is not in [{low}, {high}]")
    copy(out, x)


def positions(like: Tensor, count: int) -> Tensor:
    """`arange(count)`, on the device of `like`."""
    return arange(count, device=like.device)
