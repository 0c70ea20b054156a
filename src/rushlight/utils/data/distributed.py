"""A sampler that gives each of several processes its own part of a dataset."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import cycle, islice
from typing import Any, TypeVar

from ...core.generator import Generator
from .sampler import Sampler, _batch_count, _permutation

__all__ = ["DistributedSampler"]

_T_co = TypeVar("_T_co", covariant=True)


class DistributedSampler(Sampler[_T_co]):
    """Every `num_replicas`-th index, from position `rank`, of an order that all ranks agree on.

    Each rank gets the same number: the order wraps round, or with `drop_last` is cut short.
    """

    def __init__(
        self,
        dataset: Any,
        num_replicas: int | None = None,
        rank: int | None = None,
        shuffle: bool = True,
        seed: int = 0,
        drop_last: bool = False,
    ) -> None:
        if num_replicas is None or rank is None:
            from ... import distributed

            num_replicas = distributed.get_world_size() if num_replicas is None else num_replicas
            rank = distributed.get_rank() if rank is None else rank
        if not 0 <= rank < num_replicas:
            raise ValueError(
                f"Invalid rank {rank}, rank should be in the interval [0, {num_replicas - 1}]"
            )
        self.dataset, self.num_replicas, self.rank = dataset, num_replicas, rank
        self.shuffle, self.seed, self.drop_last, self.epoch = shuffle, seed, drop_last, 0
        self.num_samples = _batch_count(len(dataset), num_replicas, drop_last)
        self.total_size = self.num_samples * num_replicas

    def set_epoch(self, epoch: int) -> None:
        """Choose the shuffle. Without this call, every epoch has the same order."""
        self.epoch = epoch

    def __iter__(self) -> Iterator[Any]:
        order: Any = range(len(self.dataset))
        if self.shuffle:
            order = _permutation(len(order), Generator().manual_seed(self.seed + self.epoch))
        return iter(list(islice(cycle(order), self.rank, self.total_size, self.num_replicas)))

    def __len__(self) -> int:
        return self.num_samples
