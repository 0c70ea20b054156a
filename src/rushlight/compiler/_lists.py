"""Joins a run of `_foreach_` ops into one multi-tensor kernel.

Unlike other pending work, this writes to tensors that already have values. So whatever touches the
memory of one of its lists first runs it.
"""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from ..core import dtypes, events
from ..core.state import local, override
from ..core.tensor import Tensor
from ..core.tensor_lists import Survey
from ..jit.language import ELEMENTS, as_value
from ..kernels import buffers
from ..kernels.buffers import BYTE
from ..kernels.multi_tensor import ADDRESSES, SIZES, Recipe, interferes
from ..ops.multi_tensor import EVENT, compiled
from ._pending import DEFERRED, Deferred, deliver, pending, pending_storage, root_of

_MOST_OPS = 64


class _Joined(NamedTuple):
    """A formula made of others. Each has operands (kind, which), and the list that it sets."""

    steps: tuple[tuple[Callable[..., Any], tuple[tuple[str, Any], ...], int], ...]
    arguments: tuple[tuple[str, Any], ...]
    results: tuple[int, ...]
    dtype: str

    def __call__(self, *given: Any) -> tuple[Any, ...]:
        values, element = dict(zip(self.arguments, given)), ELEMENTS[self.dtype]
        for formula, roles, target in self.steps:
            result = formula(*[k if kind == "fixed" else values[kind, k] for kind, k in roles])
            values["list", target] = element.widen(element.narrow(as_value(result, element.type)))
        return tuple([values["list", n] for n in self.results])


class Run:
    """Ops on lists that all have the same dtype and shapes."""

    def __init__(self, note: Callable[[int, int, int], None]) -> None:
        self._note, self._lock = note, threading.RLock()
        self._clear()

    def _clear(self) -> None:
        #: The arrays that own the memory of its lists.
        self.roots: set[int] = set()
        self._steps: list[Any] = []
        self._each: list[Any] = []
        self._all: list[float] = []
        self._count = 0
        self._real: dict[bytes, int] = {}  # for the addresses of a list, its number
        self._surveys: dict[int, Survey] = {}
        self._made: dict[int, list[weakref.ref[Any]]] = {}
        self._written: set[int] = set()
        self._shapes: list[Any] = []
        self._dtype: Any = None

    def add(self, formula: Callable[..., Any], operands: Sequence[Any], in_place: bool) -> Any:
        """The results of a valid call on lists of floats, or NotImplemented to have it run now."""
        with self._lock:
            return self._add(formula, operands, in_place)

    def _add(self, formula: Callable[..., Any], operands: Sequence[Any], in_place: bool) -> Any:
        leader = next(each for each in operands if type(each) is list)
        shapes, dtype = [t._rl_shape for t in leader], leader[0]._rl_dtype
        if shapes != self._shapes or dtype is not self._dtype or len(self._steps) >= _MOST_OPS:
            self.flush()
            self._shapes, self._dtype = shapes, dtype
        roles: list[Any] = []
        for position, each in enumerate(operands):
            if type(each) is list:
                if (number := self._find(each, in_place and not position)) is None:
                    return NotImplemented
                roles.append(("list", number))
            elif type(each) is tuple:
                roles.append(("each", len(self._each)))
                self._each.append(each)
            elif isinstance(each, int | float):
                roles.append(("all", len(self._all)))
                self._all.append(float(each))
            else:
                roles.append(("fixed", each))
        if not in_place:
            number, self._count = self._count, self._count + 1
            self._steps.append((formula, tuple(roles), number))
            return self._new(number)
        self._steps.append((formula, tuple(roles), roles[0][1]))
        self._written.add(roles[0][1])
        for t in operands[0]:
            t._rl_counter[0] += 1
        return None

    def _new(self, number: int) -> list[Tensor]:
        dtype, size = self._dtype, self._dtype.itemsize
        storages = [pending_storage(self, number, math.prod(s) * size) for s in self._shapes]
        self._made[number] = list(map(weakref.ref, storages))
        return [
            pending(Deferred, s, shape, None, 0, dtype) for s, shape in zip(storages, self._shapes)
        ]

    def _find(self, tensors: list[Any], is_written: bool) -> int | None:
        """The number of a list, unless it is unlike the others or overlaps one of them."""
        tracks, dtype = local.state.grad_enabled, self._dtype
        for t, shape in zip(tensors, self._shapes):
            fits = isinstance(t, Tensor) and t._rl_shape == shape and t._rl_dtype is dtype
            if not fits or t._rl_strides is not None or (tracks and t._rl_requires_grad):
                return None
        storages = [t._rl_storage for t in tensors]
        if any(type(t) in DEFERRED for t in tensors):
            link: Any = type(tensors[0]) in DEFERRED and storages[0].link
            made = self._made[link[1]] if link and link[0] is self else ()
            whole = made and all(held() is s for held, s in zip(made, storages))
            return link[1] if whole and not any(t._rl_offset for t in tensors) else None
        if not all(storage is None or storage._resizable for storage in storages):
            return None
        with override(recorder=None):
            survey = Survey([tensors], (dtype,), (0,) * is_written)
        if survey.skipped:
            return None
        key = survey.table[ADDRESSES].tobytes()
        number = self._real.get(key, self._count)
        surveys = self._surveys | {number: survey}
        written = [
            n for n, k in enumerate(surveys) if k in self._written or (k == number and is_written)
        ]
        is_news = number == self._count or (is_written and number not in self._written)
        if written and is_news:
            table = _table([each.table[ADDRESSES] for each in surveys.values()], survey)
            if interferes(table.tobytes(), (dtype.itemsize,) * len(surveys), tuple(written)):
                return None
        if number == self._count:
            self._count, self._real[key], self._surveys = number + 1, number, surveys
            self.roots.update([id(root_of(t._rl_array)) for t in tensors])
        return number

    def flush(self) -> None:
        with self._lock:
            if self._steps:
                self._launch()
            if self._dtype is not None:
                self._clear()

    def _launch(self) -> None:
        dtype, survey = self._dtype, next(iter(self._surveys.values()))
        rows = {number: each.table[ADDRESSES] for number, each in self._surveys.items()}
        filled: list[Any] = []
        for number, held in self._made.items():
            storages = [storage() for storage in held]
            if any(storage is not None for storage in storages):
                sizes = [(size * dtype.itemsize,) for size in survey.table[SIZES, :-1].tolist()]
                arrays = buffers.empties(sizes, BYTE)
                rows[number] = np.array([*(a.__array_interface__["data"][0] for a in arrays), 0])
                filled += zip(storages, arrays)
        places = list(rows)
        results = tuple(n for n in places if n in self._written or n in self._made)
        scalars = [("each", k) for k in range(len(self._each))] + [
            ("all", k) for k in range(len(self._all))
        ]
        lists = [("list", number) for number in self._surveys]
        formula: Any = _Joined(tuple(self._steps), (*lists, *scalars), results, dtype._name)
        arguments = (*(("list", j) for j in range(len(lists))), *scalars)
        written = tuple(map(places.index, results))
        recipe = Recipe(formula, arguments, (), (dtype._name,) * len(places), written)
        each = [np.array(self._each, float)] if self._each else []
        if results and survey.elements:
            kind = dtypes.float64._numpy if each else None
            native = compiled(recipe, kind, (float,) * len(self._all), False)
            work = survey.elements * (len(places) + 1) // 2
            events.timed(EVENT, native, _table([*rows.values()], survey), *each, *self._all, work)
        passes = sum(1 + [kind for kind, _ in roles].count("list") for _, roles, _ in self._steps)
        saved = (passes - len(lists) - len(results)) * survey.elements * dtype.itemsize
        self._note(len(self._steps), len(self._shapes), saved)
        self._steps = []
        for storage, array in filled:
            if storage is not None:
                deliver(storage, array)


def _table(addresses: list[np.ndarray], like: Survey) -> np.ndarray:
    return np.vstack([like.table[:ADDRESSES], *addresses])
