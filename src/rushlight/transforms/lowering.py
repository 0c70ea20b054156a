"""Restates rushlight's own fused ops as ATen's, which are what a trace holds."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ..core.op import Fused, Op
from ..core.tensor import Tensor
from ..ops import aten
from ..ops.normalize import normalize


def lower(tracer: Any, op: Op, args: Sequence[Any]) -> Any:
    """The op's results, by way of ATen's ops; or NotImplemented if it must stay as it is."""
    if op is normalize and (results := _native_norm(tracer, *args)):
        return results
    return op.body(*args) if isinstance(op, Fused) else NotImplemented


def _native_norm(
    tracer: Any, x: Tensor, weight: Any, bias: Any, mask: Any, mean: Any, var: Any,
    kind: str, groups: int, eps: float,
) -> tuple[Tensor, ...] | None:  # fmt: skip
    """One node for a norm that ATen has, so that a graph runs it on the fused kernel too."""
    # ATen's ops round the statistics of a half input, which the backward would then read.
    if mask is not None or kind == "rms" or x.dtype is not x.dtype._compute or not x.numel():
        return None
    shape, whole = x._rl_shape, tracer.run_whole
    if kind == "given":
        out = whole(aten.native_batch_norm.default, x, weight, bias, mean, var, False, 0.0, eps)[0]
        return out, *tracer.speculate(lambda: (mean.clone(), (var + eps).rsqrt(), var.clone()))
    if kind == "layer":
        results = whole(aten.native_layer_norm.default, x, shape[-groups:], weight, bias, eps)
        return *results, tracer.speculate(lambda: x.var(tuple(range(-groups, 0)), keepdim=True))
    if kind == "batch":
        results = whole(aten.native_batch_norm.default, x, weight, bias, None, None, True, 0.0, eps)
        return *results, tracer.speculate(lambda: x.var((0, *range(2, x.ndim))))
    sizes = *shape[:2], math.prod(shape[2:]), groups
    results = whole(aten.native_group_norm.default, x, weight, bias, *sizes, eps)
    return *results, tracer.speculate(lambda: x.reshape(shape[0], groups, -1).var(2))
