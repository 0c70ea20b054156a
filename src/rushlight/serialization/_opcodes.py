"""Ready-made pieces of a pickle. They use no memo, and only opcodes that PyTorch's loader takes."""

from __future__ import annotations

import pickle
from functools import cache, lru_cache

from ..core import dtypes
from ..core.geometry import Shape, contiguous_strides
from ..core.tensor import Tensor
from ..ops.typed_storage import STORAGE_TYPES


def named(name: tuple[str, str]) -> bytes:
    return pickle.GLOBAL + "{}\n{}\n".format(*name).encode()


def _text(text: str) -> bytes:
    return pickle.BINUNICODE + len(text).to_bytes(4, "little") + text.encode("ascii")


def _count(number: int) -> bytes:
    if number < 2**31:
        return pickle.BININT + number.to_bytes(4, "little")
    return pickle.LONG1 + b"\x08" + number.to_bytes(8, "little")


def _counts(numbers: Shape) -> bytes:
    return pickle.MARK + b"".join(map(_count, numbers)) + pickle.TUPLE


_CPU = _text("cpu")
_REBUILD = named(("torch._utils", "_rebuild_tensor_v2"))
_NO_HOOKS = named(("collections", "OrderedDict")) + pickle.EMPTY_TUPLE + pickle.REDUCE


@cache
def _storage_start(dtype: dtypes.dtype | None, zipped: bool) -> bytes:
    if dtype is None and zipped:
        name = "torch.storage", "UntypedStorage"
    else:
        name = "torch", STORAGE_TYPES[dtype or dtypes.uint8].__name__
    return pickle.MARK + _text("storage") + named(name)


def storage(dtype: dtypes.dtype | None, key: str, count: int, zipped: bool) -> bytes:
    """A persistent id. The non-zip format adds that the storage is no view of another."""
    end = (b"" if zipped else pickle.NONE) + pickle.TUPLE + pickle.BINPERSID
    return _storage_start(dtype, zipped) + _text(key) + _CPU + _count(count) + end


@lru_cache(maxsize=256)
def _tensor_end(offset: int, shape: Shape, strides: Shape | None, requires_grad: bool) -> bytes:
    geometry = _count(offset) + _counts(shape) + _counts(strides or contiguous_strides(shape))
    flag = pickle.NEWTRUE if requires_grad else pickle.NEWFALSE
    return geometry + flag + _NO_HOOKS + pickle.TUPLE + pickle.REDUCE


def tensor(storage: bytes, t: Tensor) -> bytes:
    """A plain tensor, on a storage of its own dtype."""
    end = _tensor_end(t._rl_offset, t._rl_shape, t._rl_strides, t._rl_requires_grad)
    return _REBUILD + pickle.MARK + storage + end
