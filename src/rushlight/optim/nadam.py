"""NAdam (Dozat, 2016)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero, check_betas
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options
from .formulas import sqrt
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["NAdam", "nadam"]


def _momentum(step: Any, beta1: Any, momentum_decay: Any) -> Any:
    return beta1 * (1 - 0.5 * 0.96 ** (step * momentum_decay))


@update_rule
def nadam_rule(
    param: Any, grad: Any, mean: Any, square: Any, *, step: Any, product: Any, lr: Any, beta1: Any,
    beta2: Any, eps: Any, momentum_decay: Any, weight_decay: Any, decoupled_weight_decay: bool,
    maximize: bool,
) -> Any:  # fmt: skip
    decoupled_lr = lr if decoupled_weight_decay else None
    param, grad = decayed(param, grad, weight_decay, maximize, decoupled_lr)
    mean = mean + (1 - beta1) * (grad - mean)
    square = beta2 * square + (1 - beta2) * grad * grad
    now, then = _momentum(step, beta1, momentum_decay), _momentum(step + 1, beta1, momentum_decay)
    ahead = (1 - now) / (1 - product * now) * grad + then / (1 - product * now * then) * mean
    spread = sqrt(square) * (1 / sqrt(1 - beta2**step)) + eps
    return param - lr * ahead / spread, mean, square


@update_rule
def momentum_product_rule(
    product: Any, _: Any, *, count: Any, beta1: Any, momentum_decay: Any,
) -> Any:  # fmt: skip
    return product * _momentum(count, beta1, momentum_decay)


def _prepare(
    lists: Iterable[list[Tensor]],
    steps: list[Tensor],
    products: list[Tensor],
    given: dict[str, Any],
) -> Update:
    update = nadam_rule.prepare(*lists, step=steps, product=products, **given)
    schedule = {name: given[name] for name in ("beta1", "momentum_decay")}
    return update.then(momentum_product_rule.prepare(products, products, count=steps, **schedule))


class NAdam(ElementwiseOptimizer):
    """Adam with Nesterov's look-ahead, and a momentum that warms up."""

    _SCALAR_STATE = ("step", "mu_product")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 2e-3,
        betas: tuple[float | Tensor, float | Tensor] = (0.9, 0.999),
        eps: float = 1e-8,
        weight_decay: float = 0,
        momentum_decay: float = 4e-3,
        decoupled_weight_decay: bool = False,
        *,
        foreach: bool | None = None,
        maximize: bool = False,
        capturable: bool = False,
        differentiable: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(
            lr=lr, eps=eps, weight_decay=weight_decay, momentum_decay=momentum_decay
        )
        check_betas(betas)
        defaults = {
            "lr": lr, "betas": betas, "eps": eps, "weight_decay": weight_decay,
            "momentum_decay": momentum_decay, "decoupled_weight_decay": decoupled_weight_decay,
            "maximize": maximize, "foreach": foreach, "capturable": capturable,
            "differentiable": differentiable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps, products = batch.scalars("step"), batch.scalars("mu_product", 1.0)
        lists = batch.params, batch.grads, batch.state("exp_avg"), batch.state("exp_avg_sq")
        given = group_options(
            group, "lr", "betas", "eps", "momentum_decay", "weight_decay", "decoupled_weight_decay"
        )
        yield _prepare(lists, steps, products, given)


def nadam(
    params: list[Tensor], grads: list[Tensor], exp_avgs: list[Tensor], exp_avg_sqs: list[Tensor],
    mu_products: list[Tensor], state_steps: list[Tensor], decoupled_weight_decay: bool = False,
    foreach: bool | None = None, capturable: bool = False, differentiable: bool = False,
    has_complex: bool = False, maximize: bool = False, *, beta1: float | Tensor,
    beta2: float | Tensor, lr: float | Tensor, weight_decay: float, momentum_decay: float,
    eps: float,
) -> None:  # fmt: skip
    """One step of `NAdam`, in place, on lists of tensors."""
    given = options(
        lr=lr, beta1=beta1, beta2=beta2, eps=eps, momentum_decay=momentum_decay,
        weight_decay=weight_decay, decoupled_weight_decay=decoupled_weight_decay, maximize=maximize,
    )  # fmt: skip
    lists = params, grads, exp_avgs, exp_avg_sqs
    _prepare(lists, list(state_steps), list(mu_products), given).run()
