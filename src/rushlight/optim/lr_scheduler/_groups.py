"""Reads and writes the options of an optimizer's parameter groups."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from ...core.tensor import Tensor
from ..optimizer import Optimizer

Rate: TypeAlias = float | Tensor
Group: TypeAlias = dict[str, Any]


def check_optimizer(optimizer: object) -> None:
    if not isinstance(optimizer, Optimizer):
        raise TypeError(f"{type(optimizer).__name__} is not an Optimizer")


def check_rate_count(optimizer: Optimizer, rates: list[Rate]) -> None:
    if len(rates) != len(optimizer.param_groups):
        raise ValueError(
            f"The scheduler has {len(rates)} learning rates, but the optimizer has "
            f"{len(optimizer.param_groups)} param groups. Make the scheduler after adding groups."
        )


def snapshot(value: Any) -> Any:
    """`value` as it is now. Tensor rates are written in place, so they need a copy."""
    return value.clone() if isinstance(value, Tensor) else value


def read(optimizer: Optimizer, key: str = "lr") -> list[Any]:
    """A snapshot of one option of every group."""
    return [snapshot(group[key]) for group in optimizer.param_groups]


def store(optimizer: Optimizer, key: str, values: Iterable[Any]) -> None:
    """Give each group its own value of an option."""
    for group, value in zip(optimizer.param_groups, values):
        group[key] = snapshot(value)


def set_rates(optimizer: Optimizer, rates: Iterable[Rate]) -> None:
    """Set each group's learning rate. A tensor is filled, so that whoever holds it sees that."""
    rates = list(rates)
    check_rate_count(optimizer, rates)
    filled: set[int] = set()
    for group, rate in zip(optimizer.param_groups, rates):
        held = group["lr"]
        if not isinstance(held, Tensor):
            group["lr"] = rate
        elif id(held) not in filled:
            filled.add(id(held))
            _fill(held, rate)
        else:
            # Groups that take the optimizer's default share one tensor, until their rates part.
            own = _fill(held.clone(), rate)
            if not own.equal(held):
                group["lr"] = own


def _fill(held: Tensor, rate: Rate) -> Tensor:
    return held.fill_(rate.reshape(()) if isinstance(rate, Tensor) else rate)


def per_group(name: str, optimizer: Optimizer, given: Any) -> list[Any]:
    """An argument that is one value for all groups, or a list of one each, as the latter."""
    count = len(optimizer.param_groups)
    values = given if isinstance(given, list | tuple) else [given] * count
    if len(values) != count:
        raise ValueError(
            f"{name} must have the same length as optimizer.param_groups. "
            f"{name} has {len(values)} values, param_groups has {count}."
        )
    return [snapshot(value) for value in values]


def uses_beta1(optimizer: Optimizer) -> bool:
    """Whether the optimizer's momentum is the first of its `betas`, or else its `momentum`."""
    if "betas" not in optimizer.defaults and "momentum" not in optimizer.defaults:
        raise ValueError(
            "optimizer must support momentum or beta1 with `cycle_momentum` option enabled, and "
            f"{type(optimizer).__name__} has neither: pass cycle_momentum=False"
        )
    return "betas" in optimizer.defaults


def set_momentum(group: Group, momentum: float, use_beta1: bool) -> None:
    if not use_beta1:
        group["momentum"] = momentum
        return
    first, *others = group["betas"]
    # Optimizers want both betas of one kind, so a tensor stays a tensor.
    beta1 = _fill(first.clone(), momentum) if isinstance(first, Tensor) else momentum
    group["betas"] = (beta1, *others)
