"""A worker process. It answers each task with a batch, a failure or the end of its stream."""

from __future__ import annotations

import contextlib
import pickle
import random
import signal
import socket
import traceback
from collections.abc import Callable
from typing import Any

import numpy as np
import numpy.random  # slow to load, so once before the fork and not in each worker
import threadpoolctl  # noqa: F401 (likewise)

from ....core.generator import default_generator
from ....core.state import local
from ....multiprocessing._lifetime import Tether
from ....multiprocessing._parcel import Parcel
from ....runtime import set_num_threads
from ..sampler import _UNTRANSFORMED
from . import worker
from .channel import Channel
from .fetch import Recipe
from .slabs import Packed, Packer

#: The message that starts an epoch. Any other is a task: an index, and the slabs given back.
NEW_EPOCH = b""


class _Verbatim(str):
    """`KeyError` shows the `repr` of its message, which would put a traceback on one line."""

    def __repr__(self) -> str:
        return str(self)


def _pickled(value: Any) -> bytes:
    try:
        return pickle.dumps(value)
    except Exception:
        return b""


class Failure:
    """An exception in a worker, in a form that always survives the journey."""

    def __init__(self, error: Exception, worker_id: int) -> None:
        self.kind, self.error = _pickled(type(error)), _pickled(error)
        self.text = (
            f"Caught {type(error).__name__} in DataLoader worker process {worker_id}.\n"
            f"Original {''.join(traceback.format_exception(error))}"
        )

    def rebuilt(self) -> BaseException:
        """An exception of the same type if possible, which shows the worker's traceback."""
        with contextlib.suppress(Exception):
            kind = pickle.loads(self.kind)
            return kind(_Verbatim(self.text) if issubclass(kind, KeyError) else self.text)
        with contextlib.suppress(Exception):  # its constructor wants more than a message
            error = pickle.loads(self.error)
            error.add_note(self.text)
            return error
        return RuntimeError(self.text)


def _seed(base_seed: int, worker_id: int) -> None:
    """Seed the three global generators as PyTorch does."""
    random.seed(base_seed + worker_id)
    default_generator.manual_seed(base_seed + worker_id)
    high, low = divmod(base_seed, 2**32)
    np.random.seed(np.random.SeedSequence([worker_id, low, high, 0]).generate_state(4))


class _Server:
    def __init__(self, recipe: Recipe, init_fn: Callable[[int], Any] | None, number: int) -> None:
        self.recipe, self.number, self.packer = recipe, number, Packer()
        self.init_failure: Failure | None = None
        try:
            if init_fn is not None:
                init_fn(number)
        except Exception as error:
            self.init_failure = Failure(error, number)

    def start_epoch(self) -> None:
        self.failure, self.ended = self.init_failure, False
        try:
            if self.failure is None:
                self.fetch = self.recipe.start()
        except Exception as error:
            self.failure = Failure(error, self.number)

    def answer(self, task: bytes) -> Packed | Failure | None:
        if self.failure is not None:  # once for a stream, which would otherwise never end
            self.ended, was_ended = self.recipe.is_stream, self.ended
            return None if was_ended else self.failure
        try:
            returned, index = pickle.loads(task)
            self.packer.take_back(returned)
            return None if self.ended else self.packer.pack(self.fetch(index))
        except Exception as error:
            self.ended = isinstance(error, StopIteration) and self.recipe.is_stream
            return None if self.ended else Failure(error, self.number)


def serve(
    parcel: Parcel, end: socket.socket, number: int, count: int, base_seed: int, tether: Tether
) -> None:
    """Run until the loader hangs up."""
    tether.fasten(signal.SIGKILL)
    # The program's own handlers are not for workers, and Ctrl-C is for the loader to act on.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    signal.signal(signal.SIGINT, lambda *_: None)
    local.state.update(_UNTRANSFORMED)
    set_num_threads(1)
    _seed(base_seed, number)
    recipe, init_fn = parcel.contents
    worker._worker_info = worker.WorkerInfo(number, count, base_seed + number, recipe.dataset)
    end.setblocking(True)
    end.set_inheritable(False)
    server, channel = _Server(recipe, init_fn, number), Channel(end)
    with contextlib.suppress(EOFError, ConnectionError):
        while True:
            while not channel.messages:
                channel.receive()
            if (task := channel.messages.popleft()) == NEW_EPOCH:
                server.start_epoch()
                continue
            answer, descriptor = server.answer(task), None
            if isinstance(answer, Packed) and answer.is_new and answer.slab is not None:
                descriptor = server.packer.slabs[answer.slab].fd
            channel.send(pickle.dumps(answer), descriptor)
