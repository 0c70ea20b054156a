"""The flat memory that tensors view."""

from __future__ import annotations

import operator
import os
import sys
import weakref
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np

from ..kernels import buffers
from ..kernels.buffers import BYTE
from . import devices
from .state import before_exposing

if TYPE_CHECKING:
    from .dtypes import dtype
    from .geometry import Shape
    from .tensor import Tensor

#: How many references to tensors a storage gathers before it drops the dead ones.
PRUNE_AT = 16


class UntypedStorage:
    """Bytes that any number of tensors may view. On the meta device it has only a size."""

    __slots__ = ("__weakref__", "_buffer", "_nbytes", "_prune_at", "_resizable", "_views", "device")

    _buffer: np.ndarray | None  # contiguous, of any dtype and shape
    _nbytes: int
    _resizable: bool  # False once the memory is shared with another library
    _views: list[weakref.ref[Tensor]]
    _prune_at: int
    device: devices.device

    is_cuda = is_hpu = is_sparse = is_sparse_csr = False

    def __init__(self, size: int | Sequence[int] = 0, *, device: Any = None) -> None:
        """Uninitialised if given a count of bytes, or else a copy of the given bytes."""
        values = [_byte(value) for value in size] if isinstance(size, Sequence) else None
        count: Any = size if values is None else len(values)
        if not isinstance(count, int | np.integer) or count < 0:
            raise RuntimeError(f"UntypedStorage: the size must be a count of bytes, not {size!r}")
        place = devices.resolve(device)
        buffer = buffers.empty((int(count),), BYTE) if place is devices.CPU else None
        if values and buffer is not None:
            buffer[:] = values
        self._set(buffer, int(count), place)

    @staticmethod
    def from_file(
        filename: str | os.PathLike[str], shared: bool = False, nbytes: int = 0
    ) -> UntypedStorage:
        """The first `nbytes` of a file, mapped into memory.

        Only if `shared` do writes reach the file, which is then created or lengthened as needed.
        """
        if operator.index(nbytes) < 0:
            raise RuntimeError(f"from_file: nbytes must not be negative, but is {nbytes}")
        try:
            fd = os.open(filename, os.O_RDWR | os.O_CREAT if shared else os.O_RDONLY, 0o600)
        except OSError as error:
            raise RuntimeError(f"unable to open file <{filename}>: {error.strerror}") from error
        try:
            if (size := os.fstat(fd).st_size) < nbytes:
                if not shared:
                    raise RuntimeError(
                        f"file <{filename}> size <{size}> is smaller than the required mapping "
                        f"size <{nbytes}>"
                    )
                os.ftruncate(fd, nbytes)
            return borrowed(map_file(fd, nbytes, shared))
        finally:
            os.close(fd)

    @staticmethod
    def from_buffer(
        buffer: Any, byte_order: str | None = None, count: int = -1, offset: int = 0, *, dtype: Any
    ) -> UntypedStorage:
        """A copy of `count` elements of `dtype`, or of all, from `offset` bytes into a buffer."""
        size, data = dtype.itemsize, np.frombuffer(buffer, BYTE)
        if size > 1 and byte_order not in ("native", "little", "big"):
            raise RuntimeError(
                f"from_buffer: invalid byte_order {byte_order!r} (expected 'big', 'little', or "
                "'native')"
            )
        left = len(data) - offset
        if offset < 0 or left < max(count, 0) * size or (count < 0 and left % size):
            raise ValueError(
                f"from_buffer: {len(data)} bytes do not hold {'whole' if count < 0 else count} "
                f"elements of {size} bytes after offset {offset}"
            )
        storage = borrowed(data[offset:][: left if count < 0 else count * size]).clone()
        if byte_order not in (None, "native", sys.byteorder):
            storage.byteswap(dtype)
        return storage

    def _set(self, buffer: np.ndarray | None, nbytes: int, device: devices.device) -> None:
        self._buffer, self._nbytes, self.device = buffer, nbytes, device
        self._resizable, self._views, self._prune_at = True, [], PRUNE_AT

    def _register(self, tensor: Tensor) -> None:
        """Remember a tensor that views this storage, so that it can follow a move."""
        views = self._views
        views.append(weakref.ref(tensor))
        if len(views) > self._prune_at:
            self._prune()

    def _prune(self) -> None:
        views = self._views
        count = len(views)  # other threads may append meanwhile
        views[:count] = [view for view in views[:count] if view() is not None]
        self._prune_at = 2 * len(views) + PRUNE_AT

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
        before_exposing("access to a storage")
        if self._buffer is None:
            raise RuntimeError("this storage has no data: it is meta, fake or a wrapper's")
        return np.ndarray((self._nbytes,), BYTE, self._buffer)

    def nbytes(self) -> int:
        return self._nbytes

    size = __len__ = nbytes

    def element_size(self) -> int:
        return 1

    def data_ptr(self) -> int:
        """The address of the first byte; 0 if there is none."""
        before_exposing("data_ptr()")
        if self._buffer is None and self.device is devices.CPU:
            for t in self._tensors():
                if t.__torch_dispatch__ and not hasattr(t, "fake_mode"):
                    raise RuntimeError(
                        "Attempted to access the data pointer on an invalid python storage: "
                        f"{type(t).__name__} keeps its data in other tensors. To save quantized "
                        "weights with safetensors, pass the state dict through `torchao.prototype."
                        "safetensors.safetensors_support.flatten_tensor_state_dict`."
                    )
        return 0 if self._buffer is None or not self._nbytes else int(self._buffer.ctypes.data)

    def resizable(self) -> bool:
        return self._resizable

    def tolist(self) -> list[int]:
        return list(self._bytes().tobytes())

    @property
    def _cdata(self) -> int:
        """What libraries use to tell storages apart."""
        return id(self)

    def __iter__(self) -> Iterator[int]:
        return map(int, self._bytes())

    def __getitem__(self, index: int | slice) -> Any:
        """One byte, or a storage that shares a run of them."""
        if not isinstance(index, slice):
            return int(self._bytes()[operator.index(index)])
        run = self._run(index)
        if self._buffer is None:
            return storage_on(None, len(range(self._nbytes)[run]), self.device)
        return borrowed(self._bytes()[run])

    def __setitem__(self, index: int | slice, value: int) -> None:
        where = self._run(index) if isinstance(index, slice) else operator.index(index)
        self._bytes()[where] = _byte(value)

    @staticmethod
    def _run(index: slice) -> slice:
        if index.step not in (None, 1):
            raise RuntimeError(
                f"Trying to slice with a step of {index.step}, but only a step of 1 is supported"
            )
        return index

    def fill_(self, value: int) -> UntypedStorage:
        """Set every byte."""
        if self.device is not devices.META:
            self[:] = value
        return self

    def copy_(self, source: UntypedStorage, non_blocking: bool | None = None) -> UntypedStorage:
        """Take the bytes of a storage of the same size."""
        if not hasattr(source, "untyped"):
            raise TypeError(f"copy_(): the source must be a storage, not {type(source).__name__}")
        source = source.untyped()
        if source._nbytes != self._nbytes:
            raise RuntimeError(
                f"size does not match, self was {self._nbytes} bytes but src was {source._nbytes} "
                "bytes"
            )
        if self.device is not devices.META:
            self._bytes()[:] = source._bytes()
        return self

    def clone(self) -> UntypedStorage:
        """A copy."""
        if self._buffer is None:
            return storage_on(None, self._nbytes, self.device)
        return UntypedStorage(self._nbytes, device=self.device).copy_(self)

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> UntypedStorage:
        return self.clone()

    def new(self) -> UntypedStorage:
        """An empty storage on the same device."""
        return UntypedStorage(device=self.device)

    def to(self, *, device: Any, non_blocking: bool = False) -> UntypedStorage:
        """This storage if it is on `device`, or else a copy there."""
        if (place := devices.resolve(device)) is self.device:
            return self
        return UntypedStorage(self._nbytes, device=place).copy_(self)

    def cpu(self) -> UntypedStorage:
        return self.to(device="cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> UntypedStorage:
        return self.to(device="cuda")

    def untyped(self) -> UntypedStorage:
        return self

    def is_pinned(self, device: Any = None) -> bool:
        return False

    def byteswap(self, dtype: dtype) -> None:
        """Reverse the bytes of each number, taking them to be of `dtype`."""
        size = dtype.to_real().itemsize
        if self._nbytes % size:
            raise RuntimeError(f"byteswap: the length of data is not a multiple of {size}")
        self._bytes().view(f"u{size}").byteswap(inplace=True)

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
            buffer, kept = buffers.empty((size,), BYTE), min(size, self._nbytes)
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
        title = f"[torch.storage.UntypedStorage(device={self.device}) of size {self._nbytes}]"
        return listing(self, title)


def listing(storage: Any, title: str) -> str:
    """A storage's elements, one a line and abridged if there are many, above `title`."""
    if storage.untyped()._buffer is None:
        return f"...\n{title}"
    count = len(storage)
    shown = range(count) if count <= 1000 else (0, 1, 2, None, -3, -2, -1)
    return "".join(f" {'...' if i is None else storage[i]}\n" for i in shown) + title


def _byte(value: int) -> int:
    return operator.index(value) % 256


def map_file(fd: int, nbytes: int, shared: bool) -> np.ndarray:
    """The start of an open file as writable bytes, which are read when they are first touched."""
    import mmap

    if not nbytes:
        return np.empty(0, BYTE)
    access = mmap.ACCESS_WRITE if shared else mmap.ACCESS_COPY
    return np.frombuffer(mmap.mmap(fd, nbytes, access=access), BYTE)


def borrowed(buffer: np.ndarray) -> UntypedStorage:
    """A storage on contiguous memory that something else owns, and that therefore cannot move."""
    storage = storage_on(buffer, buffer.nbytes)
    storage._resizable = False
    return storage


def storage_on(
    buffer: np.ndarray | None, nbytes: int, device: devices.device = devices.CPU
) -> UntypedStorage:
    storage = object.__new__(UntypedStorage)
    storage._set(buffer, nbytes, device)
    return storage


def _rebuild(data: bytes | None, nbytes: int, device: str) -> UntypedStorage:
    if data is None:
        return storage_on(None, nbytes, devices.resolve(device))
    return storage_on(np.frombuffer(data, BYTE).copy(), len(data))
