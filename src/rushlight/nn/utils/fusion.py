"""Folding a batch norm in evaluation mode into the layer before it."""

from __future__ import annotations

import copy
from typing import Any, TypeVar

from ...core import dtypes
from ...core.grad_mode import no_grad
from ...core.tensor import Tensor
from ..modules.module import Module
from ..parameter import Parameter

__all__ = [
    "fuse_conv_bn_eval", "fuse_conv_bn_weights", "fuse_linear_bn_eval", "fuse_linear_bn_weights",
]  # fmt: skip

M = TypeVar("M", bound=Module)


@no_grad()
def _fold(
    weight: Tensor, bias: Any, mean: Tensor, var: Tensor, eps: float, gain: Any, shift: Any,
    dim: int, groups: int = 1,
) -> tuple[Parameter, Parameter]:  # fmt: skip
    """The weight's outputs run along `dim`, once for each of `groups` blocks of its rows."""
    outputs = weight.shape[dim] * groups
    for t in (bias, mean, var, gain, shift):
        if t is not None and t.shape not in ((outputs,), (1,)):
            raise RuntimeError(
                f"cannot fold a batch norm into a layer with {outputs} outputs: "
                f"one of their vectors has shape {list(t.shape)}"
            )
    scale = (var.to(dtypes.float64) + eps).rsqrt() * (1 if gain is None else gain)
    offset = ((0 if bias is None else bias) - mean.to(dtypes.float64)) * scale
    offset = offset if shift is None else offset + shift
    blocks = weight.unflatten(0, (groups, weight.shape[0] // groups))
    shape = [groups] + [size if axis == dim else 1 for axis, size in enumerate(weight.shape)]
    scaled = (blocks * scale.expand(outputs).reshape(shape)).flatten(0, 1)
    like = weight if bias is None else bias
    return (
        Parameter(scaled.to(weight.dtype), weight.requires_grad),
        Parameter(offset.expand(outputs).to(like.dtype).contiguous(), like.requires_grad),
    )


def fuse_conv_bn_weights(
    conv_w: Tensor, conv_b: Tensor | None, bn_rm: Tensor, bn_rv: Tensor, bn_eps: float,
    bn_w: Tensor | None, bn_b: Tensor | None, transpose: bool = False,
) -> tuple[Parameter, Parameter]:  # fmt: skip
    """The weight and bias of one convolution that does the work of both layers."""
    # The second dimension of a transposed convolution's weight has the outputs of one group.
    groups = max(bn_rm.numel() // max(conv_w.shape[1], 1), 1) if transpose else 1
    return _fold(conv_w, conv_b, bn_rm, bn_rv, bn_eps, bn_w, bn_b, int(transpose), groups)


def fuse_linear_bn_weights(
    linear_w: Tensor, linear_b: Tensor | None, bn_rm: Tensor, bn_rv: Tensor, bn_eps: float,
    bn_w: Tensor | None, bn_b: Tensor | None,
) -> tuple[Parameter, Parameter]:  # fmt: skip
    """The weight and bias of one linear layer that does the work of both layers."""
    return _fold(linear_w, linear_b, bn_rm, bn_rv, bn_eps, bn_w, bn_b, 0)


def _operands(layer: Module, bn: Module) -> tuple[Any, ...]:
    if layer.training or bn.training:
        raise AssertionError("Fusion only for eval! Call `eval()` on both layers first.")
    if bn.running_mean is None or bn.running_var is None:
        raise AssertionError("bn.running_mean and bn.running_var must not be None")
    return layer.weight, layer.bias, bn.running_mean, bn.running_var, bn.eps, bn.weight, bn.bias


def _copy_with(layer: M, parameters: tuple[Parameter, Parameter]) -> M:
    if "weight" not in layer._parameters:
        raise ValueError(
            f"cannot fold a batch norm into a {layer._get_name()} whose weight is computed: "
            "remove its parametrization, weight norm or spectral norm first"
        )
    fused: Any = copy.deepcopy(layer)
    fused.weight, fused.bias = parameters
    return fused


def fuse_conv_bn_eval(conv: M, bn: Module, transpose: bool = False) -> M:
    """A copy of `conv` that gives `bn(conv(x))`. Both must be in evaluation mode."""
    operands: Any = *_operands(conv, bn), transpose
    return _copy_with(conv, fuse_conv_bn_weights(*operands))


def fuse_linear_bn_eval(linear: M, bn: Module) -> M:
    """A copy of `linear` that gives `bn(linear(x))` for 2-D `x`, in evaluation mode."""
    operands = _operands(linear, bn)
    if bn.running_mean.numel() not in (linear.out_features, 1):
        raise AssertionError(
            "To fuse, linear.out_features == bn.num_features or bn.num_features == 1, "
            f"got {linear.out_features} and {bn.running_mean.numel()}"
        )
    return _copy_with(linear, fuse_linear_bn_weights(*operands))
