"""Batch normalization by the statistics of all ranks' batches, whatever their sizes."""

from __future__ import annotations

from typing import Any

from ..autograd import grad as gradients
from ..autograd.function import Function
from ..core.grad_mode import no_grad
from ..core.state import local
from ..core.table import TABLE
from ..core.tensor import Tensor
from ..ops.namespace import FUNCTIONS
from ..ops.normalize import check_mask
from ._collectives import all_gather_into_tensor, all_reduce
from .nn import functional


def _others(x: Tensor) -> tuple[int, ...]:
    return (0, *range(2, x.ndim))


def _column(vector: Tensor, x: Tensor) -> Tensor:
    return vector.view(-1, *[1] * (x.ndim - 2))


@no_grad()
def statistics(x: Tensor, mask: Tensor | None, group: Any) -> tuple[int, Tensor, Tensor]:
    """How many values a channel has on all ranks, and their mean and variance in float64."""
    check_mask(x, mask, "batch")
    x = x.to(x.dtype._compute)
    x = x if mask is None else x.movedim(1, -1)[mask]
    own = x.new_zeros(3, x.shape[1]).double()
    if x.numel():
        own[0] = x.numel() // x.shape[1]
        own[2], own[1] = FUNCTIONS["var_mean"](x, _others(x), correction=0)
    every = own.new_empty(group.size(), *own.shape)
    all_gather_into_tensor(every, own, group)
    counts, means, variances = every.unbind(1)
    shares = counts / counts.sum(0).clamp_min(1)
    mean = (shares * means).sum(0)
    var = (shares * (variances + (means - mean).square())).sum(0)
    return int(counts[:, :1].sum()), mean, var


def _on_ops(x: Tensor, weight: Any, bias: Any, mask: Any, mean: Tensor, *settings: Any) -> Any:
    """With collectives that can be differentiated, about a constant that is near the mean."""
    count, eps, group = settings
    keep = (lambda t: t) if mask is None else (lambda t: t.where(mask.unsqueeze(1), 0))
    centred = keep(x.to(mean.dtype) - _column(mean, x))
    sums = FUNCTIONS["stack"]([centred.sum(_others(x)), centred.square().sum(_others(x))])
    rest, squares = functional.all_reduce(sums, group=group) / count
    y = (centred - _column(rest, x)) * _column((squares - rest * rest + eps).rsqrt(), x)
    y = y if weight is None else y * _column(weight, x)
    return keep(y if bias is None else y + _column(bias, x)).to(x.dtype)


class _Normalize(Function):
    @staticmethod
    def forward(
        ctx: Any, x: Tensor, weight: Any, bias: Any, mean: Any, var: Any, *settings: Any
    ) -> Any:
        ctx.save_for_backward(x, weight, bias, mean, var)
        ctx.settings = settings
        weight, bias = (t if t is None else t.to(mean.dtype) for t in (weight, bias))
        return FUNCTIONS["batch_norm"](x, weight, bias, mean, var, False, 0.0, settings[1], False)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (x, weight, bias, mean, var), (count, eps, group) = ctx.saved_tensors, ctx.settings
        needs, rest = ctx.needs_input_grad[:3], [None] * 5
        if local.state.grad_enabled:
            inputs: Any = [t if t is None else t.view_as(t) for t in (x, weight, bias)]
            y = _on_ops(*inputs, None, mean, *ctx.settings)
            wanted = [t for t, needed in zip(inputs, needs) if needed]
            found = iter(gradients(y, wanted, grad, create_graph=True))
            return *(next(found) if needed else None for needed in needs), *rest
        invstd, x_grad = (var + eps).rsqrt(), None
        sums = mean.new_zeros(2, len(mean))
        if x.numel():
            arguments = grad, x, mean.new_ones(len(mean)), mean, var, None, None, False, eps
            sums[0], sums[1] = TABLE["aten"].native_batch_norm_backward(
                *arguments, [False, True, True]
            )[1:]
        own = sums.clone()
        if needs[0]:
            all_reduce(sums, group=group)
            scale = invstd if weight is None else invstd * weight
            # The part through the statistics is itself a normalization of x.
            slope, shift = (sums * (-scale / count)).unbind()
            x_grad = FUNCTIONS["batch_norm"](x, slope, shift, mean, var, False, 0.0, eps, False)
            x_grad = x_grad.addcmul_(grad, _column(scale, x))
        return x_grad, own[0] if needs[1] else None, own[1] if needs[2] else None, *rest


def normalize(
    x: Tensor,
    weight: Any,
    bias: Any,
    mask: Any,
    found: tuple[int, Tensor, Tensor],
    eps: float,
    group: Any,
) -> Any:
    """`x` normalized by what `statistics` found."""
    count, mean, var = found[0], *(t.to(x.dtype._compute) for t in found[1:])
    if mask is not None:
        return _on_ops(x, weight, bias, mask, mean, max(count, 1), eps, group)
    return _Normalize.apply(x, weight, bias, mean, var, max(count, 1), eps, group)
