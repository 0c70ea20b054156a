"""Recurrent layers over whole sequences."""

from __future__ import annotations

import numbers
import warnings
from typing import Any

from ...core.tensor import Tensor
from ...ops.layers import recurrence
from ...ops.layers.recurrence import given_state
from ...ops.layers.steps import RECURRENCES, State
from ._packed import PackedSequence
from ._recurrence import MODE_OF_NONLINEARITY, reset_uniformly, under_autocast
from .module import Module
from .rnn_cells import GRUCell, LSTMCell, RNNCell, RNNCellBase
from .utils import _empty_parameter

__all__ = ["GRU", "LSTM", "RNN", "GRUCell", "LSTMCell", "RNNBase", "RNNCell", "RNNCellBase"]

#: In the order that a layer prints them.
_DEFAULTS = {
    "proj_size": 0,
    "num_layers": 1,
    "bias": True,
    "batch_first": False,
    "dropout": 0,
    "bidirectional": False,
}
_NO_PROJECTION = "proj_size argument is only supported for LSTM, not RNN or GRU"


class RNNBase(Module):
    """A stack of recurrent layers. `mode` is "RNN_TANH", "RNN_RELU", "GRU" or "LSTM".

    The input has shape (steps, batch, features), with the first two swapped if `batch_first`, or
    (steps, features), or is a `PackedSequence`. The result is the last layer's hidden state at
    every step, and the final state of each layer and direction. `dropout` applies between layers.
    """

    def __init__(
        self,
        mode: str,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        bias: bool = True,
        batch_first: bool = False,
        dropout: float = 0.0,
        bidirectional: bool = False,
        proj_size: int = 0,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.mode, self.input_size, self.hidden_size = mode, input_size, hidden_size
        self.num_layers, self.bias, self.batch_first = num_layers, bias, batch_first
        self.dropout, self.bidirectional, self.proj_size = dropout, bidirectional, proj_size
        self._rl_check_settings()
        self.dropout = float(dropout)
        rows, width = RECURRENCES[mode].gates * hidden_size, proj_size or hidden_size
        self._all_weights: list[list[str]] = []
        for layer in range(num_layers):
            inputs = width * self._rl_directions if layer else input_size
            shapes: dict[str, Any] = {"weight_ih": (rows, inputs), "weight_hh": (rows, width)}
            if bias:
                shapes |= {"bias_ih": (rows,), "bias_hh": (rows,)}
            if proj_size:
                shapes["weight_hr"] = (proj_size, hidden_size)
            for suffix in ("", "_reverse")[: self._rl_directions]:
                self._all_weights.append([f"{role}_l{layer}{suffix}" for role in shapes])
                for name, shape in zip(self._all_weights[-1], shapes.values()):
                    setattr(self, name, _empty_parameter(shape, device, dtype))
        self.reset_parameters()

    def _rl_check_settings(self) -> None:
        if self.mode not in RECURRENCES:
            raise ValueError(f"Unrecognized RNN mode: {self.mode}")
        p = self.dropout
        if isinstance(p, bool) or not isinstance(p, numbers.Real) or not 0 <= float(p) <= 1:
            raise ValueError(f"dropout should be a number in range [0, 1], but got {p!r}")
        sizes = dict.fromkeys(("input_size", "hidden_size", "num_layers"), int)
        for name, kind in (sizes | {"bias": bool, "batch_first": bool}).items():
            value = getattr(self, name)
            if not isinstance(value, numbers.Integral if kind is int else kind):
                raise TypeError(
                    f"{name} should be of type {kind.__name__}, got: {type(value).__name__}"
                )
            if kind is int and value <= 0:
                raise ValueError(f"{name} must be greater than zero, but got {value}")
        if self.proj_size < 0:
            raise ValueError(
                f"proj_size should be a positive integer or zero, not {self.proj_size}"
            )
        if self.proj_size and self.mode != "LSTM":
            raise ValueError(_NO_PROJECTION)
        if self.proj_size >= self.hidden_size:
            raise ValueError(
                f"proj_size has to be smaller than hidden_size, but got {self.proj_size} and "
                f"{self.hidden_size}"
            )
        if p and self.num_layers == 1:
            warnings.warn(
                "dropout option adds dropout after all but last recurrent layer, so "
                f"dropout={p} does nothing with num_layers=1",
                stacklevel=4,
            )

    @property
    def _rl_directions(self) -> int:
        return 2 if self.bidirectional else 1

    @property
    def all_weights(self) -> list[list[Any]]:
        """The parameters of each layer and direction."""
        return [[getattr(self, name) for name in names] for names in self._all_weights]

    @property
    def _flat_weights_names(self) -> list[str]:
        return [name for names in self._all_weights for name in names]

    @property
    def _flat_weights(self) -> list[Any]:
        return [getattr(self, name) for name in self._flat_weights_names]

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        reset_uniformly(self, self.hidden_size)

    def flatten_parameters(self) -> None:
        """Lay the parameters out for an accelerator's library. The CPU takes them as they are."""

    def extra_repr(self) -> str:
        settings = ((name, getattr(self, name), usual) for name, usual in _DEFAULTS.items())
        unusual = "".join(f", {name}={value}" for name, value, usual in settings if value != usual)
        return f"{self.input_size}, {self.hidden_size}{unusual}"

    def _rl_steps(self, input: Tensor, dtype: Any) -> Tensor:
        """The input, checked, with its steps first."""
        name = self.mode.partition("_")[0]
        if not isinstance(input, Tensor):
            raise TypeError(f"{name}: input must be a Tensor, not {type(input).__name__}")
        if input.ndim not in (2, 3):
            raise ValueError(f"{name}: Expected input to be 2D or 3D, got {input.ndim}D instead")
        if input.dtype is not dtype:
            raise ValueError(
                f"RNN input dtype ({input.dtype}) does not match weight dtype ({dtype}): convert "
                "the input or the model with .to()"
            )
        if input.shape[-1] != self.input_size:
            raise RuntimeError(
                f"input.size(-1) must be equal to input_size. Expected {self.input_size}, got "
                f"{input.shape[-1]}"
            )
        steps = input.transpose(0, 1) if self.batch_first and input.ndim == 3 else input
        if steps.shape[0] == 0:
            raise RuntimeError(f"{name}: Expected sequence length to be larger than 0")
        return steps

    def _rl_start(self, steps: Tensor, hx: Any) -> State:
        """The initial state of all layers and directions."""
        count = RECURRENCES[self.mode].states
        widths = (self.proj_size or self.hidden_size, self.hidden_size)[:count]
        shapes = [(len(self._all_weights), *steps.shape[1:-1], width) for width in widths]
        if hx is None:
            return tuple(steps.new_zeros(shape) for shape in shapes)
        state = given_state(self.mode, hx, count)
        for number, (t, shape) in enumerate(zip(state, shapes)):
            if t.ndim != steps.ndim:
                raise RuntimeError(
                    f"For {'batched' if steps.ndim == 3 else 'unbatched'} {steps.ndim}-D input, "
                    f"{'hx' if count == 1 else 'hx and cx'} should also be {steps.ndim}-D but got "
                    f"{t.ndim}-D tensor"
                )
            if t.shape != shape:
                role = "hidden" if count == 1 else f"hidden[{number}]"
                raise RuntimeError(f"Expected {role} size {shape}, got {list(t.shape)}")
        return state

    def check_forward_args(self, input: Tensor, hidden: Any, batch_sizes: Tensor | None) -> None:
        """Refuse what `forward` would, for subclasses that call `torch.lstm` or its kin."""
        steps = self._rl_steps(input, self._flat_weights[0].dtype)
        self._rl_start(steps if batch_sizes is None else steps[None, : int(batch_sizes[0])], hidden)

    def permute_hidden(self, hx: Any, permutation: Tensor | None) -> Any:
        """A state with its batch in another order."""
        if isinstance(hx, Tensor):
            return _reordered((hx,), permutation)[0]
        return _reordered(hx, permutation)

    def _rl_run(self, data: Tensor, sizes: Any, start: State, weights: Any) -> tuple[Tensor, State]:
        drop = self.dropout if self.training else 0
        return recurrence.layers(self.mode, data, sizes, start, weights, self._rl_directions, drop)

    def _rl_run_packed(self, input: PackedSequence, hx: Any, weights: Any) -> tuple[Any, State]:
        data, sizes = input.data, input._rl_sizes()
        if data.ndim != 2:
            raise RuntimeError(f"input must have 2 dimensions, got {data.ndim}")
        self._rl_steps(data, weights[0][0].dtype)
        start = self._rl_start(data[None, : sizes[0]], hx)
        data, final = self._rl_run(data, sizes, _reordered(start, input.sorted_indices), weights)
        return input._replace(data=data), _reordered(final, input.unsorted_indices)

    def forward(self, input: Any, hx: Any = None) -> tuple[Any, Any]:
        weights = self.all_weights
        input, hx = under_autocast((input, hx), weights[0][0].dtype)
        if isinstance(input, PackedSequence):
            output, final = self._rl_run_packed(input, hx, weights)
        else:
            steps = self._rl_steps(input, weights[0][0].dtype)
            output, final = self._rl_run(steps, None, self._rl_start(steps, hx), weights)
            output = output.transpose(0, 1) if self.batch_first and steps.ndim == 3 else output
        return output, final if len(final) > 1 else final[0]


def _reordered(state: State, order: Tensor | None) -> State:
    return state if order is None else tuple(t.index_select(1, order) for t in state)


class RNN(RNNBase):
    """Elman layers: `h = f(x @ W_ih.T + b_ih + h @ W_hh.T + b_hh)`, where f is tanh or relu.

    The other arguments are those of `RNNBase`.
    """

    def __init__(
        self,
        input_size: int,
        hidden_size: int,
        num_layers: int = 1,
        nonlinearity: str = "tanh",
        *args: Any,
        **kwargs: Any,
    ) -> None:
        if "proj_size" in kwargs:
            raise ValueError(_NO_PROJECTION)
        if nonlinearity not in MODE_OF_NONLINEARITY:
            raise ValueError(f"Unknown nonlinearity {nonlinearity!r}. Use 'tanh' or 'relu'.")
        mode = MODE_OF_NONLINEARITY[nonlinearity]
        super().__init__(mode, input_size, hidden_size, num_layers, *args, **kwargs)
        self.nonlinearity = nonlinearity


class GRU(RNNBase):
    """Gated recurrent units, whose parameters stack the reset, update and new gates.

    The arguments are those of `RNNBase`.
    """

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        if "proj_size" in kwargs:
            raise ValueError(_NO_PROJECTION)
        super().__init__("GRU", input_size, hidden_size, *args, **kwargs)


class LSTM(RNNBase):
    """Long short-term memory, whose parameters stack the input, forget, cell and output gates.

    The state is a pair (h, c), and `proj_size` maps h to that many features after each step. The
    arguments are those of `RNNBase`.
    """

    def __init__(self, input_size: int, hidden_size: int, *args: Any, **kwargs: Any) -> None:
        super().__init__("LSTM", input_size, hidden_size, *args, **kwargs)
