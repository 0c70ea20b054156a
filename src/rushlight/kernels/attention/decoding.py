"""Attention for a few queries, as in generating text, where reading keys and values is the cost.

They are read where they lie, with a vector of features at a time. Each run of keys gets a softmax
of its own, so that threads can share one head, and the runs are then merged.
"""

from __future__ import annotations

import math

from ...jit import maths
from ...jit.language import (
    Array,
    Lanes,
    Pointer,
    Reduction,
    Sum,
    Value,
    Variable,
    evens_first,
    kernel,
    lanes,
    loop,
    parallel,
    scratch,
    vector_width,
)
from ...jit.vector_exponentials import decay
from ..blocks import Block, Heap, pieces, vectors_over, whole_vectors
from .scores import as_bias, finite_shift, mask_rows, reciprocal

_RUN = 256  # keys; a run stays in the second-level cache for the heads that share it
_SPAN = 8  # vectors of features that are summed at once, to keep the multipliers busy


def _lane_sums(vectors: list[Value]) -> Value:
    """A vector of the sums of as many vectors as it has lanes."""
    while len(vectors) > 1:
        parts, half = evens_first(vectors), len(vectors) // 2
        vectors = [even + odd for even, odd in zip(parts[:half], parts[half:])]
    return vectors[0]


def _score(
    scores: Pointer, query: Pointer, keys: Block, count: Value, depth: Value, scale: Value
) -> None:
    width = vector_width()
    for place in vectors_over(count):
        rows = [keys(maths.minimum(place.start + n, count - 1)) for n in range(width)]
        sums = [Variable(0, query.type, width) for _ in rows]
        for c in lanes(depth):
            features = query[c]
            for total, row in zip(sums, rows):
                total.set(maths.fma(features, row[c], total.get()))
        scores[place] = _lane_sums([total.get() for total in sums]) * scale


def _mix(out: Pointer, weights: Pointer, values: Block, count: Value, features: Value) -> None:
    width, done = vector_width(), Variable(0)

    def mix(places: list[Lanes]) -> None:
        sums = [Variable(0, out.type, width) for _ in places]
        for k in loop(count):
            weight, row = weights[k], values(k)
            for total, c in zip(sums, places):
                total.set(maths.fma(weight, row[c], total.get()))
        for total, c in zip(sums, places):
            out[Lanes(c.start, width)] = total.get()

    for span in _SPAN, _SPAN // 2:
        for left in loop(done.get(), features - (span * width - 1), span * width):
            mix([Lanes(left + n * width, width) for n in range(span)])
            done.set(left + span * width)
    for c in lanes(done.get(), features):
        mix([c])


@kernel
def attend_few(
    q: Array, k: Array, v: Array, mask: Array | None, out: Array, stats: Array | None,
    scale: Value, reach: Value,
) -> Value:  # fmt: skip
    """Fill `out`, and `stats` if it is given."""
    (batch, heads, targets, depth), (_, shared, sources, features) = q.shape, v.shape
    runs, group, heap = pieces(sources, _RUN), heads // shared, Heap(q.type)
    alike, queries = group * targets, batch * heads * targets  # those alike share their keys
    peak_at = whole_vectors(features)
    total_at = peak_at + 1
    with heap.blocks((queries * runs, total_at + 1)) as (partial,):
        for task in parallel(queries * runs, queries * sources * (depth + features) // 2):
            owner, run, member = task // (alike * runs), task // alike % runs, task % alike
            sample, source, row = owner // shared, owner % shared, member % targets
            head, left = source * group + member // targets, run * _RUN
            count = maths.minimum(maths.minimum(sources, row + 1 + reach) - left, _RUN)
            scores, result = scratch(q.type, _RUN), partial((owner * alike + member) * runs + run)
            keys = Block.of(k, sample, source).at(left)
            _score(scores, q.row(sample, head, row), keys, count, depth, scale)
            largest, total = Reduction(q.type, maths.maximum, -math.inf), Sum(q.type)
            for c in lanes(count):
                score = scores[Lanes(c.start, c.width)]
                if mask is not None:
                    score = score + as_bias(mask_rows(mask, sample, head, row).first.at(left)[c])
                    scores[Lanes(c.start, c.width)] = score
                largest.include(score)
            result[peak_at] = peak = largest.result()
            for c in lanes(count):
                whole = Lanes(c.start, c.width)
                scores[whole] = weight = decay(scores[whole] - finite_shift(peak))
                total += weight
            result[total_at] = total.result()
            _mix(result, scores, Block.of(v, sample, source).at(left), count, features)

        for n in parallel(queries, queries * runs * features):
            sample, head, row = n // (heads * targets), n // targets % heads, n % targets
            parts, highest = partial.at(n * runs), Variable(-math.inf, q.type)
            for run in loop(runs):
                highest.set(maths.maximum(highest.get(), parts(run)[peak_at]))
            shift, whole_sum = finite_shift(highest.get()), Variable(0, q.type)
            for run in loop(runs):
                parts(run)[peak_at] = fading = decay(parts(run)[peak_at] - shift)
                whole_sum.set(maths.fma(fading, parts(run)[total_at], whole_sum.get()))
            share = reciprocal(whole_sum.get())
            for c in lanes(features):
                mixed = Variable(0, q.type, c.width)
                for run in loop(runs):
                    part = parts(run)[Lanes(c.start, c.width)]
                    mixed.set(maths.fma(parts(run)[peak_at], part, mixed.get()))
                out[sample, head, row, c] = mixed.get() * share
            if stats is not None:
                stats[sample, head, 0, row], stats[sample, head, 1, row] = shift, share
    return heap.refusals()
