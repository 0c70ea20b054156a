"""Batch, instance, layer, group and RMS normalization.

`mask` is a bool tensor with the input's shape less its channels. Positions where it is False take
no part in the statistics, and their outputs and gradients are zero.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...backends import cudnn
from ...core.tensor import Tensor
from ...ops import norms
from ...ops.checks import check_tensor
from ...ops.namespace import FUNCTIONS, write_out
from ...ops.norm_shortcuts import infer_channels, infer_rows

__all__ = [
    "batch_norm", "group_norm", "instance_norm", "layer_norm", "local_response_norm", "normalize",
    "rms_norm",
]  # fmt: skip


def _masked(op: Any, mask: Any, *args: Any) -> Any:
    """A call that ATen's op has no argument for."""
    check_tensor(op._opname, mask, "mask")
    *bound, enabled = op._schema.bind((*args, cudnn.enabled), {})
    return getattr(norms.choose_backend(bound[0], enabled), op._opname)(*bound, mask)


def batch_norm(
    input: Tensor,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    training: bool = False,
    momentum: float = 0.1,
    eps: float = 1e-5,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """Normalize each channel: over the batch in training, and else by its running statistics."""
    shape = input.shape
    if training and len(shape) > 1 and shape[0] * math.prod(shape[2:]) == 1:
        raise ValueError(
            f"Expected more than 1 value per channel when training, got input size {shape}"
        )
    if eps < 0:
        raise ValueError(f"batch_norm eps must be non-negative, but got {eps}")
    if training is False and mask is None and type(momentum) is float:
        out = infer_channels(input, (running_mean, running_var, weight, bias), eps)
        if out is not None:
            return out
    args = input, weight, bias, running_mean, running_var, training, momentum, eps
    if mask is None:
        return norms.batch_norm(*args, cudnn.enabled)
    return _masked(norms.batch_norm, mask, *args)[0]


def instance_norm(
    input: Tensor,
    running_mean: Tensor | None = None,
    running_var: Tensor | None = None,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    use_input_stats: bool = True,
    momentum: float = 0.1,
    eps: float = 1e-5,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """Normalize each channel of each sample."""
    if use_input_stats and input.ndim > 1 and math.prod(input.shape[2:]) == 1:
        raise ValueError(
            f"Expected more than 1 spatial element when training, got input size {input.shape}"
        )
    args = input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps
    if mask is None:
        return norms.instance_norm(*args, cudnn.enabled)
    return _masked(norms.instance_norm, mask, *args)


def group_norm(
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    *,
    mask: Tensor | None = None,
) -> Tensor:
    """Normalize each sample's channels, in `num_groups` groups."""
    args = input, num_groups, weight, bias, eps
    if mask is None:
        return norms.group_norm(*args, cudnn.enabled)
    return _masked(norms.group_norm, mask, *args)[0]


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalize over the trailing dimensions, whose sizes are `normalized_shape`."""
    if (out := infer_rows("layer", input, normalized_shape, weight, bias, eps)) is not None:
        return out
    return norms.layer_norm(input, normalized_shape, weight, bias, eps, cudnn.enabled)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divide by the root mean square of the trailing dimensions."""
    if (out := infer_rows("rms", input, normalized_shape, weight, None, eps)) is not None:
        return out
    return norms.rms_norm(input, normalized_shape, weight, eps)


def normalize(
    input: Tensor, p: float = 2.0, dim: Any = 1, eps: float = 1e-12, out: Tensor | None = None
) -> Tensor:
    """Divide by the `p`-norm along `dim`, or by `eps` where that is greater."""
    # In float16 the default `eps` is zero, and a norm can overflow.
    wide = input.to(input.dtype._compute) if input.is_floating_point() else input
    result = (wide / wide.norm(p, dim, True).clamp_min(eps)).to(input.dtype)
    return result if out is None else write_out("normalize", out, result)


def local_response_norm(
    input: Tensor, size: int, alpha: float = 1e-4, beta: float = 0.75, k: float = 1.0
) -> Tensor:
    """`input / (k + alpha * m) ** beta`, for the mean square m of `size` neighbouring channels."""
    if input.ndim < 3:
        raise ValueError(
            f"Expected 3D or higher dimensionality input (got {input.ndim} dimensions)"
        )
    if size <= 0:
        raise RuntimeError(f"local_response_norm: size should be greater than zero, but got {size}")
    if 0 in input.shape:
        return input
    dtype, channels = FUNCTIONS["result_type"](input, 1.0), input.shape[1]
    x = input.to(dtype._compute)
    # Neighbours beyond the first and last channels are zeros, so a wider window adds nothing.
    before, after = min(size // 2, channels), min((size - 1) // 2, channels)
    squares = FUNCTIONS["constant_pad_nd"](x * x, (0, 0) * (x.ndim - 2) + (before, after))
    total = squares.narrow(1, 0, channels)
    for start in range(1, before + after + 1):
        total = total + squares.narrow(1, start, channels)
    # As in PyTorch, the mean of integers is an integer.
    mean = total / size if dtype is input.dtype else total // size
    return (x / (mean * alpha + k) ** beta).to(dtype)
