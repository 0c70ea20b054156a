"""Pickles an object as PyTorch would, with its storages set aside.

Note [Splices]
`pickle` imports every global that it names, and PyTorch's are not here to import. So each is first
pickled as a call of `_splice` on a number that starts with a random secret, which no data of the
user's can resemble. Those calls are then replaced with the opcodes that were wanted. Storages go
the same way, since `persistent_id` would cost a Python call for every number and string.
"""

from __future__ import annotations

import io
import os
import pickle
import re
from collections import OrderedDict
from functools import cache
from types import FunctionType
from typing import Any

import numpy as np

from .. import _utils
from .._tensor import _rebuild_from_type_v2
from ..core import devices, dtypes
from ..core.generator import Generator
from ..core.storage import UntypedStorage
from ..core.tensor import Tensor
from ..nn import parameter
from ..ops.pickling import rebuild_tensor
from ..ops.typed_storage import STORAGE_TYPES, TypedStorage
from . import _opcodes
from ._names import _get_layout, name_in_files

Reduction = tuple[Any, ...]

_NAMED = type, FunctionType, dtypes.dtype, devices.memory_format
_SECRET_SIZE, _INDEX_SIZE = 16, 8
# The call: `_splice` from the memo, a number, a tuple of that, a note of it in the memo, REDUCE.
_CALL_START = pickle.BINGET + b"\0" + pickle.LONG1 + bytes([_SECRET_SIZE + _INDEX_SIZE + 1])
_CALL_END = re.compile(rb"(.{%d})\x01\x85(?:q.|r....|\x94)R" % _INDEX_SIZE, re.DOTALL)
# From protocol 4, the memo's entries are counted and not numbered, so none may go missing.
_BLANK_MEMO = pickle.NONE + pickle.MEMOIZE + pickle.POP


def _splice(token: int) -> None:
    """See Note [Splices]."""


class _Call:
    """Stands for what a function will return when the pickle is loaded."""

    def __init__(self, func: Any, args: tuple[Any, ...]) -> None:
        self.reduction = func, args


class Stored:
    """A storage in a file, which counts its elements in one dtype, or in bytes if that is None."""

    def __init__(self, key: str, storage: UntypedStorage, dtype: dtypes.dtype | None) -> None:
        if storage._buffer is None:
            raise RuntimeError(f"cannot save a storage on '{storage.device}' that has no data")
        self.key, self.storage = key, storage  # held so that its id is not reused
        self.data: np.ndarray = storage._bytes()
        typed = dtype is not None and dtype in STORAGE_TYPES and not len(self.data) % dtype.itemsize
        self.dtype = dtype if typed else None
        self.count = len(self.data) // (self.dtype or dtypes.uint8).itemsize

    def opcodes(self, zipped: bool) -> bytes:
        return _opcodes.storage(self.dtype, self.key, self.count, zipped)


class _Translation:
    """Turns the reductions that our plain pickles use into PyTorch's, for one save."""

    def __init__(self, protocol: int, zipped: bool) -> None:
        self._protocol, self._zipped = protocol, zipped
        self._secret = os.urandom(_SECRET_SIZE)
        self._splices: list[bytes] = []
        self.stored: dict[int, Stored] = {}

    def reduce(self, obj: Any) -> Reduction | None:
        kind = type(obj)
        if kind is _Call:
            return obj.reduction
        if kind is Stored:
            return self._spliced(obj.opcodes(self._zipped))
        if issubclass(kind, Tensor):
            return self._reduce_tensor(obj)
        if issubclass(kind, _NAMED):
            name = name_in_files(obj)
            return self._spliced(_opcodes.named(name)) if name else None
        if kind is UntypedStorage or kind is TypedStorage:
            return self.reduce(self._store_bare(obj))
        if kind is devices.layout:
            return _get_layout, (str(obj),)
        if kind is Generator:
            return Generator, (obj.device,), (obj.initial_seed(), None, obj.get_state())
        return None

    def _spliced(self, opcodes: bytes) -> Reduction:
        token = self._secret + len(self._splices).to_bytes(_INDEX_SIZE, "little") + b"\x01"
        self._splices.append(opcodes)
        return _splice, (int.from_bytes(token, "little"),)

    def finish(self, data: bytes) -> bytes:
        """The pickle with its splices made."""
        blank = _BLANK_MEMO if self._protocol >= 4 else b""
        start, *rest = (_unframed(data) if blank else data).split(_CALL_START + self._secret)
        parts = [start[:2], blank, start[2:]]
        for part in rest:
            end = _CALL_END.match(part)
            assert end
            parts += blank, self._splices[int.from_bytes(end[1], "little")], part[end.end() :]
        if len(rest) != len(self._splices):
            raise pickle.PicklingError("save() cannot use a pickle_module that changes the format")
        return b"".join(parts)

    def _store(self, storage: UntypedStorage, dtype: dtypes.dtype | None) -> Stored:
        if id(storage) not in self.stored:
            self.stored[id(storage)] = Stored(str(len(self.stored)), storage, dtype)
        return self.stored[id(storage)]

    def _store_bare(self, storage: Any) -> Stored:
        dtype = getattr(storage, "dtype", None)
        stored = self._store(storage.untyped(), dtype)
        if dtype is not None and stored.dtype is not dtype:
            raise RuntimeError(
                f"cannot save a TypedStorage of {dtype} whose memory is saved as another type, or "
                "whose dtype has no storage class. Save a tensor, or `storage.untyped()`."
            )
        return stored

    def _reduce_tensor(self, t: Any) -> Reduction:
        if type(t) is Tensor and t._rl_array is not None and not vars(t):
            stored = self._store(t.untyped_storage(), t._rl_dtype)
            if stored.dtype is t._rl_dtype:  # the usual case, at half the cost
                return self._spliced(_opcodes.tensor(stored.opcodes(self._zipped), t))
        reduction: Reduction = t.__reduce_ex__(self._protocol)
        if reduction[0] is parameter._rebuild:
            # As in PyTorch, a subclass of `Parameter` is saved as a plain one.
            _, data, requires_grad, attributes = reduction[1]
            common = data, requires_grad, _no_hooks()
            if attributes:
                return _utils._rebuild_parameter_with_state, (*common, attributes)
            return _utils._rebuild_parameter, common
        if reduction[0] is not rebuild_tensor:  # a subclass has a form of its own
            return reduction
        if hasattr(t, "fake_mode"):
            raise RuntimeError("cannot save a fake tensor: it has no data")
        cls, state = reduction[1][0], reduction[2] if len(reduction) > 2 else None
        func, args = self._bare_tensor(*reduction[1])
        if cls is None and not state:
            return func, args
        return _rebuild_from_type_v2, (func, cls or Tensor, args, {} if state is None else state)

    def _bare_tensor(
        self,
        cls: type[Tensor] | None,
        storage: UntypedStorage,
        dtype_name: str,
        shape: tuple[int, ...],
        strides: tuple[int, ...],
        offset: int,
        requires_grad: bool,
    ) -> Reduction:
        dtype = dtypes.named(dtype_name)
        if storage.device is devices.META:
            return _utils._rebuild_meta_tensor_no_storage, (dtype, shape, strides, requires_grad)
        if storage._buffer is None:
            geometry = dtype, shape, strides, offset, devices.strided, devices.CPU
            return _utils._rebuild_wrapper_subclass, (cls, *geometry, requires_grad)
        stored = self._store(storage, dtype)
        view = stored, offset, shape, strides
        if stored.dtype is dtype:
            return _utils._rebuild_tensor_v2, (*view, requires_grad, _no_hooks())
        plain = _Call(_utils._rebuild_tensor_v3, (*view, False, _no_hooks(), dtype))
        if requires_grad:  # which PyTorch's `_rebuild_tensor_v3` fails on
            return _utils._rebuild_device_tensor_from_cpu_tensor, (plain, dtype, "cpu", True)
        return plain.reduction


def _no_hooks() -> _Call:
    """An empty OrderedDict, which is slower to pickle as itself."""
    return _Call(OrderedDict, ())


def _unframed(data: bytes) -> bytes:
    """Frames are optional, and state lengths that the splices would change."""
    import pickletools

    parts, start = [], 0
    for opcode, _, position in pickletools.genops(data):
        if opcode.name == "FRAME" and position:
            parts.append(data[start:position])
            start = position + 9
    return b"".join([*parts, data[start:]])


def pickled(obj: Any, module: Any, protocol: int, zipped: bool) -> tuple[bytes, list[Stored]]:
    """The pickle of `obj`, and the storages that it refers to."""
    if protocol in (None, 0, 1):
        raise ValueError(f"save() needs pickle_protocol 2 or later, not {protocol}")
    translation = _Translation(pickle.HIGHEST_PROTOCOL if protocol < 0 else protocol, zipped)
    file = io.BytesIO()
    pickler = _pickler_class(module.Pickler)(file, protocol=protocol)
    pickler.translate, pickler.memo = translation.reduce, {id(_splice): (0, _splice)}
    pickler.dump(obj)
    return translation.finish(file.getvalue()), list(translation.stored.values())


@cache
def _pickler_class(base: Any) -> Any:
    inherited = getattr(base, "reducer_override", lambda self, obj: NotImplemented)

    class Pickler(base):
        def reducer_override(self, obj: Any) -> Any:
            return self.translate(obj) or inherited(self, obj)

    return Pickler
