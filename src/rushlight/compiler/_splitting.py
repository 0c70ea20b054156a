"""Cuts pointwise steps along the seams of a `cat`, so that its pieces need never be joined.

A buffer that is written piece by piece cannot pass in registers to a step that reads it whole. So
that step becomes one for each piece, as may its neighbours, and each piece is a buffer of its own.
Rotary positions and the gradients of slices then take one pass.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import accumulate, pairwise
from typing import Any, NamedTuple

from ..core.geometry import expanded_strides
from ._limits import NARROWEST
from ._lowering import overlaps_itself
from ._steps import Map, Ref, Step, writes


class _Seams(NamedTuple):
    dim: int
    bounds: tuple[int, ...]


def _joined(pieces: list[Ref]) -> tuple[Ref, _Seams] | None:
    """The window that these make, side by side, unless any is too thin for a kernel of its own."""
    first = pieces[0]
    if any(len(piece.shape) != len(first.shape) for piece in pieces):
        return None
    for dim, stride in enumerate(first.strides):
        sizes = [piece.shape[dim] for piece in pieces]
        bounds = tuple(accumulate(sizes, initial=0))
        whole = first.narrowed(dim, 0, bounds[-1])
        fits = pieces == [whole.narrowed(dim, *ends) for ends in pairwise(bounds)]
        if fits and min(sizes) * stride >= NARROWEST and not overlaps_itself(whole):
            return whole, _Seams(dim, bounds)
    return None


def split_at_seams(
    steps: Sequence[Step], live: Collection[int], sizes: dict[int, int], spare: Iterator[int]
) -> list[Step]:
    """Equivalent steps. Their new buffers are numbered from `spare`, and added to `sizes`."""
    readers, writers = defaultdict[int, list[int]](list), defaultdict[int, list[int]](list)
    for n, step in enumerate(steps):
        for table, refs in ((readers, step.reads), (writers, writes(step))):
            for ref in refs:
                table[ref.buffer].append(n)
    cuts: dict[int, _Seams] = {}  # of the steps that are cut
    parts: dict[int, list[int]] = {}  # of the buffers that are replaced

    def can_cut(n: int, seams: _Seams) -> bool:
        step = steps[n]
        if not isinstance(step, Map) or cuts.get(n, seams) != seams:
            return False
        return step.out.buffer in sizes and writers[step.out.buffer] == [n]

    def replace(whole: Ref, seams: _Seams) -> None:
        buffer = whole.buffer
        if buffer in live or buffer not in sizes:
            return
        for n in readers[buffer]:
            step: Any = steps[n]
            if not can_cut(n, seams) or step.out.shape != whole.shape or n < writers[buffer][-1]:
                return
            if any(ref.buffer == buffer and ref != whole for ref in step.reads):
                return
        cuts.update(dict.fromkeys(readers[buffer], seams))
        parts[buffer] = [next(spare) for _ in seams.bounds[1:]]
        sizes.update(dict.fromkeys(parts[buffer], sizes[buffer]))

    maps = {n: step for n, step in enumerate(steps) if isinstance(step, Map)}
    for n, step in maps.items():
        own = writers[step.out.buffer]
        if n in cuts:
            replace(step.out, cuts[n])
        elif len(own) > 1 and n == own[-1] and all(k in maps for k in own):  # noqa: SIM102
            if found := _joined([maps[k].out for k in own]):
                replace(*found)
    for n, step in reversed(maps.items()):  # and what only such steps read
        theirs = {cuts.get(k) for k in readers[step.out.buffer]}
        if n not in cuts and len(theirs) == 1 and (seams := theirs.pop()) and can_cut(n, seams):
            replace(step.out, seams)
            if step.out.buffer in parts:
                cuts[n] = seams

    result: list[Step] = []
    for n, each in enumerate(steps):
        if n in cuts:
            result += _pieces(maps[n], cuts[n], parts)
        elif n in maps and (buffer := maps[n].out.buffer) in parts:
            part = parts[buffer][writers[buffer].index(n)]
            result.append(maps[n]._replace(out=maps[n].out._replace(buffer=part)))
        else:
            result.append(each)
    return result


def _pieces(step: Map, seams: _Seams, parts: dict[int, list[int]]) -> Iterator[Map]:
    def piece(ref: Any, k: int) -> Any:
        if type(ref) is not Ref:
            return ref
        strides = expanded_strides(ref.shape, ref.strides, step.out.shape)
        buffer = parts[ref.buffer][k] if ref.buffer in parts else ref.buffer
        whole = Ref(buffer, ref.offset, step.out.shape, tuple(strides), ref.dtype)
        return whole.narrowed(seams.dim, *seams.bounds[k : k + 2])

    for k in range(len(seams.bounds) - 1):
        operands = tuple([piece(operand, k) for operand in step.operands])
        yield step._replace(operands=operands, out=piece(step.out, k))
