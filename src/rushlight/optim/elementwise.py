"""What the optimizers with an elementwise rule share, as classes and in functional form."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ._staged import Prepared, StagedOptimizer, as_real
from .optimizer import ParamsT

_FLAGS = frozenset({"decoupled_weight_decay", "maximize", "nesterov", "stochastic_rounding"})


class ElementwiseOptimizer(StagedOptimizer):
    """An optimizer whose updates come from an `update_rule`."""

    _KEPT_OPTIONS = (*StagedOptimizer._KEPT_OPTIONS, "stochastic_rounding")

    def __init__(
        self, params: ParamsT, defaults: dict[str, Any], stochastic_rounding: bool = False
    ) -> None:
        # Only when it is on, so that otherwise the groups have exactly PyTorch's keys.
        super().__init__(
            params, defaults | {"stochastic_rounding": True} if stochastic_rounding else defaults
        )


def is_zero(value: Any) -> bool:
    """Whether a term may be left out. A tensor keeps its term, for the sake of its derivative."""
    return not isinstance(value, Tensor) and value == 0


def options(**given: Any) -> dict[str, Any]:
    """Options as the rules take them: flags as bools, and None for a weight decay of zero."""
    for name in _FLAGS & given.keys():
        given[name] = bool(given[name])
    if is_zero(given.get("weight_decay")):
        given["weight_decay"] = None
    return given


def group_options(group: dict[str, Any], *names: str) -> dict[str, Any]:
    """`options` for the named entries of a group, and for those that every group has."""
    given = {name: group[name] for name in (*names, "maximize") if name != "betas"}
    if "betas" in names:
        given["beta1"], given["beta2"] = group["betas"]
    return options(**given, stochastic_rounding=group.get("stochastic_rounding"))


def decayed(
    param: Any, grad: Any, weight_decay: Any, maximize: bool, decoupled_lr: Any = None
) -> tuple[Any, Any]:
    """In a formula: the parameter, and the gradient to descend, after weight decay.

    The decay joins the gradient, unless it has a learning rate to shrink the parameter by.
    """
    grad = -grad if maximize else grad
    if weight_decay is None:
        return param, grad
    if decoupled_lr is None:
        return param, grad + weight_decay * param
    return param * (1 - decoupled_lr * weight_decay), grad


def run_scaled(
    update: Prepared, grads: Sequence[Tensor], grad_scale: Tensor | None, found_inf: Tensor | None
) -> bool:
    """Run an update on unscaled gradients, unless they overflowed. Returns whether it ran."""
    if found_inf is not None and found_inf.item():
        return False
    if grad_scale is not None and grads:
        FUNCTIONS["_foreach_div_"](list(grads), grad_scale.reshape(()))
    update.run()
    return True


def full_state(param: Tensor, value: float | Tensor) -> Tensor:
    """A state with `value` in each element, or in both parts of each if they are complex."""
    state = FUNCTIONS["zeros_like"](param)
    as_real(state).fill_(value.reshape(()) if isinstance(value, Tensor) else value)
    return state
