"""Storages that carry a dtype: `TypedStorage`, and `FloatStorage` and its kin.

PyTorch has deprecated them, but checkpoints name them and older programs call `tensor.storage()`.
"""

from __future__ import annotations

import copy
import operator
from collections.abc import Callable, Iterator
from typing import Any

from ..core import dtypes
from ..core.schema import as_dtype
from ..core.storage import UntypedStorage, listing
from ..core.tensor import Spec, Tensor, on_storage
from .namespace import FUNCTIONS, function, method

#: What a typed storage leaves to its bytes.
_SAME_FOR_BYTES = frozenset(
    {"_cdata", "data_ptr", "device", "is_cuda", "is_pinned", "is_shared", "is_sparse",
     "nbytes", "resizable"}
)  # fmt: skip


class TypedStorage:
    """An `UntypedStorage` seen as elements of one dtype."""

    def __init__(
        self,
        data: Any = 0,
        /,
        *,
        wrap_storage: UntypedStorage | None = None,
        dtype: dtypes.dtype | None = None,
        device: Any = None,
        _internal: bool = False,
    ) -> None:
        """Uninitialised if given a count of elements, or else a copy of the given numbers."""
        self.dtype = dtypes.defaults.floating if dtype is None else as_dtype(dtype)
        if wrap_storage is None:
            make = FUNCTIONS["tensor" if hasattr(data, "__len__") else "empty"]
            wrap_storage = make(data, dtype=self.dtype, device=device).untyped_storage()
        elif not isinstance(wrap_storage, UntypedStorage):
            raise TypeError(
                f"Argument 'wrap_storage' must be UntypedStorage, but got {type(wrap_storage)}"
            )
        self._untyped_storage: UntypedStorage = wrap_storage

    def __getattr__(self, name: str) -> Any:
        if name not in _SAME_FOR_BYTES:
            raise AttributeError(f"'TypedStorage' object has no attribute {name!r}")
        return getattr(self._untyped_storage, name)

    def untyped(self) -> UntypedStorage:
        return self._untyped_storage

    def _untyped_for(self, dtype: dtypes.dtype) -> UntypedStorage:
        if dtype is not self.dtype:
            raise RuntimeError(f"Expected a Storage of type {dtype}, but got one of {self.dtype}")
        return self._untyped_storage

    def _on(self, storage: UntypedStorage) -> TypedStorage:
        if storage is self._untyped_storage:
            return self
        return TypedStorage(wrap_storage=storage, dtype=self.dtype)

    def element_size(self) -> int:
        return self.dtype.itemsize

    def size(self) -> int:
        return self._untyped_storage.nbytes() // self.dtype.itemsize

    __len__ = size

    def tolist(self) -> list[Any]:
        values: list[Any] = whole_tensor(self).tolist()
        return values

    def __iter__(self) -> Iterator[Any]:
        return iter(self.tolist())

    def __getitem__(self, index: int) -> Any:
        if isinstance(index, slice):
            raise RuntimeError("slices are only supported in UntypedStorage.__getitem__")
        return whole_tensor(self)[operator.index(index)].item()

    def __setitem__(self, index: int | slice, value: Any) -> None:
        whole_tensor(self)[index] = value

    def fill_(self, value: Any) -> TypedStorage:
        whole_tensor(self).fill_(value)
        return self

    def copy_(self, source: Any, non_blocking: bool | None = None) -> TypedStorage:
        """Take the bytes of a storage of the same size."""
        self._untyped_storage.copy_(source)
        return self

    def resize_(self, size: int) -> TypedStorage:
        return self._on(self._untyped_storage.resize_(size * self.dtype.itemsize))

    def share_memory_(self) -> TypedStorage:
        storage: Any = self._untyped_storage
        storage.share_memory_()
        return self

    def clone(self) -> TypedStorage:
        return self._on(self._untyped_storage.clone())

    __copy__ = clone

    def __deepcopy__(self, memo: dict[int, Any]) -> TypedStorage:
        return self._on(copy.deepcopy(self._untyped_storage, memo))

    def to(self, *, device: Any, non_blocking: bool = False) -> TypedStorage:
        return self._on(self._untyped_storage.to(device=device))

    def cpu(self) -> TypedStorage:
        return self.to(device="cpu")

    def cuda(self, device: Any = None, non_blocking: bool = False) -> TypedStorage:
        return self.to(device="cuda")

    def type(self) -> str:
        """The name of its class, as in `'torch.FloatStorage'`."""
        kind = STORAGE_TYPES.get(self.dtype)
        return f"torch.{kind.__name__ if kind else 'storage.TypedStorage'}"

    def __reduce__(self) -> tuple[Any, ...]:
        return TypedStorage, (), vars(self)

    def __repr__(self) -> str:
        kind = f"torch.storage.TypedStorage(dtype={self.dtype}, device={self.device})"
        return listing(self, f"[{kind} of size {len(self)}]")


TypedStorage.__module__ = "rushlight.storage"  # the path that pickles keep


class StorageType(type):
    """The class of `FloatStorage` and its kin, which stand for the CPU storages of one dtype."""

    dtype: dtypes.dtype

    def __call__(cls, data: Any = 0, /, *, wrap_storage: Any = None) -> TypedStorage:
        return TypedStorage(data, wrap_storage=wrap_storage, dtype=cls.dtype, device="cpu")

    def from_buffer(cls, buffer: Any, *args: Any, **kwargs: Any) -> TypedStorage:
        return cls(
            wrap_storage=UntypedStorage.from_buffer(buffer, *args, dtype=cls.dtype, **kwargs)
        )

    def from_file(cls, filename: Any, shared: bool = False, size: int = 0) -> TypedStorage:
        nbytes = size * cls.dtype.itemsize
        return cls(wrap_storage=UntypedStorage.from_file(filename, shared, nbytes))

    def __instancecheck__(cls, instance: Any) -> bool:
        typed = isinstance(instance, TypedStorage) and instance.dtype is cls.dtype
        return typed and instance.device.type == "cpu"

    def __repr__(cls) -> str:
        return f"<class 'torch.{cls.__name__}'>"


#: The newer dtypes have no such class.
STORAGE_TYPES = {
    dtype: StorageType(f"{dtype._label}Storage", (), {"dtype": dtype, "__module__": "rushlight"})
    for dtype in (
        dtypes.bool_, dtypes.uint8, dtypes.int8, dtypes.int16, dtypes.int32, dtypes.int64,
        dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64, dtypes.complex64,
        dtypes.complex128,
    )
}  # fmt: skip


_STORAGES = UntypedStorage, TypedStorage


@function()
def is_storage(obj: Any, /) -> bool:
    """Whether `obj` is a storage, typed or not."""
    return isinstance(obj, _STORAGES)


def whole_tensor(storage: Any, dtype: dtypes.dtype | None = None) -> Tensor:
    """A vector on all the memory of a storage."""
    if isinstance(storage, TypedStorage):
        dtype = dtype or storage.dtype
        storage = storage._untyped_for(dtype)
    dtype = dtype or dtypes.uint8
    return on_storage(storage, Spec((storage.nbytes() // dtype.itemsize,), dtype))


@method()
def storage(input: Tensor) -> Any:
    """The memory that this tensor views, as elements of its dtype."""
    return TypedStorage(wrap_storage=input.untyped_storage(), dtype=input.dtype)


@method()
def storage_type(input: Tensor) -> Any:
    """The class of `storage()`, such as `FloatStorage`."""
    return STORAGE_TYPES.get(input.dtype)


def _conversion(dtype: dtypes.dtype) -> Callable[[Any], TypedStorage]:
    def convert(self: Any) -> TypedStorage:
        """A copy, with each element converted."""
        converted = whole_tensor(self).to(dtype, copy=True)
        return TypedStorage(wrap_storage=converted.untyped_storage(), dtype=dtype)

    return convert


for _dtype in STORAGE_TYPES:
    for _class in (TypedStorage, UntypedStorage):
        setattr(_class, _dtype._label.lower().replace("complex", "complex_"), _conversion(_dtype))
