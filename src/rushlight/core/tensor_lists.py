"""Walks lists of tensors natively, to describe them to the multi-tensor kernels.

Python takes a microsecond or two for each tensor to do the same, which for small ones is several
times the arithmetic. These kernels hold the GIL and call no Python code, so lists cannot change
under them.
"""

from __future__ import annotations

from functools import cache
from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import (
    Array,
    ArrayHeader,
    List,
    Pointer,
    Value,
    Variable,
    float32,
    float64,
    int64,
    kernel,
    loop,
    python_api,
    type_of,
    when,
)
from ..kernels import multi_tensor
from ..kernels.multi_tensor import ADDRESSES, FIRSTS, PIECE, SIZES
from . import dtypes
from .state import before_exposing
from .tensor import Tensor

_C_CONTIGUOUS, _WRITEABLE = 0x1, 0x400
# The objects that the kernels compare with or pass to Python, and their places in this list.
_KNOWN = [Tensor, "_rl_plain", True, np.ndarray, dtypes.float32._numpy, dtypes.float64._numpy]
_TENSOR, _PLAIN, _TRUE, _NDARRAY, _FLOAT32, _FLOAT64 = range(6)
# What a survey reports besides its table.
_ELEMENTS, _SKIPPED, _TRACKED = range(3)


def _field(tensor: Value, name: str) -> Value:
    from ..jit import objects  # only tracing needs it

    return objects.field(tensor, Tensor, name)


class _Arrays:
    """Finds the arrays of plain tensors. A run of objects of one class is checked once."""

    def __init__(self, known: List) -> None:
        self.known, self.plain_class = known, Variable(known[_TENSOR])

    def is_plain(self, thing: Value) -> Value:
        cls, known = type_of(thing), self.known
        with when(cls != self.plain_class.get()):  # noqa: SIM117
            with when(python_api("PyType_IsSubtype", cls, known[_TENSOR]) & 0xFFFFFFFF != 0):
                flag = python_api("_PyType_Lookup", cls, known[_PLAIN])
                with when(flag == known[_TRUE]):
                    self.plain_class.set(cls)
        return cls == self.plain_class.get()

    def of(self, tensor: Value) -> Value:
        """The address of its array, or 0."""
        array = Variable(0)
        with when(self.is_plain(tensor)):
            found = _field(tensor, "_rl_array")
            with when(found != 0), when(type_of(found) == self.known[_NDARRAY]):
                array.set(found)
        return array.get()


def _is_dense(header: ArrayHeader, itemsize: Value) -> Value:
    """Whether each stride is the product of the sizes that lie inside it."""
    dense = Variable(True)
    with when(header.flags & _C_CONTIGUOUS == 0):
        for axis in loop(header.ndim):
            inside, stride = Variable(itemsize), header.strides[axis]
            for other in loop(header.ndim):
                step = header.strides[other]
                with when((step < stride) | ((step == stride) & (other < axis))):
                    inside.set(inside.get() * header.shape[other])
            dense.set(dense.get() & ((header.shape[axis] == 1) | (stride == inside.get())))
    return dense.get()


def _alike(a: ArrayHeader, a_itemsize: Value, b: ArrayHeader, b_itemsize: Value) -> Value:
    alike = Variable(a.ndim == b.ndim)
    both_contiguous = a.flags & b.flags & _C_CONTIGUOUS != 0
    with when(alike.get()):
        for axis in loop(a.ndim):
            size = a.shape[axis]
            same_step = a.strides[axis] * b_itemsize == b.strides[axis] * a_itemsize
            fits = (size == b.shape[axis]) & (both_contiguous | same_step | (size == 1))
            alike.set(alike.get() & fits)
    return alike.get()


@kernel
def survey_lists(
    known: List, lists: List, wanted: Array, table: Array, keep: List, report: Array
) -> None:
    """Fill the table. wanted[j] is list j's dtype object, item size and required flags."""
    arrays, count = _Arrays(known), table.shape[1] - 1
    tasks = Variable(0)
    for i in loop(count):
        fits, first = Variable(True), Variable(0)
        for j in loop(lists.length):
            tensor = List(lists[j]).item_or(i, known[_TRUE])
            array = arrays.of(tensor)
            fits.set(fits.get() & (array != 0))
            with when(fits.get()):
                header, flags = ArrayHeader(array), wanted[j, 2]
                fits.set((header.dtype == wanted[j, 0]) & (header.flags & flags == flags))
                with when(j == 0):
                    first.set(array)
                    fits.set(fits.get() & _is_dense(header, wanted[0, 1]))
                with when(j != 0):
                    leader = ArrayHeader(first.get())
                    fits.set(fits.get() & _alike(leader, wanted[0, 1], header, wanted[j, 1]))
                table[ADDRESSES + j, i] = header.data
                python_api("Py_IncRef", array)
                python_api("PyList_SetItem", keep.address, j * count + i, array)
                with when(_field(tensor, "_rl_requires_grad") == known[_TRUE]):
                    report[_TRACKED] = 1
        size = Variable(fits.get().to(int64))
        with when(fits.get()):
            leader = ArrayHeader(first.get())
            for axis in loop(leader.ndim):
                size.set(size.get() * leader.shape[axis])
        with when(~fits.get()):
            table[ADDRESSES, i] = 0
            report[_SKIPPED] = report[_SKIPPED] + 1
        table[SIZES, i], table[FIRSTS, i] = size.get(), tasks.get()
        tasks.set(tasks.get() + (size.get() + PIECE - 1) // PIECE)
        report[_ELEMENTS] = report[_ELEMENTS] + size.get()
    table[FIRSTS, count] = tasks.get()


def _bump(tensor: Value) -> None:
    counter = _field(tensor, "_rl_counter")
    version = python_api("PyLong_AsLongLong", List(counter)[0])
    python_api("PyList_SetItem", counter, 0, python_api("PyLong_FromLongLong", version + 1))


@kernel
def bump_versions(known: List, lists: List, table: Array) -> None:
    arrays = _Arrays(known)
    for j in loop(lists.length):
        tensors = List(lists[j])
        for i in loop(maths.minimum(tensors.length, table.shape[1] - 1)):
            with when(table[ADDRESSES, i] != 0), when(arrays.is_plain(tensors[i])):
                _bump(tensors[i])


@kernel
def read_scalars(known: List, tensors: List, out: Array, increment: Value) -> Value:
    """Add `increment` to each writable 0-dim float tensor, and read it. Returns how many were."""
    arrays, count = _Arrays(known), Variable(0)
    for i in loop(out.shape[0]):
        array = arrays.of(tensors.item_or(i, known[_TRUE]))
        with when(array != 0):
            header = ArrayHeader(array)
            usable = (header.ndim == 0) & (header.flags & _WRITEABLE != 0)
            for dtype, type in ((_FLOAT32, float32), (_FLOAT64, float64)):
                with when(usable & (header.dtype == known[dtype])):
                    place = Pointer(header.data, type)
                    with when(increment != 0):
                        place[0] = place[0] + increment.to(type)
                        _bump(tensors[i])
                    out[i] = place[0]
                    count.set(count.get() + 1)
    return count.get()


@cache
def _natives() -> tuple[Any, ...]:
    """The three kernels as builtins, since their arguments are always of the same kinds."""
    table, vector = np.zeros((2, 2), np.int64), np.zeros(2, np.int64)
    return (
        survey_lists.specialise([], [], table, table, [], vector),
        bump_versions.specialise([], [], table),
        read_scalars.specialise([], [], np.zeros(2), 0),
    )


def scalars_into(out: np.ndarray, tensors: list[Any], increment: int = 0) -> bool:
    """Increment plain 0-dim float tensors and read them. False if any is something else."""
    before_exposing("an optimizer's step count")
    return bool(_natives()[2](_KNOWN, tensors, out, increment) == len(out))


@cache
def _wanted(types: tuple[dtypes.dtype, ...], written: tuple[int, ...]) -> tuple[np.ndarray, Any]:
    rows = [(id(t._numpy), t.itemsize, _WRITEABLE * (j in written)) for j, t in enumerate(types)]
    return np.array(rows, np.int64), tuple(t.itemsize for t in types)


class Survey:
    """The table for some lists of equal length, with a dtype for each.

    A position is *skipped* unless its tensors are plain, have the given dtypes, are dense, agree in
    sizes and strides, and are writable where they are written.
    """

    def __init__(
        self, lists: list[list[Any]], types: tuple[dtypes.dtype, ...], written: tuple[int, ...]
    ) -> None:
        before_exposing("a multi-tensor kernel")
        count = len(lists[0])
        assert len(types) == len(lists) and {*map(type, lists)} == {list}
        self.lists, self.types, self.written = lists, types, written
        wanted, self._itemsizes = _wanted(types, written)
        self.table = np.zeros((ADDRESSES + len(lists), count + 1), np.int64)
        # Another thread may give a tensor new memory while a kernel has released the GIL.
        self._arrays = [None] * (len(lists) * count)
        report = np.zeros(3, np.int64)
        _natives()[0](_KNOWN, lists, wanted, self.table, self._arrays, report)
        self.elements, self.skipped, self.requires_grad = report.tolist()

    def skipped_positions(self) -> list[int]:
        return np.flatnonzero(self.table[ADDRESSES, :-1] == 0).tolist() if self.skipped else []

    def interferes(self) -> bool:
        """Whether the order of the writes would matter."""
        return multi_tensor.interferes(self.table.tobytes(), self._itemsizes, self.written)

    def writes_to(self, t: Tensor) -> bool:
        """Whether a 0-dim tensor lies inside one of the written ones."""
        place, table = t._rl_array.ctypes.data, self.table[:, :-1]
        for j in self.written:
            distance = place - table[ADDRESSES + j]
            if ((distance >= 0) & (distance < table[SIZES] * self._itemsizes[j])).any():
                return True
        return False

    def bump_versions(self) -> None:
        _natives()[1](_KNOWN, [self.lists[j] for j in self.written], self.table)
