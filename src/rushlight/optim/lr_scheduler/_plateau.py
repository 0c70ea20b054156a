"""The schedule that follows a metric in place of the epoch."""

from __future__ import annotations

import math
from typing import SupportsFloat

from ..optimizer import Optimizer
from ._base import LRScheduler, warn_of_epoch_argument
from ._groups import check_optimizer, read, set_rates


class ReduceLROnPlateau(LRScheduler):
    """Multiply the rate by `factor` when a metric fails to improve for over `patience` epochs.

    To improve is to fall (`mode="min"`) or rise ("max") past the best value by `threshold`, as a
    share of it (`threshold_mode="rel"`) or outright ("abs"). The `cooldown` epochs after a cut
    are not counted. No cut goes below `min_lr`, and one of `eps` or less is not made.
    """

    best: float
    cooldown_counter: int
    num_bad_epochs: int

    def __init__(
        self,
        optimizer: Optimizer,
        mode: str = "min",
        factor: float = 0.1,
        patience: int = 10,
        threshold: float = 1e-4,
        threshold_mode: str = "rel",
        cooldown: int = 0,
        min_lr: list[float] | float = 0,
        eps: float = 1e-8,
    ) -> None:
        check_optimizer(optimizer)
        if factor >= 1:
            raise ValueError(f"Factor should be < 1.0. Got {factor}.")
        if mode not in ("min", "max"):
            raise ValueError(f"mode {mode} is unknown! Use 'min' or 'max'.")
        if threshold_mode not in ("rel", "abs"):
            raise ValueError(f"threshold mode {threshold_mode} is unknown! Use 'rel' or 'abs'.")
        count = len(optimizer.param_groups)
        self.default_min_lr = None if isinstance(min_lr, list | tuple) else min_lr
        self.min_lrs = list(min_lr) if isinstance(min_lr, list | tuple) else [min_lr] * count
        if len(self.min_lrs) != count:
            raise ValueError(f"expected {count} min_lrs, got {len(self.min_lrs)}")
        self.optimizer = optimizer
        self.mode, self.threshold, self.threshold_mode = mode, threshold, threshold_mode
        self.factor, self.patience, self.cooldown, self.eps = factor, patience, cooldown, eps
        self.mode_worse = math.inf if mode == "min" else -math.inf
        self.last_epoch = 0
        self._last_lr = read(optimizer)
        self._reset()

    @property
    def in_cooldown(self) -> bool:
        """Whether the next epoch goes uncounted."""
        return self.cooldown_counter > 0

    def step(self, metrics: SupportsFloat, epoch: int | None = None) -> None:  # type: ignore[override]
        """Record this epoch's value of the metric, and cut the rate if it is time to."""
        value = float(metrics)
        if epoch is not None:
            warn_of_epoch_argument()
        self.last_epoch = self.last_epoch + 1 if epoch is None else epoch
        improved = self._is_better(value, self.best)
        if improved:
            self.best = value
        self.num_bad_epochs = 0 if improved or self.in_cooldown else self.num_bad_epochs + 1
        if self.in_cooldown:
            self.cooldown_counter -= 1
        if self.num_bad_epochs > self.patience:
            self._reduce_lr(self.last_epoch)
            self.cooldown_counter, self.num_bad_epochs = self.cooldown, 0
        self._last_lr = read(self.optimizer)

    def _reset(self) -> None:
        self.best = self.mode_worse
        self.cooldown_counter = 0
        self.num_bad_epochs = 0

    def _is_better(self, a: float, best: float) -> bool:
        margin = -self.threshold if self.mode == "min" else self.threshold
        bar = best * (1 + margin) if self.threshold_mode == "rel" else best + margin
        return a < bar if self.mode == "min" else a > bar

    def _reduce_lr(self, epoch: int) -> None:
        rates = read(self.optimizer)
        if len(rates) != len(self.min_lrs):
            if self.default_min_lr is None:
                raise RuntimeError(
                    f"The number of param groups in the `optimizer` ({len(rates)}) differs from "
                    f"when `ReduceLROnPlateau` was initialized ({len(self.min_lrs)}). "
                    "Give the scheduler's `min_lrs` one entry for each group."
                )
            self.min_lrs = [self.default_min_lr] * len(rates)
        for index, floor in enumerate(self.min_lrs):
            old = float(rates[index])
            new = max(old * self.factor, floor)
            if old - new > self.eps:
                rates[index] = new
        set_rates(self.optimizer, rates)
