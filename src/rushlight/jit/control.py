"""Loops, branches and the variables that carry values through them.

A kernel's Python runs once, to be traced. A `for` over `range` therefore unrolls, and a `for` over
`loop`, `lanes` or `parallel` emits a native loop. Do not `break` out of those.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import NamedTuple

from .builder import Function, KernelError, active
from .values import (
    Operand,
    Type,
    Value,
    as_value,
    boolean,
    emit,
    int32,
    int64,
    intrinsic,
    lane_numbers,
    select,
)

#: Elements below which a loop keeps the GIL and stays on its thread. Waking a spinning worker
#: takes about as long as a pointwise op on this many float32 values in the cache.
PARALLEL_WORK = 24_000

#: The symbol of the word that holds the thread pool's entry point, or zero for one thread.
POOL_SYMBOL = "rushlight_pool"


class Variable:
    """A scalar or vector that changes as a loop runs."""

    def __init__(self, initial: Operand, type: Type | None = None, lanes: int = 1) -> None:
        value = as_value(initial, type)
        self.type, self.lanes = value.type, max(lanes, value.lanes)
        self._function = active().function
        self._slot = active().stack_slot(self.type.llvm(self.lanes))
        self.set(value)

    def _place(self) -> str:
        if active().function is not self._function:
            raise KernelError("threads cannot share a Variable; make it inside the parallel loop")
        return self._slot

    def get(self) -> Value:
        return emit(
            f"load {self.type.llvm(self.lanes)}, ptr {self._place()}", self.type, self.lanes
        )

    def set(self, value: Operand) -> None:
        active().do(
            f"store {as_value(value, self.type).spread(self.lanes).typed} ptr {self._place()}"
        )


@contextmanager
def when(condition: Value) -> Iterator[None]:
    """Run the block only if the scalar `condition` holds."""
    builder = active()
    then, after = builder.name("then"), builder.name("after")
    builder.do(f"br {condition.to(boolean).typed} label %{then}, label %{after}")
    builder.label(then)
    with builder.scope():
        yield
    builder.do(f"br label %{after}")
    builder.label(after)


@contextmanager
def repeat_while(condition: Callable[[], Value]) -> Iterator[None]:
    """Run the block for as long as `condition()` holds."""
    builder = active()
    head = builder.name("head")
    builder.do(f"br label %{head}")
    builder.label(head)
    with when(condition()):
        yield
        builder.leave(f"br label %{head}")


def loop(start: Operand, stop: Operand | None = None, step: Operand = 1) -> Iterator[Value]:
    """`range`, with a positive step, as a native loop."""
    if stop is None:
        start, stop = 0, start
    position, end = Variable(start, int64), stop
    with repeat_while(lambda: position.get() < end):
        index = position.get()
        yield index
        position.set(index + step)


class Lanes(NamedTuple):
    """An index for `width` neighbouring elements, of which `mask` marks those in range."""

    start: Value
    width: int
    mask: Value | None = None

    def shifted(self, distance: Operand) -> Lanes:
        return Lanes(self.start + distance, self.width, self.mask)

    def only_if(self, condition: Value) -> Lanes:
        """These lanes, or none of them."""
        live = condition.spread(self.width)
        return Lanes(self.start, self.width, live if self.mask is None else self.mask & live)

    @property
    def positions(self) -> Value:
        """The index of each lane."""
        return self.start + lane_numbers(self.width, int64)


def first_lanes(start: Operand, count: Operand, width: int = 0) -> Lanes:
    """One vector at `start`, of which the first `count` lanes are in range."""
    width = width or vector_width()
    count = as_value(count, int64)
    live = lane_numbers(width) < select(count < width, count, width).to(int32)
    return Lanes(as_value(start, int64), width, live)


def vector_width() -> int:
    """How many elements one step of `lanes` covers."""
    return active().target.width


def lanes(start: Operand, stop: Operand | None = None, unroll: int = 1) -> Iterator[Lanes]:
    """`range` a vector at a time, ending with a masked tail. Only innermost loops may use it."""
    if stop is None:
        start, stop = 0, start
    builder, width = active(), vector_width()
    position, end = as_value(start, int64), as_value(stop, int64)
    for copies in (unroll, 1) if unroll > 1 else (1,):
        step = copies * width
        assert step & (step - 1) == 0, "unroll must be a power of two"
        finish = position + (intrinsic("smax", end - position, 0) & -step)
        for index in loop(position, finish, step):
            for builder.copy in range(copies):
                yield Lanes(index + builder.copy * width, width)
        builder.copy, position = 0, finish
    with when(position < end):
        tail = first_lanes(position, end - position)
        assert tail.mask is not None
        builder.mask = tail.mask.ref
        yield tail
        builder.mask = None


class Reduction:
    """Folds the vectors of a `lanes` loop with `combine`, in an order fixed by the sizes.

    Each copy of an unrolled loop has its own partial result, so that they overlap in the pipeline.
    """

    def __init__(
        self, type: Type, combine: Callable[[Value, Value], Value], identity: float, copies: int = 1
    ) -> None:
        self._combine, self._identity = combine, identity
        self._parts = [Variable(identity, type, vector_width()) for _ in range(copies)]

    def reset(self) -> None:
        for part in self._parts:
            part.set(self._identity)

    def update(self, step: Callable[[Value], Value]) -> None:
        """Replace the partial result with `step` of it, in the live lanes."""
        builder = active()
        part = self._parts[builder.copy % len(self._parts)]
        old = part.get()
        new = step(old)
        part.set(select(Value(builder.mask, boolean, old.lanes), new, old) if builder.mask else new)

    def include(self, vector: Value) -> None:
        self.update(lambda old: self._combine(old, vector.to(old.type)))

    def vector(self) -> Value:
        """The result of each lane."""
        result = self._parts[0].get()
        for part in self._parts[1:]:
            result = self._combine(result, part.get())
        return result

    def result(self) -> Value:
        return fold(self.vector(), self._combine)


class Sum(Reduction):
    """A running total: `total += vector` inside the loop, `total.result()` after it."""

    def __init__(self, type: Type, copies: int = 1) -> None:
        super().__init__(type, Value.__add__, 0, copies)

    def __iadd__(self, vector: Value) -> Sum:
        self.include(vector)
        return self

    def add_product(self, a: Value, b: Value) -> None:
        """`total += a * b`, in one instruction where the CPU has it."""
        self.update(lambda old: intrinsic("fmuladd", a, b, old))


def fold(vector: Value, combine: Callable[[Value, Value], Value] = Value.__add__) -> Value:
    """Combine a vector's lanes into a scalar, halving it each step."""
    while vector.lanes > 1:
        half = vector.lanes // 2
        vector = combine(vector.pick(*range(half)), vector.pick(*range(half, 2 * half)))
    return vector


def parallel(count: Operand, work: Operand) -> Iterator[Value]:
    """`range(count)`, shared among the threads if the whole loop touches enough elements.

    Iterations must be independent. A kernel cuts its work by size alone, so that its result does
    not depend on the number of threads.
    """
    for start, stop in parallel_ranges(count, work):
        yield from loop(start, stop)


def parallel_ranges(count: Operand, work: Operand) -> Iterator[tuple[Value, Value]]:
    """`parallel`, for loops that have something to set up once for a run of iterations."""
    builder = active()
    if builder.function.parent:
        raise KernelError("parallel loops do not nest")
    name = builder.name("@task")
    header = f"internal void {name}(ptr noalias %captures, i64 %start, i64 %stop) noinline"
    task = Function(header, parent=builder.function)
    with builder.scope(task):
        yield Value("%start", int64), Value("%stop", int64)
        builder.do("ret void")

    captures = builder.stack_slot(f"[{len(task.captures)} x i64]")
    for position, (register, (llvm_type, _)) in enumerate(task.captures.items()):
        place = builder.let(f"getelementptr i64, ptr {captures}, i64 {position}")
        builder.do(f"store {llvm_type} {register}, ptr {place}")
    _launch(name, captures, as_value(count, int64), as_value(work, int64))


def _launch(task: str, captures: str, count: Value, work: Value) -> None:
    builder = active()
    pool = builder.address_of(POOL_SYMBOL)
    alone = f"call void {task}(ptr {captures}, i64 0, i64 {count.ref})"
    with when(work < PARALLEL_WORK):
        builder.do(alone)
    with when(work >= PARALLEL_WORK):
        thread_state = builder.call("PyEval_SaveThread", "ptr")
        entry = emit(f"load atomic i64, ptr {pool} acquire, align 8", int64)
        shared = (entry != 0) & (count > 1)
        with when(shared):
            run = builder.let(f"inttoptr i64 {entry.ref} to ptr")
            builder.do(
                f"call void {run}(ptr {task}, ptr {captures}, i64 {count.ref}, i64 {work.ref})"
            )
        with when(~shared):
            builder.do(alone)
        builder.call("PyEval_RestoreThread", "void", ("ptr", thread_state))
