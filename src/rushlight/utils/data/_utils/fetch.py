"""Makes one batch from a dataset, in the main process or in a worker."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ....core.dtypes import int64
from ....core.tensor import Tensor, wrap
from ....kernels.rows import take_rows
from ..dataset import IterableDataset, Subset, TensorDataset, _samples
from .collate import (
    collate_tensor_fn,
    default_collate,
    default_collate_fn_map,
    is_inert,
    is_unwatched,
)

# Taken now, so that a method that is patched later is not mistaken for ours.
_ROW = TensorDataset.__getitem__
_SUBSET = (Subset.__getitem__, Subset.__getitems__)
_RULES = set(default_collate_fn_map)
_INTEGERS = {int, np.int64, np.int32}
_CONTAINERS = (list, tuple, range, np.ndarray)


@dataclass
class Recipe:
    """What a loader says of how its batches are made."""

    dataset: Any
    collate_fn: Callable[[Any], Any]
    batched: bool
    drop_last: bool

    @property
    def is_stream(self) -> bool:
        return isinstance(self.dataset, IterableDataset)

    def start(self) -> Callable[[Any], Any]:
        """A function from the sampler's next item to a batch, for one epoch."""
        return _Stream(self).fetch if self.is_stream else self._look_up

    def _look_up(self, index: Any) -> Any:
        if not self.batched:
            return self.collate_fn(self.dataset[index])
        if self.collate_fn is default_collate and (batch := _gathered(self.dataset, index)):
            return batch
        return self.collate_fn(_samples(self.dataset, index))


class _Stream:
    def __init__(self, recipe: Recipe) -> None:
        self.recipe, self.samples = recipe, iter(recipe.dataset)

    def fetch(self, places: Any) -> Any:
        recipe = self.recipe
        if not recipe.batched:
            return recipe.collate_fn(next(self.samples))
        samples = list(islice(self.samples, len(places)))
        if len(samples) < len(places):
            self.samples = iter(())  # some iterators start again if asked again
            if recipe.drop_last or not samples:
                raise StopIteration
        return recipe.collate_fn(samples)


def _collates_as_usual() -> bool:
    """Whether no rule that a user has set would be given a tuple of tensors, or the tensors."""
    rules = default_collate_fn_map
    if rules.get(Tensor) is not collate_tensor_fn:
        return False
    return rules.keys() == _RULES or not isinstance((), tuple(rules))


def _is_plain_subset(dataset: Any) -> bool:
    batched = getattr(getattr(dataset, "__getitems__", None), "__func__", None)
    return (getattr(type(dataset), "__getitem__", None), batched) == _SUBSET


def _gathered(dataset: Any, indices: Any) -> list[Tensor] | None:
    """A batch of a `TensorDataset`, or of subsets of one, with one copy for each tensor.

    It is None wherever fetching and stacking each sample could do anything else, errors included.
    """
    choices: list[Any] = []
    while getattr(type(dataset), "__getitem__", None) is not _ROW:
        if not _is_plain_subset(dataset):
            return None
        choices.append(dataset.indices)
        dataset = dataset.dataset
    if hasattr(dataset, "__getitems__") or not (is_unwatched() and _collates_as_usual()):
        return None
    for chosen in choices:
        if is_inert(chosen) and chosen._rl_dtype is int64:
            chosen = chosen._rl_array
        if not (_are_integers(indices) and type(chosen) in _CONTAINERS):
            return None
        indices = [chosen[index] for index in indices]
    if not _are_integers(indices):
        return None
    batch = []
    try:
        rows = np.array(indices, np.int64)
        for t in dataset.tensors:
            if not (is_inert(t) and t._rl_shape and t._rl_array.size):
                return None
            out = take_rows(t._rl_array, rows)
            batch.append(wrap(out, out.shape, t._rl_dtype))
    except (IndexError, OverflowError):
        return None
    return batch


def _are_integers(indices: Any) -> bool:
    return type(indices) is list and bool(indices) and _INTEGERS.issuperset(map(type, indices))
