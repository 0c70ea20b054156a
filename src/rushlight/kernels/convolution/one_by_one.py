"""1x1 convolutions of half types as matrix products, which read and write those types directly."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..products.launch import product

#: Positions that make one image's product worth its packing.
_FEWEST_POSITIONS = 32


def suits(w: np.ndarray, stride: Any, padding: Any, dilation: Any, groups: int) -> bool:
    return max(*w.shape[2:], *stride, groups) == 1 and not any(padding) and w.shape[1] > 1


def _pixels(images: np.ndarray) -> np.ndarray | None:
    """A view as positions by channels, if the channels are last."""
    last = np.moveaxis(images, 1, -1)
    return last.reshape(-1, images.shape[1]) if last.flags.c_contiguous else None


def mix_channels(out: np.ndarray, x: np.ndarray, matrix: np.ndarray, bias: Any) -> bool:
    """out[n, :, p] = matrix @ x[n, :, p] + bias. False if the layouts do not allow it."""
    if (source := _pixels(x)) is not None and (target := _pixels(out)) is not None:
        product(source, matrix.T, target, bias)
    elif x.flags.c_contiguous and out.flags.c_contiguous and x[0, 0].size >= _FEWEST_POSITIONS:
        source, target = (array.reshape(*array.shape[:2], -1) for array in (x, out))
        matrices = np.broadcast_to(matrix, (len(x), *matrix.shape))
        product(matrices, source, target, bias if bias is None else bias[:, None])
    else:
        return False
    return True
