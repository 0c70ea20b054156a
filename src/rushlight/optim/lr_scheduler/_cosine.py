"""Cosine annealing, with and without restarts (Loshchilov and Hutter's SGDR)."""

from __future__ import annotations

import math

from ..optimizer import Optimizer
from ._base import GroupwiseScheduler
from ._curves import cosine
from ._groups import Group, Rate


class CosineAnnealingLR(GroupwiseScheduler):
    """Lower the rate to `eta_min` along a cosine over `T_max` epochs, after which it rises."""

    def __init__(
        self, optimizer: Optimizer, T_max: int, eta_min: float = 0.0, last_epoch: int = -1
    ) -> None:
        self.T_max, self.eta_min = T_max, eta_min
        super().__init__(optimizer, last_epoch)

    def _group_rate(self, index: int, group: Group) -> Rate:
        if self._is_initial:
            return group["lr"]
        now, before = self.last_epoch, self.last_epoch - 1
        height = cosine(1, 0, now / self.T_max)
        if before % (2 * self.T_max) == self.T_max:
            # At the trough there is no height to scale, so the climb starts from the base rate.
            base = self.base_lrs[index] if index < len(self.base_lrs) else self.eta_min
            return group["lr"] + (base - self.eta_min) * height
        change = height / cosine(1, 0, before / self.T_max)
        return self.eta_min + (group["lr"] - self.eta_min) * change

    def _get_closed_form_lr(self) -> list[Rate]:
        return [cosine(base, self.eta_min, self.last_epoch / self.T_max) for base in self.base_lrs]


class CosineAnnealingWarmRestarts(GroupwiseScheduler):
    """Lower the rate to `eta_min` along a cosine, then restart from the base rate.

    The first run takes `T_0` epochs, and each later one `T_mult` times as many as the last.
    """

    _keeps_group_settings = True

    def __init__(
        self,
        optimizer: Optimizer,
        T_0: int,
        T_mult: int = 1,
        eta_min: float = 0.0,
        last_epoch: int = -1,
    ) -> None:
        if not isinstance(T_0, int) or T_0 <= 0:
            raise ValueError(f"Expected positive integer T_0, but got {T_0}")
        if not isinstance(T_mult, int) or T_mult < 1:
            raise ValueError(f"Expected integer T_mult >= 1, but got {T_mult}")
        if not isinstance(eta_min, float | int):
            raise ValueError(
                f"Expected float or int eta_min, but got {eta_min} of type {type(eta_min)}"
            )
        self.T_0, self.T_mult, self.eta_min = T_0, T_mult, eta_min
        self.T_cur, self.T_i = self._locate(max(last_epoch, 0))
        super().__init__(optimizer, last_epoch)

    def step(self, epoch: float | None = None) -> None:
        """Move on by one epoch, or to `epoch`, which may be a fraction such as `3 + 7 / 50`."""
        if epoch is None and self.last_epoch >= 0:
            self.last_epoch += 1
            self.T_cur += 1
            if self.T_cur >= self.T_i:
                self.T_cur, self.T_i = self.T_cur % self.T_i, self.T_i * self.T_mult
        else:
            epoch = epoch or 0
            if not 0 <= epoch < math.inf:
                raise ValueError(f"Expected non-negative epoch, but got {epoch}")
            self.last_epoch = math.floor(epoch)
            self.T_cur, self.T_i = self._locate(epoch)
        self._apply(self.get_lr)

    def _locate(self, epoch: float) -> tuple[float, int]:
        """How far `epoch` lies into its run, and that run's length."""
        if self.T_mult == 1:
            return epoch % self.T_0, self.T_0
        start, length = 0, self.T_0
        while epoch >= start + length:
            start, length = start + length, length * self.T_mult
        return epoch - start, length

    def _group_rate(self, index: int, group: Group) -> Rate:
        return cosine(self.base_lrs[index], self.eta_min, self.T_cur / self.T_i)
