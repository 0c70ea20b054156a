"""Recurrent cells, and stacks of recurrent layers over padded or packed sequences."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.tensor import Tensor
from ..dropout import dropout
from ..linear import linear
from ..namespace import FUNCTIONS
from .steps import RECURRENCES, State, step_by_step
from .sweeps import whole_sweep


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
    weights = w_ih, w_hh, b_ih, b_hh
    if input.ndim == 2 and (fused := whole_sweep(mode, input, None, state, weights, False)):
        state = fused[1]
    else:
        state = step(linear(input, w_ih, b_ih), linear(state[0], w_hh, b_hh), state)
    return state if count > 1 else state[0]


def _sweep(
    mode: str, data: Tensor, sizes: list[int] | None, start: State, weights: Sequence[Any],
    reverse: bool,
) -> tuple[Tensor, State]:  # fmt: skip
    """One layer in one direction: its hidden state at each step, and its final state."""
    if len(weights) < 4:
        weights = *weights[:2], None, None, *weights[2:]
    if sizes is None and data.ndim == 2 and start[0].ndim == 1:
        out, final = _sweep(
            mode, data[:, None], None, tuple(t[None] for t in start), weights, reverse
        )
        return out.squeeze(1), tuple(t.squeeze(0) for t in final)
    args = mode, data, sizes, start, weights, reverse
    fits = len(weights) == 4 and data.ndim == (3 if sizes is None else 2)
    return (whole_sweep(*args) if fits else None) or step_by_step(*args)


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
