"""Nonlinearities, and dropout."""

from __future__ import annotations

import warnings

from ...core import dtypes
from ...core.tensor import Tensor
from ...ops import dropout as dropping
from ...ops.activations import gelu, leaky_relu, silu, softplus

__all__ = [
    "dropout", "gelu", "leaky_relu", "leaky_relu_", "log_softmax", "relu", "relu_", "sigmoid",
    "silu", "softmax", "softplus", "tanh",
]  # fmt: skip

_relu, relu_ = Tensor.relu, Tensor.relu_


def relu(input: Tensor, inplace: bool = False) -> Tensor:
    """`max(input, 0)`."""
    return relu_(input) if inplace else _relu(input)


def leaky_relu_(input: Tensor, negative_slope: float = 0.01) -> Tensor:
    """`leaky_relu` in place."""
    return leaky_relu(input, negative_slope, True)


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
        stacklevel=stacklevel,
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


def check_dropout_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zero each element with probability `p`, and scale the rest to keep the mean."""
    check_dropout_probability(p)
    return (dropping.dropout_ if inplace else dropping.dropout)(input, p, training)
