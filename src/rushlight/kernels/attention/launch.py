"""Chooses attention's kernel and cuts its work. No operand may be empty.

Note [Dropping weights]
Dropout takes the words of the random stream that it would take for the whole matrix of weights.
What is `drawn` is a bit for each weight, as long as a query's bits take no more room than the query
and its result. With more keys it is only the twister's state, and each pass draws the bits again,
for one band of queries at a time.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np

from .. import buffers, twister
from ..blocks import check_memory, pieces
from ..pointwise import dense
from .backward import attention_gradients
from .decoding import attend_few
from .forward import attend_tiles
from .scores import KEYS

_SINGLE = np.dtype(np.float32)
_FEW = 6  # queries, or fewer, would leave most lanes of a tile idle
# Queries in a strip. A taller one reads keys and values less often; a shorter one wastes less on
# a causal diagonal, and makes more tasks.
_TALL, _SHORT = 128, 64
_LONG = 1024  # queries, from which the diagonal is a small share of the work
_TASKS = 32  # are enough to keep the threads busy
_FEW_KEYS = 2048  # always have their bits stored
_BAND = 1 << 24  # weights whose bits are drawn at a time

#: The scale of the scores, whether they are causal, and the chance that a weight is dropped.
Options = tuple[float, bool, float]


def _stores_bits(q: np.ndarray, v: np.ndarray) -> bool:
    return v.shape[2] <= max(_FEW_KEYS, 8 * q.itemsize * (q.shape[3] + v.shape[3]))


def draw(stream: twister.Stream, q: np.ndarray, v: np.ndarray, drop: float) -> np.ndarray:
    """What says which weights are kept. See Note [Dropping weights]."""
    rows, sources = q.size // q.shape[3], v.shape[2]
    if _stores_bits(q, v):
        return stream.trials(rows, sources, 1 - drop).reshape(*q.shape[:3], -1)
    return stream.skip_trials(rows * sources)


def kept_weights(drawn: np.ndarray, shape: Sequence[int], drop: float) -> np.ndarray:
    """What was drawn, as a bool for each weight."""
    if drawn.ndim == 1:
        drawn = twister.trials(drawn.copy(), shape[0] * shape[1] * shape[2], shape[3], 1 - drop)
    return twister.as_bools(drawn, shape[3]).reshape(shape)


class _Band(NamedTuple):
    """Some queries of one head, or else all of every head."""

    kept: np.ndarray | None
    queries: tuple[slice, ...] = ()
    keys: tuple[slice, ...] = ()
    top: int = 0

    def of_mask(self, mask: Any) -> Any:
        if mask is None:
            return None
        return mask[tuple(s if n > 1 else slice(None) for s, n in zip(self.queries, mask.shape))]

    def of_stats(self, stats: np.ndarray) -> np.ndarray:
        return stats[(*self.queries[:2], slice(None), *self.queries[2:])]


def _bands(q: np.ndarray, v: np.ndarray, drawn: np.ndarray | None, drop: float) -> Iterator[_Band]:
    if drawn is None or drawn.ndim > 1:
        yield _Band(drawn)
        return
    (batch, heads, targets, _), (_, shared, sources, _) = q.shape, v.shape
    state, height = drawn.copy(), pieces(_BAND, sources * _TALL) * _TALL
    for sample, head in np.ndindex(batch, heads):
        owner, source = slice(sample, sample + 1), head // (heads // shared)
        for top in range(0, targets, height):
            kept = twister.trials(state, min(height, targets - top), sources, 1 - drop)
            queries = owner, slice(head, head + 1), slice(top, top + height)
            yield _Band(kept[None, None], queries, (owner, slice(source, source + 1)), top)


def _by_feature(x: np.ndarray) -> np.ndarray:
    """`x` with neighbouring features."""
    return x if x.strides[3] == x.itemsize or x.shape[3] == 1 else dense(x)


def _by_key(mask: Any, sources: int) -> Any:
    if mask is None or mask.shape[3] == sources:
        return mask
    return np.broadcast_to(mask, (*mask.shape[:3], sources))


def _height(q: np.ndarray, causal: bool) -> int:
    batch, heads, targets, _ = q.shape
    tall = targets >= _LONG or not (causal or batch * heads * pieces(targets, _TALL) < _TASKS)
    return min(_TALL if tall else _SHORT, pieces(targets, 16) * 16)


def forward(
    out: np.ndarray, stats: Any, q: np.ndarray, k: np.ndarray, v: np.ndarray, mask: Any,
    drawn: np.ndarray | None, options: Options,
) -> None:  # fmt: skip
    """Fill `out`, and `stats` unless it is None."""
    (scale, causal, drop), sources = options, k.shape[2]
    q, k, v, mask = _by_feature(q), _by_feature(k), _by_feature(v), _by_key(mask, sources)
    reach, boost = 0 if causal else sources, 1 / (1 - drop)
    if q.shape[2] <= _FEW and drawn is None:
        check_memory(attend_few(q, k, v, mask, out, stats, scale, reach))
        return
    height = _height(q, causal)
    if stats is None:
        stats = buffers.empty((*q.shape[:2], 2, q.shape[2]), _SINGLE if q.itemsize < 4 else q.dtype)
    if drawn is None or drawn.ndim > 1:
        check_memory(attend_tiles(q, k, v, mask, drawn, out, stats, scale, boost, reach, height))
        return
    for band in _bands(q, v, drawn, drop):
        rows, keys = band.queries, band.keys
        refusals = attend_tiles(
            q[rows], k[keys], v[keys], band.of_mask(mask), band.kept, out[rows],
            band.of_stats(stats), scale, boost, reach + band.top, height,
        )  # fmt: skip
        check_memory(refusals)


def _sharing(q: np.ndarray, k: np.ndarray, to_mask: Any, height: int) -> tuple[Any, int]:
    """The samples and heads in a team, and the parts of Note [Rounds]."""
    (batch, heads, targets, _), (_, shared, sources, _) = q.shape, k.shape
    one_sample, one_head = (to_mask is not None and to_mask.shape[n] == 1 for n in range(2))
    team = batch if one_sample else 1, heads if one_head else heads // shared
    tasks = batch * heads // (team[0] * team[1])
    # Each round copies the queries again, so it should meet several strips of keys.
    strips_a_part = 4 if tasks > 2 else 1
    most = min(pieces(_TASKS, tasks), pieces(targets, height), sources // (KEYS * strips_a_part))
    return team, 1 << max(most, 1).bit_length() - 1


def backward(
    wanted: Sequence[Any], grad: np.ndarray, q: np.ndarray, k: np.ndarray, v: np.ndarray, mask: Any,
    drawn: np.ndarray | None, out: np.ndarray, stats: np.ndarray, options: Options,
) -> None:  # fmt: skip
    """Fill those gradients of q, k, v and the mask that are not None."""
    (scale, causal, drop), sources = options, k.shape[2]
    grad, q, k, v, out, stats = map(_by_feature, (grad, q, k, v, out, stats))
    mask, reach, height = _by_key(mask, sources), 0 if causal else sources, _height(q, causal)
    in_bands = drawn is not None and drawn.ndim == 1
    for total in wanted if in_bands else wanted[3:]:
        if total is not None:
            total.fill(0)
    for band in _bands(q, v, drawn, drop):
        rows, keys, to_mask = band.queries, band.keys, band.of_mask(wanted[3])
        totals = [t if t is None else t[place] for t, place in zip(wanted, (rows, keys, keys))]
        refusals = attention_gradients(
            grad[rows], q[rows], k[keys], v[keys], band.of_mask(mask), band.kept, out[rows],
            band.of_stats(stats), (*totals, to_mask), scale, 1 / (1 - drop), reach + band.top,
            height, *_sharing(q[rows], k[keys], to_mask, height), int(not in_bands),
        )  # fmt: skip
        check_memory(refusals)
