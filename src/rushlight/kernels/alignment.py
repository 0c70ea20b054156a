"""The sums over all alignments of a label sequence, as connectionist temporal classification needs.

A table of scores is (frames, batch, states), in logarithms. State s is reached from s, s - 1 and,
at the further cost `skips[s]`, s - 2. The first two states are padding, which nothing reaches.
"""

from __future__ import annotations

from typing import Any

from ..jit import maths
from ..jit.language import Array, kernel, lanes, loop, parallel

_COST = 16  # a state takes about as long as this many elements of a simple pointwise op


def _arrivals(before: Any, skips: Any, s: Any) -> tuple[Any, list[Any]]:
    """The best score of the three ways into a state, and each way's weight relative to it."""
    ways = before[s], before[s.shifted(-1)], before[s.shifted(-2)] + skips[s]
    best = maths.maximum(maths.maximum(ways[0], ways[1]), ways[2])
    return best, [maths.exp(way - best) for way in ways]


@kernel
def sum_paths(scores: Array, skips: Array) -> None:
    """scores[t, n, s] += logsumexp of the ways into s from scores[t - 1, n]"""
    frames, batch, states = scores.shape
    for n in parallel(batch, _COST * frames * batch * states):
        for t in loop(1, frames):
            before, now = scores.row(t - 1, n), scores.row(t, n)
            for s in lanes(2, states):
                best, weights = _arrivals(before, skips.row(n), s)
                now[s] = now[s] + best + maths.log(weights[0] + weights[1] + weights[2])


@kernel
def spread_over_paths(grads: Array, totals: Array, skips: Array) -> None:
    """From the last frame back, share each state's gradient among the ways into it."""
    frames, batch, states = totals.shape
    for n in parallel(batch, _COST * frames * batch * states):
        for back in loop(1, frames):
            t = frames - back
            before, now = grads.row(t - 1, n), grads.row(t, n)
            for s in lanes(2, states):
                _, weights = _arrivals(totals.row(t - 1, n), skips.row(n), s)
                share = now[s] / (weights[0] + weights[1] + weights[2])
                for distance, weight in enumerate(weights):
                    source = s.shifted(-distance)
                    before[source] = before[source] + share * weight
