"""Adamax (Kingma and Ba, 2015, section 7)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero, check_betas
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options
from .formulas import maximum
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["Adamax", "adamax"]


@update_rule
def adamax_rule(
    param: Any, grad: Any, mean: Any, peak: Any, *, step: Any, lr: Any, beta1: Any, beta2: Any,
    eps: Any, weight_decay: Any, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    mean = mean + (1 - beta1) * (grad - mean)
    peak = maximum(beta2 * peak, abs(grad) + eps)
    return param - lr / (1 - beta1**step) * mean / peak, mean, peak


class Adamax(ElementwiseOptimizer):
    """Steps by a running mean of the gradient, over a decaying maximum of its magnitude."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        foreach: bool | None = None,
        *,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, eps=eps, weight_decay=weight_decay)
        check_betas(betas)
        defaults = {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "capturable": capturable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        state = batch.state("exp_avg"), batch.state("exp_inf")
        given = group_options(group, "lr", "betas", "eps", "weight_decay")
        yield adamax_rule.prepare(batch.params, batch.grads, *state, step=steps, **given)


def adamax(
    params: list[Tensor], grads: list[Tensor], exp_avgs: list[Tensor], exp_infs: list[Tensor],
    state_steps: list[Tensor], foreach: bool | None = None, maximize: bool = False,
    differentiable: bool = False, capturable: bool = False, has_complex: bool = False, *,
    eps: float, beta1: float | Tensor, beta2: float | Tensor, lr: float | Tensor,
    weight_decay: float,
) -> None:  # fmt: skip
    """One step of `Adamax`, in place, on lists of tensors."""
    given = options(
        lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay, maximize=maximize,
    )  # fmt: skip
    adamax_rule(params, grads, exp_avgs, exp_infs, step=list(state_steps), **given)
