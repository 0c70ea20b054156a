"""Recurrent layers: one step of each kind, and stacks of them over padded or packed sequences.

A step takes the projected input `fresh`, the projected hidden state `kept`, and the state, which
is a tuple that starts with the hidden state. It returns the next state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...core.tensor import Tensor
from ..dropout import dropout
from ..linear import linear
from ..namespace import FUNCTIONS

State = tuple[Tensor, ...]


class Recurrence(NamedTuple):
    step: Callable[[Tensor, Tensor, State], State]
    gates: int
    states: int = 1


def _gru(fresh: Tensor, kept: Tensor, state: State) -> State:
    sizes = [2 * state[0].shape[-1], state[0].shape[-1]]
    (fresh_gates, fresh_new), (kept_gates, kept_new) = fresh.split(sizes, -1), kept.split(sizes, -1)
    reset, update = (fresh_gates + kept_gates).sigmoid().chunk(2, -1)
    new = (fresh_new + reset * kept_new).tanh()
    return (new + update * (state[0] - new),)


def _lstm(fresh: Tensor, kept: Tensor, state: State) -> State:
    admit, retain, new, emit = (fresh + kept).chunk(4, -1)
    cell = retain.sigmoid() * state[1] + admit.sigmoid() * new.tanh()
    return emit.sigmoid() * cell.tanh(), cell


RECURRENCES = {
    "RNN_TANH": Recurrence(lambda fresh, kept, state: ((fresh + kept).tanh(),), 1),
    "RNN_RELU": Recurrence(lambda fresh, kept, state: ((fresh + kept).relu(),), 1),
    "GRU": Recurrence(_gru, 3),
    "LSTM": Recurrence(_lstm, 4, 2),
}


def given_state(name: str, hx: Any, count: int) -> State:
    """The caller's `hx` as a state of `count` tensors."""
    state = (hx,) if count == 1 or isinstance(hx, Tensor) else tuple(hx)
    if not all(isinstance(t, Tensor) for t in state):
        raise TypeError(f"{name}: hx must hold Tensors, not {[type(t).__name__ for t in state]}")
    if len(state) != count:
        raise RuntimeError(f"{name} expects two hidden states, (h, c), but got {len(state)}")
    return state


def cell(mode: str, input: Tensor, hx: Any, w_ih: Any, w_hh: Any, b_ih: Any, b_hh: Any) -> Any:
    """One step. `hx` and the result are a tensor, or for an LSTM a pair."""
    step, _, count = RECURRENCES[mode]
    state = given_state(mode, hx, count)
    state = step(linear(input, w_ih, b_ih), linear(state[0], w_hh, b_hh), state)
    return state if count > 1 else state[0]


def _sweep(
    mode: str, data: Tensor, sizes: list[int] | None, start: State, weights: Sequence[Tensor],
    reverse: bool,
) -> tuple[Tensor, State]:  # fmt: skip
    """One layer in one direction: its hidden state at each step, and its final state.

    Packed `data` has `sizes` rows for each step. A sequence that is over, or in reverse has not
    begun, keeps its state meanwhile.
    """
    step, outputs, finished = RECURRENCES[mode].step, [], []
    input_bias, state_bias = weights[2:4] if len(weights) > 3 else (None, None)
    projected = linear(data, weights[0], input_bias)
    if sizes is None and data.ndim == 3 and len(weights) % 2 == 0:
        from . import sweeps

        if sweeps.applies(projected, weights[1], state_bias, *start):
            fresh, first = projected.flip(0) if reverse else projected, FUNCTIONS["stack"](start)
            states, _ = sweeps.sweep.apply(fresh, first, weights[1], state_bias, mode)
            hidden = states[0, 1:]
            return hidden.flip(0) if reverse else hidden.clone(), states[:, -1].unbind(0)
    steps = projected.unbind(0) if sizes is None else projected.split(sizes)
    state = tuple(t[: sizes[-1]] for t in start) if sizes and reverse else start
    for fresh in reversed(steps) if reverse else steps:
        if sizes and (wanted := fresh.shape[0]) != (held := state[0].shape[0]):
            if wanted < held:
                finished.append(tuple(t[wanted:] for t in state))
                state = tuple(t[:wanted] for t in state)
            else:
                state = tuple(FUNCTIONS["cat"]([t, s[held:wanted]]) for t, s in zip(state, start))
        state = step(fresh, linear(state[0], weights[1], state_bias), state)
        if len(weights) % 2:
            state = linear(state[0], weights[-1], None), state[1]
        outputs.append(state[0])
    if finished:
        state = tuple(FUNCTIONS["cat"](parts) for parts in zip(state, *reversed(finished)))
    join = FUNCTIONS["stack" if sizes is None else "cat"]
    return join(outputs[::-1] if reverse else outputs), state


def layers(
    mode: str, data: Tensor, sizes: list[int] | None, start: State,
    weights: Sequence[Sequence[Tensor]], directions: int, drop: float,
) -> tuple[Tensor, State]:  # fmt: skip
    """A stack of layers, with `weights` and a row of `start` for each layer and direction."""
    finals = []
    for first in range(0, len(weights), directions):
        if first:
            data = dropout(data, drop, True)
        sweeps = []
        for index in range(first, first + directions):
            state = tuple(t[index] for t in start)
            outputs, state = _sweep(mode, data, sizes, state, weights[index], index > first)
            sweeps.append(outputs)
            finals.append(state)
        data = FUNCTIONS["cat"](sweeps, -1) if directions > 1 else sweeps[0]
    return data, tuple(FUNCTIONS["stack"](parts) for parts in zip(*finals))


def from_flat_weights(mode: str, data: Tensor, *args: Any) -> tuple[Tensor, ...]:
    """`layers`, with the arguments of either overload of `torch.lstm` and its kin."""
    if len(args) != 8:
        raise TypeError(f"{mode.lower()}() takes 9 arguments, but {len(args) + 1} were given")
    packed = not isinstance(args[2], bool)  # `has_biases` is third unless batch sizes come first
    sizes, batch_first = (args[0].tolist(), False) if packed else (None, args[-1])
    hx, flat, has_biases, depth, drop, train, bidirectional = args[1:] if packed else args[:-1]
    start, directions = given_state(mode, hx, RECURRENCES[mode].states), 1 + bool(bidirectional)
    each = 2 + 2 * bool(has_biases) + (start[0].shape[-1] != start[-1].shape[-1])
    if len(flat) != each * depth * directions or any(len(t) != depth * directions for t in start):
        raise RuntimeError(
            f"{mode.lower()}: {depth} layers in {directions} directions need {each} parameters and "
            f"a state for each, but got {len(flat)} parameters and {len(start[0])} states"
        )
    weights = [flat[first : first + each] for first in range(0, len(flat), each)]
    steps = data.transpose(0, 1) if batch_first else data
    out, final = layers(mode, steps, sizes, start, weights, directions, drop if train else 0)
    return out.transpose(0, 1) if batch_first else out, *final
