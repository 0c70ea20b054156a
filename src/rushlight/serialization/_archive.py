"""Reads a checkpoint in the zip format: a pickle, and a record for each storage."""

from __future__ import annotations

import io
import sys
from typing import Any

from ..core.storage import UntypedStorage, borrowed, storage_on
from ._foreign import describe_zip
from ._locations import Locations
from ._source import Source, quoted
from ._storages import Claim, claim_of
from ._zip_reader import ZipReader


class Archive:
    """One checkpoint. `verify` is `load`'s `verify_checksums`."""

    def __init__(
        self, source: Source, locations: Locations, mmap: bool, verify: bool | None
    ) -> None:
        self._source, self._locations, self._mmap = source, locations, mmap
        self._verify_index = verify is not False
        self._verify_data = not mmap if verify is None else verify
        self._zip = ZipReader(source)
        self._loaded: dict[str, Any] = {}
        self._reading = False

        names = self._zip.records
        pickles = [name for name in names if name.partition("/")[2] == "data.pkl"]
        self._folder = pickles[0].removesuffix("data.pkl") if pickles else ""
        if len(pickles) != 1 or f"{self._folder}constants.pkl" in names:
            raise source.error(describe_zip(list(names)))
        order = self._small("byteorder") if f"{self._folder}byteorder" in names else b"little"
        if order not in (b"little", b"big"):
            raise source.damaged("its byte order is neither little nor big")
        self._swapped = order.decode() != sys.byteorder

    def _small(self, name: str) -> bytes:
        return self._zip.read(self._zip.records[self._folder + name], self._verify_index).tobytes()

    def pickle(self) -> io.BytesIO:
        return io.BytesIO(self._small("data.pkl"))

    def persistent_load(self, identity: Any) -> Any:
        claim = claim_of(self._source, identity, 5)
        if claim.key not in self._loaded:
            self._loaded[claim.key] = claim, claim.dress(self._storage(claim))
        first, storage = self._loaded[claim.key]
        # PyTorch gives an empty storage the dtype of each tensor on it.
        return storage if claim.dtype is first.dtype else claim.dress(storage.untyped())

    def _storage(self, claim: Claim) -> UntypedStorage:
        name = f"{self._folder}data/{claim.key}"
        record = self._zip.records.get(name)
        if record is None:
            raise self._source.damaged(f"it lacks the record {quoted(name)}")
        # PyTorch rounds down the size of a storage that ends within an element.
        if record.size // claim.itemsize != claim.elements:
            raise self._source.damaged(
                f"a storage claims {claim.nbytes} bytes, but record {quoted(name)} has "
                f"{record.size}"
            )
        if (meta := self._locations.placeholder(claim.location, record.size)) is not None:
            return meta
        if self._mmap and not self._swapped:
            storage = borrowed(self._zip.map(record, self._verify_data))
        else:
            if not self._reading:
                self._reading = True
                self._zip.read_ahead(f"{self._folder}data/", self._verify_data)
            storage = storage_on(self._zip.read(record, self._verify_data), record.size)
        if self._swapped:
            if claim.dtype is None:
                raise NotImplementedError(
                    "an untyped storage from a machine of the other byte order cannot be loaded"
                )
            storage.byteswap(claim.dtype)
        return self._locations.restore(storage, claim.location)
