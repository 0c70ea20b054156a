"""What a compiled function has done, in words."""

from __future__ import annotations

from collections import Counter, deque
from collections.abc import Iterator, Sequence
from typing import Any

from ._groups import Kernel
from ._program import Program
from ._scheduling import Control, Unit
from ._steps import Fold, Map, Product, Ref, writes

_MOST_PROGRAMS, _MOST_REASONS = 16, 16


class Report:
    def __init__(self) -> None:
        #: How many calls went each way.
        self.calls = Counter[str]()
        #: Why it was traced, or could not be, the last few times.
        self.reasons: deque[str] = deque(maxlen=_MOST_REASONS)
        self.programs: dict[Program, str] = {}
        self._runs: dict[int, int] = {}

    def ran(self, phase: str, program: Program) -> None:
        if program not in self.programs:
            self.programs = dict([*self.programs.items(), (program, phase)][-_MOST_PROGRAMS:])

    def joined(self, ops: int, tensors: int) -> None:
        self._runs[ops] = tensors

    def lines(self) -> Iterator[str]:
        for way, count in self.calls.items():
            yield f"{count} call{'s' * (count != 1)} {way}"
        yield from self.reasons
        for ops, tensors in self._runs.items():
            yield f"one multi-tensor kernel for {ops} foreach ops on lists of {tensors}"
        for program, phase in self.programs.items():
            yield f"\n{phase}: {program.recorded} steps, {program.room} bytes of temporaries"
            yield from _listing(program.units, "  ")


def _typed(ref: Ref) -> str:
    return f"{ref}: {ref.dtype._name}{list(ref.shape)}"


def _equation(results: Sequence[Ref], name: str, operands: Any) -> str:
    return f"{', '.join(map(_typed, results))} = {name}({', '.join(map(str, operands))})"


def _step(step: Any) -> str:
    if isinstance(step, Map):
        return _equation([step.out], step.formula.__name__, step.operands)
    if isinstance(step, Fold):
        return _equation([step.out], step.name, step.reads)
    name = "product" if isinstance(step, Product) else step.op._opname
    return _equation(writes(step), name, step.reads)


def _listing(units: Sequence[Unit], indent: str) -> Iterator[str]:
    for unit in units:
        if isinstance(unit, Kernel):
            stored = ", ".join(str(unit.ports[port]) for port, _ in unit.recipe.stores)
            title = "product with an epilogue" if unit.head else "kernel"
            yield f"{indent}{title}, which stores {stored}:"
            yield from (f"{indent}  {_step(s)}" for s in filter(None, [unit.head, *unit.steps]))
        elif isinstance(unit, Control):
            for position, block in enumerate(unit.blocks):
                yield f"{indent}{_TITLES[unit.flow.name][position].format(unit.flow)}:"
                yield from _listing(block, indent + "  ")
        else:
            yield indent + _step(unit)


_TITLES = {
    "scan": ["loop of {0.length} trips"],
    "while": ["loop, which tests {0.test} after", "and whose body is"],
    "cond": ["if {0.test}", "else"],
}
