"""The rarer losses that are a divergence or a negative log-likelihood."""

from __future__ import annotations

import math
import warnings
from typing import TYPE_CHECKING, Any

from ...core import dtypes
from ...core.arming import as_user
from ...core.promotion import promote_types
from ...core.state import local
from ...core.tensor import Tensor
from ...ops.layers import entry_points
from ...ops.layers import losses as ops
from ...ops.layers.defining import in_range
from ...ops.layers.losses import reduced
from ...ops.likelihood import MEAN, SUM
from ...ops.namespace import FUNCTIONS
from . import linear_maps
from .losses import check_tensors, chosen_reduction, cross_entropy, reduction_code

if TYPE_CHECKING:
    from ..modules.linear_cross_entropy_options import LinearCrossEntropyOptions

__all__ = ["ctc_loss", "gaussian_nll_loss", "kl_div", "linear_cross_entropy", "poisson_nll_loss"]


def kl_div(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    log_target: bool = False,
) -> Tensor:
    """`target * (log(target) - input)`, where `input` holds log-probabilities.

    The reduction "batchmean" gives the mean divergence of a sample. `log_target` says that `target`
    holds logarithms too.
    """
    reduction = chosen_reduction(size_average, reduce, reduction)
    if reduction == "batchmean":
        total = ops.kl_div(input, target, SUM, log_target=log_target)
        return total / input.shape[0] if input.ndim else total
    if reduction == "mean":
        warnings.warn(
            "reduction: 'mean' divides the total loss by both the batch size and the support "
            "size. For the KL divergence itself, use 'batchmean'.",
            stacklevel=3,
        )
    return ops.kl_div(input, target, reduction_code(reduction), log_target=log_target)


def poisson_nll_loss(
    input: Tensor,
    target: Tensor,
    log_input: bool = True,
    full: bool = False,
    size_average: bool | None = None,
    eps: float = 1e-8,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`rate - target * log(rate)`. `full` adds Stirling's estimate of `log(target!)`."""
    code = reduction_code(reduction, size_average, reduce)
    return ops.poisson_nll_loss(input, target, log_input, full, eps, code)


def _aligned_variance(var: Tensor, shape: tuple[int, ...]) -> Tensor:
    if var.shape == shape:
        return var
    if var.shape == shape[:-1]:
        return var.unsqueeze(-1)
    if var.ndim != len(shape) or any(own not in (1, size) for own, size in zip(var.shape, shape)):
        raise ValueError(
            f"var is of incorrect size: {list(var.shape)} for an input of {list(shape)}"
        )
    return var


def gaussian_nll_loss(
    input: Tensor,
    target: Tensor,
    var: Tensor | float,
    full: bool = False,
    eps: float = 1e-6,
    reduction: str = "mean",
) -> Tensor:
    """`(log(var) + (input - target)² / var) / 2`, with no variance below `eps`.

    `full` adds the constant `log(2π) / 2`.
    """
    if reduction not in ("none", "mean", "sum"):
        raise ValueError(f"{reduction} is not valid as a reduction: use 'none', 'mean' or 'sum'")
    check_tensors("gaussian_nll_loss", input, target)
    var = (
        _aligned_variance(var, input.shape) if isinstance(var, Tensor) else input.new_full((), var)
    )
    var = in_range.apply(var, 0, math.inf, "var has negative entry/entries")
    # The gradient passes through the floor, so that a variance below it can still recover.
    fixed = var.detach()
    var = var + (fixed.clamp_min(eps) - fixed.clamp_min(0)).nan_to_num(0.0)
    losses = 0.5 * (var.log() + (input - target).square() / var)
    losses = losses + 0.5 * math.log(2 * math.pi) if full else losses
    return reduced(losses, reduction_code(reduction))


def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: str = "mean",
    zero_infinity: bool = False,
) -> Tensor:
    """Minus the log-probability of all the alignments of `targets` with the frames.

    `log_probs` is (frames, batch, classes), and `targets` is padded rows or their concatenation.
    A mean first divides each loss by its target's length. A target that cannot be aligned costs
    infinity, or 0 with `zero_infinity`, and has no gradient.
    """
    lengths, code = (input_lengths, target_lengths), reduction_code(reduction)
    return entry_points.ctc_loss(log_probs, targets, *lengths, blank, code, zero_infinity)


def _check_projection(input: Tensor, weight: Tensor, bias: Tensor | None) -> None:
    if input.ndim not in (1, 2):
        raise RuntimeError(f"expected input with dimensionality 1 or 2, got {input.ndim}")
    if weight.ndim < 2:
        raise RuntimeError(
            f"expected linear_weight with dimensionality at least 2, got {weight.ndim}"
        )
    if input.shape[-1] != weight.shape[-1]:
        raise RuntimeError(
            "expected equal input and linear_weight last dimensions (in_features), got "
            f"{input.shape[-1]} and {weight.shape[-1]}, respectively"
        )
    if bias is not None and bias.shape != weight.shape[:-1]:
        raise RuntimeError(
            f"expected linear_bias shape {tuple(weight.shape[:-1])}, got {tuple(bias.shape)}"
        )
    if weight.ndim > 2 and input.ndim == 1:
        raise RuntimeError(
            f"K-dimensional loss defined by linear_weight shape {tuple(weight.shape)} requires "
            f"batched input, (N, {input.shape[0]}), got unbatched input with shape "
            f"{tuple(input.shape)}"
        )


def linear_cross_entropy(
    input: Tensor,
    linear_weight: Tensor,
    target: Tensor,
    *,
    linear_bias: Tensor | None = None,
    weight: Tensor | None = None,
    reduction: str = "mean",
    ignore_index: int | None = None,
    label_smoothing: float = 0.0,
    options: LinearCrossEntropyOptions | None = None,
) -> Tensor:
    """`cross_entropy` of `linear(input, linear_weight, linear_bias)`.

    With `options` and class labels, the logits exist for one chunk of the batch at a time, and are
    computed again in the backward pass.
    """
    check_tensors("linear_cross_entropy", input, target, linear_weight)
    _check_projection(input, linear_weight, linear_bias)
    outputs, code = linear_weight.shape[:-1], reduction_code(reduction)
    soft = target.shape == input.shape[:-1] + outputs
    if soft and ignore_index is not None:
        raise RuntimeError("ignore_index cannot be specified when target contains probabilities")
    ignored = -100 if ignore_index is None else ignore_index

    def loss(rows: Tensor, labels: Tensor, reduction: str, dtype: dtypes.dtype) -> Tensor:
        matrix: Any
        matrix, bias, scales = (
            t.to(dtype) if t is not None and t.dtype is input.dtype else t
            for t in (linear_weight.flatten(0, -2), linear_bias, weight)
        )
        bias = bias if bias is None else bias.flatten()
        logits = as_user(linear_maps.linear, rows.to(dtype), matrix, bias)  # which autocast lowers
        if local.state.autocast is not None:
            logits = logits.to(logits.dtype._compute)
            scales = scales if scales is None else scales.to(logits.dtype)
        logits = logits.unflatten(-1, outputs)
        return cross_entropy(
            logits, labels, scales, None, ignored, None, reduction, label_smoothing
        )

    if options is None or soft or input.ndim == 1 or target.shape[:1] != input.shape[:1]:
        return loss(input, target, reduction, input.dtype)
    dtype = promote_types(input.dtype._compute, options.acc_dtype or input.dtype)
    size = options._rl_chunk_size(input.shape[0], input.shape[1], math.prod(outputs))
    chunks = zip(input.split(size), target.split(size))
    losses = FUNCTIONS["cat"]([_forgetting(loss, *chunk, "none", dtype) for chunk in chunks])
    count = None
    if code == MEAN:
        counted = target != ignored
        count = counted if weight is None else weight[target.long() * counted].to(dtype) * counted
    return reduced(losses, code, count if count is None else count.sum()).to(input.dtype)


def _forgetting(function: Any, *args: Any) -> Tensor:
    """A call that keeps nothing for the backward pass but its arguments."""
    if not (local.state.grad_enabled and local.state.plain):
        return function(*args)
    from ...utils.checkpoint import checkpoint

    return checkpoint(function, *args, use_reentrant=False, preserve_rng_state=False)
