"""The flat memory that tensors view."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernels import buffers
from . import devices

if TYPE_CHECKING:
    from .dtypes import dtype
    from .geometry import Shape
    from .tensor import Tensor

_BYTE = np.dtype(np.uint8)


class UntypedStorage:
    """Bytes that any number of tensors may view. On the meta device it has only a size."""

    __slots__ = ("__weakref__", "_buffer", "_nbytes", "_prune_at", "_resizable", "_views", "device")

    _buffer: np.ndarray | None  # contiguous, of any dtype and shape
    _nbytes: int
    _resizable: bool  # False once the memory is shared with another library
    _views: list[weakref.ref[Tensor]]
    _prune_at: int
    device: devices.device

    def __init__(self, size: int = 0, *, device: Any = None) -> None:
        if not isinstance(size, int) or size < 0:
            raise RuntimeError(f"UntypedStorage: the size must be a count of bytes, not {size!r}")
        place = devices.resolve(device)
        buffer = buffers.empty((size,), _BYTE) if place is devices.CPU else None
        self._set(buffer, size, place)

    def _set(self, buffer: np.ndarray | None, nbytes: int, device: devices.device) -> None:
        self._buffer, self._nbytes, self.device = buffer, nbytes, device
        self._resizable, self._views, self._prune_at = True, [], 8

    def _register(self, tensor: Tensor) -> None:
        """Remember a tensor that views this storage, so that it can follow a move."""
        views = self._views
        views.append(weakref.ref(tensor))
        if len(views) > self._prune_at:
            count = len(views)  # other threads may append meanwhile
            views[:count] = [view for view in views[:count] if view() is not None]
            self._prune_at = 2 * len(views) + 8

    def _tensors(self) -> Iterator[Tensor]:
        """The live tensors that view this storage."""
        for view in self._views.copy():
            tensor = view()
            if tensor is not None and tensor._rl_storage is self:
                yield tensor

    def _array(self, shape: Shape, strides: Shape | None, offset: int, type: dtype) -> np.ndarray:
        """A NumPy view. NumPy checks it against the buffer once more."""
        size = type.itemsize
        if 0 in shape:
            offset, strides = 0, None
        steps = strides and [stride * size for stride in strides]
        try:
            return np.ndarray(shape, type._numpy, self._buffer, offset * size, steps)
        except (ValueError, TypeError, OverflowError) as error:
            raise RuntimeError(
                f"sizes {list(shape)}, strides {strides} and offset {offset} are impossible in a "
                f"storage of {self._nbytes} bytes: {error}"
            ) from None

    def _bytes(self) -> np.ndarray:
        if self._buffer is None:
            raise RuntimeError("this storage has no data: it is meta, fake or a wrapper's")
        return np.ndarray((self._nbytes,), _BYTE, self._buffer)

    def nbytes(self) -> int:
        return self._nbytes

    size = __len__ = nbytes

    def element_size(self) -> int:
        return 1

    def data_ptr(self) -> int:
        """The address of the first byte; 0 if there is none."""
        return 0 if self._buffer is None or not self._nbytes else int(self._buffer.ctypes.data)

    def resizable(self) -> bool:
        return self._resizable

    def tolist(self) -> list[int]:
        return list(self._bytes().tobytes())

    def resize_(self, size: int) -> UntypedStorage:
        """Change the size, keeping the bytes that fit. Every tensor on this storage follows."""
        if not self._resizable:
            raise RuntimeError("Trying to resize storage that is not resizable")
        tensors = list(self._tensors())
        needed = max((tensor._rl_bytes_needed() for tensor in tensors), default=0)
        if size < needed:
            raise RuntimeError(
                f"cannot resize a storage to {size} bytes while a tensor views {needed} of them"
            )
        if self._buffer is not None:
            buffer, kept = buffers.empty((size,), _BYTE), min(size, self._nbytes)
            buffer[:kept] = self._bytes()[:kept]
            self._buffer = buffer
            for t in tensors:
                t._rl_array = self._array(t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype)
        self._nbytes = size
        return self

    def __reduce__(self) -> tuple[Any, ...]:
        data = None if self._buffer is None else self._bytes().tobytes()
        return _rebuild, (data, self._nbytes, self.device.type)

    def __repr__(self) -> str:
        return f"[torch.storage.UntypedStorage(device={self.device}) of size {self._nbytes}]"


def storage_on(
    buffer: np.ndarray | None, nbytes: int, device: devices.device = devices.CPU
) -> UntypedStorage:
    storage = object.__new__(UntypedStorage)
    storage._set(buffer, nbytes, device)
    return storage


def _rebuild(data: bytes | None, nbytes: int, device: str) -> UntypedStorage:
    if data is None:
        return storage_on(None, nbytes, devices.resolve(device))
    return storage_on(np.frombuffer(data, _BYTE).copy(), len(data))
