"""RAdam (Liu et al., 2020)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero, check_betas
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options
from .formulas import maximum, sqrt, where
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["RAdam", "radam"]

#: The variance is trusted once its average spans more steps than this.
_SHORTEST_SPAN = 5.0


@update_rule
def radam_rule(
    param: Any, grad: Any, mean: Any, square: Any, *, step: Any, lr: Any, beta1: Any, beta2: Any,
    eps: Any, weight_decay: Any, decoupled_weight_decay: bool, maximize: bool,
) -> Any:  # fmt: skip
    decoupled_lr = lr if decoupled_weight_decay else None
    param, grad = decayed(param, grad, weight_decay, maximize, decoupled_lr)
    mean = mean + (1 - beta1) * (grad - mean)
    square = beta2 * square + (1 - beta2) * grad * grad
    limit = 2 / (1 - beta2) - 1
    span = limit - 2 * step * beta2**step / (1 - beta2**step)
    trusted = span > _SHORTEST_SPAN
    # Both branches are computed, so the one that is not taken must stay finite too.
    span, limit = maximum(span, _SHORTEST_SPAN), maximum(limit, _SHORTEST_SPAN)
    rectifier = sqrt((span - 4) * (span - 2) * limit / ((limit - 4) * (limit - 2) * span))
    scale = where(trusted, rectifier * sqrt(1 - beta2**step) / (sqrt(square) + eps), 1.0)
    return param - lr / (1 - beta1**step) * mean * scale, mean, square


class RAdam(ElementwiseOptimizer):
    """Adam that steps by momentum alone until it has seen enough gradients to scale by them."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, eps=eps, weight_decay=weight_decay)
        check_betas(betas)
        defaults = {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "decoupled_weight_decay": decoupled_weight_decay, "differentiable": differentiable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        state = batch.state("exp_avg"), batch.state("exp_avg_sq")
        given = group_options(group, "lr", "betas", "eps", "weight_decay", "decoupled_weight_decay")
        yield radam_rule.prepare(batch.params, batch.grads, *state, step=steps, **given)


def radam(
    params: list[Tensor], grads: list[Tensor], exp_avgs: list[Tensor], exp_avg_sqs: list[Tensor],
    state_steps: list[Tensor], decoupled_weight_decay: bool = False, foreach: bool | None = None,
    differentiable: bool = False, capturable: bool = False, has_complex: bool = False,
    maximize: bool = False, *, beta1: float | Tensor, beta2: float | Tensor, lr: float | Tensor,
    weight_decay: float, eps: float,
) -> None:  # fmt: skip
    """One step of `RAdam`, in place, on lists of tensors."""
    given = options(
        lr=lr, beta1=beta1, beta2=beta2, eps=eps, weight_decay=weight_decay,
        decoupled_weight_decay=decoupled_weight_decay, maximize=maximize,
    )  # fmt: skip
    radam_rule(params, grads, exp_avgs, exp_avg_sqs, step=list(state_steps), **given)
