"""Attention for many queries: a softmax that is updated tile by tile."""

from __future__ import annotations

import math

from ...jit import maths
from ...jit.language import Array, Value, Variable, kernel, lanes, loop, parallel_ranges, when
from ...jit.vector_exponentials import decay
from ..blocks import Block, Heap, multiply, pack, pieces, transpose, vectors_over, whole_vectors
from .scores import (
    KEYS,
    PRODUCTS_A_STEP,
    Place,
    drop,
    fill_scores,
    finite_shift,
    readable,
    reciprocal,
    scaled,
)

_PEAK, _TOTAL = range(2)
_CHAINS = 4  # of maxima, so that each need not wait for the last


def _weigh(scores: Block, running: Block, mixed: Block, features: Value, place: Place) -> None:
    """Turn scores into exponentials, and bring the sums of earlier tiles to the same shift."""
    for c in vectors_over(place.queries):
        before = running(_PEAK)[c]
        peaks = [Variable(before) for _ in range(_CHAINS)]
        for first in loop(0, place.keys, _CHAINS):
            for n, chain in enumerate(peaks):
                score = scores(maths.minimum(first + n, place.keys - 1))[c]
                chain.set(maths.where(score > chain.get(), score, chain.get()))
        peak = peaks[0].get()
        for chain in peaks[1:]:
            peak = maths.where(chain.get() > peak, chain.get(), peak)
        shift, total = finite_shift(peak), Variable(0, peak.type, c.width)
        for k in loop(place.keys):
            scores(k)[c] = weight = decay(scores(k)[c] - shift)
            total.set(total.get() + weight)
        fading = decay(before - shift)
        running(_PEAK)[c] = peak
        running(_TOTAL)[c] = maths.fma(running(_TOTAL)[c], fading, total.get())
        with when(place.left > 0):
            for f in loop(features):
                mixed(f)[c] = mixed(f)[c] * fading


@kernel
def attend_tiles(
    q: Array, k: Array, v: Array, mask: Array | None, kept: Array | None, out: Array, stats: Array,
    scale: Value, boost: Value, reach: Value, height: Value,
) -> Value:  # fmt: skip
    """Fill `out` and `stats`. A task takes `height` queries. See Note [Transposed scores]."""
    (batch, heads, targets, depth), (_, shared, sources, features) = q.shape, v.shape
    strips, heap = pieces(targets, height), Heap(q.type)
    widest = maths.maximum(maths.maximum(depth, features), KEYS)
    shapes = (
        (whole_vectors(depth), height), (KEYS, depth), (KEYS, features), (KEYS, height),
        (features, height), (2, height), (height, widest),
    )  # fmt: skip
    work = batch * heads * targets * sources * (depth + features) // PRODUCTS_A_STEP
    for first, stop in parallel_ranges(batch * heads * strips, work):
        with heap.blocks(*shapes) as (queries, keys, values, scores, mixed, running, spare):
            for task in loop(first, stop):
                sample, head = task // (heads * strips), task // strips % heads
                top = (strips - 1 - task % strips) * height  # the longest of a causal head first
                count, source = maths.minimum(targets - top, height), head // (heads // shared)
                pack(spare, Block.of(q, sample, head).at(top), count, depth, scaled, scale)
                transpose(queries, spare, count, depth)
                for c in vectors_over(count):
                    running(_PEAK)[c], running(_TOTAL)[c] = -math.inf, 0

                seen = maths.minimum(sources, top + count + reach)
                for left in loop(0, seen, KEYS):
                    place = Place(sample, head, top, count, left, maths.minimum(seen - left, KEYS))
                    rows = readable(keys, Block.of(k, sample, source).at(left), place.keys, depth)
                    fill_scores(scores, rows, queries, depth, mask, spare, place, reach)
                    _weigh(scores, running, mixed, features, place)
                    drop(scores, kept, boost, place)
                    rows = readable(
                        values, Block.of(v, sample, source).at(left), place.keys, features
                    )
                    multiply(mixed, rows.T, scores, (features, place.keys, count), add=left > 0)

                transpose(spare, mixed, features, count)
                for r in loop(count):
                    share = reciprocal(running(_TOTAL)[r])
                    stats[sample, head, 0, top + r] = finite_shift(running(_PEAK)[r])
                    stats[sample, head, 1, top + r] = share
                    for c in lanes(features):
                        out[sample, head, top + r, c] = spare(r)[c] * share
    return heap.refusals()
