"""The gradients of attention, from weights that are computed again tile by tile.

Note [Rounds]
A tile adds to the gradients of both its queries and its keys, so two threads may share neither.
A head's strips of queries are dealt into `parts`, and so are its strips of keys. In round r, one
task takes the queries of part p with the keys of part p + r. That needs no partial results, and
the order of each sum is fixed by the sizes.
"""

from __future__ import annotations

from ...jit import maths
from ...jit.language import Array, Pointer, Sum, Value, kernel, lanes, loop, parallel_ranges, when
from ...jit.vector_exponentials import decay
from ..blocks import (
    Block,
    Heap,
    clear,
    multiply,
    outlined,
    pack,
    transpose,
    vectors_over,
    whole_vectors,
)
from .scores import (
    KEYS,
    PRODUCTS_A_STEP,
    Place,
    drop,
    fill_scores,
    mask_rows,
    readable,
    same,
    scaled,
)

_SHIFT, _SHARE, _MEAN = range(3)


@outlined
def _add_to(out: Block, terms: Block, rows: Value, columns: Value, factor: Value) -> None:
    for r in loop(rows):
        for c in lanes(columns):
            out(r)[c] = maths.fma(terms(r)[c], factor.to(out.first.type), out(r)[c])


def _gather_stats(
    each: Block, stats: Block, grads: Block, out: Block, count: Value, features: Value
) -> None:
    """For each query: its saved statistics, and the weighted mean of its weights' gradients."""
    pack(each, stats, 2, count, same)
    clear(each.at(_MEAN), 1, whole_vectors(count))
    for r in loop(count):
        mean = Sum(each.first.type)
        for c in lanes(features):
            mean += grads(r)[c] * out(r)[c]
        each(_MEAN)[r] = mean.result()


def _differentiate(scores: Block, slopes: Block, each: Block, place: Place) -> None:
    """Turn scores into weights, and the weights' gradients into those of the scores."""
    for c in vectors_over(place.queries):
        shift, share, mean = (each(row)[c] for row in (_SHIFT, _SHARE, _MEAN))
        for k in loop(place.keys):
            scores(k)[c] = weight = decay(scores(k)[c] - shift) * share
            slopes(k)[c] = weight * (slopes(k)[c] - mean)


def _add_to_mask(to_mask: Array, slopes: Block, place: Place) -> None:
    rows = mask_rows(to_mask, place.sample, place.head, place.top)
    stride = maths.where(to_mask.shape[3] == 1, 0, to_mask.strides[3])
    for r in loop(place.queries):
        row = Pointer(rows(r).address, to_mask.element, "any", stride).at(place.left)
        for k in loop(place.keys):
            row[k] = row[k] + slopes(k)[r]


@kernel
def attention_gradients(
    grad: Array, q: Array, k: Array, v: Array, mask: Array | None, kept: Array | None, out: Array,
    stats: Array, wanted: tuple[Array | None, ...], scale: Value, boost: Value, reach: Value,
    height: Value, team: tuple[Value, Value], parts: Value, fresh: Value,
) -> Value:  # fmt: skip
    """Add to the `wanted` gradients of q, k, v and the mask. With `fresh`, clear the first three.

    A task serves a `team` of samples and heads in turn: those that add to the same gradient.
    """
    (batch, heads, targets, depth), (_, shared, sources, features) = q.shape, v.shape
    (to_q, to_k, to_v, to_mask), heap = wanted, Heap(q.type)
    widest = maths.maximum(maths.maximum(depth, features), KEYS)
    shapes = (
        (height, depth), (whole_vectors(depth), height), (height, features),
        (whole_vectors(features), height), (KEYS, depth), (KEYS, features), (KEYS, height),
        (KEYS, height), (depth, height), (3, height), (maths.maximum(height, KEYS), widest),
    )  # fmt: skip

    def strip(room: list[Block], sample: Value, head: Value, top: Value, start: Value) -> None:
        """One strip of queries, against every `parts`th strip of keys from `start`."""
        queries, queries_t, grads, grads_t, keys, values, scores, slopes, sums, each, spare = room
        count, source = maths.minimum(targets - top, height), head // (heads // shared)
        pack(queries, Block.of(q, sample, head).at(top), count, depth, scaled, scale)
        transpose(queries_t, queries, count, depth)
        pack(grads, Block.of(grad, sample, head).at(top), count, features, same)
        transpose(grads_t, grads, count, features)
        saved, results = Block.of(stats, sample, head), Block.of(out, sample, head)
        _gather_stats(each, saved.at(0, top), grads, results.at(top), count, features)

        seen = maths.minimum(sources, top + count + reach)
        for left in loop(start, seen, parts * KEYS):
            length = maths.minimum(seen - left, KEYS)
            place = Place(sample, head, top, count, left, length)
            rows = readable(values, Block.of(v, sample, source).at(left), length, features)
            multiply(slopes, rows, grads_t, (length, features, count))
            drop(slopes, kept, boost, place)
            rows = readable(keys, Block.of(k, sample, source).at(left), length, depth)
            fill_scores(scores, rows, queries_t, depth, mask, spare, place, reach)
            _differentiate(scores, slopes, each, place)
            if to_q is not None:
                multiply(sums, rows.T, slopes, (depth, length, count), add=left > start)
            if to_k is not None:
                multiply(spare, slopes, queries, (length, count, depth))
                _add_to(Block.of(to_k, sample, source).at(left), spare, length, depth, 1.0)
            if to_v is not None:
                drop(scores, kept, boost, place)
                multiply(spare, scores, grads, (length, count, features))
                _add_to(Block.of(to_v, sample, source).at(left), spare, length, features, 1.0)
            if to_mask is not None:
                _add_to_mask(to_mask, slopes, place)
        if to_q is not None:
            with when(start < seen):
                transpose(spare, sums, depth, count)
                _add_to(Block.of(to_q, sample, head).at(top), spare, count, depth, scale)

    def start_afresh(sample: Value, head: Value, part: Value) -> None:
        """Clear the strips that a task meets in the first round, which brings them to its cache."""
        for total, size in (to_q, height), (to_k, KEYS), (to_v, KEYS):
            if total is not None:
                _, own, rows, columns = total.shape
                with when(head % (heads // own) == 0):
                    whole = Block.of(total, sample, head // (heads // own))
                    for top in loop(part * size, rows, parts * size):
                        clear(whole.at(top), maths.minimum(rows - top, size), columns)

    teams_a_sample = heads // team[1]
    work = batch * heads * targets * sources * (depth + features) // (PRODUCTS_A_STEP * parts)
    for turn in loop(parts):  # see Note [Rounds]
        for first, stop in parallel_ranges(batch // team[0] * teams_a_sample * parts, work):
            with heap.blocks(*shapes) as room:
                for task in loop(first, stop):
                    part, number = task % parts, task // parts
                    for member in loop(team[0] * team[1]):
                        sample = number // teams_a_sample * team[0] + member // team[1]
                        head = number % teams_a_sample * team[1] + member % team[1]
                        with when((turn == 0) & (fresh != 0)):
                            start_afresh(sample, head, part)
                        for top in loop(part * height, targets, parts * height):
                            strip(room, sample, head, top, (part + turn) % parts * KEYS)
    return heap.refusals()
