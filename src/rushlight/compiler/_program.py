"""Turns scheduled steps into a tape, and runs it.

Note [Borrowed windows]
Kernels are given tables and arrays that are made once. The tape points them at each run's memory
just before their call, so between runs they dangle, and only the tape may use them. A traceback can
hold them, so a tape that fails keeps its memory and is not run again.
"""

from __future__ import annotations

import ctypes
import itertools
from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any, TypeVar

import numpy as np

from ..core import dtypes
from ..core.events import timed
from ..jit.pool import thread_count
from ..kernels import buffers, fused, tape
from ..kernels.products import launch as products
from ..kernels.quiet import quiet
from ._groups import Kernel
from ._scheduling import Control, Unit, schedule, windows_of
from ._splitting import split_at_seams
from ._steps import Call, Graph, Listed, Product, Ref, Step

T = TypeVar("T")
#: The name of a run in a profile.
EVENT = "compiled_graph"
_LARGEST_HELD = 1 << 14  # bytes of temporaries that each of hundreds of cached programs may keep
_Anywhere = ctypes.c_char * (1 << 56)


def _offsets(units: Sequence[Unit], sizes: dict[int, int]) -> tuple[dict[int, int], int]:
    """A place in one block for each of these buffers, which they share where their lives allow."""
    uses = [{ref.buffer: None for ref in windows_of(unit) if ref.buffer in sizes} for unit in units]
    last = {buffer: n for n, used in enumerate(uses) for buffer in used}
    offsets: dict[int, int] = {}
    taken: list[tuple[int, int, int]] = []  # the start, end and buffer, in order
    total = 0
    for n, used in enumerate(uses):
        taken = [entry for entry in taken if last[entry[2]] >= n]
        for buffer in used:
            if buffer not in offsets:
                size, start, place = buffers.padded(sizes[buffer]), 0, 0
                while place < len(taken) and taken[place][0] < start + size:
                    start, place = taken[place][1], place + 1
                taken.insert(place, (start, start + size, buffer))
                offsets[buffer], total = start, max(total, start + size)
    return offsets, total


class Program:
    """`homes` gives a slot and an offset for buffers that lie inside others."""

    def __init__(
        self,
        graph: Graph,
        steps: Sequence[Step],
        live: Collection[int],
        homes: dict[int, tuple[int, int]] | None = None,
    ) -> None:
        sizes, spare = dict(graph.sizes), itertools.count(2 * len(graph.given) + 2)
        self.units = schedule(split_at_seams(steps, live, sizes, spare), live, sizes)
        self.recorded, self.homes = len(steps), dict(homes or {})
        temporaries = {b: n for b, n in sizes.items() if b not in live and b not in self.homes}
        offsets, self.room = _offsets(self.units, temporaries)
        self.slots = len(graph.given)
        self.homes |= {buffer: (self.slots, offset) for buffer, offset in offsets.items()}
        self._idle: list[_Tape] = []

    def run(self, given: list[Any]) -> None:
        """`given` has an array or a number, or else None, for each slot. This lengthens it."""
        try:
            runner = self._idle.pop()
        except IndexError:  # it is the first run, or another thread has the tape
            runner = _Tape(self)
        if runner.threads != thread_count():
            runner = _Tape(self)
        room = buffers.borrowed(self.room) if runner.room is None else runner.room
        given += room, products.workspace()
        try:
            timed(EVENT, quiet().run, runner.play, *runner.parts, given)
        except BaseException as error:
            runner.memory.kept = given  # type: ignore[attr-defined]
            if origin := runner.origins.get(int(runner.parts[-1][-1])):
                error.add_note(f"It was raised by the compiled form of\n{origin}")
            raise
        self._idle.append(runner)


class _Tape:
    def __init__(self, program: Program) -> None:
        self._homes, self._workspace = program.homes, program.slots + 1
        self._slots = program.slots + 2
        self._rows: list[list[int]] = []
        self._patches: list[tuple[int, int, int]] = []
        self._calls: list[list[Any]] = []
        self._held = _Hidden()
        self._start, self.threads = 0, thread_count()
        self.origins: dict[int, str] = {}
        self.memory = _Anywhere.from_address(buffers.ALIGNMENT)
        self.room = (
            None if program.room > _LARGEST_HELD else buffers.aligned(program.room, buffers.empty)
        )
        self._add_all(program.units)
        rows, patches = (
            np.array(values, np.int64).reshape(-1, width)
            for values, width in ((self._rows, 4), (self._patches, 3))
        )
        self.play = tape.player()
        self.parts = rows, patches, self._calls, np.zeros(self._slots + 1, np.int64)

    def _home(self, ref: Ref) -> tuple[int, int]:
        slot, start = self._homes.get(ref.buffer, (ref.buffer, 0))
        return slot, start + ref.offset

    def _window(self, ref: Ref) -> np.ndarray:
        strides = None if 0 in ref.shape else [n * ref.dtype.itemsize for n in ref.strides]
        array = np.ndarray(ref.shape, ref.dtype._numpy, self.memory, 0, strides)  # type: ignore[arg-type]
        self._patches.append((id(array) + object.__basicsize__, *self._home(ref)))
        self._held.append(array)
        return array

    def _call(self, function: Any, *args: Any) -> None:
        """Call it after the patches that have been made since the last call."""
        self._rows.append([tape.CALL, len(self._calls), self._start, len(self._patches)])
        self._calls.append(_Hidden([function, args]))
        self._start = len(self._patches)

    def _add_all(self, units: Iterable[Unit]) -> None:
        for unit in units:
            if isinstance(unit, Kernel):
                table = self._table(unit)
                if not (unit.head and self._product(unit.head, unit, table)):
                    self._call(fused.compiled(unit.recipe), table)
            elif isinstance(unit, Product):
                self._product(unit)
            elif isinstance(unit, Call):
                self._op(unit)
            else:
                self._control(unit)

    def _table(self, kernel: Kernel) -> np.ndarray:
        words, axes = [0, *kernel.shape], len(kernel.shape)
        for port in kernel.ports:
            words += [0, *(stride * port.dtype.itemsize for stride in port.strides)]
        table = np.array(words + [0] * len(kernel.numbers), np.int64)
        start = table.ctypes.data
        for n, port in enumerate(kernel.ports):
            self._patches.append((start + 8 * fused.port_at(axes, n), *self._home(port)))
        for n, slot in enumerate(kernel.numbers, len(words)):
            self._patches.append((start + 8 * n, slot, 0))
        self._held.append(table)
        return table

    def _product(self, step: Product, then: Kernel | None = None, table: Any = None) -> bool:
        """Returns whether the product's own kernel runs the epilogue."""
        a, b, *bias = map(self._window, step.reads)
        out = self._window(step.out)
        native = products.native_for(a, b, out, *bias)
        if native is None:
            self._call(products.product, a, b, out, *bias)
            return False
        if then is not None:
            table[0] = fused.epilogue(then.recipe)
        size = products.workspace().shape
        workspace = self._window(Ref(self._workspace, 0, size, (1,), dtypes.uint8))
        arrays = [workspace, out, a, b, *bias]
        self._call(native, arrays, self.threads, 0 if then is None else table.ctypes.data)
        return True

    def _op(self, step: Call) -> None:
        windows: dict[Ref, np.ndarray] = {}

        def thawed(value: Any) -> Any:
            if type(value) is Ref:  # kernels know a write in place by `out is x`
                return (
                    windows[value]
                    if value in windows
                    else windows.setdefault(value, self._window(value))
                )
            return list(map(thawed, value)) if type(value) is Listed else value

        if step.origin:
            self.origins[len(self._calls)] = step.origin
        self._call(step.op.kernel_rule, thawed(step.out), *map(thawed, step.args))

    def _control(self, unit: Control) -> None:
        flow, rows = unit.flow, self._rows
        if flow.test is None:
            counter, self._slots = self._slots, self._slots + 1
            rows.append([tape.COUNT, counter, flow.length, 0])
            rows += [[tape.POINT, row.buffer, *self._home(whole)] for row, whole in flow.rows]
            top = len(rows)
            self._add_all(unit.blocks[0])
            for row, whole in flow.rows:
                step = whole.strides[0] * whole.dtype.itemsize
                rows.append([tape.POINT, row.buffer, row.buffer, step])
            rows.append([tape.REPEAT, counter, top, 0])
            return
        (first, second), (slot, offset), top = unit.blocks, self._home(flow.test), len(rows)
        branch, jump = [tape.UNLESS, slot, 0, offset], [tape.JUMP, 0, top, 0]
        self._add_all(first if flow.name == "while" else ())
        rows.append(branch)
        self._add_all(second if flow.name == "while" else first)
        rows.append(jump)
        branch[2] = len(rows)
        if flow.name == "cond":
            self._add_all(second)
            jump[2] = len(rows)


class _Hidden(list[Any]):
    """Keeps a debugger from printing windows."""

    __repr__ = object.__repr__


class Bounded(dict[Any, Any]):
    """A cache that forgets its oldest entries."""

    most = 256

    def find(self, key: Any, make: Callable[[], T]) -> T:
        found: T | None = self.get(key)
        if found is None:
            found = self.keep(key, make())
        return found

    def keep(self, key: Any, value: T) -> T:
        if len(self) >= self.most:
            for old in list(self)[: self.most // 8]:
                self.pop(old, None)
        self[key] = value
        return value


PROGRAMS = Bounded()


def cached_program(graph: Graph, live: tuple[int, ...]) -> Program:
    key = tuple(graph.steps), live, len(graph.given), tuple(graph.sizes.items())
    return PROGRAMS.find(key, lambda: Program(graph, graph.steps, live))
