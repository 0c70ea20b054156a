"""Padding."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.tensor import Tensor
from ...ops.padding import constant_pad_nd

__all__ = ["pad"]


def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Add `pad[0]` and `pad[1]` elements around the last dimension, and so on. Negatives crop."""
    if mode != "constant":
        raise NotImplementedError(f"pad: padding mode {mode!r} is not supported, only 'constant'")
    return constant_pad_nd(input, pad, 0 if value is None else value)
