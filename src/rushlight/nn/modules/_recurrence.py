"""One step of each kind of recurrent layer, and the parameters that a step needs.

A step takes the projected input `fresh`, the projected hidden state `kept`, and the state, which
is a tuple that starts with the hidden state. It returns the next state.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, NamedTuple

from ...core.tensor import Tensor
from .. import init
from .module import Module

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
MODE_OF_NONLINEARITY = {"tanh": "RNN_TANH", "relu": "RNN_RELU"}


def given_state(name: str, hx: Any, count: int) -> State:
    """The caller's `hx` as a state of `count` tensors."""
    state = (hx,) if count == 1 or isinstance(hx, Tensor) else tuple(hx)
    if not all(isinstance(t, Tensor) for t in state):
        raise TypeError(f"{name}: hx must hold Tensors, not {[type(t).__name__ for t in state]}")
    if len(state) != count:
        raise RuntimeError(f"{name} expects two hidden states, (h, c), but got {len(state)}")
    return state


def reset_uniformly(module: Module, hidden_size: int) -> None:
    """Draw every parameter within ±1/√hidden_size."""
    bound = 1 / math.sqrt(hidden_size) if hidden_size else 0
    for parameter in module.parameters():
        init.uniform_(parameter, -bound, bound)
