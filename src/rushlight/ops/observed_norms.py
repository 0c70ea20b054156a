"""The norms as PyTorch's modes and subclasses see them: one native op each way."""

from __future__ import annotations

import math
from typing import Any

from ..core.tensor import Tensor
from . import attention, norms, weight_norm


def _group_norm(x: Tensor, groups: int, weight: Any, bias: Any, eps: float, cudnn: bool) -> Any:
    if x.ndim < 2:
        return norms.group_norm.body(x, groups, weight, bias, eps, cudnn)  # which refuses it
    sizes = *x.shape[:2], math.prod(x.shape[2:])
    return norms.native_group_norm.apply(x, weight, bias, *sizes, groups, eps)[0]


norms.layer_norm.shown_as = lambda *args: norms.native_layer_norm.apply(*args[:-1])[0]
norms.batch_norm.shown_as = lambda *args: norms.native_batch_norm.apply(*args[:-1])[0]
norms.group_norm.shown_as = _group_norm
for _op in (
    attention.attention,
    norms.batch_norm_impl_index,
    norms.batch_norm_impl_index_backward,
    norms.instance_norm,
    norms.rms_norm,
    weight_norm.norm_except_dim,
    weight_norm.weight_norm,
):
    _op.shown_as = _op.body

# Only a mode or a subclass makes these rules run. Otherwise the composites' parts have a history.
norms.native_layer_norm.differentiable_results = norms.native_batch_norm.differentiable_results = 1
_INPUTS = ("input", "weight", "bias")


@norms.native_layer_norm.joint_vjp(*_INPUTS)
def _(
    grad: Tensor, needs: Any, input: Any, normalized_shape: Any, weight: Any, bias: Any, out1: Any,
    out2: Any,
) -> Any:  # fmt: skip
    saved = input, normalized_shape, out1, out2, weight, bias
    return norms.native_layer_norm_backward.apply(grad, *saved, tuple(needs))


@norms.native_batch_norm.joint_vjp(*_INPUTS)
def _(
    grad: Tensor, needs: Any, input: Any, weight: Any, running_mean: Any, running_var: Any,
    training: bool, eps: float, out1: Any, out2: Any,
) -> Any:  # fmt: skip
    saved = input, weight, running_mean, running_var, out1, out2, training, eps
    return norms.native_batch_norm_backward.apply(grad, *saved, tuple(needs))


@norms.native_group_norm.joint_vjp(*_INPUTS)
def _(
    grads: Any, needs: Any, input: Any, weight: Any, N: int, C: int, HxW: int, group: int,
    out1: Any, out2: Any,
) -> Any:  # fmt: skip
    """As in PyTorch, its mean and inverse deviation have gradients too."""
    grad, by_mean, by_scale = grads
    grad = input.new_zeros(input.shape) if grad is None else grad
    saved = input, out1.detach(), out2.detach(), weight, N, C, HxW, group
    x_grad, *affine = norms.native_group_norm_backward.apply(grad, *saved, tuple(needs))
    if needs[0] and (by_mean is not None or by_scale is not None):
        count = C // group * HxW
        rows = x_grad.reshape(N, group, count)
        if by_mean is not None:
            rows = rows + by_mean.unsqueeze(2) / count
        if by_scale is not None:
            centred = input.reshape(N, group, count) - out1.unsqueeze(2)
            rows = rows - centred * (by_scale * out2**3).unsqueeze(2) / count
        x_grad = rows.reshape(input.shape)
    return x_grad, *affine
