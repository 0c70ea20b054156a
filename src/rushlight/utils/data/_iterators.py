"""One pass over a `DataLoader`. Libraries know these classes by PyTorch's names."""

from __future__ import annotations

import warnings
from typing import TYPE_CHECKING, Any, NoReturn, Self

from ...core.state import local
from ._utils.fetch import Recipe
from .sampler import _new_seed

if TYPE_CHECKING:
    from .dataloader import DataLoader


class _BaseDataLoaderIter:
    def __init__(self, loader: DataLoader[Any]) -> None:
        if loader.pin_memory:
            warnings.warn(
                "'pin_memory' argument is set as true but no accelerator is found, so batches "
                "stay in ordinary memory",
                stacklevel=5,
            )
        self._dataset, self._index_sampler = loader.dataset, loader._index_sampler
        batched = loader._auto_collation
        self._recipe = Recipe(loader.dataset, loader.collate_fn, batched, loader.drop_last)
        self._rewind(loader)
        # Drawn even if there are no workers to seed: see Note [PyTorch's draws].
        self._base_seed = _new_seed(loader.generator)

    def _rewind(self, loader: DataLoader[Any]) -> None:
        self._sampler_iter = iter(self._index_sampler)
        self._num_yielded, self._stated_length = 0, loader._IterableDataset_len_called

    def _next_data(self) -> Any:
        raise NotImplementedError

    def __iter__(self) -> Self:
        return self

    def __next__(self) -> Any:
        if local.state.profilers:
            from ...profiler import record_function

            with record_function(f"enumerate(DataLoader)#{type(self).__name__}.__next__"):
                batch = self._next_data()
        else:
            batch = self._next_data()
        self._num_yielded += 1
        if self._num_yielded - 1 == self._stated_length:
            warnings.warn(
                f"Length of IterableDataset {self._dataset} was reported to be "
                f"{self._stated_length}, but more have been fetched. With workers, each must "
                "yield only its own share: see `get_worker_info`.",
                stacklevel=2,
            )
        return batch

    def __len__(self) -> int:
        return len(self._index_sampler)

    def __getstate__(self) -> NoReturn:
        raise NotImplementedError(f"{type(self).__name__} cannot be pickled")


class _SingleProcessDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        if loader.timeout:
            raise AssertionError("a DataLoader with num_workers=0 requires timeout == 0")
        super().__init__(loader)
        self._fetch = self._recipe.start()

    def _next_data(self) -> Any:
        return self._fetch(next(self._sampler_iter))


class _MultiProcessingDataLoaderIter(_BaseDataLoaderIter):
    def __init__(self, loader: DataLoader[Any]) -> None:
        from ._utils.crew import Crew

        super().__init__(loader)
        self._in_order, self._timeout = loader.in_order, loader.timeout
        self._persistent_workers = loader.persistent_workers
        count, context = loader.num_workers, loader.multiprocessing_context
        self._crew = Crew(self._recipe, count, self._base_seed, loader.worker_init_fn, context)
        self._workers = [worker.process for worker in self._crew.workers]
        self._reset(loader)  # it calls the sampler a second time: see Note [PyTorch's draws]

    def _reset(self, loader: DataLoader[Any]) -> None:
        self._rewind(loader)
        self._crew.start_epoch(self._sampler_iter, loader.prefetch_factor or 2)

    def _next_data(self) -> Any:
        try:
            return self._crew.next(self._in_order, self._timeout)
        except StopIteration:
            if not self._persistent_workers and self._crew.is_idle:
                self._shutdown_workers()
            raise

    def _shutdown_workers(self) -> None:
        self._crew.dismiss()
