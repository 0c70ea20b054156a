"""Moves storages into shared memory, and hands them to other processes.

Importing this teaches `multiprocessing` to send a storage as a handle to its segment. Tensors of
every class follow, since their pickles hold their storages. See Note [Segments].
"""

from __future__ import annotations

import os
import weakref
from multiprocessing import context, reduction, resource_sharer
from typing import Any

from ..forking import lock_that_forks_wait_for
from . import segments
from .segments import Segment, Window
from .storage import UntypedStorage, storage_on
from .tensor import Tensor

#: How the segments made from now on are held.
strategy = "file_descriptor"

# A fork server takes at most 256 descriptors with a new process. The rest are fetched afterwards.
_MOST_INHERITED = 200

#: Queues pickle in threads of their own, so two may move one storage at once.
_lock = lock_that_forks_wait_for()

# What comes back or arrives twice must be the same storage, for ops to see that tensors overlap.
_storages: weakref.WeakValueDictionary[Any, UntypedStorage] = weakref.WeakValueDictionary()


def window_of(storage: UntypedStorage) -> Window | None:
    """Where a storage lies in shared memory, if it does."""
    base = getattr(storage._buffer, "base", None)
    return base if type(base) is Window else None


def share(storage: UntypedStorage) -> Window:
    """Move a storage that has data into shared memory, if need be. Every tensor on it follows."""
    with _lock:
        if window_of(storage) is None:
            segment = segments.create(storage._nbytes, named=strategy == "file_system")
            buffer = segment.window(0, storage._nbytes)
            buffer[:] = storage._bytes()
            storage._buffer, storage._resizable = buffer, False
            for t in storage._tensors():
                t._rl_array = storage._array(t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype)
        window = window_of(storage)
    assert window is not None
    return window


def reduce_segment(segment: Segment) -> tuple[Any, ...]:
    segment.sent = True
    if segment.path is not None:
        return _open_link, (segment.link(),)
    starting = context.get_spawning_popen()
    if starting is not None:
        # The descriptor is passed only once pickling is over, and must still be open then.
        inherited = vars(starting).setdefault("_rl_segments", [])
        if starting.method != "forkserver" or len(inherited) < _MOST_INHERITED:
            inherited.append(segment)
            return _fetch, (reduction.DupFd(segment.fd),)
    return _fetch, (resource_sharer.DupFd(segment.fd),)


def _open_link(path: str) -> Segment:
    return Segment(os.open(path, os.O_RDWR), path)


def _fetch(handle: Any) -> Segment:
    try:
        fd = handle.detach()
    except (FileNotFoundError, ConnectionError, EOFError) as error:
        raise type(error)(
            "cannot receive a shared tensor: the process that sent it has exited. Keep it running "
            "until its tensors have arrived, or call "
            "`torch.multiprocessing.set_sharing_strategy('file_system')` in it."
        ) from error
    os.set_inheritable(fd, False)
    return Segment(fd)


def reduce_storage(storage: UntypedStorage) -> Any:
    """The pickled form of a storage for another process, which will share its memory."""
    if storage._buffer is None:
        return storage.__reduce__()
    if not storage._nbytes:
        return UntypedStorage, ()
    window = share(storage)
    _storages[window.segment.key, window.offset, storage._nbytes] = storage
    return rebuild_storage, (window.segment, window.offset, storage._nbytes)


def rebuild_storage(segment: Segment, offset: int, nbytes: int) -> UntypedStorage:
    storage = storage_on(segment.window(offset, nbytes), nbytes)
    storage._resizable = False
    return _storages.setdefault((segment.key, offset, nbytes), storage)


def check_sendable(t: Tensor) -> None:
    if t._rl_requires_grad and not t.is_leaf:
        raise RuntimeError(
            "Cowardly refusing to serialize non-leaf tensor which requires_grad: its history "
            "cannot follow it to another process. Send `tensor.detach()` instead."
        )


def reduce_tensor(t: Tensor) -> Any:
    """The pickled form of a tensor for another process, which will share its memory."""
    check_sendable(t)
    return t.__reduce_ex__(4)


reduction.register(Segment, reduce_segment)
reduction.register(UntypedStorage, reduce_storage)
reduction.register(Tensor, reduce_tensor)
