"""Gathers steps into kernels.

It works backwards, and each step sinks as far as its first user. A value is thus computed in the
kernel that needs it, and a product comes to rest just before its epilogue.
"""

from __future__ import annotations

from collections.abc import Collection, Sequence
from typing import Any, NamedTuple, TypeAlias

from ._groups import Group, Kernel
from ._simplifying import without_dead, without_repeats
from ._steps import Call, Flow, Fold, Map, Product, Ref, Step, writes

_REACH = 8  # how many groups a step tries to join, besides that of its first user


class Control(NamedTuple):
    flow: Flow
    blocks: list[list[Unit]]


Unit: TypeAlias = Kernel | Product | Call | Control


def _grouped(steps: Sequence[Step]) -> list[Any]:
    """Groups and the other steps, last first."""
    units: list[Any] = []
    read: dict[int, int] = {}  # for each buffer, the soonest unit that reads it
    written: dict[int, int] = {}
    for step in reversed(steps):
        sources, results = ({ref.buffer for ref in refs} for refs in (step.reads, writes(step)))
        users = [read.get(buffer, -1) for buffer in results]
        limit = max([-1, *users, *(written.get(buffer, -1) for buffer in sources | results)])
        place = None
        if isinstance(step, Map | Fold):
            others = range(max(limit + 1, len(units) - _REACH), len(units))
            for n in (limit, *others) if limit >= 0 else others:
                related = type(units[n]) is Group and (n == limit or sources & units[n].buffers)
                if related and units[n].add(step):
                    place = n
                    break
        elif isinstance(step, Product) and limit >= 0 and type(units[limit]) is Group:
            group = units[limit]
            place = limit if results <= group.buffers and group.add_head(step) else None
        if place is None:
            place = len(units)
            units.append(Group(step) if isinstance(step, Map | Fold) else step)
        for table, buffers in ((read, sources), (written, results)):
            for buffer in buffers:
                table[buffer] = max(table.get(buffer, -1), place)
    return units


def schedule(steps: Sequence[Step], live: Collection[int], sizes: dict[int, int]) -> list[Unit]:
    """What to run, in order, to leave the `live` buffers as the steps would."""
    wanted = set(live)
    units: list[Unit] = []
    for unit in _grouped(without_dead(without_repeats(steps, live, sizes), live)):
        if isinstance(unit, Group):
            units.append(unit.kernel(wanted))
            wanted |= unit.loads()
            continue
        wanted.update(ref.buffer for ref in unit.reads)
        if isinstance(unit, Flow):
            kept = {ref.buffer for ref in (*unit.out, *dict(unit.rows), unit.test) if ref}
            unit = Control(unit, [schedule(block, kept, sizes) for block in unit.blocks])
        units.append(unit)
    return units[::-1]


def windows_of(unit: Unit) -> list[Ref]:
    """All the memory that it reaches."""
    if isinstance(unit, Kernel):
        return unit.ports + (windows_of(unit.head) if unit.head else [])
    if isinstance(unit, Control):
        inner = [ref for block in unit.blocks for each in block for ref in windows_of(each)]
        return [*inner, *unit.flow.reads, *unit.flow.out, *filter(None, [unit.flow.test])]
    return [*unit.reads, *writes(unit)]
