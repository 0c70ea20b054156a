"""The base class of schedulers."""

from __future__ import annotations

import contextlib
import functools
import warnings
import weakref
from collections.abc import Callable, Iterator
from typing import Any

from ..optimizer import Optimizer
from ._groups import Group, Rate, check_optimizer, check_rate_count, read, set_rates, snapshot

# Note [Scheduler state]
# A scheduler's `state_dict` is its attributes, so that a subclass's own are saved too. They
# therefore carry PyTorch's names, private ones included, and checkpoints load in both directions.


class LRScheduler:
    """Sets the learning rate of each parameter group whenever `step` is called.

    A subclass defines `get_lr`, from `last_epoch`, `base_lrs` and the groups' present rates.
    Constructing a scheduler takes its first step. To resume a run, load a `state_dict`, or pass
    the last finished epoch as `last_epoch` with an optimizer restored from that run.
    """

    _get_lr_called_within_step = False
    _is_initial = False
    _last_lr: list[Rate]

    def __init__(self, optimizer: Optimizer, last_epoch: int = -1) -> None:
        check_optimizer(optimizer)
        for index, group in enumerate(optimizer.param_groups):
            if "initial_lr" in group:
                continue
            if last_epoch != -1:
                raise KeyError(
                    f"param 'initial_lr' is not specified in param_groups[{index}] when resuming "
                    f"scheduler with last_epoch={last_epoch}. Load the optimizer's state first, "
                    "or start afresh with last_epoch=-1."
                )
            group["initial_lr"] = snapshot(group["lr"])
        self.optimizer = optimizer
        self.base_lrs: list[Rate] = read(optimizer, "initial_lr")
        self.last_epoch = last_epoch
        _watch_steps(optimizer)
        self._initial_step()

    def get_lr(self) -> list[Rate]:
        """Compute each group's rate for `last_epoch`. To read the rates, use `get_last_lr`."""
        raise NotImplementedError(f"{type(self).__name__} does not define get_lr()")

    def get_last_lr(self) -> list[Rate]:
        """Each group's rate after this scheduler's latest step."""
        return self._last_lr

    def step(self, epoch: int | None = None) -> None:
        """Move to the next epoch, or (deprecated) to `epoch`. Call it after `optimizer.step()`."""
        if self._step_count == 1:
            _warn_if_not_stepped(self.optimizer)
        if epoch is not None:
            warn_of_epoch_argument()
        self._step_count += 1
        self._update_lr(epoch)

    def state_dict(self) -> dict[str, Any]:
        """Every attribute but the optimizer. See Note [Scheduler state]."""
        return {name: value for name, value in vars(self).items() if name != "optimizer"}

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore a `state_dict`. The present rates are part of the optimizer's own state."""
        vars(self).update(state_dict)

    def _initial_step(self) -> None:
        self._step_count = 0
        with self._flag("_is_initial"):
            self.step()

    def _update_lr(self, epoch: int | None = None) -> None:
        if epoch is None:
            self.last_epoch += 1
            self._apply(self.get_lr)
        else:
            # A rule that builds on the previous rate cannot jump, but its closed form can.
            self.last_epoch = epoch
            self._apply(getattr(self, "_get_closed_form_lr", self.get_lr))

    def _apply(self, rule: Callable[[], list[Rate]]) -> None:
        with self._flag("_get_lr_called_within_step"):
            set_rates(self.optimizer, rule())
        self._last_lr = read(self.optimizer)

    @contextlib.contextmanager
    def _flag(self, name: str) -> Iterator[None]:
        setattr(self, name, True)
        try:
            yield
        finally:
            setattr(self, name, False)


class _LRScheduler(LRScheduler):
    """The older name of `LRScheduler`."""


class GroupwiseScheduler(LRScheduler):
    """A scheduler that states its rule for one group."""

    #: Whether the rule reads lists made at construction, which lack any group added since.
    _keeps_group_settings = False

    def get_lr(self) -> list[Rate]:
        """Compute each group's rate for `last_epoch`. To read the rates, use `get_last_lr`."""
        if not self._get_lr_called_within_step:
            warnings.warn(
                "To get the last learning rate computed by the scheduler, please use "
                "`get_last_lr()`.",
                stacklevel=2,
            )
        if self._keeps_group_settings:
            check_rate_count(self.optimizer, self.base_lrs)
        return [self._group_rate(*entry) for entry in enumerate(self.optimizer.param_groups)]

    def _group_rate(self, index: int, group: Group) -> Rate:
        raise NotImplementedError


def warn_of_epoch_argument() -> None:
    warnings.warn(
        "The epoch parameter in `scheduler.step()` was not necessary and is being deprecated. It "
        "computes the rate afresh, discarding what other schedulers did: call `scheduler.step()`.",
        stacklevel=3,
    )


def _watch_steps(optimizer: Any) -> None:
    """Make `optimizer.step()` set `_opt_called`, which training libraries also read and set."""
    if hasattr(optimizer.step, "_wrapped_by_lr_sched"):
        return
    replaced = vars(optimizer).get("step")
    # A strong reference would make a cycle, and keep the optimizer's state alive after its use.
    reference = weakref.ref(optimizer)

    @functools.wraps(replaced or type(optimizer).step)
    def step(*args: Any, **kwargs: Any) -> Any:
        owner: Any = reference()
        owner._opt_called = True
        return replaced(*args, **kwargs) if replaced else type(owner).step(owner, *args, **kwargs)

    step._wrapped_by_lr_sched = True  # type: ignore[attr-defined]
    optimizer.step = step


def _warn_if_not_stepped(optimizer: Optimizer) -> None:
    if getattr(optimizer, "_opt_called", False):
        return
    if hasattr(optimizer.step, "_wrapped_by_lr_sched"):
        problem = "Detected call of `lr_scheduler.step()` before `optimizer.step()`."
    else:
        problem = (
            "Seems like `optimizer.step()` has been overridden after learning rate scheduler "
            "initialization, so the order of their calls cannot be checked."
        )
    warnings.warn(
        f"{problem} Step the optimizer first, or the schedule's first rate goes unused.",
        stacklevel=3,
    )
