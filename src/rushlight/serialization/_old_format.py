"""The format before PyTorch 1.6, which has no checksums.

It is five pickles (a magic number, a version, facts about the machine, the object, and the keys of
its storages), and then each storage as a little-endian count and its elements.
"""

from __future__ import annotations

import pickle
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np

from ..core.storage import UntypedStorage, storage_on
from ._locations import Locations
from ._source import Source
from ._storages import Claim, claim_of, is_count, text
from ._zip_writer import PIECE, Write

if TYPE_CHECKING:
    from ._pickler import Stored

_MAGIC = 0x1950A86A20F9469CFC6C
_VERSION = 1001
_COUNT_SIZE = 8
_MACHINE = {
    "protocol_version": _VERSION,
    "little_endian": True,
    "type_sizes": {"short": 2, "int": 4, "long": 4},
}


def is_old_format(head: bytes) -> bool:
    return head.startswith(pickle.PROTO) and _MAGIC.to_bytes(10, "little") in head[:24]


def _check_byte_order() -> None:
    if sys.byteorder != "little":
        raise NotImplementedError("the non-zip format needs a little-endian machine")


def write_old_format(write: Write, data: bytes, storages: list[Stored], protocol: int) -> None:
    _check_byte_order()
    header = b"".join(pickle.dumps(part, protocol) for part in (_MAGIC, _VERSION, _MACHINE))
    write(header + data + pickle.dumps([stored.key for stored in storages], protocol))
    for stored in storages:
        write(stored.count.to_bytes(_COUNT_SIZE, "little"))
        for start in range(0, len(stored.data), PIECE):
            write(stored.data[start : start + PIECE].data)


class OldFile:
    """One checkpoint. Its storages are made blank as the pickle names them, and filled after it."""

    def __init__(self, source: Source, locations: Locations) -> None:
        _check_byte_order()
        self._source, self._locations = source, locations
        self._loaded: dict[str, tuple[Claim, Any]] = {}
        self._views: dict[str | None, Any] = {}
        self._claimed = 0

    def read(self, unpickle: Callable[[Any, Any], Any]) -> Any:
        source = self._source
        source.file.seek(source.start)
        _, version, _ = (unpickle(source.file, None) for _ in range(3))
        if type(version) is not int or version != _VERSION:
            raise source.damaged(f"the version of its format is not {_VERSION}")
        result = unpickle(source.file, self._persistent_load)
        listed = unpickle(source.file, None)
        keys = [text(key) or "" for key in listed] if type(listed) is list else None
        if keys is None or sorted(keys) != sorted(self._loaded):
            raise source.damaged("its list of storages is not those that it uses")
        self._fill(keys, source.file.tell() - source.start)
        return result

    def _persistent_load(self, identity: Any) -> Any:
        if type(identity) is tuple and len(identity) == 4 and text(identity[0]) == "module":
            return identity[1]  # a class, followed by its source code
        claim = claim_of(self._source, identity, 6)
        if claim.key not in self._loaded:
            self._loaded[claim.key] = claim, claim.dress(self._blank(claim))
        first, storage = self._loaded[claim.key]
        if identity[5] is not None:
            storage = self._view(claim, storage.untyped(), identity[5])
        elif claim.dtype is not first.dtype:
            storage = claim.dress(storage.untyped())
        if claim.dtype:
            storage._unread = True
        return storage

    def _blank(self, claim: Claim) -> UntypedStorage:
        self._claimed += _COUNT_SIZE + claim.nbytes
        self._source.check_holds(0, self._claimed)
        if (meta := self._locations.placeholder(claim.location, claim.nbytes)) is not None:
            return meta
        blank = storage_on(np.zeros(claim.nbytes, np.uint8), claim.nbytes)
        return self._locations.restore(blank, claim.location)

    def _view(self, claim: Claim, whole: UntypedStorage, view: Any) -> Any:
        """Before PyTorch 0.4.1, a storage could be a part of another."""
        if type(view) is tuple and len(view) == 3 and is_count(view[1]) and is_count(view[2]):
            key, start, stop = text(view[0]), view[1], view[1] + view[2]
            if stop * claim.itemsize <= whole.nbytes():
                part = whole[start * claim.itemsize : stop * claim.itemsize]
                return claim.dress(self._views.setdefault(key, part))
        raise self._source.damaged("a view of a storage lies outside it")

    def _fill(self, keys: list[str], offset: int) -> None:
        source, transfers = self._source, []
        for key in keys:
            claim, dressed = self._loaded[key]
            count = int.from_bytes(source.read(offset, _COUNT_SIZE), "little")
            storage, offset = dressed.untyped(), offset + _COUNT_SIZE
            if count != claim.elements or storage.nbytes() != claim.nbytes:
                raise source.damaged(f"a storage claims {claim.elements} elements, but has {count}")
            source.check_holds(offset, claim.nbytes)
            if storage._buffer is not None:
                transfers.append(source.begin(offset, storage._bytes()))
            offset += claim.nbytes
        for transfer in transfers:
            transfer.finish()
        source.file.seek(source.start + offset)  # another checkpoint may follow
