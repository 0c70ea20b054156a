"""Restates norms as steps."""

from __future__ import annotations

import math
from functools import partial
from typing import Any

from ..core import dtypes
from ..core.tensor import Spec
from ..jit import maths
from ..kernels.pointwise import identity
from ._limits import all_compiled, rows_of
from ._steps import Fold, Graph, Map, Ref


def scaled(x: Any, factor: Any) -> Any:
    return x * factor


def centred(x: Any, mean: Any) -> Any:
    return x - mean


def shifted(x: Any, distance: Any) -> Any:
    return x + distance


def variance(squares: Any, mean: Any, share: Any) -> Any:
    return maths.maximum(squares * share - mean * mean, 0.0)


def inverse_deviation(var: Any, eps: Any) -> Any:
    return maths.where(var + eps == 0, 0.0, 1 / maths.sqrt(var + eps))


def _mapped(
    graph: Graph, compute: dtypes.dtype, formula: Any, first: Any, *rest: Any, out: Any = None
) -> Ref:
    result: Ref = out or graph.new(Spec(first.shape, compute))
    graph.steps.append(
        Map(formula, (first, *rest), (compute._numpy.name,) * (1 + len(rest)), result)
    )
    return result


def standardized(x: Any, mean: Any, factor: Any, bias: Any) -> Any:
    return (x - mean) * factor + bias


def _normalize_given(
    graph: Graph, outs: Any, x: Ref, weight: Any, bias: Any, mean: Ref, var: Ref, eps: float
) -> bool:
    """Batch norm in evaluation, which is pointwise."""
    if not all_compiled(x, weight, bias, mean, var) or outs[1].shape != mean.shape:
        return False
    apply = partial(_mapped, graph, x.dtype._compute)
    apply(identity, mean, out=outs[1])
    apply(identity, var, out=outs[3])
    factor = apply(inverse_deviation, var, graph.number(float(eps)), out=outs[2])
    factor = factor if weight is None else apply(scaled, factor, weight)
    shape = (x.shape[1], *[1] * (len(x.shape) - 2))
    each = [0.0 if ref is None else ref.reshaped(shape) for ref in (mean, factor, bias)]
    apply(standardized, x, *each, out=outs[0])
    return True


def lower_norm(
    graph: Graph, outs: Any, x: Ref, weight: Any, bias: Any, mask: Any, mean: Any, var: Any,
    kind: str, groups: int, eps: float, _: Any,
) -> bool:  # fmt: skip
    """Layer and RMS norm as passes over rows, which their neighbours can then join."""
    if kind == "given":
        return mask is None and _normalize_given(graph, outs, x, weight, bias, mean, var, eps)
    dims = tuple(range(len(x.shape) - groups, len(x.shape)))
    if kind not in ("layer", "rms") or not all_compiled(x) or rows_of(x, dims) is None:
        return False
    compute, width, short = x.dtype._compute, math.prod(x.shape[-groups:]), outs[1].shape
    share, apply = graph.number(1 / width), partial(_mapped, graph, compute)

    def total(source: Ref) -> Ref:
        graph.steps.append(Fold("sum", source, dims, out := graph.new(Spec(short, compute))))
        return out

    if kind == "rms":
        rest = apply(identity, 0.0, out=outs[1])
    else:  # about a first estimate of the mean, so that nothing cancels
        pivot = apply(scaled, total(x), share)
        x = apply(centred, x, pivot)
        rest = apply(scaled, total(x), share)
        apply(shifted, pivot, rest, out=outs[1])
    var = apply(variance, total(apply(scaled, x, x)), rest, share)
    apply(scaled, var, graph.number(width / (width - 1)), out=outs[3])
    apply(inverse_deviation, var, graph.number(float(eps)), out=outs[2])
    y = apply(scaled, x if kind == "rms" else apply(centred, x, rest), outs[2])
    y = y if weight is None else apply(scaled, y, weight)
    apply(identity, y if bias is None else apply(shifted, y, bias), out=outs[0])
    return True
