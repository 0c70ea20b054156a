"""What both formats say about a storage: its persistent id."""

from __future__ import annotations

from typing import Any, NamedTuple

from ..core import dtypes
from ..core.storage import UntypedStorage
from ..ops.typed_storage import StorageType, TypedStorage
from ._source import Source


class Claim(NamedTuple):
    """A file's description of a storage, which is yet to be checked against its bytes."""

    dtype: dtypes.dtype | None  # None for an untyped one
    key: str
    location: str
    elements: int

    @property
    def itemsize(self) -> int:
        return self.dtype.itemsize if self.dtype else 1

    @property
    def nbytes(self) -> int:
        return self.elements * self.itemsize

    def dress(self, storage: UntypedStorage) -> Any:
        """`storage` as the class that was saved."""
        return TypedStorage(wrap_storage=storage, dtype=self.dtype) if self.dtype else storage


def is_count(value: Any) -> bool:
    return type(value) is int and 0 <= value < 2**63


def text(value: Any) -> str | None:
    """A short string, which Python 2 may have written as bytes."""
    if type(value) not in (str, bytes) or len(value) > 256:
        return None
    return value if isinstance(value, str) else value.decode("latin1")


def claim_of(source: Source, identity: Any, length: int) -> Claim:
    if type(identity) is tuple and len(identity) == length:
        tag, cls, key, location, count = identity[:5]
        key, location, typed = text(key), text(location), type(cls) is StorageType
        is_storage = text(tag) == "storage" and (typed or cls is UntypedStorage)
        if is_storage and key and location and is_count(count):
            return Claim(cls.dtype if typed else None, key, location, count)
    raise source.damaged("its description of a storage is malformed")
