"""Batch, instance, layer, group and RMS normalization.

`mask` is a bool tensor with the input's shape less its channels. Positions where it is False take
no part in the statistics, and their outputs and gradients are zero.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ...core.tensor import Tensor
from ...ops import norms

__all__ = ["batch_norm", "group_norm", "instance_norm", "layer_norm", "rms_norm"]


def _masked(op: Any, run: Any, mask: Any, *args: Any) -> Any:
    """A call that ATen's op has no argument for."""
    if not isinstance(mask, Tensor):
        raise TypeError(f"{op._opname}(): argument 'mask' must be Tensor, not {type(mask).__name__}")
    return run(*op._schema.bind((*args, False), {})[:-1], mask)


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
        raise ValueError(f"Expected more than 1 value per channel when training, got input size {shape}")
    if eps < 0:
        raise ValueError(f"batch_norm eps must be non-negative, but got {eps}")
    args = input, weight, bias, running_mean, running_var, training, momentum, eps
    if mask is None:
        return norms.batch_norm(*args, False)
    return _masked(norms.batch_norm, norms.run_batch_norm, mask, *args)[0]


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
    if use_input_stats and math.prod(input.shape[2:]) == 1:
        raise ValueError(f"Expected more than 1 spatial element when training, got input size {input.shape}")
    args = input, weight, bias, running_mean, running_var, use_input_stats, momentum, eps
    if mask is None:
        return norms.instance_norm(*args, False)
    return _masked(norms.instance_norm, norms.run_instance_norm, mask, *args)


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
        return norms.group_norm(*args)
    return _masked(norms.group_norm, norms.run_group_norm, mask, *args)[0]


def layer_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
) -> Tensor:
    """Normalize over the trailing dimensions, whose sizes are `normalized_shape`."""
    return norms.layer_norm(input, normalized_shape, weight, bias, eps, False)


def rms_norm(
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Tensor:
    """Divide by the root mean square of the trailing dimensions."""
    return norms.rms_norm(input, normalized_shape, weight, eps)
