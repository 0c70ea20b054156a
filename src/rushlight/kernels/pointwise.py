"""Applies a formula to each element of arrays with any strides."""

from __future__ import annotations

import math
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import lru_cache
from operator import mul
from typing import Any

import numpy as np

from .. import settings
from ..jit import loader, maths
from ..jit.complex_values import PARTS, ComplexPointer
from ..jit.language import (
    ELEMENTS,
    Array,
    ArrayHeader,
    Fixed,
    List,
    Pointer,
    Value,
    Variable,
    int64,
    kernel,
    lanes,
    loop,
    parallel_ranges,
)
from . import buffers, casts

Formula = Callable[..., Any]

#: Sizes from which a compiled kernel pays: against one NumPy ufunc, and against several.
LARGE, MEDIUM = 24_000, 2_000
#: The same for a formula that has no ufunc, whose several NumPy calls take 3 µs or more to start.
SMALL = 512
# NumPy takes as long to start on strided or broadcast arrays as to go through _CALL_WORK elements.
# _HOT_WORK of them take about a millisecond.
_CALL_WORK, _HOT_WORK = 3_000, 1_000_000
#: The elements of a row that make one iteration of the parallel loop.
PIECE = 4096
# Among a kernel's operands: where an array or a number goes.
_ARRAY, _NUMBER = object(), object()


def identity(x: Any) -> Any:
    return x


@kernel
def pointwise(
    formula: Formula,
    roles: Fixed,
    layouts: Fixed,
    ndim: Fixed,
    arrays: List,
    geometry: Array,
    numbers: tuple[Value, ...],
) -> None:
    """arrays[0] = formula(...), over the shape geometry[0]. Array n has strides geometry[n + 1]."""
    shape = [geometry[0, axis] for axis in range(ndim[0])]
    starts = [ArrayHeader(arrays[n]).data for n in range(len(layouts))]
    strides = [[geometry[n + 1, axis] for axis in range(ndim[0])] for n in range(len(layouts))]
    counts = [*shape[:-1], (shape[-1] + PIECE - 1) // PIECE]
    fresh: Any = math.prod(shape)  # what is written in place is in the cache already
    for start in starts[1:]:
        fresh = maths.where(start == starts[0], 0, fresh)
    for *outer, piece in positions(counts, math.prod(shape)):
        out, *inputs = (
            _pointer(sum(map(mul, outer, steps), start), name, spacing, steps[-1])
            for start, (name, spacing), steps in zip(starts, layouts, strides)
        )
        repeated = [row[0] if row.spacing == "zero" else None for row in inputs]
        for i in lanes(piece * PIECE, maths.minimum((piece + 1) * PIECE, shape[-1])):
            values = (
                row[i] if one is None else one.spread(i.width) for row, one in zip(inputs, repeated)
            )
            sources = {_ARRAY: values, _NUMBER: iter(numbers)}
            result = formula(*(_operand(role, sources) for role in roles))
            if isinstance(out, ComplexPointer):
                out[i] = result
                out.prefetch(i)
            else:
                out.stream(i, result, fresh)
            for row in inputs:
                row.prefetch(i)


def positions(counts: Sequence[Value], work: Any) -> Iterator[list[Value]]:
    """Every index below `counts`, in parallel. Only a thread's first is found by slow division."""
    for first, stop in parallel_ranges(math.prod(counts), work):
        indices: list[Variable] = []
        rest = first
        for count in reversed(counts):
            indices.insert(0, Variable(rest % count))
            rest = rest // count
        for _ in loop(first, stop):
            yield [index.get() for index in indices]
            carry: Any = 1
            for index, count in zip(reversed(indices), reversed(counts)):
                wraps = index.get() + carry == count
                index.set(maths.where(wraps, 0, index.get() + carry))
                carry = wraps.to(int64)


def _pointer(address: Value, dtype: str, *spacing: Any) -> Any:
    if dtype in PARTS:
        return ComplexPointer(address, PARTS[dtype], *spacing)
    return Pointer(address, ELEMENTS[dtype], *spacing)


def _operand(role: tuple[Any, Any], sources: dict[object, Any]) -> Any:
    kind, detail = role
    if kind is None:
        return detail
    value = next(sources[kind])
    return value if detail in PARTS or value.weak else value.to(ELEMENTS[detail].type)


def join_neighbours(axes: Iterable[list[int]]) -> list[list[int]]:
    """Make one of each run of axes that every array walks evenly: size, then each stride."""
    joined: list[list[int]] = []
    for size, *steps in axes:
        if joined and all(outer == step * size for outer, step in zip(joined[-1][1:], steps)):
            size *= joined.pop()[0]
        joined.append([size, *steps])
    return joined


def merge_axes(shape: tuple[int, ...], strides: list[tuple[int, ...]]) -> list[list[int]]:
    """The fewest axes that walk the arrays in the first one's order: size, then each stride."""
    axes = [list(axis) for axis in zip(shape, *strides) if axis[0] != 1]
    return join_neighbours(sorted(axes, key=lambda axis: -axis[1])) or [[1, *[0] * len(strides)]]


@lru_cache(maxsize=2048)
def _prepare(formula: Formula, signature: tuple[Any, ...]) -> tuple[Callable[..., Any], np.ndarray]:
    """The kernel and the geometry for one combination of operands. The result comes first."""
    full = signature[0][2]
    roles, dtypes, strides, numbers = [], [], [], []
    for wanted, kind, *layout in signature:
        if layout:
            shape, steps = layout
            own = tuple(0 if size == 1 else step for size, step in zip(shape, steps))
            strides.append((0,) * (len(full) - len(shape)) + own)
            dtypes.append(kind)
            roles.append((_ARRAY, wanted.name))
        elif kind in (int, float):
            numbers.append(kind())
            roles.append((_NUMBER, wanted.name))
        else:
            roles.append((None, kind))
    axes = merge_axes(full, strides)
    layouts = Fixed(
        (dtype.name, "unit" if step == dtype.itemsize else "any" if step else "zero")
        for dtype, step in zip(dtypes, axes[-1][1:])
    )
    geometry = np.array(axes, np.int64).T.copy()
    native = pointwise.specialise(
        formula, Fixed(roles[1:]), layouts, Fixed([len(axes)]), [], geometry, tuple(numbers)
    )
    return native, geometry


def _compiled(
    formula: Formula, out: np.ndarray, operands: Sequence[Any], dtypes: Sequence[np.dtype]
) -> tuple[Any, ...] | None:
    """The kernel, its arrays, its geometry and its numbers, unless a dtype has no compiled form."""
    arrays, numbers = [out], []
    signature: list[Any] = [(out.dtype, out.dtype, out.shape, out.strides)]
    for operand, dtype in zip(operands, dtypes):
        if type(operand) is np.ndarray:
            arrays.append(operand)
            signature.append((dtype, operand.dtype, operand.shape, operand.strides))
        elif operand is None or type(operand) is str:
            signature.append((dtype, operand))
        elif type(operand) is complex or (type(operand) is int and operand >= 2**63):
            return None
        else:
            numbers.append(float(operand) if dtype.kind == "f" else int(operand))
            signature.append((dtype, type(numbers[-1])))
    if not all(map(casts.compiled, [*dtypes, *[array.dtype for array in arrays]])):
        return None
    native, geometry = _prepare(formula, tuple(signature))
    return native, arrays, geometry, numbers


def run_compiled(
    formula: Formula, out: np.ndarray, operands: Sequence[Any], dtypes: Sequence[np.dtype]
) -> bool:
    """Run the compiled form, unless a dtype has none. Operands are read as `dtypes` says."""
    found = _compiled(formula, out, operands, dtypes)
    if found is None:
        return False
    native, arrays, geometry, numbers = found
    native(arrays, geometry, *numbers)
    return True


def compiled_launch(
    formula: Formula, out: np.ndarray, operands: Sequence[Any], dtypes: Sequence[np.dtype]
) -> Callable[..., Any] | None:
    """`run_compiled` as `launch(out, *arrays)`, for any arrays that are laid out like these."""
    found = _compiled(formula, out, operands, dtypes)
    if found is None:
        return None
    native, _, geometry, numbers = found
    return listed_launch(native, geometry, *numbers)


def listed_launch(native: Callable[..., Any], *rest: Any) -> Callable[..., Any]:
    """`native([out, *arrays], *rest)` as `launch(out, *arrays)`.

    Its attribute `listed` lets native code make that call itself.
    """

    def launch(*arrays: np.ndarray) -> None:
        native([*arrays], *rest)

    launch.listed = [native, *rest]  # type: ignore[attr-defined]
    return launch


def numpy_launch(
    formula: Formula, out: np.ndarray, operands: Sequence[Any], dtypes: Sequence[np.dtype]
) -> Callable[..., Any] | None:
    """`run_numpy` as such a launch, if the arrays come first and nothing needs converting."""
    count = sum(type(operand) is np.ndarray for operand in operands)
    for operand, dtype in zip(operands[:count], dtypes):
        if type(operand) is not np.ndarray or operand.dtype != dtype:
            return None
    if out.dtype.char not in "fd?" and out.dtype != np.int64:
        return None
    numbers = tuple(map(as_numpy_operand, operands[count:], dtypes[count:]))
    if isinstance(formula, np.ufunc) and out.dtype == dtypes[0]:
        if count == len(operands) == 2:
            return lambda out, a, b: formula(a, b, out=out)
        if count == len(operands) == 1:
            return lambda out, a: formula(a, out)
        return lambda out, *arrays: formula(*arrays, *numbers, out=out)

    def launch(out: np.ndarray, *arrays: np.ndarray) -> None:
        out[...] = formula(*arrays, *numbers)

    return launch if all(dtype.kind != "c" for dtype in dtypes) else None


def compiled_when_hot(
    launch: Callable[..., Any], size: int, prepare: Callable[..., Callable[..., Any] | None]
) -> Callable[..., Any]:
    """`launch` until a kernel would have paid for itself, and then `prepare(out, *arrays)`.

    The two must give the same bits. A program that has no other use for LLVM never loads it here.
    """
    left = 0 if settings.PRECOMPILING else _HOT_WORK // (size + _CALL_WORK)
    listed: list[Any] = []

    def warming(*arrays: np.ndarray) -> None:
        nonlocal launch, left
        left -= 1
        if left <= 0 and loader.is_in_use():
            launch, left = prepare(*arrays) or launch, sys.maxsize
            listed[:] = getattr(launch, "listed", ())
        launch(*arrays)

    warming.listed = listed  # type: ignore[attr-defined]
    return warming if size else launch


def run_arithmetic(formula: Formula, out: np.ndarray, operands: Sequence[Any]) -> bool:
    """`run_compiled` for `+ - * /` on complex arrays of one dtype, followed by any real numbers."""
    arrays = [out, *(operand for operand in operands if type(operand) is np.ndarray)]
    numbers = operands[len(arrays) - 1 :]
    alike = out.dtype.name in PARTS and all(array.dtype == out.dtype for array in arrays)
    if not (alike and all(type(n) in (int, float) for n in numbers) and loader.available()):
        return False
    layouts = [(out.dtype, out.dtype, array.shape, array.strides) for array in arrays]
    native, geometry = _prepare(formula, (*layouts, *[(out.dtype, float)] * len(numbers)))
    native(arrays, geometry, *map(float, numbers))
    return True


@lru_cache(maxsize=2048)
def prepare_alike(
    formula: Formula, dtype: np.dtype, size: int, arrays: int, numbers: int
) -> tuple[Callable[..., Any], np.ndarray]:
    """The kernel and geometry for contiguous arrays of one size and dtype, and then floats."""
    layout = dtype, dtype, (size,), (dtype.itemsize,)
    return _prepare(formula, (layout,) * (arrays + 1) + ((dtype, float),) * numbers)


def as_numpy_operand(operand: Any, dtype: np.dtype) -> Any:
    if type(operand) is np.ndarray:
        return operand if operand.dtype == dtype else casts.cast(operand, dtype)
    if operand is None or type(operand) is str:
        return operand
    if dtype.kind == "f":
        return float(operand.real)
    return complex(operand) if dtype.kind == "c" else casts.from_number(operand, dtype)


def run_numpy(
    formula: Formula, out: np.ndarray, operands: Sequence[Any], dtypes: Sequence[np.dtype]
) -> None:
    """The reference form."""
    casts.assign(out, np.asarray(formula(*map(as_numpy_operand, operands, dtypes))))


def copy(out: np.ndarray, source: np.ndarray) -> None:
    """Broadcast and convert `source` into `out`."""
    if out.size < LARGE or not run_compiled(identity, out, [source], [source.dtype]):
        casts.assign(out, source)


def dense(x: np.ndarray, dtype: np.dtype | None = None) -> np.ndarray:
    """`x`, or a copy of it if it is not C-contiguous or has another dtype."""
    if x.flags.c_contiguous and (dtype is None or dtype == x.dtype):
        return x
    packed = buffers.empty(x.shape, dtype or x.dtype)
    copy(packed, x)
    return packed


def fill(out: np.ndarray, number: complex) -> None:
    copy(out, casts.from_number(number, out.dtype))
