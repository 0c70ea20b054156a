"""Single steps of the recurrent layers."""

from __future__ import annotations

from typing import Any

from ...core.tensor import Tensor
from ...ops.layers import recurrence
from ...ops.layers.recurrence import given_state
from ...ops.layers.steps import RECURRENCES, State
from ._recurrence import MODE_OF_NONLINEARITY, reset_uniformly, under_autocast
from .module import Module
from .utils import _empty_parameter

__all__ = ["GRUCell", "LSTMCell", "RNNCell", "RNNCellBase"]


class RNNCellBase(Module):
    """The parameters of a cell with `num_chunks` gates."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool,
        num_chunks: int,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.input_size, self.hidden_size, self.bias = input_size, hidden_size, bias
        rows = num_chunks * hidden_size
        self.weight_ih = _empty_parameter((rows, input_size), device, dtype)
        self.weight_hh = _empty_parameter((rows, hidden_size), device, dtype)
        for name in ("bias_ih", "bias_hh"):
            offsets = _empty_parameter((rows,), device, dtype) if bias else None
            self.register_parameter(name, offsets)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        reset_uniformly(self, self.hidden_size)

    def extra_repr(self) -> str:
        text = f"{self.input_size}, {self.hidden_size}"
        text += "" if self.bias is True else f", bias={self.bias}"
        nonlinearity = getattr(self, "nonlinearity", "tanh")
        return text if nonlinearity == "tanh" else f"{text}, nonlinearity={nonlinearity}"

    def _rl_check(self, input: Tensor, state: State) -> None:
        name = type(self).__name__
        roles = ["hidden"] if len(state) == 1 else ["hx[0]", "hx[1]"]
        for role, t in zip(["input", *roles], [input, *state]):
            if t.ndim not in (1, 2):
                raise ValueError(f"{name}: Expected {role} to be 1D or 2D, got {t.ndim}D instead")
        if input.shape[-1] != self.input_size:
            raise RuntimeError(
                f"{name}: input has inconsistent input_size: got {input.shape[-1]} expected "
                f"{self.input_size}"
            )
        for number, t in enumerate(state):
            if t.shape[:-1] != input.shape[:-1]:
                ours, theirs = (x.shape[0] if x.ndim == 2 else None for x in (input, t))
                raise RuntimeError(
                    f"{name}: Input batch size {ours} doesn't match hidden{number} batch size "
                    f"{theirs}"
                )
            if t.shape[-1] != self.hidden_size:
                raise RuntimeError(
                    f"{name}: hidden{number} has inconsistent hidden_size: got {t.shape[-1]}, "
                    f"expected {self.hidden_size}"
                )

    def _rl_step(self, mode: str, input: Tensor, hx: Any) -> Any:
        count = RECURRENCES[mode].states
        weights = self.weight_ih, self.weight_hh, self.bias_ih, self.bias_hh
        input, hx = under_autocast((input, hx), weights[0].dtype)
        if hx is None:
            state = (input.new_zeros(*input.shape[:-1], self.hidden_size),) * count
        else:
            state = given_state(type(self).__name__, hx, count)
        self._rl_check(input, state)
        return recurrence.cell(mode, input, state if count > 1 else state[0], *weights)


class RNNCell(RNNCellBase):
    """One step of `RNN`, on input of shape (batch, features) or (features,)."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        nonlinearity: str = "tanh",
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 1, device, dtype)
        self.nonlinearity = nonlinearity

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        if self.nonlinearity not in MODE_OF_NONLINEARITY:
            raise RuntimeError(f"Unknown nonlinearity: {self.nonlinearity}. Use 'tanh' or 'relu'.")
        return self._rl_step(MODE_OF_NONLINEARITY[self.nonlinearity], input, hx)


class GRUCell(RNNCellBase):
    """One step of `GRU`, on input of shape (batch, features) or (features,)."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 3, device, dtype)

    def forward(self, input: Tensor, hx: Tensor | None = None) -> Tensor:
        return self._rl_step("GRU", input, hx)


class LSTMCell(RNNCellBase):
    """One step of `LSTM`, on input of shape (batch, features) or (features,)."""

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        bias: bool = True,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__(input_size, hidden_size, bias, 4, device, dtype)

    def forward(
        self, input: Tensor, hx: tuple[Tensor, Tensor] | None = None
    ) -> tuple[Tensor, Tensor]:
        return self._rl_step("LSTM", input, hx)
