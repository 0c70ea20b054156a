"""Schedules that scale the learning rate by a factor that depends on the epoch alone."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable

from ..optimizer import Optimizer
from ._base import GroupwiseScheduler
from ._groups import Group, Rate


class FactorScheduler(GroupwiseScheduler):
    """Multiplies the present rate, not the base rate, so that several schedulers compound."""

    def _factor(self, epoch: int) -> float:
        """The rate at `epoch`, over the base rate."""
        raise NotImplementedError

    def _change(self, epoch: int) -> float:
        """The rate at `epoch`, over the rate before it."""
        raise NotImplementedError

    def _group_rate(self, index: int, group: Group) -> Rate:
        return group["lr"] * self._change(self.last_epoch)

    def _get_closed_form_lr(self) -> list[Rate]:
        return [base * self._factor(self.last_epoch) for base in self.base_lrs]


class StepLR(FactorScheduler):
    """Multiply the rate by `gamma` once every `step_size` epochs."""

    def __init__(
        self, optimizer: Optimizer, step_size: int, gamma: float = 0.1, last_epoch: int = -1
    ) -> None:
        if step_size == 0:
            raise ValueError("StepLR: step_size must not be 0")
        self.step_size, self.gamma = step_size, gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** (epoch // self.step_size)

    def _change(self, epoch: int) -> float:
        return self.gamma if epoch and epoch % self.step_size == 0 else 1


class MultiStepLR(FactorScheduler):
    """Multiply the rate by `gamma` at each of `milestones`, as often as it is listed."""

    def __init__(
        self,
        optimizer: Optimizer,
        milestones: Iterable[int],
        gamma: float = 0.1,
        last_epoch: int = -1,
    ) -> None:
        self.milestones, self.gamma = Counter(milestones), gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma ** sum(milestone <= epoch for milestone in self.milestones.elements())

    def _change(self, epoch: int) -> float:
        return self.gamma ** self.milestones[epoch]


class ExponentialLR(FactorScheduler):
    """Multiply the rate by `gamma` every epoch."""

    def __init__(self, optimizer: Optimizer, gamma: float, last_epoch: int = -1) -> None:
        self.gamma = gamma
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.gamma**epoch

    def _change(self, epoch: int) -> float:
        return 1 if self._is_initial else self.gamma


class ConstantLR(FactorScheduler):
    """Hold the rate at `factor` times its value for the first `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        factor: float = 1.0 / 3,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 <= factor <= 1:
            raise ValueError(
                f"Constant multiplicative factor expected to be between 0 and 1. Got {factor}."
            )
        self.factor, self.total_iters = factor, total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return self.factor if epoch < self.total_iters else 1

    def _change(self, epoch: int) -> float:
        if epoch == 0:
            return self._factor(0)
        return 1 / self.factor if epoch == self.total_iters else 1

    def _group_rate(self, index: int, group: Group) -> Rate:
        if self.factor == 0 and self.last_epoch == self.total_iters and "initial_lr" in group:
            return group["initial_lr"]  # no multiple of 0 leads back to it
        return super()._group_rate(index, group)


class LinearLR(FactorScheduler):
    """Scale the rate from `start_factor` to `end_factor`, evenly over `total_iters` epochs."""

    def __init__(
        self,
        optimizer: Optimizer,
        start_factor: float = 1.0 / 3,
        end_factor: float = 1.0,
        total_iters: int = 5,
        last_epoch: int = -1,
    ) -> None:
        if not 0 < start_factor <= 1:
            raise ValueError(
                "Starting multiplicative factor expected to be greater than 0 and less or equal "
                f"to 1. Got {start_factor}."
            )
        if not 0 <= end_factor <= 1:
            raise ValueError(
                f"Ending multiplicative factor expected to be between 0 and 1. Got {end_factor}."
            )
        self.start_factor, self.end_factor = start_factor, end_factor
        self.total_iters = total_iters
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        progress = _progress(epoch, self.total_iters)
        return self.start_factor * (1 - progress) + self.end_factor * progress

    def _change(self, epoch: int) -> float:
        if epoch == 0:
            return self._factor(0)
        if self._is_initial or epoch > self.total_iters:
            return 1
        return self._factor(epoch) / self._factor(epoch - 1)


class PolynomialLR(FactorScheduler):
    """Scale the rate by `(1 - epoch / total_iters) ** power`, which ends at 0."""

    def __init__(
        self, optimizer: Optimizer, total_iters: int = 5, power: float = 1.0, last_epoch: int = -1
    ) -> None:
        self.total_iters, self.power = total_iters, power
        super().__init__(optimizer, last_epoch)

    def _factor(self, epoch: int) -> float:
        return (1 - _progress(epoch, self.total_iters)) ** self.power

    def _change(self, epoch: int) -> float:
        if self._is_initial or epoch > self.total_iters:
            return 1
        remaining = self.total_iters - epoch
        return (remaining / (remaining + 1)) ** self.power


def _progress(epoch: int, total: int) -> float:
    """How much of a span of `total` epochs has passed, from 0 to 1."""
    return epoch / total if epoch < total else 1.0
