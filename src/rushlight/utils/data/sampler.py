"""The order in which a loader visits a dataset.

Note [PyTorch's draws]
For a seed to give PyTorch's batches, and leave PyTorch's numbers for the model, each draw must be
of the same size and come at the same moment. So some are made late, and some only to be discarded.
"""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator, Sequence, Sized
from itertools import islice
from typing import Any, Generic, TypeVar

from ...core.dtypes import float64, int64
from ...core.generator import Generator
from ...core.state import override
from ...ops.namespace import FUNCTIONS

__all__ = [
    "BatchSampler", "RandomSampler", "Sampler", "SequentialSampler", "SubsetRandomSampler",
    "WeightedRandomSampler",
]  # fmt: skip

_T_co = TypeVar("_T_co", covariant=True)
_DRAWN_AT_ONCE = 32  # with replacement
#: A loop over a loader may run inside `grad`, `vmap` or a trace, but its order and its workers
#: are no part of what those transform.
_UNTRANSFORMED = {"levels": (), "dual": None, "tracer": None, "fake_mode": None}


def _drawn(draw: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
    with override(**_UNTRANSFORMED):
        return draw(*args, **kwargs).tolist()


def _permutation(length: int, generator: Generator | None) -> list[int]:
    return _drawn(FUNCTIONS["randperm"], length, generator=generator, device="cpu")


def _new_seed(generator: Generator | None) -> int:
    empty = FUNCTIONS["empty"]
    return _drawn(lambda: empty((), dtype=int64, device="cpu").random_(generator=generator))


def _check_count(name: str, value: Any) -> None:
    if not isinstance(value, int) or isinstance(value, bool) or value <= 0:
        raise ValueError(f"{name} should be a positive integer value, but got {name}={value!r}")


def _check_flag(name: str, value: Any, error: type[Exception] = ValueError) -> None:
    if not isinstance(value, bool):
        raise error(f"{name} should be a boolean value, but got {name}={value!r}")


class Sampler(Generic[_T_co]):
    """Yields a dataset's keys. Define `__iter__`, and `__len__` for the loader to have one."""

    def __init__(self, data_source: Any = None) -> None:
        """`data_source` is unused. Subclasses written for older releases of PyTorch pass it."""
        super().__init__()

    def __iter__(self) -> Iterator[_T_co]:
        raise NotImplementedError(f"{type(self).__name__} should implement __iter__")


class SequentialSampler(Sampler[int]):
    """Every index, in order."""

    def __init__(self, data_source: Sized) -> None:
        self.data_source = data_source

    def __iter__(self) -> Iterator[int]:
        return iter(range(len(self.data_source)))

    def __len__(self) -> int:
        return len(self.data_source)


class RandomSampler(Sampler[int]):
    """Indices in random order. Without replacement, none repeats until all have appeared."""

    def __init__(
        self,
        data_source: Sized,
        replacement: bool = False,
        num_samples: int | None = None,
        generator: Generator | None = None,
    ) -> None:
        self.data_source, self.replacement = data_source, replacement
        self._num_samples, self.generator = num_samples, generator
        _check_flag("replacement", replacement, TypeError)
        _check_count("num_samples", self.num_samples)

    @property
    def num_samples(self) -> int:
        """How many indices an epoch has: by default, the dataset's present length."""
        return len(self.data_source) if self._num_samples is None else self._num_samples

    def __iter__(self) -> Iterator[int]:
        length, generator = len(self.data_source), self.generator
        if not length:
            raise ValueError("RandomSampler cannot draw from an empty dataset")
        if generator is None:
            generator = Generator().manual_seed(_new_seed(None))
        step = _DRAWN_AT_ONCE if self.replacement else length
        # The last round may yield nothing, but still draws: see Note [PyTorch's draws].
        for left in range(self.num_samples, -1, -step):
            if self.replacement:
                size, draw = (min(left, step),), FUNCTIONS["randint"]
                yield from _drawn(draw, length, size, generator=generator, device="cpu")
            elif left or self.generator is not None:  # nobody else sees a generator made here
                yield from _permutation(length, generator)[:left]

    def __len__(self) -> int:
        return self.num_samples


class SubsetRandomSampler(Sampler[int]):
    """The given indices, in random order."""

    def __init__(self, indices: Sequence[int], generator: Generator | None = None) -> None:
        self.indices, self.generator = indices, generator

    def __iter__(self) -> Iterator[int]:
        yield from map(self.indices.__getitem__, _permutation(len(self.indices), self.generator))

    def __len__(self) -> int:
        return len(self.indices)


class WeightedRandomSampler(Sampler[int]):
    """`num_samples` indices, each drawn with a chance in proportion to its weight."""

    def __init__(
        self,
        weights: Sequence[float],
        num_samples: int,
        replacement: bool = True,
        generator: Generator | None = None,
    ) -> None:
        _check_count("num_samples", num_samples)
        _check_flag("replacement", replacement)
        self.weights = FUNCTIONS["as_tensor"](weights, dtype=float64, device="cpu")
        if self.weights.ndim != 1:
            raise ValueError(
                "weights should be a 1d sequence but given weights have shape "
                f"{tuple(self.weights.shape)}"
            )
        self.num_samples, self.replacement, self.generator = num_samples, replacement, generator

    def __iter__(self) -> Iterator[int]:
        weights, count = self.weights, self.num_samples
        yield from _drawn(weights.multinomial, count, self.replacement, generator=self.generator)

    def __len__(self) -> int:
        return self.num_samples


class BatchSampler(Sampler[list[int]]):
    """Another sampler's indices, in lists of `batch_size`. `drop_last` omits a shorter last one."""

    def __init__(self, sampler: Iterable[Any], batch_size: int, drop_last: bool) -> None:
        _check_count("batch_size", batch_size)
        _check_flag("drop_last", drop_last)
        self.sampler: Any = sampler
        self.batch_size, self.drop_last = batch_size, drop_last

    def __iter__(self) -> Iterator[list[int]]:
        indices, size = iter(self.sampler), self.batch_size
        shortest = size if self.drop_last else 1
        while len(batch := list(islice(indices, size))) >= shortest:
            yield batch

    def __len__(self) -> int:
        return _batch_count(len(self.sampler), self.batch_size, self.drop_last)


def _batch_count(samples: int, batch_size: int, drop_last: bool) -> int:
    return samples // batch_size if drop_last else -(-samples // batch_size)
