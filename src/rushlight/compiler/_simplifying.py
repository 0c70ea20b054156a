"""Drops repeated and dead steps, and finds the values that are cheaper to compute than to keep."""

from __future__ import annotations

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any

from ._steps import Fold, Map, Product, Step, has_effects, renamed, writes

_MOST_STEPS, _MOST_LEAVES = 16, 3  # of a value that is computed again


def _write_counts(steps: Sequence[Step]) -> Counter[int]:
    return Counter(ref.buffer for step in steps for ref in writes(step))


def without_repeats(
    steps: Sequence[Step], live: Collection[int], sizes: dict[int, int]
) -> list[Step]:
    counts, versions = _write_counts(steps), Counter[int]()
    known: dict[Any, int] = {}
    same: dict[int, int] = {}
    kept = []
    for step in steps:
        step = renamed(step, same) if any(ref.buffer in same for ref in step.reads) else step
        if isinstance(step, Map | Fold | Product):
            buffer, read = step.out.buffer, tuple([versions[ref.buffer] for ref in step.reads])
            if counts[buffer] == 1 and buffer in sizes:
                first = known.setdefault((step[:-1], step.out[1:], sizes[buffer], read), buffer)
                if first != buffer and buffer not in live:
                    same[buffer] = first
                    continue
        kept.append(step)
        versions.update(ref.buffer for ref in writes(step))
    return kept


def without_dead(steps: Sequence[Step], live: Iterable[int]) -> list[Step]:
    needed, kept = set(live), []
    for step in reversed(steps):
        if has_effects(step) or any(ref.buffer in needed for ref in writes(step)):
            needed.update(ref.buffer for ref in step.reads)
            kept.append(step)
    return kept[::-1]


def recomputable(
    steps: Sequence[Step],
    candidates: Collection[int],
    saved: Collection[int],
    made: Collection[int],
) -> dict[int, tuple[Map, ...]]:
    """For the candidates that need not be kept, the steps that give them from the other `saved`.

    Nothing more is ever saved, so this costs no memory, and relies on no further tensor being left
    alone. `made` has the buffers that the steps make.
    """
    counts = _write_counts(steps)
    stored = {r.buffer for s in steps if not isinstance(s, Map | Fold) for r in s.reads}
    leaves = {buffer for buffer in saved if counts[buffer] <= (buffer in made)}
    chains: dict[int, dict[int, Map]] = {}
    found = {}
    for position, step in enumerate(steps):
        if not isinstance(step, Map):
            continue
        buffer, sources = step.out.buffer, {ref.buffer for ref in step.reads} - leaves
        if counts[buffer] != 1 or buffer not in made or not sources <= chains.keys():
            continue
        chain = {n: s for source in sources for n, s in chains[source].items()} | {position: step}
        read = {ref.buffer for s in chain.values() for ref in s.reads} & leaves
        if len(chain) <= _MOST_STEPS and len(read) <= _MOST_LEAVES:
            chains[buffer] = chain
            if buffer in candidates and buffer not in stored:
                found[buffer] = tuple(chain[n] for n in sorted(chain))
                leaves.discard(buffer)
    return found
