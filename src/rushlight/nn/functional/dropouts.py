"""Dropout: of elements or whole channels, to zero or to the floor of `selu`."""

from __future__ import annotations

import warnings

from ...core.tensor import Tensor
from ...ops import dropout as dropping

__all__ = [
    "alpha_dropout", "dropout", "dropout1d", "dropout2d", "dropout3d", "feature_alpha_dropout",
]  # fmt: skip


def check_dropout_probability(p: float) -> None:
    if not 0 <= p <= 1:
        raise ValueError(f"dropout probability has to be between 0 and 1, but got {p}")


def dropout(input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False) -> Tensor:
    """In training, zero each element with probability `p`, and scale the rest to keep the mean."""
    check_dropout_probability(p)
    return (dropping.dropout_ if inplace else dropping.dropout)(input, p, training)


def _drop_channels(x: Tensor, p: float, training: bool, inplace: bool, batched: bool) -> Tensor:
    check_dropout_probability(p)
    if inplace:
        dropping.feature_dropout_(x if batched else x.unsqueeze(0), p, training)
        return x
    if batched:
        return dropping.feature_dropout(x, p, training)
    return dropping.feature_dropout(x.unsqueeze(0), p, training).squeeze(0)


def dropout1d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (batch, channels, length) or (channels, length)."""
    if input.ndim not in (2, 3):
        raise RuntimeError(
            f"dropout1d: Expected 2D or 3D input, but received a {input.ndim}D input."
        )
    return _drop_channels(input, p, training, inplace, input.ndim == 3)


def _warn_of_rank(name: str, input: Tensor, advice: str) -> None:
    warnings.warn(f"{name}: Received a {input.ndim}-D input to {name}, {advice}", stacklevel=4)


def dropout2d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of (batch, channels, height, width)."""
    if input.ndim == 3:
        _warn_of_rank(
            "dropout2d", input, "and reads it as (batch, channels, length): use dropout1d"
        )
    elif input.ndim != 4:
        _warn_of_rank("dropout2d", input, "which is deprecated: use dropout")
    return _drop_channels(input, p, training, inplace, True)


def dropout3d(
    input: Tensor, p: float = 0.5, training: bool = True, inplace: bool = False
) -> Tensor:
    """`dropout` of whole channels of volumes, with or without a batch dimension."""
    if input.ndim not in (4, 5):
        _warn_of_rank("dropout3d", input, "which is deprecated: use dropout")
    return _drop_channels(input, p, training, inplace, input.ndim == 5)


def alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """The dropout for `selu` networks, which keeps a mean of 0 and a variance of 1."""
    check_dropout_probability(p)
    return dropping.drop_to_floor(input, p, training, False, inplace)


def feature_alpha_dropout(
    input: Tensor, p: float = 0.5, training: bool = False, inplace: bool = False
) -> Tensor:
    """`alpha_dropout` of whole channels."""
    check_dropout_probability(p)
    return dropping.drop_to_floor(input, p, training, True, inplace)
