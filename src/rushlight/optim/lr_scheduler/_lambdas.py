"""Schedules given by the user's own functions of the epoch."""

from __future__ import annotations

import types
from collections.abc import Callable, Sequence
from typing import Any

from ..optimizer import Optimizer
from ._base import GroupwiseScheduler
from ._groups import Group, Rate, check_optimizer


def callable_state(function: Any) -> dict[str, Any] | None:
    """The attributes of a callable object. A plain function has no state to save."""
    if isinstance(function, types.FunctionType | types.MethodType):
        return None
    return dict(vars(function)) if hasattr(function, "__dict__") else None


def load_callable_state(function: Any, state: dict[str, Any] | None) -> None:
    if state:
        vars(function).update(state)


class FunctionScheduler(GroupwiseScheduler):
    """Holds one function of the epoch for each group."""

    _keeps_group_settings = True

    def __init__(
        self,
        optimizer: Optimizer,
        lr_lambda: Callable[[int], float] | Sequence[Callable[[int], float]],
        last_epoch: int = -1,
    ) -> None:
        check_optimizer(optimizer)
        count = len(optimizer.param_groups)
        self.lr_lambdas: list[Any] = (
            list(lr_lambda) if isinstance(lr_lambda, list | tuple) else [lr_lambda] * count
        )
        if len(self.lr_lambdas) != count:
            raise ValueError(f"Expected {count} lr_lambdas, but got {len(self.lr_lambdas)}")
        for function in self.lr_lambdas:
            if not callable(function):
                kind = type(function).__name__
                raise TypeError(f"lr_lambda should be a function, but got {kind}")
        super().__init__(optimizer, last_epoch)

    def state_dict(self) -> dict[str, Any]:
        """The scheduler's state. Of each `lr_lambda`, only a callable object's attributes."""
        return {**super().state_dict(), "lr_lambdas": list(map(callable_state, self.lr_lambdas))}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore a `state_dict` into a scheduler that was given the same functions."""
        for function, state in zip(self.lr_lambdas, state_dict["lr_lambdas"]):
            load_callable_state(function, state)
        super().load_state_dict({**state_dict, "lr_lambdas": self.lr_lambdas})


class LambdaLR(FunctionScheduler):
    """Set the rate to the base rate times `lr_lambda(epoch)`."""

    def _group_rate(self, index: int, group: Group) -> Rate:
        return self.base_lrs[index] * self.lr_lambdas[index](self.last_epoch)


class MultiplicativeLR(FunctionScheduler):
    """Multiply the present rate by `lr_lambda(epoch)` every epoch."""

    def _group_rate(self, index: int, group: Group) -> Rate:
        return group["lr"] * (1 if self._is_initial else self.lr_lambdas[index](self.last_epoch))
