"""Writes records as an uncompressed zip file, in one pass and without seeking.

Note [Snapshots]
Another thread or process may write to a tensor while it is saved, as in Hogwild training. So each
piece is copied once, and the copy is both checksummed and written: the file is then whole, even if
its values are a mixture. Helpers prepare pieces while the caller's thread writes earlier ones.
"""

from __future__ import annotations

import struct
import zlib
from collections import deque
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np

from . import _zip_format as zip_format
from ._crew import Crew, Task

Write = Callable[[Any], Any]

_FOLDER = "archive/"
_ALIGNMENT = 64  # of each record's data, for `mmap`
_PADDING = 0x4246  # the extra field that PyTorch pads with
_FLAGS = 0x808  # names are UTF-8, and the CRC and sizes follow the data
_DATE = 0x21  # 1 January 1980, so that equal objects give equal files
_ZIP64_FROM = 0xFFFFFFFF

PIECE = 1 << 20  # stays in the cache between its copy and its checksum
_SMALL = 64 << 10  # not worth another thread, or a write of its own
_PIECES_AHEAD = 8


def write_zip(write: Write, records: dict[str, np.ndarray], checksums: bool) -> None:
    """Pass `write` a zip file of these arrays of bytes."""
    out, entries = _Batched(write), []
    with Crew() as crew:
        large = [data for data in records.values() if len(data) > _SMALL]
        pieces = _snapshots(crew, large, checksums)
        for name, data in records.items():
            path, offset, size, crc = (_FOLDER + name).encode(), out.offset, len(data), 0
            out.write(_local_header(path, offset, size))
            for _ in range(0, size, PIECE):
                piece, piece_crc = next(pieces) if size > _SMALL else _snapshot(data, checksums)
                crc = zip_format.join_checksums(crc, piece_crc, len(piece))
                out.write(piece)
            layout = "<4sI2Q" if size >= _ZIP64_FROM else "<4s3I"
            out.write(struct.pack(layout, zip_format.DESCRIPTOR_SIGNATURE, crc, size, size))
            entries.append(_entry(path, offset, size, crc))
    directory = b"".join(entries)
    out.write(directory + _end(len(entries), out.offset, len(directory)))
    out.flush()


def _snapshot(data: np.ndarray, checksums: bool) -> tuple[memoryview, int]:
    if not checksums:
        return data.data, 0
    copy = data.copy().data
    return copy, zlib.crc32(copy)


def _snapshots(
    crew: Crew, records: list[np.ndarray], checksums: bool
) -> Iterator[tuple[memoryview, int]]:
    """Each piece of each record, with its CRC. See Note [Snapshots]."""
    ahead: deque[Task] = deque()
    for data in records:
        for start in range(0, len(data), PIECE):
            work = partial(_snapshot, data[start : start + PIECE], checksums)
            ahead.append(crew.submit(work) if checksums else Task(work))
            if len(ahead) > _PIECES_AHEAD:
                yield crew.result(ahead.popleft())
    yield from map(crew.result, ahead)


class _Batched:
    """Counts what is written, and gathers small writes into larger ones."""

    def __init__(self, write: Write) -> None:
        self._write, self._waiting, self.offset = write, bytearray(), 0

    def write(self, data: bytes | memoryview) -> None:
        self.offset += len(data)
        if len(data) > _SMALL:
            self.flush()
            self._write(data)
        else:
            self._waiting += data
            if len(self._waiting) >= PIECE:
                self.flush()

    def flush(self) -> None:
        if self._waiting:
            waiting, self._waiting = self._waiting, bytearray()
            self._write(waiting)


def _zip64_field(*numbers: int) -> bytes:
    if not numbers:
        return b""
    return struct.pack(f"<2H{len(numbers)}Q", zip_format.ZIP64, 8 * len(numbers), *numbers)


def _version(zip64: bytes) -> int:
    return 45 if zip64 else 20


def _local_header(path: bytes, offset: int, size: int) -> bytes:
    zip64 = _zip64_field(0, 0) if size >= _ZIP64_FROM else b""
    end = offset + zip_format.LOCAL.size + len(path) + len(zip64) + zip_format.EXTRA.size
    gap = -end % _ALIGNMENT
    extra = zip64 + zip_format.EXTRA.pack(_PADDING, gap) + bytes(gap)
    unknown = zip_format.IN_ZIP64 if zip64 else 0
    header = zip_format.LOCAL.pack(
        zip_format.LOCAL_SIGNATURE, _version(zip64), _FLAGS, zip_format.STORED, 0, _DATE,
        0, unknown, unknown, len(path), len(extra),
    )  # fmt: skip
    return header + path + extra


def _narrow(number: int) -> int:
    return zip_format.IN_ZIP64 if number >= _ZIP64_FROM else number


def _entry(path: bytes, offset: int, size: int, crc: int) -> bytes:
    zip64 = _zip64_field(*[number for number in (size, size, offset) if number >= _ZIP64_FROM])
    version, size = _version(zip64), _narrow(size)
    entry = zip_format.ENTRY.pack(
        zip_format.ENTRY_SIGNATURE, version, version, _FLAGS, zip_format.STORED, 0, _DATE,
        crc, size, size, len(path), len(zip64), 0, 0, 0, 0, _narrow(offset),
    )  # fmt: skip
    return entry + path + zip64


def _end(count: int, offset: int, size: int) -> bytes:
    few = min(count, 0xFFFF)
    end = zip_format.END.pack(
        zip_format.END_SIGNATURE, 0, 0, few, few, _narrow(size), _narrow(offset), 0
    )
    if few < 0xFFFF and offset + size < _ZIP64_FROM:
        return end
    rest = zip_format.END64.size - 12
    end64 = zip_format.END64.pack(
        zip_format.END64_SIGNATURE, rest, 45, 45, 0, 0, count, count, size, offset
    )
    locator = zip_format.LOCATOR64.pack(zip_format.LOCATOR64_SIGNATURE, 0, offset + size, 1)
    return end64 + locator + end
