"""Makes one batch from a dataset, in the main process or in a worker."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from itertools import islice
from typing import Any

import numpy as np

from ....core.state import local
from ....core.tensor import Tensor, wrap
from ....kernels import buffers
from ..dataset import IterableDataset, Subset, TensorDataset, _samples
from .collate import collate_tensor_fn, default_collate, default_collate_fn_map, is_inert

# Taken now, so that a method that is patched later is not mistaken for ours.
_ROW = TensorDataset.__getitem__
_SUBSET = (Subset.__getitem__, Subset.__getitems__)
_RULES = set(default_collate_fn_map)
_INTEGERS = {int, np.int64, np.int32}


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
    added = rules.keys() - _RULES
    return rules.get(Tensor) is collate_tensor_fn and not isinstance((), tuple(added))


def _gathered(dataset: Any, indices: Any) -> list[Tensor] | None:
    """A batch of a `TensorDataset`, or of subsets of one, with one copy for each tensor.

    It is None wherever fetching and stacking each sample could do anything else, errors included.
    """
    if not (local.state.plain and type(indices) is list):
        return None
    while isinstance(dataset, Subset):
        methods = (type(dataset).__getitem__, getattr(dataset.__getitems__, "__func__", None))
        if methods != _SUBSET or not _is_tensor_dataset(_innermost(dataset)):
            return None
        chosen: Any = dataset.indices
        indices = [chosen[index] for index in indices]
        if type(chosen) is Tensor and not chosen.is_floating_point():
            indices = [index.tolist() for index in indices] if chosen.is_signed() else []
        dataset = dataset.dataset
    if not (_is_tensor_dataset(dataset) and indices and _INTEGERS.issuperset(map(type, indices))):
        return None
    tensors, reach = dataset.tensors, max(max(indices), ~min(indices))
    if not all(is_inert(t) and t._rl_shape and t._rl_shape[0] > reach for t in tensors):
        return None
    if not _collates_as_usual():
        return None
    rows = np.array(indices, np.intp)
    return [_take(t, rows) for t in tensors]


def _innermost(dataset: Any) -> Any:
    return _innermost(dataset.dataset) if isinstance(dataset, Subset) else dataset


def _is_tensor_dataset(dataset: Any) -> bool:
    ours = getattr(type(dataset), "__getitem__", None) is _ROW
    return ours and not hasattr(dataset, "__getitems__")


def _take(t: Tensor, rows: np.ndarray) -> Tensor:
    array, shape = t._rl_array, (len(rows), *t._rl_shape[1:])
    out = buffers.empty(shape, array.dtype)
    if array.flags.c_contiguous and array.flags.aligned:  # or `take` would first copy all of it
        array.take(rows, 0, out, "wrap")
    else:
        out[...] = array[rows]
    return wrap(out, shape, t._rl_dtype)
