"""Weight averaging: stochastic weight averaging (SWA) and exponential moving averages (EMA)."""

from __future__ import annotations

import copy
import functools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import Any, TypeAlias

import rushlight

from ..core.grad_mode import no_grad
from ..core.tensor import Tensor
from ..nn.modules.batchnorm import _BatchNorm
from ..nn.modules.module import Module
from .lr_scheduler._base import GroupwiseScheduler
from .lr_scheduler._curves import CURVES, check_strategy
from .lr_scheduler._groups import Group, Rate, check_optimizer, per_group, store
from .optimizer import Optimizer

__all__ = [
    "SWALR",
    "AveragedModel",
    "get_ema_avg_fn",
    "get_ema_multi_avg_fn",
    "get_swa_avg_fn",
    "get_swa_multi_avg_fn",
    "update_bn",
]

# Both take the averages, the new values, and how many models the averages hold so far.
Average: TypeAlias = Callable[[Tensor, Tensor, Any], Tensor]
MultiAverage: TypeAlias = Callable[[Sequence[Tensor], Sequence[Tensor], Any], None]


def get_swa_avg_fn() -> Average:
    """An `avg_fn` that weighs every model equally."""
    return _swa_average


def get_swa_multi_avg_fn() -> MultiAverage:
    """A `multi_avg_fn` that weighs every model equally."""
    return _swa_multi_average


def get_ema_avg_fn(decay: float = 0.999) -> Average:
    """An `avg_fn` that keeps `decay` of the average at each update."""
    return functools.partial(_ema_average, weight=_newest_weight(decay))


def get_ema_multi_avg_fn(decay: float = 0.999) -> MultiAverage:
    """A `multi_avg_fn` that keeps `decay` of the average at each update."""
    return functools.partial(_ema_multi_average, weight=_newest_weight(decay))


# These are not closures, so that a model that holds one can be pickled.
def _swa_average(average: Tensor, new: Tensor, count: Any) -> Tensor:
    return _blend(average, new, 1 / (float(count) + 1))


def _swa_multi_average(averages: Sequence[Tensor], news: Sequence[Tensor], count: Any) -> None:
    _blend_all(averages, news, 1 / (float(count) + 1))


def _ema_average(average: Tensor, new: Tensor, count: Any, *, weight: float) -> Tensor:
    return _blend(average, new, weight)


def _ema_multi_average(
    averages: Sequence[Tensor], news: Sequence[Tensor], count: Any, *, weight: float
) -> None:
    _blend_all(averages, news, weight)


def _newest_weight(decay: float) -> float:
    if not 0 <= decay <= 1:
        raise ValueError(f"Invalid decay value {decay} provided. It must lie in [0, 1].")
    return 1 - decay


def _is_whole(tensor: Tensor) -> bool:
    return not (tensor.is_floating_point() or tensor.is_complex())


@no_grad()
def _blend(average: Tensor, new: Tensor, weight: float) -> Tensor:
    # Whole-number buffers, such as batch counts, have no lerp, and float32 would round them.
    if _is_whole(average):
        average = average.double()
    return average.lerp(new.to(average.dtype), weight)


@no_grad()
def _blend_all(averages: Sequence[Tensor], news: Sequence[Tensor], weight: float) -> None:
    for kept, given in _by_dtype(averages, news):
        if _is_whole(kept[0]):
            rushlight._foreach_copy_(kept, [_blend(*pair, weight) for pair in zip(kept, given)])
            continue
        if given[0].dtype is not kept[0].dtype:
            given = [new.to(kept[0].dtype) for new in given]
        rushlight._foreach_lerp_(kept, given, weight)


def _by_dtype(
    averages: Sequence[Tensor], news: Sequence[Tensor]
) -> Iterable[tuple[list[Tensor], list[Tensor]]]:
    """The two lists, split into parts that one launch can serve."""
    parts: dict[Any, tuple[list[Tensor], list[Tensor]]] = defaultdict(lambda: ([], []))
    for average, new in zip(averages, news, strict=True):
        kept, given = parts[average._rl_dtype, new._rl_dtype]
        kept.append(average)
        given.append(new)
    return parts.values()


class AveragedModel(Module):
    """A copy of `model`, as `module`, whose parameters average those of `update_parameters`.

    Every update weighs the same by default. `avg_fn(average, new, count)` may return another
    average, or `multi_avg_fn(averages, news, count)` write it, for lists of one dtype. Buffers are
    averaged too with `use_buffers`, and otherwise copied from the latest model.
    """

    n_averaged: Tensor

    def __init__(
        self,
        model: Module,
        device: Any = None,
        avg_fn: Average | None = None,
        multi_avg_fn: MultiAverage | None = None,
        use_buffers: bool = False,
    ) -> None:
        super().__init__()
        if avg_fn is not None and multi_avg_fn is not None:
            raise AssertionError("Only one of avg_fn and multi_avg_fn should be provided")
        self.module = copy.deepcopy(model)
        if device is not None:
            self.module.to(device)
        self.register_buffer("n_averaged", rushlight.tensor(0, device=device))
        self.avg_fn, self.multi_avg_fn, self.use_buffers = avg_fn, multi_avg_fn, use_buffers

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        """Run the averaged model."""
        return self.module(*args, **kwargs)

    @no_grad()
    def update_parameters(self, model: Module) -> None:
        """Take `model`'s present values into the average."""
        averages, news = _matched("parameters", self.module.parameters(), model.parameters())
        buffers, new_buffers = _matched("buffers", self.module.buffers(), model.buffers())
        if self.use_buffers:
            averages, news = averages + buffers, news + new_buffers
        if self.n_averaged == 0:
            _copy_all(averages, news)
        elif self.avg_fn is not None:
            for average, new in zip(averages, news):
                average.copy_(self.avg_fn(average.detach(), new.detach(), self.n_averaged))
        elif self.multi_avg_fn is not None:
            for kept, given in _by_dtype(averages, news):
                self.multi_avg_fn(kept, given, self.n_averaged)
        else:
            _swa_multi_average(averages, news, self.n_averaged)
        if not self.use_buffers:
            _copy_all(buffers, new_buffers)
        self.n_averaged.add_(1)


def _matched(
    kind: str, ours: Iterable[Tensor], theirs: Iterable[Tensor]
) -> tuple[list[Tensor], list[Tensor]]:
    """Both models' tensors as lists, once they are known to correspond."""
    averages, news = list(ours), list(theirs)
    if len(averages) != len(news):
        raise ValueError(
            f"update_parameters: the averaged model has {len(averages)} {kind}, "
            f"but the given model has {len(news)}"
        )
    for index, (average, new) in enumerate(zip(averages, news)):
        if average._rl_shape != new._rl_shape:
            raise RuntimeError(
                f"update_parameters: entry {index} of the {kind} has shape {list(average.shape)} "
                f"in the averaged model, but {list(new.shape)} in the given model"
            )
    return averages, news


def _copy_all(targets: list[Tensor], sources: list[Tensor]) -> None:
    for kept, given in _by_dtype(targets, sources):
        rushlight._foreach_copy_(kept, given)


@no_grad()
def update_bn(loader: Iterable[Any], model: Module, device: Any = None) -> None:
    """Measure the running statistics of `model`'s batch norms afresh, in one pass over `loader`.

    A batch is the model's input, or a list or tuple that begins with it.
    """
    momenta = {norm: norm.momentum for norm in model.modules() if isinstance(norm, _BatchNorm)}
    if not momenta:
        return
    modes = {module: module.training for module in model.modules()}
    try:
        model.train()
        for norm in momenta:
            norm.reset_running_stats()
            norm.momentum = None  # every batch then weighs the same
        for batch in loader:
            inputs = batch[0] if isinstance(batch, list | tuple) else batch
            model(inputs if device is None else inputs.to(device))
    finally:
        for norm, momentum in momenta.items():
            norm.momentum = momentum
        # Parents come first, so a part that was in a mode of its own gets that back.
        for module, training in modes.items():
            if module.training != training:
                module.train(training)


class SWALR(GroupwiseScheduler):
    """Move the rate to `swa_lr` over `anneal_epochs`, along "cos" or "linear", and hold it."""

    def __init__(
        self,
        optimizer: Optimizer,
        swa_lr: float | list[float],
        anneal_epochs: int = 10,
        anneal_strategy: str = "cos",
        last_epoch: int = -1,
    ) -> None:
        check_optimizer(optimizer)
        targets = per_group("swa_lr", optimizer, swa_lr)
        self._anneal_strategy = check_strategy(anneal_strategy)
        if not isinstance(anneal_epochs, int) or anneal_epochs < 0:
            raise ValueError(f"anneal_epochs must be equal or greater than 0, got {anneal_epochs}")
        self.anneal_epochs = anneal_epochs
        store(optimizer, "swa_lr", targets)
        super().__init__(optimizer, last_epoch)

    def _gap(self, step: int) -> float:
        """The share of the way to `swa_lr` that is left after `step` steps."""
        if step >= self.anneal_epochs:
            return 0.0
        return CURVES[self._anneal_strategy](1, 0, max(step, 0) / self.anneal_epochs)

    def _group_rate(self, index: int, group: Group) -> Rate:
        # It narrows the present gap, since other schedulers run between its making and its use.
        step = self._step_count - 1
        gap = self._gap(step)
        change = gap / self._gap(step - 1) if gap else 0.0
        return group["swa_lr"] * (1 - change) + group["lr"] * change
