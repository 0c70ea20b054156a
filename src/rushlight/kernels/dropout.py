"""Dropout from a bit for each element, as `twister.trials` draws them."""

from __future__ import annotations

from ..jit import maths
from ..jit.language import Array, Value, as_value, int32, kernel, lanes, parallel
from ..jit.values import lane_numbers

_PIECE = 4096  # elements in a task


@kernel
def scale_kept(x: Array, kept: Array, factor: Value, out: Array) -> None:
    """out = x * factor where `kept` has a bit set, and elsewhere x * 0"""
    (size,), source, result = x.shape, x.row(), out.row()
    for piece in parallel((size + _PIECE - 1) // _PIECE, size):
        for i in lanes(piece * _PIECE, maths.minimum((piece + 1) * _PIECE, size)):
            bits = kept[i.start >> 5] >> (i.start & 31).to(int32)
            keeps = (bits & (as_value(1, int32) << lane_numbers(i.width))) != 0
            result[i] = source[i] * maths.where(keeps, factor.to(x.type), 0)
            source.prefetch(i)
            result.prefetch(i)
