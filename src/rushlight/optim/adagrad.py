"""Adagrad (Duchi, Hazan and Singer, 2011)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero
from ._staged import Batch, scalar_state
from .elementwise import (
    ElementwiseOptimizer,
    decayed,
    full_state,
    group_options,
    options,
    run_scaled,
)
from .formulas import sqrt
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["Adagrad", "adagrad"]


@update_rule
def adagrad_rule(
    param: Any, grad: Any, total: Any, *, step: Any, lr: Any, lr_decay: Any, eps: Any,
    weight_decay: Any, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    total = total + grad * grad
    return param - lr / (1 + (step - 1) * lr_decay) * grad / (sqrt(total) + eps), total


class Adagrad(ElementwiseOptimizer):
    """Steps by the gradient, over the root of the sum of all its squares so far."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lr_decay: float = 0,
        weight_decay: float = 0,
        initial_accumulator_value: float = 0,
        eps: float = 1e-10,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, lr_decay=lr_decay, weight_decay=weight_decay, eps=eps)
        check_at_least_zero(initial_accumulator_value=initial_accumulator_value)
        defaults = {
            "lr": lr, "lr_decay": lr_decay, "eps": eps, "weight_decay": weight_decay,
            "initial_accumulator_value": initial_accumulator_value, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "fused": fused,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)
        for group in self.param_groups:  # now, so that `share_memory` has something to share
            for param in group["params"]:
                total = full_state(param, group["initial_accumulator_value"])
                self.state[param].update(step=scalar_state(0.0), sum=total)

    def share_memory(self) -> None:
        """Move the sums to memory that child processes share."""
        for state in self.state.values():
            state["sum"].share_memory_()

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        totals = batch.state("sum", lambda p: full_state(p, group["initial_accumulator_value"]))
        given = group_options(group, "lr", "lr_decay", "eps", "weight_decay")
        yield adagrad_rule.prepare(batch.params, batch.grads, totals, step=steps, **given)


def adagrad(
    params: list[Tensor], grads: list[Tensor], state_sums: list[Tensor], state_steps: list[Tensor],
    fused: bool | None = None, grad_scale: Tensor | None = None, found_inf: Tensor | None = None,
    has_sparse_grad: bool = False, foreach: bool | None = None, differentiable: bool = False,
    has_complex: bool = False, *, lr: float | Tensor, weight_decay: float, lr_decay: float,
    eps: float, maximize: bool,
) -> None:  # fmt: skip
    """One step of `Adagrad`, in place, on lists of tensors."""
    given = options(lr=lr, lr_decay=lr_decay, eps=eps, weight_decay=weight_decay, maximize=maximize)
    update = adagrad_rule.prepare(params, grads, state_sums, step=list(state_steps), **given)
    run_scaled(update, grads, grad_scale, found_inf)
