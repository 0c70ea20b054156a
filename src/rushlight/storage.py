"""The classes of storage. Only `UntypedStorage` is current; the rest serve older programs."""

from __future__ import annotations

import io
from typing import Any

from .core import dtypes
from .core.storage import UntypedStorage
from .ops.typed_storage import STORAGE_TYPES, TypedStorage

__all__ = ["TypedStorage", "UntypedStorage"]

BFloat16Storage = STORAGE_TYPES[dtypes.bfloat16]
BoolStorage = STORAGE_TYPES[dtypes.bool_]
ByteStorage = STORAGE_TYPES[dtypes.uint8]
CharStorage = STORAGE_TYPES[dtypes.int8]
ComplexDoubleStorage = STORAGE_TYPES[dtypes.complex128]
ComplexFloatStorage = STORAGE_TYPES[dtypes.complex64]
DoubleStorage = STORAGE_TYPES[dtypes.float64]
FloatStorage = Storage = STORAGE_TYPES[dtypes.float32]
HalfStorage = STORAGE_TYPES[dtypes.float16]
IntStorage = STORAGE_TYPES[dtypes.int32]
LongStorage = STORAGE_TYPES[dtypes.int64]
ShortStorage = STORAGE_TYPES[dtypes.int16]


def _load_from_bytes(b: bytes) -> Any:
    """A storage in one of PyTorch's plain pickles, which hold each as a small checkpoint."""
    from .serialization import load

    return load(io.BytesIO(b), weights_only=True)
