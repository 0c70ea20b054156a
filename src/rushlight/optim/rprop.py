"""Rprop (Riedmiller and Braun, 1993), without weight backtracking."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

from ..core.tensor import Tensor
from ._checks import check_at_least_zero, check_pair
from ._staged import Batch
from .elementwise import ElementwiseOptimizer, full_state, group_options, options
from .formulas import maximum, minimum, sign, where
from .optimizer import ParamsT
from .update_rules import Update, update_rule

__all__ = ["Rprop", "rprop"]


@update_rule
def rprop_rule(
    param: Any, grad: Any, previous: Any, size: Any, *, step: Any, shrink: Any, grow: Any,
    least: Any, most: Any, maximize: bool,
) -> Any:  # fmt: skip
    grad = -grad if maximize else grad
    agreement = grad * previous
    size = where(agreement > 0, size * grow, where(agreement < 0, size * shrink, size))
    size = minimum(maximum(size, least), most)
    grad = where(agreement < 0, 0.0, grad)
    return param - sign(grad) * size, grad, size


class Rprop(ElementwiseOptimizer):
    """Steps by the gradient's sign, with a size that grows while the sign stays the same."""

    def __init__(
        self,
        params: ParamsT,
        lr: float | Tensor = 1e-2,
        etas: tuple[float, float] = (0.5, 1.2),
        step_sizes: tuple[float, float] = (1e-6, 50),
        *,
        capturable: bool = False,
        foreach: bool | None = None,
        maximize: bool = False,
        differentiable: bool = False,
        stochastic_rounding: bool = False,
    ) -> None:
        check_at_least_zero(lr=lr)
        check_pair("etas", etas)
        check_pair("step_sizes", step_sizes)
        if not 0 < etas[0] < 1 < etas[1]:
            raise ValueError(f"Invalid eta values: {etas[0]}, {etas[1]}")
        defaults = {
            "lr": lr, "etas": etas, "step_sizes": step_sizes, "foreach": foreach,
            "maximize": maximize, "differentiable": differentiable, "capturable": capturable,
        }  # fmt: skip
        super().__init__(params, defaults, stochastic_rounding)

    def _updates(self, group: dict[str, Any], batch: Batch) -> Iterable[Update]:
        steps, previous = batch.scalars("step"), batch.state("prev")
        sizes = batch.state("step_size", lambda param: full_state(param, group["lr"]))
        given = group_options(group)
        given["shrink"], given["grow"] = group["etas"]
        given["least"], given["most"] = group["step_sizes"]
        yield rprop_rule.prepare(batch.params, batch.grads, previous, sizes, step=steps, **given)


def rprop(
    params: list[Tensor], grads: list[Tensor], prevs: list[Tensor], step_sizes: list[Tensor],
    state_steps: list[Tensor], foreach: bool | None = None, capturable: bool = False,
    maximize: bool = False, differentiable: bool = False, has_complex: bool = False, *,
    step_size_min: float, step_size_max: float, etaminus: float, etaplus: float,
) -> None:  # fmt: skip
    """One step of `Rprop`, in place, on lists of tensors."""
    given = options(
        shrink=etaminus, grow=etaplus, least=step_size_min, most=step_size_max, maximize=maximize
    )
    rprop_rule(params, grads, prevs, step_sizes, step=list(state_steps), **given)
