"""A recurrent layer's pass over whole sequences, forward and backward.

Operands have a row for each step of each sequence, a step's rows together, as in a packed sequence.
A *plan* lists the first row and the row count of each step in the order taken, between two empty
steps. The hidden state's weight is packed once a pass, into a panel for each group of units, and a
task takes a group's product and its gates together, while they are in its cache.

The forward pass leaves the squashed `gates`, and in `saved` the hidden state that each row started
from. An LSTM saves its cell beside that, and a GRU what the reset gate scales.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from ..jit import maths, target
from ..jit.language import Array, Value, kernel, lanes, loop, parallel, when
from ..jit.pool import thread_count
from . import buffers, transposing
from .blocks import Block, multiply, pieces
from .products.launch import product
from .sums import sum_leading

GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}
SAVED = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 2, "LSTM": 2}

_CACHED = 768 << 10  # bytes of weight that every thread can keep in its own cache
_TALLEST = 48  # sequences in a task
_TALL = 8  # sequences hide the time to fetch a weight that many times as large from a shared cache
_GATE_COST = 64  # a gate takes about as long as this many multiply-adds
_PRODUCTS_A_STEP = 16  # multiply-adds that take as long as an element of a simple pointwise op


def _sigmoid(x: Value) -> Any:
    return 1 / (1 + maths.exp(-x))


def _step(mode: str, fresh: Any, kept: Any, carry: Any) -> tuple[list[Any], list[Any]]:
    """The gates and the next state, from both projections and the last part of the state."""
    if mode == "GRU":
        reset, update = (_sigmoid(fresh[n] + kept[n]) for n in range(2))
        new = maths.tanh(fresh[2] + reset * kept[2])
        return [reset, update, new], [new + update * (carry - new)]
    sums = [a + b for a, b in zip(fresh, kept)]
    if mode == "LSTM":
        admit, retain, emit = (_sigmoid(sums[n]) for n in (0, 1, 3))
        new = maths.tanh(sums[2])
        cell = retain * carry + admit * new
        return [admit, retain, new, emit], [emit * maths.tanh(cell), cell]
    out = maths.maximum(sums[0], 0) if mode == "RNN_RELU" else maths.tanh(sums[0])
    return [out], [out]


def _step_back(mode: str, gates: Any, saved: Any, grads: Any) -> tuple[list[Any], list[Any]]:
    """The gradients of the gates' sums, and of the state apart from its projection."""
    grad = grads[0]
    if mode == "GRU":
        reset, update, new = gates
        to_new = grad * (1 - update) * (1 - new * new)
        to_reset = to_new * saved[1] * reset * (1 - reset)
        return [to_reset, grad * (saved[0] - new) * update * (1 - update), to_new], [grad * update]
    if mode == "LSTM":
        admit, retain, new, emit = gates
        shown = maths.tanh(retain * saved[1] + admit * new)
        to_cell = grads[1] + grad * emit * (1 - shown * shown)
        to_gates = [
            to_cell * new * admit * (1 - admit),
            to_cell * saved[1] * retain * (1 - retain),
            to_cell * admit * (1 - new * new),
            grad * shown * emit * (1 - emit),
        ]
        return to_gates, [0, to_cell * retain]
    (out,) = gates
    return [maths.where(out <= 0, 0, grad) if mode == "RNN_RELU" else grad * (1 - out * out)], [0]


class _Task(NamedTuple):
    """Part of a step: sequences from `top` to `bottom`, and units from `left` to `right`."""

    step: Value
    group: Value
    top: Value
    bottom: Value
    left: Value
    right: Value


def _tasks(plan: Array, panels: Array, batch: Value, width: Value, cut: Any) -> Iterator[_Task]:
    """Threads meet after `stride` steps. A task takes `span` groups of `height` sequences."""
    (stride, span, height, work), end = cut, plan.shape[0] - 1
    blocks, units = pieces(batch, height), panels.shape[3]
    for first in loop(1, end, stride):
        for task in parallel(pieces(width, units) // span * blocks, work):
            top, leftmost = task % blocks * height, task // blocks * span
            for step in loop(first, first + stride):
                bottom = maths.minimum(top + height, plan[step, 1])
                for group in loop(leftmost, leftmost + span):
                    right = maths.minimum((group + 1) * units, width)
                    yield _Task(step, group, top, bottom, group * units, right)


def _project(out: Array, source: Block, panels: Array, task: _Task, bottom: Value) -> None:
    """out[n, part] = source[n] @ panels[:, part], for a task's units and sequences to `bottom`."""
    shape = bottom - task.top, panels.shape[2], task.right - task.left
    for part in loop(panels.shape[1]):
        sums = Block(out.row(task.top, part).at(task.left), out.strides[0])
        multiply(sums, source.at(task.top), Block.of(panels, task.group, part), shape, thin=True)


@kernel
def _advance(
    mode: str, gates: Array, saved: Array, hidden: Array, finals: tuple[Array, ...], bias: Array,
    kept: Array, panels: Array, plan: Array, cut: Any,
) -> None:  # fmt: skip
    """`gates` starts as the projected input. Without panels, `kept` is the one step's product."""
    batch, width = finals[0].shape
    for task in _tasks(plan, panels, batch, width, cut):
        first, onward, going_on = plan[task.step, 0], plan[task.step + 1, 0], plan[task.step + 1, 1]
        with when(panels.shape[0] > 0):
            _project(kept, Block.of(saved, 0).at(first), panels, task, task.bottom)
        for n in loop(task.top, task.bottom):
            row, nexts = first + n, [final.row(n) for final in finals]
            for part, place in enumerate(nexts):
                later = saved.row(part, onward + n).address
                place.address = maths.where(n < going_on, later, place.address)
            for c in lanes(task.left, task.right):
                places = [c.shifted(gate * width) for gate in range(GATES[mode])]
                own = [kept[n, gate, c] + bias[place] for gate, place in enumerate(places)]
                fresh, carry = [gates[row, p] for p in places], saved[len(finals) - 1, row, c]
                squashed, state = _step(mode, fresh, own, carry)
                for p, value in zip(places, squashed):
                    gates[row, p] = value
                for place, value in zip(nexts, state):
                    place[c] = value
                hidden[row, c] = state[0]
                if mode == "GRU":
                    saved[1, row, c] = own[2]


@kernel
def _retreat(
    mode: str, gates: Array, saved: Array, grad: Array, carried: tuple[Array, ...], to_fresh: Array,
    to_kept: Array, through: Array, panels: Array, plan: Array, cut: Any,
) -> None:  # fmt: skip
    """Take `carried` from the gradient of the final state to that of the start, less a product."""
    batch, width = carried[0].shape
    for task in _tasks(plan, panels, batch, width, cut):
        first, later, went_on = plan[task.step, 0], plan[task.step - 1, 0], plan[task.step - 1, 1]
        source = Block.of(to_kept).at(later)
        _project(through, source, panels, task, maths.minimum(task.bottom, went_on))
        for n in loop(task.top, task.bottom):
            row = first + n
            for c in lanes(task.left, task.right):
                places = [c.shifted(gate * width) for gate in range(GATES[mode])]
                grads, squashed = [t[n, c] for t in carried], [gates[row, p] for p in places]
                grads[0] += grad[row, c] + maths.where(n < went_on, through[n, 0, c], 0)
                before = [saved[part, row, c] for part in range(SAVED[mode])]
                slopes, earlier = _step_back(mode, squashed, before, grads)
                for gate, (p, slope) in enumerate(zip(places, slopes)):
                    to_fresh[row, p] = slope
                    if mode == "GRU":
                        to_kept[row, p] = slope * squashed[0] if gate == 2 else slope
                for t, value in zip(carried, earlier):
                    t[n, c] = value


@lru_cache(maxsize=64)
def _plan(sizes: tuple[int, ...], reverse: bool) -> tuple[np.ndarray, Any]:
    """The plan, and what selects the row at which each sequence starts."""
    counts = np.array(sizes, np.int64)
    firsts, plan = counts.cumsum() - counts, np.zeros((len(sizes) + 2, 2), np.int64)
    plan[1:-1] = np.stack([firsts, counts], 1)[:: -1 if reverse else 1]
    if plan[1, 1] == sizes[0]:
        return plan, slice(plan[1, 0], plan[1, 0] + sizes[0])
    sequences = np.arange(sizes[0])
    return plan, firsts[np.searchsorted(-counts, -sequences) - 1] + sequences


def _panels(matrices: np.ndarray, steps: int) -> np.ndarray:
    """(parts, depth, units) as (groups, parts, depth, a tile's units). One step needs no groups."""
    (parts, depth, width), cpu = matrices.shape, target.current()
    units = cpu.width * cpu.registers // 2 // matrices.itemsize
    whole, rest = divmod(width, units) if steps > 1 else (0, 0)
    panels = buffers.empty((whole + bool(rest), parts, depth, units), matrices.dtype)
    if whole:
        groups = matrices[..., : whole * units].reshape(parts, depth, whole, units)
        transposing.copy(panels[:whole], groups.transpose(2, 0, 1, 3))
    if rest:
        panels[whole] = 0
        transposing.copy(panels[whole, ..., :rest], matrices[..., whole * units :])
    return panels


def _cut(panels: np.ndarray, weight: np.ndarray, steps: int, batch: int) -> tuple[int, ...]:
    """For `_tasks`. Threads share the sequences of a small layer, and the units of a large one."""
    threads, (gates, width) = thread_count(), weight.shape
    groups = pieces(width, panels.shape[3])
    work = batch * gates * (width * (steps > 1) + _GATE_COST) // _PRODUCTS_A_STEP
    by_sequence = weight.nbytes <= _CACHED * (_TALL if batch >= _TALL * threads else 1)
    teams = threads if by_sequence else pieces(threads, groups)
    height = pieces(batch, teams * pieces(batch, teams * _TALLEST))
    if by_sequence:
        return steps, groups, height, steps * work
    return 1, 1, height, max(work, weight.size // 4)


def _sums(panels: np.ndarray, batch: int, width: int) -> np.ndarray:
    """Room for `_project`."""
    _, parts, _, units = panels.shape
    return buffers.empty((batch, parts, pieces(width, units) * units), panels.dtype)


def _rows(x: np.ndarray) -> np.ndarray:
    """`x` as a contiguous matrix."""
    return transposing.dense(x).reshape(-1, x.shape[-1])


def sweep(
    mode: str, results: Sequence[Any], x: np.ndarray, start: Sequence[np.ndarray], weights: Any,
    sizes: tuple[int, ...], reverse: bool,
) -> None:  # fmt: skip
    """Fill the hidden states, the final hidden state and cell, the gates and `saved`."""
    hidden, *finals, gates, saved = results
    w_input, w_state, b_input, b_state = weights
    (plan, starts), (batch, width), parts = _plan(sizes, reverse), start[0].shape, GATES[mode]
    product(_rows(x), w_input.T, gates, b_input)
    for part, values in enumerate(start):
        saved[part, starts] = values
    panels = _panels(w_state.reshape(parts, width, width).mT, len(sizes))
    if len(panels):
        kept = _sums(panels, batch, width)
    else:
        kept = product(saved[0], w_state.T, buffers.empty(gates.shape, x.dtype))
        kept = kept.reshape(batch, parts, width)
    bias = np.zeros(parts * width, x.dtype) if b_state is None else np.ascontiguousarray(b_state)
    outputs, cut = tuple(finals[: len(start)]), _cut(panels, w_state, len(sizes), batch)
    _advance(mode, gates, saved, _rows(hidden), outputs, bias, kept, panels, plan, cut)


def sweep_back(
    mode: str, grads: Sequence[Any], needs: Sequence[bool], x: np.ndarray, w_input: np.ndarray,
    w_state: np.ndarray, gates: np.ndarray, saved: np.ndarray, sizes: tuple[int, ...],
    reverse: bool,
) -> list[np.ndarray | None]:  # fmt: skip
    """The needed gradients of `x`, the hidden state, the cell, both weights and both biases.

    `grads` has those of the hidden states and of each part of the final state, or None.
    """
    (plan, starts), batch, width, dtype = _plan(sizes, reverse), sizes[0], saved.shape[2], x.dtype
    if grads[0] is None:
        grad = np.ndarray(saved.shape[1:], dtype, np.zeros(width, dtype), 0, (0, dtype.itemsize))
    else:
        grad = _rows(grads[0])
    carried = tuple(np.zeros((batch, width), dtype) if g is None else g.copy() for g in grads[1:])
    to_fresh = to_kept = buffers.empty(gates.shape, dtype)
    if mode == "GRU":
        to_kept = buffers.empty(gates.shape, dtype)
    panels, saved = _panels(w_state[None], len(sizes)), np.ascontiguousarray(saved)
    _retreat(
        mode, _rows(gates), saved, grad, carried, to_fresh, to_kept, _sums(panels, batch, width),
        panels, plan[::-1], _cut(panels, w_state, len(sizes), batch),
    )  # fmt: skip

    def times(a: np.ndarray, b: np.ndarray, bias: np.ndarray | None = None) -> np.ndarray:
        return product(a, b, buffers.empty((len(a), b.shape[1]), dtype), bias)

    def total(rows: np.ndarray) -> np.ndarray:
        sum_leading(out := np.empty(rows.shape[1], dtype), rows)
        return out

    return [
        times(to_fresh, w_input).reshape(x.shape) if needs[0] else None,
        times(to_kept[starts], w_state, carried[0]) if needs[1] else None,
        carried[-1] if needs[2] else None,
        times(to_fresh.T, _rows(x)) if needs[3] else None,
        times(to_kept.T, saved[0]) if needs[4] else None,
        total(to_fresh) if needs[5] else None,
        total(to_kept) if needs[6] else None,
    ]
