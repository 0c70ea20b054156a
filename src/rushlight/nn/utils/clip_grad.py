"""Limits the size of gradients, on the multi-tensor fast path whatever `foreach` says."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from functools import reduce
from operator import attrgetter
from types import GeneratorType
from typing import Any

from ...core.grad_mode import no_grad
from ...core.promotion import promote_types
from ...core.tensor import Tensor
from ...ops.foreach_reductions import norms
from ...ops.namespace import FUNCTIONS

__all__ = [
    "clip_grad_norm", "clip_grad_norm_", "clip_grad_value_", "clip_grads_with_norm_",
    "get_total_norm",
]  # fmt: skip

Tensors = Tensor | Iterable[Tensor]
_dtype = attrgetter("_rl_dtype")


def _by_dtype(tensors: list[Tensor]) -> list[list[Tensor]]:
    kinds = dict.fromkeys(map(_dtype, tensors))
    return [tensors] if len(kinds) == 1 else [[t for t in tensors if t.dtype is d] for d in kinds]


def _gradients(parameters: Tensors) -> list[list[Tensor]]:
    listed = [parameters] if isinstance(parameters, Tensor) else list(parameters)
    if not listed and isinstance(parameters, GeneratorType):
        warnings.warn(
            "`parameters` is an empty generator, no gradient clipping will occur.", stacklevel=4
        )
    return _by_dtype([p._rl_grad for p in listed if p._rl_grad is not None])


def _total_norm(groups: list[list[Tensor]], order: float, error_if_nonfinite: bool) -> Tensor:
    if not groups:
        return FUNCTIONS["tensor"](0.0)
    each = FUNCTIONS["cat"]([norms(group, order) for group in groups])
    total: Tensor = each.norm(order).to(
        reduce(promote_types, [g[0].dtype.to_real() for g in groups])
    )
    if error_if_nonfinite and not total.isfinite():
        raise RuntimeError(
            f"The total norm of order {order} for gradients from `parameters` is non-finite, so it "
            "cannot be clipped. Pass error_if_nonfinite=False to scale by it anyway."
        )
    return total


def _scale(groups: list[list[Tensor]], max_norm: float, total_norm: Tensor) -> None:
    factor = (float(max_norm) / (total_norm.to(total_norm.dtype._compute) + 1e-6)).clamp(max=1.0)
    for group in groups:
        FUNCTIONS["_foreach_mul_"](group, factor)


@no_grad()
def get_total_norm(
    tensors: Tensors,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """The norm of all the tensors' elements together."""
    groups = _by_dtype([tensors] if isinstance(tensors, Tensor) else list(tensors))
    return _total_norm(groups, float(norm_type), error_if_nonfinite)


@no_grad()
def clip_grads_with_norm_(
    parameters: Tensors, max_norm: float, total_norm: Tensor, foreach: bool | None = None
) -> None:
    """Scale gradients whose norm is `total_norm`, so that it is at most `max_norm`."""
    _scale(_gradients(parameters), max_norm, total_norm)


@no_grad()
def clip_grad_norm_(
    parameters: Tensors,
    max_norm: float,
    norm_type: float = 2.0,
    error_if_nonfinite: bool = False,
    foreach: bool | None = None,
) -> Tensor:
    """Scale the gradients so that their total norm is at most `max_norm`. Returns it as it was."""
    groups = _gradients(parameters)
    total = _total_norm(groups, float(norm_type), error_if_nonfinite)
    _scale(groups, max_norm, total)
    return total


@no_grad()
def clip_grad_value_(parameters: Tensors, clip_value: float, foreach: bool | None = None) -> None:
    """Clamp every gradient's elements to `clip_value` either side of zero."""
    for group in _gradients(parameters):
        FUNCTIONS["_foreach_clamp_"](group, -float(clip_value), float(clip_value))


def clip_grad_norm(*args: Any, **kwargs: Any) -> Tensor:
    """The old name of `clip_grad_norm_`."""
    message = "`nn.utils.clip_grad_norm` is now deprecated in favor of `clip_grad_norm_`."
    warnings.warn(message, FutureWarning, stacklevel=2)
    return clip_grad_norm_(*args, **kwargs)
