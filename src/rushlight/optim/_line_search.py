"""Finds a step length that meets the strong Wolfe conditions.

This is algorithms 3.5 and 3.6 of Nocedal and Wright, Numerical Optimization (2006).
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import NamedTuple

from ..core.tensor import Tensor

_DECREASE, _CURVATURE = 1e-4, 0.9  # the constants of the two conditions
_MARGIN = 0.1  # a trial within this share of a bracket's end makes little progress
_SHORTEST_MOVE = 1e-9


class Trial(NamedTuple):
    """The loss, its gradient and its slope at some length along the line."""

    length: float
    loss: float
    grad: Tensor
    slope: float


def _cubic_minimum(a: Trial, b: Trial, least: float, most: float) -> float:
    """Where the cubic through two trials is lowest, within bounds; midway if it has no minimum."""
    left, right = sorted((a, b), key=lambda trial: trial.length)
    width = right.length - left.length
    try:
        bend = left.slope + right.slope - 3 * (right.loss - left.loss) / width
        root = math.sqrt(bend * bend - left.slope * right.slope)
        share = (right.slope + root - bend) / (right.slope - left.slope + 2 * root)
    except (ValueError, ZeroDivisionError):
        share = math.nan
    if math.isnan(share):
        return (least + most) / 2
    return min(max(right.length - share * width, least), most)


class StrongWolfe:
    """One search from `start`. `evaluations` counts the calls of `evaluate`."""

    def __init__(
        self, evaluate: Callable[[float], Trial], start: Trial, reach: float, retries: int
    ) -> None:
        """`reach` is the furthest that any parameter moves for a length of 1."""
        self.evaluate, self.start, self.reach, self.retries = evaluate, start, reach, retries
        self.evaluations = 0

    def search(self, length: float) -> Trial:
        """An acceptable trial, or the lowest that the allowed retries found."""
        previous, trial = self.start, self._try(length)
        while self.evaluations <= self.retries:
            if self._too_high(trial) or (self.evaluations > 2 and trial.loss >= previous.loss):
                return self._narrow(previous, trial)
            if self._flat(trial):
                return trial
            if trial.slope >= 0:
                return self._narrow(previous, trial)
            least = trial.length + 0.01 * (trial.length - previous.length)
            further = _cubic_minimum(previous, trial, least, 10 * trial.length)
            previous, trial = trial, self._try(further)
        return _by_loss(self.start, trial)[0]

    def _narrow(self, first: Trial, second: Trial) -> Trial:
        low, high = _by_loss(first, second)
        crowded = False
        while self.evaluations <= self.retries:
            least, most = sorted((low.length, high.length))
            if (most - least) * self.reach < _SHORTEST_MOVE:
                break
            length, margin = _cubic_minimum(low, high, least, most), _MARGIN * (most - least)
            inside = min(max(length, least + margin), most - margin)
            # One trial may crowd an end of the bracket, but not two in a row.
            crowded = length != inside and not crowded and least < length < most
            trial = self._try(length if crowded else inside)
            if self._too_high(trial) or trial.loss >= low.loss:
                low, high = _by_loss(low, trial)
            elif self._flat(trial):
                return trial
            else:
                overshot = trial.slope * (high.length - low.length) >= 0
                low, high = trial, low if overshot else high
        return low

    def _try(self, length: float) -> Trial:
        self.evaluations += 1
        return self.evaluate(length)

    def _too_high(self, trial: Trial) -> bool:
        """A loss of NaN counts as too high, so that the search backs away from it."""
        return not trial.loss <= self.start.loss + _DECREASE * trial.length * self.start.slope

    def _flat(self, trial: Trial) -> bool:
        return abs(trial.slope) <= -_CURVATURE * self.start.slope


def _by_loss(first: Trial, second: Trial) -> tuple[Trial, Trial]:
    return (second, first) if second.loss < first.loss else (first, second)
