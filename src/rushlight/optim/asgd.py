"""Averaged stochastic gradient descent (Polyak and Juditsky, 1992)."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, decayed, group_options, options
from .formulas import maximum, where
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["ASGD", "asgd"]


@update_rule
def asgd_rule(
    param: Any, grad: Any, average: Any, *, step: Any, eta: Any, mu: Any, lambd: Any,
    weight_decay: Any, maximize: bool,
) -> Any:  # fmt: skip
    param, grad = decayed(param, grad, weight_decay, maximize)
    param = param * (1 - lambd * eta) - eta * grad
    return param, where(mu == 1, param, average + mu * (param - average))


@update_rule
def asgd_schedule_rule(
    eta: Any, _: Any, mu: Any, *, count: Any, lr: Any, lambd: Any, alpha: Any, t0: Any,
) -> Any:  # fmt: skip
    return lr / (1 + lambd * lr * count) ** alpha, 1 / maximum(count - t0, 1.0)


def _prepare(
    lists: Iterable[list[Tensor]],
    steps: list[Tensor],
    etas: list[Tensor],
    mus: list[Tensor],
    given: dict[str, Any],
) -> Update:
    schedule = {name: given.pop(name) for name in ("lr", "alpha", "t0")}
    update = asgd_rule.prepare(*lists, step=steps, eta=etas, mu=mus, **given)
    return update.then(
        asgd_schedule_rule.prepare(etas, etas, mus, count=steps, lambd=given["lambd"], **schedule)
    )


class ASGD(ElementwiseOptimizer):
    """Steps by the gradient at a falling rate, and averages the parameters from step `t0`."""

    _SCALAR_STATE = ("step", "eta", "mu")

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        lambd: float = 1e-4,
        alpha: float = 0.75,
        t0: float = 1e6,
        weight_decay: float = 0,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        capturable: bool = False,
        *,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr, weight_decay=weight_decay)
        defaults = {
            "lr": lr, "lambd": lambd, "alpha": alpha, "t0": t0, "weight_decay": weight_decay,
            "foreach": foreach, "maximize": maximize, "differentiable": differentiable,
            "capturable": capturable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps = batch.scalars("step")
        etas, mus = batch.scalars("eta", group["lr"]), batch.scalars("mu", 1.0)
        given = group_options(group, "lr", "lambd", "alpha", "t0", "weight_decay")
        yield _prepare((batch.params, batch.grads, batch.state("ax")), steps, etas, mus, given)


def asgd(
    params: list[Tensor], grads: list[Tensor], axs: list[Tensor], mus: list[Tensor],
    etas: list[Tensor], state_steps: list[Tensor], foreach: bool | None = None,
    maximize: bool = False, differentiable: bool = False, capturable: bool = False,
    has_complex: bool = False, *, lambd: float, lr: float | Tensor, t0: float, alpha: float,
    weight_decay: float,
) -> None:  # fmt: skip
    """One step of `ASGD`, in place, on lists of tensors."""
    given = options(
        lr=lr, lambd=lambd, alpha=alpha, t0=t0, weight_decay=weight_decay, maximize=maximize,
    )  # fmt: skip
    _prepare((params, grads, axs), list(state_steps), list(etas), list(mus), given).run()
