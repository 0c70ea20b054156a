"""Stochastic gradient descent, with momentum as in Sutskever et al. (2013)."""

from __future__ import annotations

from collections.abc import Iterable
from itertools import repeat
from operator import is_
from typing import Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ._checks import check_at_least_zero
from ._staged import Batch, check_lengths
from .elementwise import ElementwiseOptimizer, decayed, group_options, is_zero, options, run_scaled
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["SGD", "sgd"]


@update_rule
def sgd_rule(
    param: Any, grad: Any, velocity: Any, *, lr: Any, momentum: Any, dampening: Any,
    weight_decay: Any, nesterov: bool, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    if velocity is not None:
        velocity = momentum * velocity + (1 - dampening) * grad
        grad = grad + momentum * velocity if nesterov else velocity
    return param - lr * grad, velocity


def _dampening(dampening: float, count: int, starting: set[int]) -> Any:
    """A velocity starts as its first gradient: as one step from zero without dampening."""
    if is_zero(dampening) or not starting:
        return dampening
    return [0.0 if position in starting else dampening for position in range(count)]


class SGD(ElementwiseOptimizer):
    """Steps by the gradient, or with momentum by a decaying sum of the gradients so far."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        momentum: float = 0,
        dampening: float = 0,
        weight_decay: float = 0,
        nesterov: bool = False,
        *,
        maximize: bool = False,
        foreach: bool | None = None,
        differentiable: bool = False,
        fused: bool | None = None,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, momentum=momentum, weight_decay=weight_decay)
        if nesterov and (momentum == 0 or dampening != 0):
            raise ValueError("Nesterov momentum requires a momentum and zero dampening")
        defaults = {
            "lr": lr, "momentum": momentum, "dampening": dampening, "weight_decay": weight_decay,
            "nesterov": nesterov, "maximize": maximize, "foreach": foreach,
            "differentiable": differentiable, "fused": fused,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        velocities = None
        if not is_zero(group["momentum"]):
            velocities = batch.state("momentum_buffer")
            if any(map(is_, velocities, repeat(None))):  # how users and older checkpoints reset it
                velocities = batch.fill("momentum_buffer")
        starting = {position for position, _, _ in batch.fresh}
        yield sgd_rule.prepare(
            batch.params,
            batch.grads,
            velocities,
            dampening=_dampening(group["dampening"], len(batch.params), starting),
            **group_options(group, "lr", "momentum", "weight_decay", "nesterov"),
        )


def sgd(
    params: list[Tensor], d_p_list: list[Tensor], momentum_buffer_list: list[Any],
    has_sparse_grad: bool = False, foreach: bool | None = None, fused: bool | None = None,
    grad_scale: Tensor | None = None, found_inf: Tensor | None = None, *, weight_decay: float,
    momentum: float, lr: float | Tensor, dampening: float, nesterov: bool, maximize: bool,
) -> None:  # fmt: skip
    """One step of `SGD`, in place, on lists of tensors. It replaces each None with a new buffer."""
    given = options(
        lr=lr, momentum=momentum, weight_decay=weight_decay, nesterov=nesterov, maximize=maximize,
    )  # fmt: skip
    velocities, starting = None, set()
    if not is_zero(momentum):
        check_lengths("sgd", params, momentum_buffer_list)
        velocities = list(momentum_buffer_list)
        starting = {position for position, buffer in enumerate(velocities) if buffer is None}
        for position in starting:
            velocities[position] = FUNCTIONS["zeros_like"](params[position])
    given["dampening"] = _dampening(dampening, len(params), starting)
    update = sgd_rule.prepare(params, d_p_list, velocities, **given)
    if run_scaled(update, d_p_list, grad_scale, found_inf) and velocities and starting:
        momentum_buffer_list[:] = velocities
