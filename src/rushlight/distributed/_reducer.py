"""Averages gradients across ranks, a bucket at a time, while the backward pass still runs.

Note [Buckets]
A bucket is sent once all its gradients have come, and all earlier buckets have gone. At the end of
the pass the rest go too, and the ranks learn which parameters any of them used. Only then are the
averages written back, so a bucket whose gradient changed after it was sent is simply sent again.
"""

from __future__ import annotations

import contextlib
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

from ..core import dtypes
from ..core.grad_mode import no_grad
from ..core.state import local
from ..core.tensor import Tensor
from ..futures import Future
from ..ops.namespace import FUNCTIONS
from ._collectives import all_reduce, reduce_in_place
from ._groups import ProcessGroup, resolve
from ._messages import ReduceOp

_FIRST_BUCKET = 1 << 20  # bytes; a small one lets the sending start early


class GradBucket:
    """Some parameters' gradients in one vector, as a communication hook gets them."""

    def __init__(self, index: int, params: list[Tensor], is_last: bool) -> None:
        self._index, self._params, self._is_last = index, params, is_last
        self._flat = params[0].new_empty(sum(param.numel() for param in params))
        self._views = self._split(self._flat)

    def _split(self, flat: Tensor) -> list[Tensor]:
        pieces = flat.split([param.numel() for param in self._params])
        return [piece.view(param.shape) for piece, param in zip(pieces, self._params)]

    def index(self) -> int:
        return self._index

    def is_last(self) -> bool:
        return self._is_last

    def buffer(self) -> Tensor:
        return self._flat

    def set_buffer(self, buffer: Tensor) -> None:
        self._flat = buffer

    def gradients(self) -> list[Tensor]:
        return self._split(self._flat)

    def parameters(self) -> list[Tensor]:
        return list(self._params)


def average(group: Any, bucket: GradBucket) -> Future[Tensor]:
    # With its number, so that ranks which are out of step cannot mix buckets of one size.
    name = f"all_reduce(bucket {bucket.index()} of DistributedDataParallel: "
    work = reduce_in_place(name, bucket.buffer(), ReduceOp.AVG, resolve(group), True)
    return work.get_future().then(lambda future: future.value()[0])


def _gathered(params: Sequence[Tensor], most: int) -> list[list[Tensor]]:
    """Runs of one dtype, last layer first, which is roughly how gradients come."""
    runs: list[list[Tensor]] = []
    filling: dict[Any, tuple[list[Tensor], int]] = {}
    for param in reversed(params):
        run, size = filling.pop(param.dtype, ([], 0))
        run.append(param)
        if size + param.nbytes >= (most if runs else min(most, _FIRST_BUCKET)):
            runs.append(run)
        else:
            filling[param.dtype] = run, size + param.nbytes
    return runs + [run for run, _ in filling.values()]


def _remove(handles: list[Any]) -> None:
    for handle in handles:
        handle.remove()


def _arrived(reference: Callable[[], Reducer | None], bucket: int, param: Tensor) -> None:
    if (reducer := reference()) is not None:
        reducer._arrive(bucket, param)


class Reducer:
    def __init__(self, params: Sequence[Tensor], group: ProcessGroup, most: int) -> None:
        runs = _gathered(params, most)
        self._group, self.hook = group, partial(average, group)  # type: Any, Any
        self._buckets = [GradBucket(n, run, n == len(runs) - 1) for n, run in enumerate(runs)]
        self._own = [bucket._flat for bucket in self._buckets]
        #: Whether the next backward pass is to be averaged.
        self.is_armed = False
        self._used: set[int] = set()  # since the last averaging
        self._pass: Any = None  # the callbacks of the pass that is being averaged
        self._sent: list[Future[Any]] = []
        handles = [
            param.register_post_accumulate_grad_hook(partial(_arrived, weakref.ref(self), n))
            for n, run in enumerate(runs)
            for param in run
        ]
        self.close = weakref.finalize(self, _remove, handles)

    def prepare_for_backward(self, outputs: Any = ()) -> None:
        """Average the next pass. Libraries call this when they run one inside `forward`."""
        self.is_armed = True

    def _rebuild_buckets(self) -> bool:
        """Libraries call this too. The buckets keep their order."""
        return False

    def watch(self, output: Tensor) -> None:
        """Take part in a pass through `output`, even if it reaches no parameter on this rank."""

        def reached(_: Any, reference: Any = weakref.ref(self)) -> None:  # noqa: B008
            if (reducer := reference()) is not None and local.state.backward_pass.accumulate:
                reducer.is_armed = True
                reducer._begin()

        output.grad_fn.register_prehook(reached)  # type: ignore[union-attr]

    def _begin(self) -> None:
        running = local.state.backward_pass
        while running.outer is not None:
            running = running.outer
        if self._pass is not running.callbacks:
            for future in self._sent:  # by a pass that raised: MPI may still be using the buckets
                with contextlib.suppress(Exception):
                    future.wait()
            self._pass, self._sent, self._changed = running.callbacks, [], set[int]()
            self._missing = [
                {id(param) for param in bucket._params if param._rl_requires_grad}
                for bucket in self._buckets
            ]
            running.callbacks.append(self._finish)

    def _arrive(self, bucket: int, param: Tensor) -> None:
        self._used.add(id(param))
        if self.is_armed:
            self._begin()
            self._missing[bucket].discard(id(param))
            if bucket < len(self._sent):
                self._changed.add(bucket)
            while len(self._sent) < len(self._buckets) and not self._missing[len(self._sent)]:
                self._sent.append(self._send(self._buckets[len(self._sent)]))

    @no_grad()
    def _send(self, bucket: GradBucket) -> Future[Any]:
        bucket._flat = self._own[bucket._index]
        pairs = [(view, param.grad) for view, param in zip(bucket._views, bucket._params)]
        if absent := [view for view, grad in pairs if grad is None]:
            FUNCTIONS["_foreach_zero_"](absent)
        if present := [pair for pair in pairs if pair[1] is not None]:
            FUNCTIONS["_foreach_copy_"](*map(list, zip(*present)))
        future = self.hook(bucket)
        if not isinstance(future, Future):
            raise TypeError(
                f"a communication hook must return a Future, not {type(future).__name__}"
            )
        return future

    @no_grad()
    def _finish(self) -> None:
        buckets, sent, self._pass, self.is_armed = self._buckets, self._sent, None, False
        for bucket in buckets[len(sent) :]:
            sent.append(self._send(bucket))
        flags = [n in self._changed for n in range(len(buckets))]
        flags += [id(param) in self._used for bucket in buckets for param in bucket._params]
        results = [future.wait() for future in sent]
        self._sent = []
        anywhere = FUNCTIONS["tensor"](flags, dtype=dtypes.bool_, device="cpu")
        all_reduce(anywhere, ReduceOp.MAX, self._group)
        self._used, answers = set(), iter(anywhere.tolist())
        for bucket, changed in zip(buckets, answers):
            if changed:
                results[bucket._index] = self._send(bucket).wait()
        for bucket, flat in zip(buckets, results):
            flat = flat[0] if isinstance(flat, list) else flat
            views = bucket._views if flat is self._own[bucket._index] else bucket._split(flat)
            pairs = [(param, view) for param, view in zip(bucket._params, views) if next(answers)]
            for param, _ in pairs:
                if param.grad is None or param.grad.requires_grad:
                    param.grad = FUNCTIONS["empty_like"](param)
            if pairs:
                FUNCTIONS["_foreach_copy_"]([p.grad for p, _ in pairs], [view for _, view in pairs])
