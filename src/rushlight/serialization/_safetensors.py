"""Loads a safetensors file. That package parses and checks it, with no need of `torch`."""

from __future__ import annotations

import json
import math
import os
from typing import Any

import numpy as np

from .._utils import _rebuild_tensor_v3
from ..core import dtypes
from ..core.geometry import contiguous_strides
from ..core.storage import UntypedStorage, borrowed, storage_on
from ..core.tensor import Tensor
from ._allowed import trusted_by_name
from ._locations import Locations
from ._source import Source, new_bytes, quoted

_LENGTH_SIZE = 8  # of the header's length, with which the file starts
_DTYPES = {
    "BOOL": dtypes.bool_, "U8": dtypes.uint8, "U16": dtypes.uint16, "U32": dtypes.uint32,
    "U64": dtypes.uint64, "I8": dtypes.int8, "I16": dtypes.int16, "I32": dtypes.int32,
    "I64": dtypes.int64, "F16": dtypes.float16, "BF16": dtypes.bfloat16, "F32": dtypes.float32,
    "F64": dtypes.float64, "C64": dtypes.complex64, "F8_E4M3": dtypes.float8_e4m3fn,
    "F8_E4M3FNUZ": dtypes.float8_e4m3fnuz, "F8_E5M2": dtypes.float8_e5m2,
    "F8_E5M2FNUZ": dtypes.float8_e5m2fnuz, "F8_E8M0": dtypes.float8_e8m0fnu,
}  # fmt: skip

Entry = tuple[str, dtypes.dtype, list[int], UntypedStorage]


def is_safetensors(head: bytes) -> bool:
    """Whether it starts with a plausible length, and then a JSON object."""
    return head[4:_LENGTH_SIZE] == bytes(4) and head[_LENGTH_SIZE:].startswith(b"{")


def read_safetensors(
    source: Source, locations: Locations, mmap: bool, safely: bool
) -> dict[str, Tensor]:
    from safetensors import SafetensorError

    try:
        entries = _from_path(source, locations, mmap) if source.path else None
        if entries is None:
            entries = _from_bytes(source, locations)
    except SafetensorError as error:
        raise source.error(
            f"it is a truncated or damaged safetensors file ({quoted(str(error))})."
        ) from None
    tensors = {}
    for name, dtype, shape, storage in sorted(entries, key=lambda entry: entry[0]):
        storage = locations.restore(storage, "cpu")
        try:
            strides = contiguous_strides(tuple(shape))
            tensors[name] = _rebuild_tensor_v3(storage, 0, shape, strides, False, None, dtype)
        except RuntimeError as error:
            raise source.damaged(f"in {quoted(name)}, {error}") from None
    return _with_quantized(source, tensors, safely)


def _header_size(source: Source) -> int:
    return int.from_bytes(source.read(0, _LENGTH_SIZE), "little")


def _with_quantized(source: Source, tensors: dict[str, Tensor], safely: bool) -> dict[str, Tensor]:
    """The tensors, with any that `flatten_tensor_state_dict` took apart made whole."""
    header = source.read(_LENGTH_SIZE, _header_size(source))
    if b'"tensor_names"' not in header:
        return tensors
    from ..quant.safetensors import _unflatten

    trusted = trusted_by_name().values() if safely else None
    try:
        state, left = _unflatten(tensors, json.loads(header).get("__metadata__") or {}, trusted)
    except (RecursionError, ValueError) as error:
        raise source.error(
            f"{str(error)[:400]}. `safetensors.torch.load_file` gives its plain tensors."
        ) from error
    return left | state


def _dtype(code: str) -> dtypes.dtype:
    if code not in _DTYPES:
        raise NotImplementedError(f"the file needs the dtype {code}, which rushlight lacks")
    return _DTYPES[code]


def _from_path(source: Source, locations: Locations, mmap: bool) -> list[Entry] | None:
    """Reads each tensor straight into place. None if the path now leads to another file."""
    from safetensors import safe_open

    assert source.path
    opener: Any = safe_open
    with opener(source.path, "numpy") as file:
        headers = [(name, file.get_slice(name)) for name in file.offset_keys()]
    if not os.path.samestat(os.stat(source.path), os.fstat(source.file.fileno())):
        return None

    # The package has checked that the tensors fill the file, in this order and without gaps.
    offset = _LENGTH_SIZE + _header_size(source)
    entries, transfers = [], []
    for name, header in headers:
        dtype, shape = _dtype(header.get_dtype()), header.get_shape()
        size = math.prod(shape) * dtype.itemsize
        source.check_holds(offset, size)
        storage = locations.placeholder("cpu", size)
        if storage is None and mmap and not offset % dtype.itemsize:
            storage = borrowed(source.mapped(offset, size))
        elif storage is None:
            transfers.append(source.begin(offset, new_bytes(size)))
            storage = storage_on(transfers[-1].memory, size)
        entries.append((name, dtype, shape, storage))
        offset += size
    for transfer in transfers:
        transfer.finish()
    return entries


def _from_bytes(source: Source, locations: Locations) -> list[Entry]:
    from safetensors import deserialize

    entries = []
    for name, fields in deserialize(source.read(0, source.size)):
        data = np.frombuffer(fields["data"], np.uint8)
        storage = locations.placeholder("cpu", len(data))
        if storage is None:
            storage = storage_on(data, len(data))
        entries.append((name, _dtype(fields["dtype"]), fields["shape"], storage))
    return entries
