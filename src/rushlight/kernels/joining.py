"""Joins small arrays of one dtype by copying runs of bytes."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..jit import loader
from ..jit.language import Array, ArrayHeader, List, kernel, loop, python_api
from .pointwise import listed_launch, merge_axes

_OUTER = 3  # axes around a run


@kernel
def copy_runs(arrays: List, table: Array) -> None:
    """Copy each later array into the first.

    table[n] is the bytes in a run of array n + 1 and where it starts in the result, and then for
    each outer axis, its size and both strides.
    """
    result = ArrayHeader(arrays[0]).data
    for n in loop(table.shape[0]):
        row, source = table.row(n), ArrayHeader(arrays[n + 1]).data
        for i in loop(row[2]):
            for j in loop(row[5]):
                for k in loop(row[8]):
                    target = result + row[1] + i * row[3] + j * row[6] + k * row[9]
                    origin = source + i * row[4] + j * row[7] + k * row[10]
                    python_api("memcpy", target, origin, row[0])


def join_launch(
    out: np.ndarray, arrays: Sequence[np.ndarray], dim: int
) -> Callable[..., Any] | None:
    """`np.concatenate` as `launch(out, *arrays)`, for any like these, if they have runs."""
    table, start = [], 0
    for array in arrays:
        *outer, (count, *steps) = merge_axes(array.shape, [out.strides, array.strides])
        in_runs = count == 1 or steps == [out.itemsize] * 2
        if not (array.size and in_runs and len(outer) <= _OUTER and loader.available()):
            return None
        axes = [[1, 0, 0]] * (_OUTER - len(outer)) + outer
        table.append([count * out.itemsize, start, *[n for axis in axes for n in axis]])
        start += array.shape[dim] * out.strides[dim]
    rows = np.array(table, np.int64)
    return listed_launch(copy_runs.specialise([], rows), rows)
