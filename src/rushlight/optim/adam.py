"""Adam (Kingma and Ba, 2015), with AMSGrad and decoupled weight decay as options."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero, check_betas
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options, run_scaled
from .formulas import maximum, sqrt
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["Adam", "adam"]


@update_rule
def adam_rule(
    param: Any, grad: Any, mean: Any, square: Any, peak: Any, *, step: Any, lr: Any, beta1: Any,
    beta2: Any, eps: Any, weight_decay: Any, decoupled_weight_decay: bool, maximize: bool,
) -> Any:  # fmt: skip
    decoupled_lr = lr if decoupled_weight_decay else None
    param, grad = decayed(param, grad, weight_decay, maximize, decoupled_lr)
    mean = mean + (1 - beta1) * (grad - mean)
    square = beta2 * square + (1 - beta2) * grad * grad
    if peak is not None:
        peak = maximum(peak, square)
    spread = sqrt(square if peak is None else peak) * (1 / sqrt(1 - beta2**step)) + eps
    return param - lr / (1 - beta1**step) * mean / spread, mean, square, peak


class Adam(ElementwiseOptimizer):
    """Steps by a running mean of the gradient, over the root of a running mean of its square."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        amsgrad: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        fused: bool | None = None,
        decoupled_weight_decay: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, eps=eps, weight_decay=weight_decay)
        check_betas(betas)
        defaults = {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay, "amsgrad": amsgrad,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "differentiable": differentiable, "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        yield adam_rule.prepare(
            batch.params,
            batch.grads,
            batch.state("exp_avg"),
            batch.state("exp_avg_sq"),
            batch.state("max_exp_avg_sq") if group["amsgrad"] else None,
            step=steps,
            **group_options(group, "lr", "betas", "eps", "weight_decay", "decoupled_weight_decay"),
        )


def adam(
    params: list[Tensor], grads: list[Tensor], exp_avgs: list[Tensor], exp_avg_sqs: list[Tensor],
    max_exp_avg_sqs: list[Tensor], state_steps: list[Tensor], foreach: bool | None = None,
    capturable: bool = False, differentiable: bool = False, fused: bool | None = None,
    grad_scale: Tensor | None = None, found_inf: Tensor | None = None, has_complex: bool = False,
    decoupled_weight_decay: bool = False, *, amsgrad: bool, beta1: float | Tensor,
    beta2: float | Tensor, lr: float | Tensor, weight_decay: float, eps: float, maximize: bool,
) -> None:  # fmt: skip
    """One step of `Adam`, in place, on lists of tensors."""
    given = options(
        lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay,
        decoupled_weight_decay=decoupled_weight_decay, maximize=maximize,
    )  # fmt: skip
    state = exp_avgs, exp_avg_sqs, max_exp_avg_sqs if amsgrad else None
    update = adam_rule.prepare(params, grads, *state, step=list(state_steps), **given)
    run_scaled(update, grads, grad_scale, found_inf)
