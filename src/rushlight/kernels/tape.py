"""Runs a whole compiled graph in one native call.

A tape is a matrix of int64 with an instruction in each row. It works on *slots*, each of which
holds an address, a count or the bits of a number. Before a `CALL`, its rows of `patches` are
applied: each is a place in memory, a slot and an offset, and stores their sum there.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cache, partial

import numpy as np

from ..jit.builder import active
from ..jit.language import (
    Array,
    ArrayHeader,
    List,
    Pointer,
    Value,
    Variable,
    int64,
    kernel,
    loop,
    python_api,
    repeat_while,
    type_of,
    when,
)
from ..jit.values import uint8

# With the operands a, b and c:
CALL = 0  # calls[a][0](*calls[a][1]), after the patches from b up to c
POINT = 1  # slots[a] = slots[b] + c
COUNT = 2  # slots[a] = b
REPEAT = 3  # take one from slots[a], and go to row b if any is left
UNLESS = 4  # go to row b unless the byte at slots[a] + c is set
JUMP = 5  # go to row b

_KNOWN = [np.ndarray, float, int]
_TRIPS_A_PAUSE = 1024  # of loops, between chances for signals and other threads


def _pause() -> None:
    python_api("PyEval_RestoreThread", python_api("PyEval_SaveThread"))
    with when(python_api("PyErr_CheckSignals") & 0xFFFFFFFF != 0):
        active().leave("ret ptr null")


@kernel
def _play(known: List, tape: Array, patches: Array, calls: List, slots: Array, given: List) -> None:
    """`given` fills the first slots, from arrays and numbers. The last gets each call's number."""
    for n in loop(given.length):
        thing = given[n]
        with when(type_of(thing) == known[0]):
            slots[n] = ArrayHeader(thing).data
        with when(type_of(thing) == known[1]):
            slots[n] = Pointer(thing + object.__basicsize__, int64)[0]
        with when(type_of(thing) == known[2]):
            slots[n] = Value(active().call("PyLong_AsLongLong", "i64", thing.argument), int64)
    row, trips = Variable(0), Variable(0)
    with repeat_while(lambda: row.get() < tape.shape[0]):
        at = row.get()
        kind, a, b, c = (tape[at, n] for n in range(4))
        row.set(at + 1)
        with when(kind == CALL):
            for n in loop(b, c):
                Pointer(patches[n, 0], int64)[0] = slots[patches[n, 1]] + patches[n, 2]
            slots[slots.shape[0] - 1], call = a, List(calls[a])
            result = python_api("PyObject_Call", call[0], call[1], 0)
            with when(result == 0):
                active().leave("ret ptr null")
            python_api("Py_DecRef", result)
        with when(kind == POINT):
            slots[a] = slots[b] + c
        with when(kind == COUNT):
            slots[a] = b
        with when(kind == REPEAT):
            slots[a] = slots[a] - 1
            with when(slots[a] > 0):
                row.set(b)
        with when(kind == UNLESS), when(Pointer(slots[a] + c, uint8)[0] == 0):
            row.set(b)
        with when(kind == JUMP):
            row.set(b)
        with when(row.get() <= at):
            trips.set(trips.get() + 1)
            with when(trips.get() % _TRIPS_A_PAUSE == 0):
                _pause()


@cache
def player() -> Callable[..., None]:
    """`play(tape, patches, calls, slots, given)`"""
    matrix = np.zeros((2, 2), np.int64)
    return partial(_play.specialise([], matrix, matrix, [], matrix[0], []), _KNOWN)
