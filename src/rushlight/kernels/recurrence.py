"""A recurrent layer's pass over a whole sequence, forward and backward.

Each step is one matrix product and one kernel. A step's formulas take lists: a value for each gate
of the projected input `fresh` and the projected hidden state `kept`, and one for each part of the
state, hidden first. They run on kernel values and on tensors alike.
"""

from __future__ import annotations

from typing import Any

import numpy as np

from ..jit import maths
from ..jit.language import Array, kernel, lanes, parallel
from .products.launch import product

_COST = 4  # a gate takes about as long as this many elements of a simple pointwise op


def _logistic(x: Any) -> Any:
    return 1 / (1 + maths.exp(-x))


_sigmoid = maths.function("sigmoid", _logistic, _logistic)


def _gates(mode: str, fresh: Any, kept: Any) -> list[Any]:
    if mode == "GRU":
        reset, update = (_sigmoid(fresh[n] + kept[n]) for n in range(2))
        return [reset, update, maths.tanh(fresh[2] + reset * kept[2])]
    if mode == "RNN_RELU":
        return [maths.maximum(fresh[0] + kept[0], 0)]
    squashes = [_sigmoid, _sigmoid, maths.tanh, _sigmoid] if mode == "LSTM" else [maths.tanh]
    return [squash(a + b) for squash, a, b in zip(squashes, fresh, kept)]


def next_state(mode: str, fresh: Any, kept: Any, state: Any) -> list[Any]:
    gates = _gates(mode, fresh, kept)
    if mode == "GRU":
        _, update, new = gates
        return [new + update * (state[0] - new)]
    if mode == "LSTM":
        admit, retain, new, emit = gates
        cell = retain * state[1] + admit * new
        return [emit * maths.tanh(cell), cell]
    return gates


def step_gradients(mode: str, fresh: Any, kept: Any, state: Any, grads: Any) -> list[list[Any]]:
    """From those of the next state: the gradients of `fresh`, `kept` and `state`.

    That of the hidden state leaves out what reaches it through `kept`.
    """
    gates, grad = _gates(mode, fresh, kept), grads[0]
    if mode == "GRU":
        reset, update, new = gates
        to_new = grad * (1 - update) * (1 - new * new)
        to_reset = to_new * kept[2] * reset * (1 - reset)
        to_update = grad * (state[0] - new) * update * (1 - update)
        return [
            [to_reset, to_update, to_new],
            [to_reset, to_update, to_new * reset],
            [grad * update],
        ]
    nothing = maths.where(grad > grad, grad, 0)
    if mode == "LSTM":
        admit, retain, new, emit = gates
        shown = maths.tanh(retain * state[1] + admit * new)
        to_cell = grads[1] + grad * emit * (1 - shown * shown)
        to_gates = [
            to_cell * new * admit * (1 - admit),
            to_cell * state[1] * retain * (1 - retain),
            to_cell * admit * (1 - new * new),
            grad * shown * emit * (1 - emit),
        ]
        return [to_gates, to_gates, [nothing, to_cell * retain]]
    (out,) = gates
    to_gates = [maths.where(out > 0, grad, 0) if mode == "RNN_RELU" else grad * (1 - out * out)]
    return [to_gates, to_gates, [nothing]]


GATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 3, "LSTM": 4}
STATES = {"RNN_TANH": 1, "RNN_RELU": 1, "GRU": 1, "LSTM": 2}


def _operands(mode: str, fresh: Array, kept: Array, states: Array, t: Any, n: Any, c: Any) -> Any:
    places = [c.shifted(gate * states.shape[3]) for gate in range(GATES[mode])]
    state = [states[part, t, n, c] for part in range(STATES[mode])]
    return places, ([fresh[t, n, p] for p in places], [kept[t, n, p] for p in places], state)


@kernel
def _advance(mode: str, fresh: Array, kept: Array, states: Array, t: int) -> None:
    """states[:, t + 1] = next_state(fresh[t], kept[t], states[:, t])"""
    batch, width = states.shape[2:]
    for n in parallel(batch, _COST * GATES[mode] * batch * width):
        for c in lanes(width):
            _, operands = _operands(mode, fresh, kept, states, t, n, c)
            for part, value in enumerate(next_state(mode, *operands)):
                states[part, t + 1, n, c] = value


@kernel
def _retreat(
    mode: str, fresh: Array, kept: Array, states: Array, grads: Array, through_kept: Array,
    to_fresh: Array, to_kept: Array, carried: Array, t: int,
) -> None:  # fmt: skip
    """Take `carried`, the gradient that later steps give the state, from step t + 1 back to t."""
    batch, width = states.shape[2:]
    for n in parallel(batch, _COST * GATES[mode] * batch * width):
        for c in lanes(width):
            places, (a, b, state) = _operands(mode, fresh, kept, states, t, n, c)
            given = [carried[s, n, c] + grads[s, t + 1, n, c] for s in range(STATES[mode])]
            given[0] = given[0] + through_kept[n, c]
            first, second, earlier = step_gradients(mode, a, b, state, given)
            for place, a, b in zip(places, first, second):
                to_fresh[t, n, place], to_kept[t, n, place] = a, b
            for part, value in enumerate(earlier):
                carried[part, n, c] = value


def sweep(results: Any, fresh: Any, start: Any, weight: Any, bias: Any, mode: str) -> None:
    """Fill the states, which begin with `start`, and `kept` for each step."""
    states, kept = results
    states[:, 0] = start
    # A product packs a transposed operand more slowly, and here it would at every step.
    columns, fresh = np.ascontiguousarray(weight.T), np.ascontiguousarray(fresh)
    for t in range(len(fresh)):
        product(states[0, t], columns, kept[t], bias)
        _advance(mode, fresh, kept, states, t)


def sweep_back(results: Any, *operands: Any) -> None:
    """Fill the gradients of `fresh`, `kept` and the start, from those of the states."""
    *_, carried = results
    *arrays, mode = operands
    grads, fresh, kept, states, weight = map(np.ascontiguousarray, arrays)
    through_kept = np.zeros(carried.shape[1:], carried.dtype)
    carried.fill(0)
    for t in reversed(range(len(fresh))):
        _retreat(mode, fresh, kept, states, grads, through_kept, *results, t)
        product(results[1][t], weight, through_kept)
    carried += grads[:, 0]
    carried[0] += through_kept
