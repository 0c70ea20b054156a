"""One step of each kind of recurrent layer, and a loop of steps, written with ops.

A step takes the projected input `fresh`, the projected hidden state `kept`, and the state, which
is a tuple that starts with the hidden state. It returns the next state.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from ...core.tensor import Tensor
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


def step_by_step(
    mode: str, data: Tensor, sizes: Sequence[int] | None, start: State, weights: Sequence[Any],
    reverse: bool,
) -> tuple[Tensor, State]:  # fmt: skip
    """One layer in one direction: its hidden state at each step, and its final state.

    Packed `data` has `sizes` rows for each step. A sequence that is over, or in reverse has not
    begun, keeps its state meanwhile.
    """
    step, outputs, finished = RECURRENCES[mode].step, [], []
    w_input, w_state, b_input, b_state, *projection = weights
    projected = linear(data, w_input, b_input)
    steps = projected.unbind(0) if sizes is None else projected.split(sizes)
    state = tuple(t[: sizes[-1]] for t in start) if sizes and reverse else start
    for fresh in reversed(steps) if reverse else steps:
        if sizes and (wanted := fresh.shape[0]) != (held := state[0].shape[0]):
            if wanted < held:
                finished.append(tuple(t[wanted:] for t in state))
                state = tuple(t[:wanted] for t in state)
            else:
                state = tuple(FUNCTIONS["cat"]([t, s[held:wanted]]) for t, s in zip(state, start))
        state = step(fresh, linear(state[0], w_state, b_state), state)
        if projection:
            state = linear(state[0], projection[0], None), state[1]
        outputs.append(state[0])
    if finished:
        state = tuple(FUNCTIONS["cat"](parts) for parts in zip(state, *reversed(finished)))
    join = FUNCTIONS["stack" if sizes is None else "cat"]
    return join(outputs[::-1] if reverse else outputs), state
