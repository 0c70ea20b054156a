"""`share_memory_` and `is_shared`. What they rest on loads on first use, as it is slow to."""

from __future__ import annotations

from ..core.dispatch import release
from ..core.storage import UntypedStorage
from ..core.tensor import Tensor
from .namespace import method


def _share_storage(storage: UntypedStorage) -> UntypedStorage:
    """Move the bytes to memory that other processes can map. Every tensor on them follows."""
    from ..core import handover

    if storage._buffer is None:
        raise RuntimeError(
            "share_memory_: only available on CPU, for tensors with data of their own: this one "
            "is meta, fake or a wrapper"
        )
    handover.share(storage)
    return storage


def _storage_is_shared(storage: UntypedStorage) -> bool:
    """Whether the bytes are in memory that other processes can map."""
    if storage._resizable:
        return False
    from ..core import handover

    return handover.window_of(storage) is not None


UntypedStorage.share_memory_ = _share_storage  # type: ignore[attr-defined]
UntypedStorage.is_shared = _storage_is_shared  # type: ignore[attr-defined]


def _storages(t: Tensor) -> list[UntypedStorage]:
    """The storages that hold a tensor's values: its own, or those of the tensors that it wraps."""
    t = release(t)
    if t._rl_array is None and hasattr(t, "__tensor_flatten__"):
        names = t.__tensor_flatten__()[0]
        return [storage for name in names for storage in _storages(getattr(t, name))]
    return [t.untyped_storage()]


@method()
def share_memory_(input: Tensor) -> Tensor:
    """Move the storage to shared memory, so that writes show in every process that is sent it."""
    for storage in _storages(input):
        _share_storage(storage)
    return input


@method()
def is_shared(input: Tensor) -> bool:
    """Whether the storage is in shared memory."""
    return all(map(_storage_is_shared, _storages(input)))
