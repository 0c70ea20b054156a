"""Datasets, and ways to join and split them."""

from __future__ import annotations

import math
import operator
import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, Generic, TypeVar

from ...core.generator import Generator, default_generator
from ...core.tensor import Tensor
from .sampler import _permutation

__all__ = [
    "ChainDataset", "ConcatDataset", "Dataset", "IterableDataset", "StackDataset", "Subset",
    "TensorDataset", "random_split",
]  # fmt: skip

_T_co = TypeVar("_T_co", covariant=True)


class Dataset(Generic[_T_co]):
    """Samples that are looked up by key. Define `__getitem__`, and `__len__` for the samplers.

    A loader calls `__getitems__(keys)`, if there is one, for a whole batch's samples.
    """

    def __getitem__(self, index: Any) -> _T_co:
        raise NotImplementedError(f"{type(self).__name__} should implement __getitem__")

    def __add__(self, other: Dataset[_T_co]) -> Dataset[_T_co]:
        return ConcatDataset([self, other])


class IterableDataset(Dataset[_T_co], Iterable[_T_co]):
    """A stream of samples. Define `__iter__`.

    Each worker runs its own copy, which can pick its share by `get_worker_info`.
    """

    def __add__(self, other: Dataset[_T_co]) -> Dataset[_T_co]:
        return ChainDataset([self, other])


def _samples(dataset: Any, indices: Any) -> Any:
    """The samples for a list of keys, in one call if the dataset can do that."""
    several = getattr(dataset, "__getitems__", None)
    return several(indices) if several else [dataset[index] for index in indices]


class TensorDataset(Dataset[tuple[Tensor, ...]]):
    """Sample `i` is the tuple of every tensor's row `i`."""

    def __init__(self, *tensors: Tensor) -> None:
        for t in tensors:
            if not callable(getattr(t, "size", None)):
                raise TypeError(f"TensorDataset takes tensors, not {type(t).__name__}")
        lengths = [t.size(0) for t in tensors]
        if len(set(lengths)) > 1:
            raise AssertionError(f"Size mismatch between tensors: their lengths are {lengths}")
        self.tensors = tensors

    def __getitem__(self, index: Any) -> tuple[Tensor, ...]:
        return tuple([t[index] for t in self.tensors])

    def __len__(self) -> int:
        return self.tensors[0].size(0)


class StackDataset(Dataset[_T_co]):
    """Datasets side by side. A sample is a tuple of theirs, or a dict if they are given names."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        if args and kwargs:
            raise ValueError("Supported either datasets by position or by name, but not both")
        if not (args or kwargs):
            raise ValueError("At least one dataset should be passed")
        self.datasets: Any = args or kwargs
        lengths = [len(part) for part in self._parts()]
        if len(set(lengths)) > 1:
            raise ValueError(f"Size mismatch between datasets: their lengths are {lengths}")
        self._length = lengths[0]

    def _parts(self) -> Iterable[Any]:
        return self.datasets.values() if isinstance(self.datasets, dict) else self.datasets

    def _joined(self, fields: Sequence[Any]) -> Any:
        named = isinstance(self.datasets, dict)
        return dict(zip(self.datasets, fields)) if named else tuple(fields)

    def __getitem__(self, index: Any) -> _T_co:
        return self._joined([part[index] for part in self._parts()])

    def __getitems__(self, indices: Sequence[Any]) -> list[_T_co]:
        if _overrides_only_getitem(self, StackDataset):
            return [self[index] for index in indices]
        columns = [_samples(part, indices) for part in self._parts()]
        for column in columns:
            if len(column) != len(indices):
                raise ValueError(
                    "Nested dataset's output size mismatch. "
                    f"Expected {len(indices)}, got {len(column)}"
                )
        return [self._joined(fields) for fields in zip(*columns)]

    def __len__(self) -> int:
        return self._length


def _overrides_only_getitem(dataset: Any, base: Any) -> bool:
    """Whether the batched lookup of `base` would bypass what a subclass does to each sample."""
    cls = type(dataset)
    return cls.__getitem__ is not base.__getitem__ and cls.__getitems__ is base.__getitems__


class ConcatDataset(Dataset[_T_co]):
    """Datasets end to end."""

    def __init__(self, datasets: Iterable[Dataset[_T_co]]) -> None:
        super().__init__()
        self.datasets = list(datasets)
        if not self.datasets:
            raise AssertionError("datasets should not be an empty iterable")
        if any(isinstance(part, IterableDataset) for part in self.datasets):
            raise AssertionError("ConcatDataset does not support IterableDataset: use ChainDataset")
        self.cumulative_sizes = self.cumsum(self.datasets)

    @staticmethod
    def cumsum(sequence: Iterable[Any]) -> list[int]:
        """Where each dataset ends."""
        return list(accumulate(map(len, sequence)))

    def __getitem__(self, idx: int) -> _T_co:
        ends = self.cumulative_sizes
        position = idx + len(self) if idx < 0 else idx
        if position < 0:
            raise ValueError(
                f"absolute value of index should not exceed dataset length: {idx} and {len(self)}"
            )
        part = bisect_right(ends, position)
        if part == len(ends):
            raise IndexError(f"index {idx} is out of range for a dataset of length {ends[-1]}")
        return self.datasets[part][position - ends[part - 1] if part else position]

    def __len__(self) -> int:
        return self.cumulative_sizes[-1]


class ChainDataset(IterableDataset[_T_co]):
    """Streams, one after another."""

    def __init__(self, datasets: Iterable[Dataset[_T_co]]) -> None:
        super().__init__()
        self.datasets = datasets

    def _streams(self) -> Iterator[Any]:
        for part in self.datasets:
            if not isinstance(part, IterableDataset):
                raise AssertionError(
                    f"ChainDataset only supports IterableDataset, not {type(part).__name__}"
                )
            yield part

    def __iter__(self) -> Iterator[_T_co]:
        return (sample for stream in self._streams() for sample in stream)

    def __len__(self) -> int:
        return sum(map(len, self._streams()))


class Subset(Dataset[_T_co]):
    """The samples of `dataset` at `indices`."""

    def __init__(self, dataset: Dataset[_T_co], indices: Sequence[int]) -> None:
        self.dataset, self.indices = dataset, indices

    def __getitem__(self, idx: Any) -> _T_co:
        chosen = self.indices
        return self.dataset[[chosen[i] for i in idx] if isinstance(idx, list) else chosen[idx]]

    def __getitems__(self, indices: Sequence[int]) -> list[_T_co]:
        if _overrides_only_getitem(self, Subset):
            return [self[index] for index in indices]
        return _samples(self.dataset, [self.indices[index] for index in indices])

    def __len__(self) -> int:
        return len(self.indices)


def _counts(fractions: Sequence[float], total: int) -> list[int]:
    """Each share of `total`, rounded down. What is left over is dealt out from the first."""
    for position, fraction in enumerate(fractions):
        if not 0 <= fraction <= 1:
            raise ValueError(f"Fraction at index {position} is not between 0 and 1: {fraction}")
    floors = [math.floor(total * fraction) for fraction in fractions]
    each, extra = divmod(total - sum(floors), len(floors))
    counts = [floor + each + (position < extra) for position, floor in enumerate(floors)]
    for position, count in enumerate(counts):
        if not count:
            warnings.warn(f"Length of split at index {position} is 0", stacklevel=3)
    return counts


def random_split(
    dataset: Any, lengths: Sequence[Any], generator: Generator | None = default_generator
) -> list[Subset[Any]]:
    """Deal the samples at random into subsets of these lengths, or fractions that add up to 1."""
    total = len(dataset)
    if math.isclose(sum(lengths), 1):
        lengths = _counts(lengths, total)
    if sum(lengths) != total:
        raise ValueError(
            "Sum of input lengths does not equal the length of the input dataset: "
            f"{list(lengths)} and {total}"
        )
    counts = [operator.index(length) for length in lengths]
    if min(counts, default=0) < 0:
        raise ValueError(f"random_split: a length cannot be negative, but they are {counts}")
    order = _permutation(total, generator)
    return [Subset(dataset, order[start:end]) for start, end in pairwise([0, *accumulate(counts)])]
