"""The `_foreach_*` ops that reduce each tensor to one number."""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes, events
from ..core.history import record
from ..core.op import TABLE, Op
from ..core.state import local
from ..core.tensor import Tensor, from_array, wrap
from ..core.tensor_lists import Survey
from ..kernels import casts, multi_tensor
from ..kernels.quiet import quiet
from .foreach import define, publish
from .joining import stack
from .multi_tensor import EVENT, kernel_dtype

_aten = TABLE["aten"]
_BY_ORDER = {1: "sum of magnitudes", 2: "sum of squares", math.inf: "largest magnitude"}


def _reduce(reduction: str | None, tensors: list[Tensor]) -> tuple[np.ndarray, bool] | None:
    """Each tensor's reduction and whether any needs a history, if the fast path applies."""
    if not tensors:
        raise RuntimeError("Tensor list must have at least one tensor.")
    dtype = kernel_dtype(tensors[0])
    if reduction is None or dtype is None or dtype is dtypes.uint64:
        return None
    if reduction != "largest" and not dtype.is_floating_point:
        return None
    survey = Survey([tensors], (dtype,), ())
    if survey.skipped:
        return None
    values = np.zeros(len(tensors), np.float64 if dtype.is_floating_point else np.int64)
    if survey.elements:
        events.timed(
            EVENT,
            multi_tensor.reduce,
            reduction,
            survey.table,
            dtype._name,
            values,
            survey.elements,
        )
    return values, bool(survey.requires_grad) and local.state.grad_enabled


def _separate(values: np.ndarray, dtype: dtypes.dtype) -> list[Tensor]:
    values = quiet().run(casts.cast, values, dtype._numpy)
    return [wrap(np.array(value), (), dtype) for value in values]


def _with_history(op: Op, calls: Sequence[Any], results: list[Tensor]) -> list[Tensor]:
    for args, out in zip(calls, results):
        record(op, op.bind(*args), out)
    return results


def _check_not_empty(message: str, tensors: list[Tensor]) -> None:
    for position, t in enumerate(tensors):
        if 0 in t._rl_shape:
            raise RuntimeError(
                f"{message}, which has no identity: position {position} has numel() == 0"
            )


def _norm(tensors: list[Tensor], order: Any, dtype: dtypes.dtype | None) -> list[Tensor]:
    op = _aten.linalg_vector_norm.default
    if order == math.inf:
        _check_not_empty(
            "_foreach_norm cannot compute the infinity norm on an empty tensor", tensors
        )
    calls = [(t, order, None, False, dtype) for t in tensors]
    found = _reduce(_BY_ORDER.get(order), tensors)
    if found is None:
        return [op(*args) for args in calls]
    values, tracked = found
    results = _separate(
        np.sqrt(values) if order == 2 else values, op.meta_rule(*op.bind(*calls[0])).dtype
    )
    return _with_history(op, calls if tracked else (), results)


def _powsum(tensors: list[Tensor], order: Any, dtype: dtypes.dtype | None) -> list[Tensor]:
    found = _reduce(_BY_ORDER.get(order) if order != math.inf else None, tensors)
    op = _aten.linalg_vector_norm.default  # whose dtypes it shares
    if found is not None and not found[1]:
        return _separate(found[0], op.meta_rule(*op.bind(tensors[0], 2, None, False, dtype)).dtype)
    results = [op.meta_rule(*op.bind(t, 2, None, False, dtype)).dtype for t in tensors]
    return [
        t.to((dtype or t.dtype)._compute).abs().pow(order).sum().to(result)
        for t, result in zip(tensors, results)
    ]


def _max(tensors: list[Tensor]) -> list[Tensor]:
    _check_not_empty("_foreach_max cannot compute the maximum of an empty tensor", tensors)
    found = _reduce("largest", tensors)
    if found is None:
        return [t.amax() for t in tensors]
    results = _separate(found[0], tensors[0].dtype)
    return _with_history(_aten.amax.default, [(t,) for t in tensors if found[1]], results)


_ORDER = "Scalar ord=2, ScalarType? dtype=None"
define("norm", "Scalar", _ORDER, _norm)
publish("norm", "The vector norm of each tensor.")
define("powsum", "Scalar", _ORDER, _powsum)
publish("powsum", "The sum of `abs(tensor) ** ord`, for each tensor.")
define("max", "", "", _max)
publish("max", "The largest element of each tensor.")


def norms(tensors: list[Tensor], order: float) -> Tensor:
    """Each tensor's norm, as one float64 vector. An empty tensor's is 0."""
    found = _reduce(_BY_ORDER.get(order), tensors)
    if found is not None and not found[1]:
        return from_array(np.sqrt(found[0]) if order == 2 else found[0])
    op = _aten.linalg_vector_norm.default
    wide = [t.to(t.dtype._compute) for t in tensors]
    return stack([(op(t, order) if t.numel() else t.new_zeros(()).real).double() for t in wide])


def largest_magnitudes(tensors: list[Tensor]) -> Tensor:
    """For each tensor: NaN if it holds one, and otherwise its infinity norm."""
    return norms(tensors, math.inf)
