"""Padding."""

from __future__ import annotations

from collections.abc import Sequence

from ...core.schema import converter
from ...core.tensor import Tensor
from ...ops.checks import check_tensor
from ...ops.padding import constant_pad_nd
from ...ops.spatial.edges import REFLECT, REPLICATE, pad_circular

__all__ = ["pad"]


def pad(
    input: Tensor, pad: Sequence[int], mode: str = "constant", value: float | None = None
) -> Tensor:
    """Add `pad[0]` and `pad[1]` elements around the last dimension, and so on. Negatives crop.

    `mode` is "constant", "reflect", "replicate" or "circular".
    """
    if mode == "constant":
        return constant_pad_nd(input, pad, 0 if value is None else value)
    check_tensor("pad", input)
    if not isinstance(pad, tuple | list):
        raise TypeError(f"pad(): argument 'pad' must be tuple of ints, not {type(pad).__name__}")
    if mode not in ("reflect", "replicate", "circular"):
        raise NotImplementedError(f"Unrecognised padding mode {mode}")
    if value:
        raise RuntimeError(f'Padding mode "{mode}" doesn\'t take in value argument')
    dims, odd = divmod(len(pad), 2)
    if odd:
        raise RuntimeError(f"Padding length must be divisible by 2, but got {list(pad)}")
    if dims > input.ndim:
        raise RuntimeError(
            "Padding length should be less than or equal to two times the input dimension but got "
            f"padding length {len(pad)} and input of dimension {input.ndim}"
        )
    if dims not in (1, 2, 3) or input.ndim - dims not in (1, 2):
        raise NotImplementedError(
            f"Padding size {len(pad)} is not supported for {input.ndim}D input tensor. Mode "
            f"{mode!r} pads the last 1, 2 or 3 dimensions, and needs 1 or 2 more before them"
        )
    if mode == "circular":
        return pad_circular(input, converter("SymInt[]")(pad))
    return (REFLECT if mode == "reflect" else REPLICATE)[dims](input, pad)
