"""Adam (Kingma and Ba, 2015), with AMSGrad and decoupled weight decay as options."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ..jit.maths import maximum, sqrt
from .elementwise import Batch, ElementwiseOptimizer, check_at_least_zero, check_betas, unless_zero
from .optimizer import ParamsT
from .update_rules import Update, update_rule


@update_rule
def adam_rule(
    param: Any, grad: Any, mean: Any, square: Any, peak: Any, *,
    step: Any, lr: Any, beta1: Any, beta2: Any, eps: Any, decay: Any, decoupled: bool, maximize: bool,
) -> Any:  # fmt: skip
    if maximize:
        grad = -grad
    if decay is not None and decoupled:
        param = param * (1 - lr * decay)
    elif decay is not None:
        grad = grad + decay * param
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
    ) -> None:
        check_at_least_zero(lr=lr, eps=eps, weight_decay=weight_decay)
        check_betas(betas)
        defaults = {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay, "amsgrad": amsgrad,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "differentiable": differentiable, "fused": fused,
            "decoupled_weight_decay": decoupled_weight_decay,
        }  # fmt: skip
        super().__init__(params, defaults)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.steps()
        yield adam_rule.prepare(
            batch.params,
            batch.grads,
            batch.state("exp_avg"),
            batch.state("exp_avg_sq"),
            batch.state("max_exp_avg_sq") if group["amsgrad"] else None,
            step=steps,
            lr=group["lr"],
            beta1=group["betas"][0],
            beta2=group["betas"][1],
            eps=group["eps"],
            decay=unless_zero(group["weight_decay"]),
            decoupled=bool(group["decoupled_weight_decay"]),
            maximize=bool(group["maximize"]),
        )
