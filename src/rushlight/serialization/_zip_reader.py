"""Reads the records of a zip file, trusting no size in it until it is checked against the bytes."""

from __future__ import annotations

import struct
import zlib
from typing import NamedTuple

import numpy as np

from . import _zip_format as zip_format
from ._source import SMALL, Source, Transfer, new_bytes, quoted

#: Compressed records may together grow to this many times the file's size, plus the allowance.
MOST_INFLATION = 100
INFLATION_ALLOWANCE = 64 << 20

_STEP = 1 << 20
_ENCRYPTED = 1


class Record(NamedTuple):
    name: str
    offset: int  # of its local header
    packed_size: int
    size: int
    crc: int  # 0 if the writer did not compute it
    method: int


class ZipReader:
    """The records of a zip file, by name."""

    def __init__(self, source: Source) -> None:
        self.source = source
        self._begun: dict[str, Transfer] = {}
        offset, size, count = self._find_directory()
        try:
            records = self._parse(source.read(offset, size), count)
        except struct.error:
            raise source.damaged("its zip directory is cut short") from None
        self.records = {record.name: record for record in records}
        if len(self.records) < len(records):
            raise source.damaged("two of its records have the same name")

        # Records that overlapped could claim the same bytes any number of times.
        self._ends: dict[str, int] = {}
        for record in sorted(records, key=lambda record: record.offset, reverse=True):
            if record.offset + zip_format.LOCAL.size + record.packed_size > offset:
                raise source.damaged(f"record {quoted(record.name)} claims more data than it has")
            self._ends[record.name], offset = offset, record.offset
        claimed = sum(record.size for record in records)
        if claimed > MOST_INFLATION * source.size + INFLATION_ALLOWANCE:
            raise source.error(
                f"its {source.size} bytes claim to decompress to {claimed}, over the limit of "
                f"{MOST_INFLATION} times. If you trust it, repack it with `zip -0`."
            )

    def _find_directory(self) -> tuple[int, int, int]:
        """Its offset, its size and the number of its entries."""
        source = self.source
        before = zip_format.END64.size + zip_format.LOCATOR64.size
        start = max(source.size - (before + zip_format.END.size + 0xFFFF), 0)
        tail = source.read(start, source.size - start)
        at = tail.rfind(zip_format.END_SIGNATURE, 0, max(len(tail) - zip_format.END.size + 4, 0))
        if at < 0:
            raise source.error(
                f"it is truncated: failed finding central directory at the end of its "
                f"{source.size} bytes. It may have been only partly written or downloaded."
            )
        count, size, offset = zip_format.END.unpack_from(tail, at)[4:7]
        if at >= before and tail.startswith(zip_format.END64_SIGNATURE, at - before):
            at -= before
            count, size, offset = zip_format.END64.unpack_from(tail, at)[7:]
        if offset + size != start + at:
            raise source.damaged(
                "its zip directory is not where it says, as when bytes are lost or added, or "
                "several checkpoints are joined"
            )
        return offset, size, count

    def _parse(self, directory: bytes, count: int) -> list[Record]:
        records, at = [], 0
        for _ in range(count):
            fields = zip_format.ENTRY.unpack_from(directory, at)
            flags, method, _, _, crc, packed, size, name_size, extra_size, comment = fields[3:13]
            if fields[0] != zip_format.ENTRY_SIGNATURE:
                raise self.source.damaged("an entry of its zip directory is unreadable")
            at += zip_format.ENTRY.size + name_size
            name = directory[at - name_size : at].decode("utf-8", "surrogateescape")
            numbers = [size, packed, fields[-1]]
            if zip_format.IN_ZIP64 in numbers:
                numbers = _widened(numbers, directory[at : at + extra_size])
            size, packed, offset = numbers
            at += extra_size + comment
            if flags & _ENCRYPTED or method not in (zip_format.STORED, zip_format.DEFLATED):
                raise self.source.error(
                    f"record {quoted(name)} is encrypted, compressed other than by deflate, or "
                    "damaged."
                )
            if method == zip_format.STORED and size != packed:
                raise self.source.damaged(f"record {quoted(name)} has two sizes")
            records.append(Record(name, offset, packed, size, crc, method))
        return records

    def _data_offset(self, record: Record) -> int:
        name = record.name.encode("utf-8", "surrogateescape")
        header = self.source.read(record.offset, zip_format.LOCAL.size + len(name))
        signature, *_, name_size, extra_size = zip_format.LOCAL.unpack_from(header)
        offset: int = record.offset + len(header) + extra_size
        if (
            signature != zip_format.LOCAL_SIGNATURE
            or name_size != len(name)
            or not header.endswith(name)
            or offset + record.packed_size > self._ends[record.name]
        ):
            raise self.source.damaged(f"the header of record {quoted(record.name)} is wrong")
        return offset

    def read_ahead(self, prefix: str, verify: bool) -> None:
        """Start on the large records whose names begin so."""
        for name, record in self.records.items():
            large = record.size >= SMALL and record.method == zip_format.STORED
            if large and name.startswith(prefix):
                memory, checksum = new_bytes(record.size), verify and bool(record.crc)
                self._begun[name] = self.source.begin(self._data_offset(record), memory, checksum)

    def read(self, record: Record, verify: bool) -> np.ndarray:
        """A record's bytes, in memory of their own."""
        verify = verify and bool(record.crc)
        if transfer := self._begun.pop(record.name, None):
            memory, crc = transfer.memory, transfer.finish()
        elif record.method == zip_format.STORED:
            memory = new_bytes(record.size)
            crc = self.source.fill(self._data_offset(record), memory, verify)
        else:
            memory = self._inflate(record)
            crc = zlib.crc32(memory.data) if verify else 0
        if verify:
            self._check(record, crc)
        return memory

    def map(self, record: Record, verify: bool) -> np.ndarray:
        """A record's bytes in the file's own pages, unless they are compressed or misaligned."""
        offset = self._data_offset(record)
        if record.method != zip_format.STORED or offset % 16:
            return self.read(record, verify)
        memory = self.source.mapped(offset, record.size)
        if verify and record.crc:
            self._check(record, zlib.crc32(memory.data))
        return memory

    def _check(self, record: Record, crc: int) -> None:
        if crc != record.crc:
            raise self.source.error(
                f"it is damaged: record {quoted(record.name)} fails its CRC-32 checksum. To load "
                "it regardless, pass `verify_checksums=False`."
            )

    def _inflate(self, record: Record) -> np.ndarray:
        start, memory, done = self._data_offset(record), new_bytes(record.size), 0
        end, inflater = start + record.packed_size, zlib.decompressobj(-zlib.MAX_WBITS)
        try:
            for offset in range(start, end, _STEP):
                packed = self.source.read(offset, min(_STEP, end - offset))
                while not inflater.eof and (piece := inflater.decompress(packed, _STEP)):
                    # This raises if there is more than the record claims.
                    memory.data[done : done + len(piece)] = piece
                    done, packed = done + len(piece), inflater.unconsumed_tail
        except (zlib.error, ValueError):
            done = -1
        if done != record.size:
            raise self.source.damaged(f"record {quoted(record.name)} does not decompress")
        return memory


def _widened(numbers: list[int], extra: bytes) -> list[int]:
    """`numbers`, with those that did not fit their fields taken from the zip64 field."""
    at = 0
    while (field := zip_format.EXTRA.unpack_from(extra, at))[0] != zip_format.ZIP64:
        at += zip_format.EXTRA.size + field[1]
    count = numbers.count(zip_format.IN_ZIP64)
    wide = iter(struct.unpack_from(f"<{count}Q", extra, at + zip_format.EXTRA.size))
    return [next(wide) if number == zip_format.IN_ZIP64 else number for number in numbers]
