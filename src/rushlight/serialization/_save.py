"""`save`."""

from __future__ import annotations

import io
import os
import pickle
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import IO, Any

import numpy as np

from ._atomic import replacing
from ._old_format import write_old_format
from ._options import get_crc32_options
from ._pickler import pickled
from ._source import is_path
from ._zip_writer import Write, write_zip

DEFAULT_PROTOCOL = 2
_VERSION = b"3\n"  # of the archive's layout, as PyTorch numbers them


def save(
    obj: object,
    f: str | os.PathLike[str] | IO[bytes],
    pickle_module: Any = pickle,
    pickle_protocol: int = DEFAULT_PROTOCOL,
    _use_new_zipfile_serialization: bool = True,
    _disable_byteorder_record: bool = False,
) -> None:
    """Write `obj` to a path or a binary file, in a form that PyTorch reads too.

    A path is replaced atomically and synced: if the save fails, what was there stays as it was.
    """
    if not (is_path(f) or hasattr(f, "write")):
        raise AttributeError(
            "expected 'f' to be string, path, or a file-like object with a 'write' attribute, "
            f"not {type(f).__name__}. The order is save(obj, f)."
        )
    if isinstance(f, io.TextIOBase):
        raise TypeError("save() needs a binary file: open it with mode 'wb'")
    data, storages = pickled(obj, pickle_module, pickle_protocol, _use_new_zipfile_serialization)
    with _writing(f) as write:
        if not _use_new_zipfile_serialization:
            write_old_format(write, data, storages, pickle_protocol)
            return
        small = {"data.pkl": data, "byteorder": sys.byteorder.encode(), "version": _VERSION}
        if _disable_byteorder_record:
            del small["byteorder"]
        records = {name: np.frombuffer(text, np.uint8) for name, text in small.items()}
        records |= {f"data/{stored.key}": stored.data for stored in storages}
        write_zip(write, records, get_crc32_options())


@contextmanager
def _writing(f: Any) -> Iterator[Write]:
    if is_path(f):
        with replacing(os.fsdecode(f)) as write:
            yield write
        return

    def write_all(data: Any) -> None:
        view = memoryview(data)
        while view:
            count = f.write(view)
            if not isinstance(f, io.RawIOBase):  # only those may take a part
                return
            if not count:
                raise BlockingIOError("save() cannot write to a file that takes no more bytes")
            view = view[count:]

    yield write_all
    if hasattr(f, "flush"):
        f.flush()
