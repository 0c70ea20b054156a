"""Schedulers made of other schedulers."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Sequence
from typing import Any

from ..optimizer import Optimizer
from ._base import LRScheduler
from ._groups import read, set_rates
from ._plateau import ReduceLROnPlateau


class CombinedScheduler(LRScheduler):
    """Holds schedulers of one optimizer, and saves their states within its own."""

    def __init__(self, optimizer: Optimizer | None, schedulers: Sequence[LRScheduler]) -> None:
        name = type(self).__name__
        if not schedulers:
            raise ValueError(f"{name} expects at least one scheduler, but got no scheduler.")
        for index, member in enumerate(schedulers):
            if not hasattr(member, "optimizer"):
                raise TypeError(
                    f"{name} at index {index} should have `optimizer` as its attribute."
                )
            if isinstance(member, ReduceLROnPlateau):
                raise ValueError(
                    f"{name} does not support `ReduceLROnPlateau` scheduler, whose step needs a "
                    f"metric, but got one at index {index}."
                )
            self.optimizer = optimizer or schedulers[0].optimizer
            if member.optimizer is not self.optimizer:
                raise ValueError(
                    f"{name} expects all schedulers to belong to the same optimizer, but the "
                    f"{type(member).__name__} at index {index} has another."
                )
        self._schedulers = list(schedulers)

    def state_dict(self) -> dict[str, Any]:
        """The state of this scheduler and of each one in it."""
        members = [member.state_dict() for member in self._schedulers]
        return {**super().state_dict(), "_schedulers": members}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore a `state_dict` into the same combination of schedulers."""
        states = state_dict["_schedulers"]
        if len(states) != len(self._schedulers):
            raise ValueError(
                f"{type(self).__name__} holds {len(self._schedulers)} schedulers, "
                f"but the state_dict holds {len(states)}"
            )
        for member, state in zip(self._schedulers, states):
            member.load_state_dict(state)
        super().load_state_dict({**state_dict, "_schedulers": self._schedulers})

    def _update_lr(self, epoch: int | None = None) -> None:
        """Start from the base rates. A `SequentialLR` calls this when its milestone is reached."""
        set_rates(self.optimizer, read(self.optimizer, "initial_lr"))
        self._initial_step()


class ChainedScheduler(CombinedScheduler):
    """Step all of `schedulers`, in order, so that their effects compound."""

    def __init__(
        self, schedulers: Sequence[LRScheduler], optimizer: Optimizer | None = None
    ) -> None:
        super().__init__(optimizer, schedulers)
        self._last_lr = read(self.optimizer)

    def step(self) -> None:  # type: ignore[override]
        """Move every scheduler to its next epoch."""
        for member in self._schedulers:
            member.step()
        self._last_lr = read(self.optimizer)

    def _initial_step(self) -> None:
        for member in self._schedulers:
            member._initial_step()
        self._last_lr = read(self.optimizer)


class SequentialLR(CombinedScheduler):
    """Follow one scheduler at a time. At each of `milestones`, the next starts from its epoch 0."""

    def __init__(
        self,
        optimizer: Optimizer,
        schedulers: Sequence[LRScheduler],
        milestones: list[int],
        last_epoch: int = -1,
    ) -> None:
        super().__init__(optimizer, schedulers)
        if len(milestones) != len(schedulers) - 1:
            raise ValueError(
                "Sequential Schedulers expects number of schedulers provided to be one more than "
                f"the number of milestone points, but got number of schedulers {len(schedulers)} "
                f"and the number of milestones to be equal to {len(milestones)}"
            )
        self._milestones = milestones
        self.last_epoch = last_epoch + 1
        # Each scheduler took its first step when it was made, but only the first is due yet.
        self.recursive_undo()
        self._update_lr()

    def recursive_undo(self, sched: LRScheduler | None = None) -> None:
        """Wind back by one epoch `sched`, or else this scheduler, and all within it."""
        sched = self if sched is None else sched
        if hasattr(sched, "last_epoch"):
            sched.last_epoch -= 1
        for member in getattr(sched, "_schedulers", ()):
            self.recursive_undo(member)

    def step(self) -> None:  # type: ignore[override]
        """Move to the next epoch."""
        self.last_epoch += 1
        passed = bisect_right(self._milestones, self.last_epoch)
        current = self._schedulers[passed]
        if passed and self._milestones[passed - 1] == self.last_epoch:
            current._update_lr(0)
        else:
            current.step()
        self._last_lr = current.get_last_lr()

    def _initial_step(self) -> None:
        self.last_epoch += 1
        # A milestone at 0, as from a warm-up of no epochs, leaves the first scheduler no turn.
        first = self._schedulers[bisect_right(self._milestones, 0)]
        first._initial_step()
        self._last_lr = first.get_last_lr()
