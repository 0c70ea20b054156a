"""Nonlinearities."""

from __future__ import annotations

import warnings

from ...core import dtypes
from ...core.tensor import Tensor
from ...ops.activations import gelu, leaky_relu, silu, softplus
from ...ops.layers import piecewise, smooth
from ...ops.layers.piecewise import (
    hardshrink,
    hardsigmoid,
    hardswish,
    hardtanh,
    prelu,
    rrelu_,
    softshrink,
    threshold_,
)
from ...ops.layers.smooth import celu_, elu, logsigmoid, mish, selu_

__all__ = [
    "celu", "celu_", "elu", "elu_", "gelu", "glu", "gumbel_softmax", "hardshrink", "hardsigmoid",
    "hardswish", "hardtanh", "hardtanh_", "leaky_relu", "leaky_relu_", "log_softmax", "logsigmoid",
    "mish", "prelu", "relu", "relu6", "relu_", "rrelu", "rrelu_", "selu", "selu_", "sigmoid",
    "silu", "softmax", "softmin", "softplus", "softshrink", "softsign", "tanh", "tanhshrink",
    "threshold", "threshold_",
]  # fmt: skip

_relu, relu_ = Tensor.relu, Tensor.relu_


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`."""
    return relu_(input) if inplace else _relu(input)


def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`leaky_relu` in place."""
    return leaky_relu(input, negative_slope, True)


def rrelu(
    input: Tensor,
    lower: float = 1 / 8,
    upper: float = 1 / 3,
    training: bool = False,
    inplace: bool = False,
) -> Tensor:
    """`leaky_relu` with slopes drawn from [lower, upper) in training, or else their mean."""
    return piecewise.random_leak(input, lower, upper, training, None, inplace)


def relu6(input: Tensor, inplace: bool = False) -> Tensor:
    """`input` clamped to [0, 6]."""
    return hardtanh(input, 0, 6, inplace)


def hardtanh_(input: Tensor, min_val: float = -1.0, max_val: float = 1.0) -> Tensor:
    """`hardtanh` in place."""
    return hardtanh(input, min_val, max_val, True)


def threshold(input: Tensor, threshold: float, value: float, inplace: bool = False) -> Tensor:
    """`input` where it is above `threshold`, and `value` elsewhere."""
    return piecewise.form(piecewise.replace_low, inplace)(input, threshold, value)


def elu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`elu` in place."""
    return elu(input, alpha, True)


def selu(input: Tensor, inplace: bool = False) -> Tensor:
    """`elu`, scaled so that standard normal inputs keep their mean and variance."""
    return (smooth.selu_ if inplace else smooth.selu)(input)


def celu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
    return (smooth.celu_ if inplace else smooth.celu)(input, alpha)


def glu(input: Tensor, dim: int = -1) -> Tensor:
    """The first half of `dim`, times the sigmoid of the second."""
    return smooth.gate_halves(input, dim)


def softsign(input: Tensor) -> Tensor:
    """`input / (1 + |input|)`."""
    return input / (input.abs() + 1)


def tanhshrink(input: Tensor) -> Tensor:
    """`input - tanh(input)`."""
    return input - input.tanh()


def tanh(input: Tensor) -> Tensor:
    """The hyperbolic tangent."""
    return input.tanh()


def sigmoid(input: Tensor) -> Tensor:
    """`1 / (1 + exp(-input))`."""
    return input.sigmoid()


def _softmax_dim(name: str, input: Tensor, dim: int | None, stacklevel: int) -> int:
    if dim is not None:
        return dim
    warnings.warn(
        f"Implicit dimension choice for {name} has been deprecated: pass `dim`.",
        stacklevel=stacklevel + 1,
    )
    return 0 if input.ndim in (0, 1, 3) else 1


def softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None
) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`."""
    return input.softmax(_softmax_dim("softmax", input, dim, _stacklevel), dtype)


def log_softmax(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None
) -> Tensor:
    """The logarithm of `softmax`, accurate where that underflows."""
    return input.log_softmax(_softmax_dim("log_softmax", input, dim, _stacklevel), dtype)


def softmin(
    input: Tensor, dim: int | None = None, _stacklevel: int = 3, dtype: dtypes.dtype | None = None
) -> Tensor:
    """`softmax(-input)`."""
    return (-input).softmax(_softmax_dim("softmin", input, dim, _stacklevel), dtype)


def gumbel_softmax(
    logits: Tensor, tau: float = 1, hard: bool = False, eps: float = 1e-10, dim: int = -1
) -> Tensor:
    """A differentiable draw of a class: the softmax, at temperature `tau`, of noisy logits.

    With `hard` the result is one-hot, but has the soft one's gradient. `eps` is no longer used.
    """
    if eps != 1e-10:
        warnings.warn("`eps` parameter is deprecated and has no effect.", stacklevel=3)
    waits = logits.new_empty(logits.shape).exponential_()
    soft = ((logits - waits.log()) / tau).softmax(dim)
    if not hard:
        return soft
    fixed = soft.detach()
    return fixed.new_zeros(fixed.shape).scatter(dim, fixed.argmax(dim, True), 1) + (soft - fixed)
