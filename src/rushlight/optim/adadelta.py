"""Adadelta (Zeiler, 2012)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options
from .formulas import sqrt
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["Adadelta", "adadelta"]


@update_rule
def adadelta_rule(
    param: Any, grad: Any, square: Any, move_square: Any, *, step: Any, lr: Any, rho: Any, eps: Any,
    weight_decay: Any, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    square = rho * square + (1 - rho) * grad * grad
    move = sqrt(move_square + eps) / sqrt(square + eps) * grad
    return param - lr * move, square, rho * move_square + (1 - rho) * move * move


class Adadelta(ElementwiseOptimizer):
    """Steps by the gradient, times the size of recent steps over the size of recent gradients."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1.0,
        rho: float = 0.9,
        eps: float = 1e-6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        capturable: bool = False,
        maximize: bool = False,
        differentiable: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, rho=rho, eps=eps, weight_decay=weight_decay)
        if rho > 1:
            raise ValueError(f"Invalid rho value: {rho}")
        defaults = {
            "lr": lr, "rho": rho, "eps": eps, "weight_decay": weight_decay, "maximize": maximize,
            "capturable": capturable, "foreach": foreach, "differentiable": differentiable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        state = batch.state("square_avg"), batch.state("acc_delta")
        given = group_options(group, "lr", "rho", "eps", "weight_decay")
        yield adadelta_rule.prepare(batch.params, batch.grads, *state, step=steps, **given)


def adadelta(
    params: list[Tensor], grads: list[Tensor], square_avgs: list[Tensor], acc_deltas: list[Tensor],
    state_steps: list[Tensor], capturable: bool = False, foreach: bool | None = None,
    differentiable: bool = False, has_complex: bool = False, *, lr: float | Tensor, rho: float,
    eps: float, weight_decay: float, maximize: bool,
) -> None:  # fmt: skip
    """One step of `Adadelta`, in place, on lists of tensors."""
    given = options(lr=lr, rho=rho, eps=eps, weight_decay=weight_decay, maximize=maximize)
    adadelta_rule(params, grads, square_avgs, acc_deltas, step=list(state_steps), **given)
