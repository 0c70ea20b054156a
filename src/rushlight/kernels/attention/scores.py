"""A tile of scores, as both passes compute it.

Note [Transposed scores]
A tile has a row for each key and a column for each query. A query's maximum and sum then stay in
one lane, and keys and values enter the products as they lie, one number at a time. Only the queries
are transposed, once for all the keys that they meet.
"""

from __future__ import annotations

import math
from typing import NamedTuple

from ...jit import maths
from ...jit.language import Array, Operand, Value, as_value, first_lanes, int32, loop, when
from ...jit.values import lane_numbers, uint32
from ..blocks import Block, multiply, outlined, pack, transpose, vectors_over

#: Keys in a tile: whole register tiles, vectors and words of dropout's bits.
KEYS = 96
#: Multiply-adds that take as long as an element of a simple pointwise op.
PRODUCTS_A_STEP = 8


class Place(NamedTuple):
    """Where a tile is: `queries` of them from `top`, against `keys` from `left`."""

    sample: Value
    head: Value
    top: Value
    queries: Value
    left: Value
    keys: Value


def same(x: Value) -> Value:
    return x


def scaled(x: Value, factor: Value) -> Value:
    return x * factor.to(x.type)


def readable(room: Block, source: Block, rows: Value, columns: Value) -> Block:
    """`source` as the first operand of a product: where it lies, or in `room` if it must widen."""
    if source.first.element.size == room.first.element.size:
        return source
    pack(room, source, rows, columns, same)
    return room


def as_bias(mask: Value) -> Value:
    return maths.where(mask, 0.0, -math.inf) if mask.type.kind == "b" else mask


def finite_shift(peak: Value) -> Value:
    """What to take from scores before `exp`. Those that are all masked must not become NaN."""
    return maths.where(peak == -math.inf, 0, peak)


def reciprocal(total: Value) -> Value:
    return maths.where(total == 0, 0, 1 / total)


def mask_rows(mask: Array, sample: Operand, head: Operand, top: Operand) -> Block:
    """The rows of a mask, or of its gradient, from query `top` on."""
    steps = [maths.where(size == 1, 0, step) for size, step in zip(mask.shape, mask.strides[:3])]
    first = mask.row(0, 0, 0)
    first.address = first.address + sample * steps[0] + head * steps[1] + top * steps[2]
    return Block(first, steps[2])


def fill_scores(
    scores: Block, keys: Block, queries: Block, depth: Value, mask: Array | None, spare: Block,
    place: Place, reach: Value,
) -> None:  # fmt: skip
    """scores = keys @ queries + the mask. `queries` is transposed, and `spare` holds a tile's."""
    if mask is not None:
        rows = mask_rows(mask, place.sample, place.head, place.top).at(0, place.left)
        alike = as_value(rows.step) == 0
        with when(alike):
            for k in loop(place.keys):
                bias = as_bias(rows.first[k])
                for c in vectors_over(place.queries):
                    scores(k)[c] = bias
        with when(~alike):
            pack(spare, rows, place.queries, place.keys, as_bias)
            transpose(scores, spare, place.queries, place.keys)
    multiply(scores, keys, queries, (place.keys, depth, place.queries), add=mask is not None)
    seen_by_all = place.top + reach + 1 - place.left
    for k in loop(maths.maximum(seen_by_all, 0), place.keys):
        blind = k - seen_by_all + 1
        for c in vectors_over(blind):
            hidden = lane_numbers(c.width) < (blind - c.start).to(int32)
            scores(k)[c] = maths.where(hidden, -math.inf, scores(k)[c])


def drop(tile: Block, kept: Array | None, boost: Value, place: Place) -> None:
    """Multiply by `boost` where `kept` has a bit set, and elsewhere by zero."""
    if kept is not None:
        words = Block.of(kept, place.sample, place.head).at(place.top, place.left // 32)
        _drop(tile, words.T, place.keys, place.queries, boost.to(tile.first.type))


@outlined
def _drop(tile: Block, words: Block, keys: Value, queries: Value, boost: Value) -> None:
    for c in vectors_over(queries):
        for first in loop(0, keys, 32):
            bits = words(first // 32)[first_lanes(c.start, queries - c.start)]
            for k in loop(first, maths.minimum(first + 32, keys)):
                keeps = (bits & (as_value(1, uint32) << (k - first).to(uint32))) != 0
                tile(k)[c] = tile(k)[c] * maths.where(keeps, boost, 0)
