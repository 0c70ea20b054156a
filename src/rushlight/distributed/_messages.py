"""Tensors as the memory that MPI reads and writes, and how they reduce."""

from __future__ import annotations

from collections.abc import Sequence
from enum import Enum
from typing import Any

import numpy as np

from ..core import dtypes
from ..core.dispatch import release
from ..core.execute import check_no_repeats, check_writable
from ..core.tensor import Tensor
from ..kernels import buffers, pointwise
from ..kernels.buffers import BYTE
from ..kernels.quiet import quiet
from ..ops.exchange import expose
from ._library import mpi


class ReduceOp(Enum):
    """How the ranks' values combine."""

    SUM, AVG, PRODUCT, MIN, MAX, BAND, BOR, BXOR = range(8)


ReduceOp.RedOpType = ReduceOp  # type: ignore[attr-defined]

_FOR_BOOLS = {"SUM": "LOR", "MAX": "LOR", "BOR": "LOR", "BXOR": "LXOR"}
_FOR_NUMBERS = {"AVG": "SUM", "PRODUCT": "PROD"}


def array_of(name: str, t: Any, written: bool = False) -> np.ndarray:
    """A tensor's memory, for an operation that autograd does not follow."""
    if not isinstance(t, Tensor):
        raise TypeError(f"{name}: expected a torch.Tensor, but got {type(t).__name__}")
    expose(t := release(t))
    if t._rl_array is None:
        raise RuntimeError(
            f"{name}: cannot communicate a {type(t).__name__} that is meta, fake, inside a "
            "transform, or keeps its data in other tensors"
        )
    if written:
        check_writable(name, t)
        check_no_repeats(name, t)
        t._rl_counter[0] += 1
    array: np.ndarray = t._rl_array
    return array


def arrays_of(name: str, tensors: Any, count: int, written: bool = False) -> list[np.ndarray]:
    """The same for a list with a tensor for each rank."""
    if not isinstance(tensors, list | tuple):
        raise TypeError(f"{name}: expected a list of tensors, but got {type(tensors).__name__}")
    if len(tensors) != count:
        raise ValueError(f"{name}: expected a tensor for each of {count} ranks, got {len(tensors)}")
    return [array_of(name, t, written) for t in tensors]


def check_dtypes(name: str, arrays: Sequence[np.ndarray]) -> str:
    if len(kinds := {array.dtype.name for array in arrays}) > 1:
        raise ValueError(f"{name}: Invalid usage of tensors with different dtypes: {sorted(kinds)}")
    return arrays[0].dtype.name


def is_dense(array: np.ndarray) -> bool:
    return bool(array.flags.c_contiguous and array.flags.aligned)


def raw(array: np.ndarray) -> np.ndarray:
    """A dense array's bytes."""
    return array.reshape(-1).view(BYTE)


def assign(target: np.ndarray, source: np.ndarray) -> None:
    if source is not target:
        quiet().run(pointwise.copy, target, source.reshape(target.shape))


def packed(arrays: Sequence[np.ndarray], dtype: np.dtype | None = None) -> np.ndarray:
    """A new vector of all their elements."""
    flat = buffers.empty((sum(array.size for array in arrays),), dtype or arrays[0].dtype)
    for piece, array in zip(pieces(flat, arrays), arrays):
        assign(piece, array)
    return flat


def pieces(flat: np.ndarray, arrays: Sequence[np.ndarray]) -> list[np.ndarray]:
    ends = np.cumsum([array.size for array in arrays]).tolist()
    return [flat[end - a.size : end].reshape(a.shape) for a, end in zip(arrays, ends)]


def unpack(flat: np.ndarray, arrays: Sequence[np.ndarray]) -> None:
    for array, piece in zip(arrays, pieces(flat, arrays)):
        assign(array, piece)


class Reduction:
    """An op on one dtype. Narrow floats travel as float32, and are rounded once."""

    def __init__(self, name: str, op: Any, dtype: np.dtype) -> None:
        if not isinstance(op, ReduceOp):
            raise TypeError(f"{name}: expected a ReduceOp, but got {op!r}")
        own = dtypes.from_numpy(dtype)
        allowed = ["SUM", "PRODUCT", *("MIN", "MAX") * (not own.is_complex)]
        allowed += ["AVG"] if own._differentiable else ["BAND", "BOR", "BXOR"]
        if op.name not in allowed:
            raise ValueError(f"{name}: Cannot use ReduceOp.{op.name} with {own}")
        self._op, self.name = op, op.name
        self.dtype: np.dtype = own._compute._numpy if own._differentiable else dtype

    @property
    def native(self) -> Any:
        if self.dtype.kind == "b":
            return getattr(mpi(), _FOR_BOOLS.get(self.name, "LAND"))
        return getattr(mpi(), _FOR_NUMBERS.get(self.name, self.name))

    def prepare(self, flat: np.ndarray) -> np.ndarray:
        """What to reduce in place of this dense vector, which it may change.

        MPI's MIN and MAX lose NaN, or keep it, by the order of the ranks, and some take unsigned
        numbers for signed. So they are given signed integers that have the right order.
        """
        if self._op not in (ReduceOp.MIN, ReduceOp.MAX) or flat.dtype.kind not in "fu":
            return flat
        keys = flat.view(f"i{flat.itemsize}")
        missing, limits = flat != flat, np.iinfo(keys.dtype)
        self._flip(flat)
        keys[missing] = limits.max if self._op is ReduceOp.MAX else limits.min
        return keys

    def _flip(self, flat: np.ndarray) -> None:
        keys = flat.view(f"i{flat.itemsize}")
        limits = np.iinfo(keys.dtype)
        keys ^= limits.min if flat.dtype.kind == "u" else (keys >> (limits.bits - 1)) & limits.max

    def finish(self, flat: np.ndarray, ranks: int) -> None:
        if self._op is ReduceOp.AVG:
            quiet().run(np.divide, flat, ranks, flat)
        elif self._op in (ReduceOp.MIN, ReduceOp.MAX) and flat.dtype.kind in "fu":
            self._flip(flat)
