"""The graph that is compiled: a list of steps that read and write windows of flat buffers.

Note [Windows]
A tensor is a `Ref`: a buffer, an offset and strides. Views and writes in place therefore need no
steps of their own, and nothing is functionalized. Buffers and numbers are known by their *slots*,
which are filled when the graph runs, so equal steps share a program whatever they are given.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

from ..core import dtypes
from ..core.geometry import Shape, contiguous_strides, reshaped_strides
from ..core.op import Op
from ..core.tensor import Spec


class Ref(NamedTuple):
    buffer: int
    offset: int  # in bytes
    shape: Shape
    strides: Shape  # in elements
    dtype: dtypes.dtype

    def reshaped(self, shape: Shape) -> Ref | None:
        strides = reshaped_strides(self.shape, self.strides, shape)
        return None if strides is None else self._replace(shape=shape, strides=strides)

    def narrowed(self, dim: int, start: int, stop: int) -> Ref:
        offset = self.offset + start * self.strides[dim] * self.dtype.itemsize
        shape = (*self.shape[:dim], stop - start, *self.shape[dim + 1 :])
        return self._replace(offset=offset, shape=shape)

    @property
    def transposed(self) -> Ref:
        return self._replace(shape=self.shape[::-1], strides=self.strides[::-1])

    def __str__(self) -> str:
        return f"v{self.buffer}"


class Number(NamedTuple):
    slot: int
    dtype: str  # float64 or int64

    def __str__(self) -> str:
        return f"n{self.slot}"


class Listed(tuple[Any, ...]):
    """An argument that is a list."""


class Map(NamedTuple):
    """`out = formula(*operands)` for each element. An operand may also be a constant."""

    formula: Callable[..., Any]
    operands: tuple[Any, ...]
    dtypes: tuple[str, ...]  # in which the formula takes each
    out: Ref

    @property
    def reads(self) -> list[Ref]:
        return [operand for operand in self.operands if type(operand) is Ref]


class Fold(NamedTuple):
    """A reduction over dims that lie innermost in memory. `out` keeps them."""

    name: str
    source: Ref
    dims: Shape
    out: Ref

    @property
    def reads(self) -> list[Ref]:
        return [self.source]


class Product(NamedTuple):
    a: Ref
    b: Ref
    bias: Ref | None
    out: Ref

    @property
    def reads(self) -> list[Ref]:
        return [self.a, self.b] if self.bias is None else [self.a, self.b, self.bias]


class Call(NamedTuple):
    """An op's own kernel, as eager mode runs it."""

    op: Op
    out: Any  # a `Ref`, or several `Listed`
    args: tuple[Any, ...]
    #: None if it only computes. If it can fail or draws at random: the line that called it.
    origin: str | None
    zeros: str  # tells -0.0 from 0.0, which are equal

    @property
    def reads(self) -> list[Ref]:
        return list(refs_in(self.args))


class Flow(NamedTuple):
    """Control flow over blocks of steps, which leave their results in `out`.

    scan    the block runs `length` times, with each of `rows` a buffer that moves down a `Ref`
    while   the first block sets `test`, and the second runs for as long as that holds
    cond    the first block runs if `test` holds, and otherwise the second
    """

    name: str
    blocks: tuple[tuple[Step, ...], ...]
    reads: tuple[Ref, ...]  # of buffers that were made outside
    out: tuple[Ref, ...]
    test: Ref | None = None
    length: int = 0
    rows: tuple[tuple[Ref, Ref], ...] = ()


Step: TypeAlias = Map | Fold | Product | Call | Flow
_RECORDS = (Map, Fold, Product, Call, Flow)


def refs_in(value: Any) -> Iterator[Ref]:
    if type(value) is Ref:
        yield value
    elif type(value) in (tuple, Listed):
        for item in value:
            yield from refs_in(item)


def writes(step: Step) -> list[Ref]:
    return [step.out] if type(step.out) is Ref else list(refs_in(step.out))


def has_effects(step: Step) -> bool:
    """Whether it must run even if nothing reads its results."""
    if isinstance(step, Flow):
        return any(has_effects(inner) for block in step.blocks for inner in block)
    return isinstance(step, Call) and step.origin is not None


def renamed(value: Any, slots: dict[int, int]) -> Any:
    """A step, or any part of one, with other slots in place of these."""
    kind = type(value)
    if kind is Ref or kind is Number:
        return kind(slots[value[0]], *value[1:]) if value[0] in slots else value
    if kind is tuple or kind is Listed:
        return kind([renamed(item, slots) for item in value])
    return kind(*[renamed(item, slots) for item in value]) if kind in _RECORDS else value


class Graph:
    """Steps, as they are recorded."""

    def __init__(self) -> None:
        self.steps: list[Step] = []
        #: For each slot, its array or number if that is known.
        self.given: list[Any] = []
        #: The bytes of each buffer that the graph itself makes.
        self.sizes: dict[int, int] = {}
        self._numbers: dict[Any, Number] = {}

    def slot(self, value: Any = None) -> int:
        self.given.append(value)
        return len(self.given) - 1

    def buffer(self, nbytes: int) -> int:
        slot = self.slot()
        self.sizes[slot] = nbytes
        return slot

    def new(self, spec: Spec) -> Ref:
        strides = spec.strides or contiguous_strides(spec.shape)
        offset = spec.offset * spec.dtype.itemsize
        return Ref(self.buffer(spec.bytes_needed()), offset, spec.shape, strides, spec.dtype)

    def number(self, value: float) -> Number:
        key = type(value), value or str(value)
        if key not in self._numbers:
            dtype = "float64" if type(value) is float else "int64"
            self._numbers[key] = Number(self.slot(value), dtype)
        return self._numbers[key]
