"""RMSprop (Tieleman and Hinton, 2012), centred as in Graves (2013) if asked."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, is_zero, options
from .formulas import sqrt
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["RMSprop", "rmsprop"]


@update_rule
def rmsprop_rule(
    param: Any, grad: Any, square: Any, velocity: Any, mean: Any, *, step: Any, lr: Any, alpha: Any,
    eps: Any, momentum: Any, weight_decay: Any, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    variance = square = alpha * square + (1 - alpha) * grad * grad
    if mean is not None:
        mean = mean + (1 - alpha) * (grad - mean)
        variance = square - mean * mean
    move = grad / (sqrt(variance) + eps)
    if velocity is not None:
        move = velocity = momentum * velocity + move
    return param - lr * move, square, velocity, mean


class RMSprop(ElementwiseOptimizer):
    """Steps by the gradient, over the root of a running mean of its square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        alpha: float = 0.99,
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum: float = 0,
        centered: bool = False,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        *,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(
            lr=lr, eps=eps, momentum=momentum, weight_decay=weight_decay, alpha=alpha
        )
        defaults = {
            "lr": lr, "momentum": momentum, "alpha": alpha, "eps": eps, "centered": centered,
            "weight_decay": weight_decay, "capturable": capturable, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        yield rmsprop_rule.prepare(
            batch.params,
            batch.grads,
            batch.state("square_avg"),
            None if is_zero(group["momentum"]) else batch.state("momentum_buffer"),
            batch.state("grad_avg") if group["centered"] else None,
            step=steps,
            **group_options(group, "lr", "alpha", "eps", "momentum", "weight_decay"),
        )


def rmsprop(
    params: list[Tensor], grads: list[Tensor], square_avgs: list[Tensor], grad_avgs: list[Tensor],
    momentum_buffer_list: list[Tensor], state_steps: list[Tensor], foreach: bool | None = None,
    maximize: bool = False, differentiable: bool = False, capturable: bool = False,
    has_complex: bool = False, *, lr: float | Tensor, alpha: float, eps: float, weight_decay: float,
    momentum: float, centered: bool,
) -> None:  # fmt: skip
    """One step of `RMSprop`, in place, on lists of tensors."""
    given = options(
        lr=lr, alpha=alpha, eps=eps, momentum=momentum, weight_decay=weight_decay,
        maximize=maximize,
    )  # fmt: skip
    velocities = None if is_zero(momentum) else momentum_buffer_list
    means = grad_avgs if centered else None
    rmsprop_rule(params, grads, square_avgs, velocities, means, step=list(state_steps), **given)
