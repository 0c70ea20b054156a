"""Smith's cyclical schedules, which move the momentum against the learning rate."""

from __future__ import annotations

from collections.abc import Callable
from itertools import pairwise
from typing import Any

from ..optimizer import Optimizer
from ._base import GroupwiseScheduler
from ._curves import CURVES, check_strategy, linear
from ._groups import (
    Group,
    Rate,
    check_optimizer,
    per_group,
    set_momentum,
    set_rates,
    store,
    uses_beta1,
)
from ._lambdas import callable_state, load_callable_state

# What each of CyclicLR's own modes counts to find its amplitude.
_SCALE_MODES = {"triangular": "cycle", "triangular2": "cycle", "exp_range": "iterations"}


class CyclicLR(GroupwiseScheduler):
    """Move the rate from `base_lr` up to `max_lr` and back, over and over. Step it every batch.

    The amplitude is constant in the mode "triangular", halves each cycle in "triangular2", and is
    scaled by `gamma ** step` in "exp_range". A `scale_fn` replaces the mode. It is given the
    cycle, counted from 1, if `scale_mode` is "cycle", and otherwise the step.
    """

    _keeps_group_settings = True

    def __init__(
        self,
        optimizer: Optimizer,
        base_lr: float | list[float],
        max_lr: float | list[float],
        step_size_up: int = 2000,
        step_size_down: int | None = None,
        mode: str = "triangular",
        gamma: float = 1.0,
        scale_fn: Callable[[float], float] | None = None,
        scale_mode: str = "cycle",
        cycle_momentum: bool = True,
        base_momentum: float | list[float] = 0.8,
        max_momentum: float | list[float] = 0.9,
        last_epoch: int = -1,
    ) -> None:
        check_optimizer(optimizer)
        base_lrs = per_group("base_lr", optimizer, base_lr)
        self.max_lrs = per_group("max_lr", optimizer, max_lr)
        up, down = step_size_up, step_size_up if step_size_down is None else step_size_down
        if up < 0 or down < 0 or up + down == 0:
            raise ValueError(f"CyclicLR: a cycle cannot take {up} steps up and {down} steps down")
        self.total_size = float(up + down)
        self.step_ratio = up / self.total_size
        if scale_fn is None and mode not in _SCALE_MODES:
            raise ValueError(
                f"mode is invalid and scale_fn is None: {mode!r} is not in {list(_SCALE_MODES)}"
            )
        self.mode, self.gamma = mode, gamma
        self._scale_fn_custom = scale_fn
        self.scale_mode = _SCALE_MODES[mode] if scale_fn is None else scale_mode
        self.cycle_momentum = cycle_momentum
        if cycle_momentum:
            self.use_beta1 = uses_beta1(optimizer)
            self.base_momentums = per_group("base_momentum", optimizer, base_momentum)
            self.max_momentums = per_group("max_momentum", optimizer, max_momentum)
        if last_epoch == -1:
            set_rates(optimizer, base_lrs)
            if cycle_momentum:
                store(optimizer, "max_momentum", self.max_momentums)
                store(optimizer, "base_momentum", self.base_momentums)
        super().__init__(optimizer, last_epoch)
        self.base_lrs = base_lrs

    def scale_fn(self, x: float) -> float:
        """The share of the full amplitude at cycle or step `x`."""
        if self._scale_fn_custom is not None:
            return self._scale_fn_custom(x)
        if self.mode == "exp_range":
            return self.gamma**x
        return 0.5 ** (x - 1) if self.mode == "triangular2" else 1.0

    def _group_rate(self, index: int, group: Group) -> Rate:
        finished, into = divmod(self.last_epoch, self.total_size)
        phase, peak = into / self.total_size, self.step_ratio
        height = phase / peak if phase < peak else (1 - phase) / (1 - peak)
        height *= self.scale_fn(
            int(finished) + 1 if self.scale_mode == "cycle" else self.last_epoch
        )
        if self.cycle_momentum:
            momentum = linear(self.max_momentums[index], self.base_momentums[index], height)
            set_momentum(group, momentum, self.use_beta1)
        return linear(self.base_lrs[index], self.max_lrs[index], height)

    def state_dict(self) -> dict[str, Any]:
        """The scheduler's state. Of `scale_fn`, only a callable object's attributes."""
        return {**super().state_dict(), "_scale_fn_custom": callable_state(self._scale_fn_custom)}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore a `state_dict` into a scheduler that was given the same `scale_fn`."""
        load_callable_state(self._scale_fn_custom, state_dict["_scale_fn_custom"])
        super().load_state_dict({**state_dict, "_scale_fn_custom": self._scale_fn_custom})


class OneCycleLR(GroupwiseScheduler):
    """Raise the rate to `max_lr`, then lower it far below its start. Step it every batch.

    It starts at `max_lr / div_factor`, rises for `pct_start` of the steps, and ends at its start
    over `final_div_factor`. With `three_phase`, it first falls to its start as fast as it rose.
    Give either `total_steps`, or `epochs` and `steps_per_epoch`.
    """

    def __init__(
        self,
        optimizer: Optimizer,
        max_lr: float | list[float],
        total_steps: int | None = None,
        epochs: int | None = None,
        steps_per_epoch: int | None = None,
        pct_start: float = 0.3,
        anneal_strategy: str = "cos",
        cycle_momentum: bool = True,
        base_momentum: float | list[float] = 0.85,
        max_momentum: float | list[float] = 0.95,
        div_factor: float = 25.0,
        final_div_factor: float = 1e4,
        three_phase: bool = False,
        last_epoch: int = -1,
    ) -> None:
        check_optimizer(optimizer)
        self.total_steps = _count_steps(total_steps, epochs, steps_per_epoch)
        if not isinstance(pct_start, float) or not 0 <= pct_start <= 1:
            raise ValueError(f"Expected float between 0 and 1 pct_start, but got {pct_start}")
        self._schedule_phases = _phases(self.total_steps, pct_start, three_phase)
        self._anneal_func_type = check_strategy(anneal_strategy)
        peaks = per_group("max_lr", optimizer, max_lr)
        starts = [peak / div_factor for peak in peaks]
        ends = [start / final_div_factor for start in starts]
        levels = {"initial_lr": starts, "max_lr": peaks, "min_lr": ends}
        self.cycle_momentum = cycle_momentum
        if cycle_momentum:
            self.use_beta1 = uses_beta1(optimizer)
            levels["max_momentum"] = per_group("max_momentum", optimizer, max_momentum)
            levels["base_momentum"] = per_group("base_momentum", optimizer, base_momentum)
        if last_epoch == -1:
            for key, values in levels.items():
                store(optimizer, key, values)
        super().__init__(optimizer, last_epoch)

    def _group_rate(self, index: int, group: Group) -> Rate:
        phase, progress = self._locate(self.last_epoch)
        curve = CURVES[self._anneal_func_type]

        def level(option: str) -> Any:
            return curve(group[phase[f"start_{option}"]], group[phase[f"end_{option}"]], progress)

        if self.cycle_momentum:
            set_momentum(group, level("momentum"), self.use_beta1)
        return level("lr")

    def _locate(self, step: int) -> tuple[dict[str, Any], float]:
        """The phase that holds `step`, and the progress through it."""
        if step > self.total_steps:
            raise ValueError(
                f"Tried to step {step} times. "
                f"The specified number of total steps is {self.total_steps}"
            )
        start, phases = 0.0, self._schedule_phases
        while len(phases) > 1 and step > phases[0]["end_step"]:
            start, phases = phases[0]["end_step"], phases[1:]
        length = phases[0]["end_step"] - start
        return phases[0], (step - start) / length if length else 1.0


def _count_steps(total_steps: int | None, epochs: int | None, steps_per_epoch: int | None) -> int:
    if total_steps is not None:
        return _positive("total_steps", total_steps)
    if epochs is None or steps_per_epoch is None:
        raise ValueError("You must define either total_steps OR (epochs AND steps_per_epoch)")
    return _positive("epochs", epochs) * _positive("steps_per_epoch", steps_per_epoch)


def _positive(name: str, count: int) -> int:
    if not isinstance(count, int) or count <= 0:
        raise ValueError(f"Expected positive integer {name}, but got {count}")
    return count


def _phases(total_steps: int, pct_start: float, three_phase: bool) -> list[dict[str, Any]]:
    """Each phase's last step, and the keys of the group's options that it moves between."""
    rise = pct_start * total_steps - 1
    corners = [(0.0, "initial_lr", "max_momentum"), (rise, "max_lr", "base_momentum")]
    if three_phase:
        corners.append((2 * rise, "initial_lr", "max_momentum"))
    corners.append((total_steps - 1, "min_lr", "max_momentum"))
    return [
        {
            "end_step": end_step,
            "start_lr": start_lr,
            "end_lr": end_lr,
            "start_momentum": start_momentum,
            "end_momentum": end_momentum,
        }
        for (_, start_lr, start_momentum), (end_step, end_lr, end_momentum) in pairwise(corners)
    ]
