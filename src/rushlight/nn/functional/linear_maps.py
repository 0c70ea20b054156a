"""Linear maps and look-up tables."""

from __future__ import annotations

from typing import Any

from ...core.tensor import Tensor
from ...ops.creation import arange
from ...ops.layers import embedding as tables
from ...ops.linear import linear as run_linear

__all__ = ["embedding", "embedding_bag", "linear"]


def linear(input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    """`input @ weight.T + bias`."""
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        raise TypeError(
            f"linear(): 'input' and 'weight' must be Tensor, not {type(input).__name__} and "
            f"{type(weight).__name__}"
        )
    if bias is not None and not isinstance(bias, Tensor):
        raise TypeError(f"linear(): argument 'bias' must be Tensor, not {type(bias).__name__}")
    return run_linear(input, weight, bias)


def padding_row(padding_idx: int | None, rows: int) -> int | None:
    """`padding_idx`, counted from the start."""
    if padding_idx is None:
        return None
    if not -rows <= padding_idx < rows:
        raise AssertionError(f"Padding_idx must be within num_embeddings: {padding_idx} of {rows}")
    return padding_idx % rows


def embedding(
    input: Tensor,
    weight: Tensor,
    padding_idx: int | None = None,
    max_norm: float | None = None,
    norm_type: float = 2.0,
    scale_grad_by_freq: bool = False,
    sparse: bool = False,
) -> Tensor:
    """The row of `weight` for each index. The row `padding_idx` gets no gradient.

    With `max_norm`, rows that are looked up are first scaled down to that norm, in place.
    """
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        raise TypeError(
            f"embedding(): 'input' and 'weight' must be Tensor, not {type(input).__name__} and "
            f"{type(weight).__name__}"
        )
    row: Any = -1
    if padding_idx is not None and weight.ndim == 2:
        row = padding_row(padding_idx, weight.shape[0])
    if max_norm is not None:
        tables.embedding_renorm_(weight, input, max_norm, norm_type)
    if sparse:
        tables.warn_of_dense_gradient("embedding", weight)
    return tables.embedding.apply(weight, input, row, bool(scale_grad_by_freq), bool(sparse))


_MODES = ("sum", "mean", "max")


def _check_bags(input: Tensor, weight: Tensor, offsets: Tensor | None, scales: Any) -> None:
    if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
        raise TypeError("embedding_bag(): 'input' and 'weight' must be Tensor")
    if weight.ndim != 2:
        problem = f"weight has to be a 2D Tensor, but got Tensor of dimension {weight.ndim}"
    elif input.ndim not in (1, 2):
        problem = f"input has to be 1D or 2D Tensor, but got Tensor of dimension {input.ndim}"
    elif input.ndim == 2 and offsets is not None:
        problem = "if input is 2D, then offsets has to be None, since each row is a bag"
    elif input.ndim == 1 and not (isinstance(offsets, Tensor) and offsets.ndim == 1):
        problem = "offsets has to be a 1D Tensor when input is 1D"
    elif scales is not None and scales.shape != input.shape:
        problem = (
            f"per_sample_weights ({scales.shape}) must have the same shape as the input "
            f"({input.shape})"
        )
    else:
        return
    raise ValueError(f"embedding_bag: {problem}")


def embedding_bag(
    input: Tensor,
    weight: Tensor,
    offsets: Tensor | None = None,
    max_norm: float | None = None,
    norm_type: float = 2,
    scale_grad_by_freq: bool = False,
    mode: str = "mean",
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> Tensor:
    """The "sum", "mean" or "max" of the embeddings in each bag. An empty bag gives zeros.

    A bag is a row of a 2-D `input`, or the run of a 1-D one that starts at each of `offsets`.
    `padding_idx` is left out of every bag.
    """
    scales = per_sample_weights
    _check_bags(input, weight, offsets, scales)
    if mode not in _MODES:
        raise ValueError(f"mode has to be one of sum, mean or max, not {mode!r}")
    if mode == "max" and (scale_grad_by_freq or sparse):
        option = "sparse weights" if sparse else "scaling the gradient by the frequency"
        raise ValueError(f"max mode does not support {option}")
    if scales is not None and mode != "sum":
        raise NotImplementedError(
            f"embedding_bag: per_sample_weights is only supported for mode='sum', not {mode!r}"
        )
    if offsets is None:
        (count, size), include_last_offset = input._rl_shape, False
        offsets = (
            arange(0, count * size, size, device=input.device) if size else input.new_zeros(count)
        )
        input, scales = input.flatten(), scales if scales is None else scales.flatten()
    if max_norm is not None:
        tables.embedding_renorm_(weight, input, max_norm, norm_type)
    if sparse:
        tables.warn_of_dense_gradient("embedding_bag", weight)
    from ...ops.layers import bags

    options = scale_grad_by_freq, _MODES.index(mode), scales, include_last_offset, padding_idx
    return bags.embedding_bag(weight, input, offsets, *options)[0]
