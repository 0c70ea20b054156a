"""Connectionist temporal classification (Graves et al., 2006).

`kernels/alignment.py` describes the table of states. A sample with L labels has 2L + 1 of them
after the padding: a blank before, between and after its labels.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ...core import dtypes
from ...core.op import Fused
from ...core.tensor import Spec, Tensor
from ...kernels import alignment as kernels
from ...kernels import casts
from ...kernels.pointwise import copy
from ..likelihood import MEAN
from ..namespace import FUNCTIONS
from ..softmax import check_floating
from .defining import in_range, positions
from .losses import reduced

#: Stands for the logarithm of 0. It is finite, so that no difference of two scores is NaN.
_NEVER = -1e30
_PADDING = 2


def _ways_in(totals: Tensor, skips: Tensor) -> Tensor:
    ways = totals[..., 2:], totals[..., 1:-1], totals[..., :-2] + skips[:, 2:]
    return FUNCTIONS["stack"](ways)


def _padded(t: Tensor, before: int, after: int) -> Tensor:
    return FUNCTIONS["constant_pad_nd"](t, (before, after))


def _sum_paths_on_ops(scores: Tensor, skips: Tensor) -> Tensor:
    first, *rest = scores.unbind(0)
    totals = [first]
    for row in rest:
        totals.append(row + _padded(_ways_in(totals[-1], skips).logsumexp(0), _PADDING, 0))
    return FUNCTIONS["stack"](totals)


def _spread_on_ops(grad: Tensor, totals: Tensor, skips: Tensor) -> Tensor:
    weights = _ways_in(totals[:-1], skips).softmax(0).unbind(1)
    *earlier, last = grad.unbind(0)
    grads = [last]
    for row, ways in zip(reversed(earlier), reversed(weights)):
        for distance, share in enumerate((ways * grads[-1][:, _PADDING:]).unbind(0)):
            row = row + _padded(share, _PADDING - distance, distance)
        grads.append(row)
    return FUNCTIONS["stack"](grads[::-1])


def _has_kernel(scores: Tensor) -> bool:
    return scores.dtype in (dtypes.float32, dtypes.float64) and casts.compiled(scores.dtype._numpy)


def _table_spec(*operands: Tensor) -> Spec:
    *tables, skips = operands
    shape, dtype = tables[0]._rl_shape, skips._rl_dtype
    alike = all(t._rl_shape == shape and t._rl_dtype is dtype for t in tables)
    if not (alike and len(shape) == 3 and skips._rl_shape == shape[1:] and _has_kernel(skips)):
        given = [(t.dtype, list(t.shape)) for t in operands]
        raise RuntimeError(f"no kernel sums the paths of these tables and skips: {given}")
    return Spec(shape, dtype)


_sum_paths = Fused(
    "sum_paths(Tensor scores, Tensor skips) -> Tensor", _sum_paths_on_ops, "rushlight"
)
_spread = Fused(
    "sum_paths_backward(Tensor grad, Tensor totals, Tensor skips) -> Tensor",
    _spread_on_ops,
    "rushlight",
)
_sum_paths.meta(_table_spec)
_spread.meta(_table_spec)
_sum_paths.vjp(scores=lambda grad, out, skips: _spread.apply(grad, out, skips))


@_sum_paths.kernel
def _(out: np.ndarray, scores: np.ndarray, skips: np.ndarray) -> None:
    copy(out, scores)
    kernels.sum_paths(out, np.ascontiguousarray(skips))


@_spread.kernel
def _(out: np.ndarray, grad: np.ndarray, totals: np.ndarray, skips: np.ndarray) -> None:
    copy(out, grad)
    kernels.spread_over_paths(out, np.ascontiguousarray(totals), np.ascontiguousarray(skips))


def _lengths(role: str, given: Any, like: Tensor, limit: int) -> Tensor:
    """One checked length for each sample."""
    if not isinstance(given, Tensor):
        given = FUNCTIONS["tensor"](given, device=like.device)
    if given.numel() and (given.is_floating_point() or given.is_complex()):
        raise RuntimeError(f"ctc_loss: {role} must be integral, not {given.dtype}")
    if given.numel() != like.shape[1]:
        raise RuntimeError(
            f"ctc_loss: {role} must be of size batch_size ({like.shape[1]}), not {given.numel()}"
        )
    complaint = f"ctc_loss: Expected {role} to have value at least 0 and at most {limit}"
    return in_range.apply(given.reshape(like.shape[1]).long(), 0, limit, complaint)


def _as_rows(targets: Tensor, counts: Tensor) -> Tensor:
    """Concatenated labels, as a padded row for each sample."""
    total = targets.shape[0]
    if counts.shape[0] == 1:
        return targets.unsqueeze(0)
    sizes = counts.tolist()
    if sum(sizes) != total:
        raise RuntimeError(
            f"ctc_loss: Expected tensor to have size {sum(sizes)} at dimension 0, the sum of "
            f"target_lengths, but got size {total} for 'targets'"
        )
    places = (counts.cumsum(0) - counts).unsqueeze(1) + positions(counts, max(sizes, default=0))
    return targets[places.clamp_max(total - 1)]


def _log_likelihoods(x: Tensor, labels: Tensor, live: Tensor, counts: Tensor, blank: int) -> Tensor:
    """`live` is (frames, batch, 1), and tells the frames within each sample's length."""
    frames, batch, _ = x.shape
    pairs = FUNCTIONS["stack"]([labels, labels.new_full(labels.shape, blank)], 2)
    classes = FUNCTIONS["constant_pad_nd"](pairs.flatten(1), (_PADDING + 1, 0), blank)
    states = positions(x, classes.shape[1])
    zero = x.new_zeros(())
    skips = zero.where((classes != classes.roll(2, 1)) & (states % 2 == 1), _NEVER)
    last = 2 * counts.unsqueeze(1) + _PADDING

    # Paths start in the first blank, and wait in the last one from the end of their sample. So one
    # more frame gathers them all there.
    start, end = zero.where(states == _PADDING, _NEVER), zero.where(states == last, _NEVER)
    emitted = x.gather(2, classes.expand(frames, -1, -1)).clamp_min(_NEVER)
    rows = [start.expand(1, batch, -1), emitted.where(live & (states >= _PADDING), end), end[None]]
    sum_paths = _sum_paths.apply if _has_kernel(x) else _sum_paths_on_ops
    return sum_paths(FUNCTIONS["cat"](rows), skips)[-1].gather(1, last).squeeze(1)


def _check(log_probs: Tensor, targets: Tensor, blank: int) -> None:
    if not (isinstance(log_probs, Tensor) and isinstance(targets, Tensor)):
        raise TypeError("ctc_loss(): arguments 'log_probs' and 'targets' must be Tensor")
    check_floating("ctc_loss", log_probs)
    if log_probs.ndim not in (2, 3) or targets.ndim not in (1, 2):
        raise RuntimeError(
            "ctc_loss: log_probs must be (frames, batch, classes) or (frames, classes), and "
            f"targets 1-D or 2-D, but got {list(log_probs.shape)} and {list(targets.shape)}"
        )
    if log_probs.numel() == 0:
        raise RuntimeError("ctc_loss: log_probs tensor must not be empty")
    if not 0 <= blank < log_probs.shape[-1]:
        raise RuntimeError(f"ctc_loss: blank must be in label range, but is {blank}")
    batch = log_probs.shape[1] if log_probs.ndim == 3 else 1
    if targets.ndim == 2 and targets.shape[0] != batch:
        raise RuntimeError(
            f"ctc_loss: Expected tensor to have size {batch} at dimension 0, but got size "
            f"{targets.shape[0]} for 'targets'"
        )


def ctc_loss(
    log_probs: Tensor, targets: Tensor, input_lengths: Any, target_lengths: Any, blank: int,
    reduction: int, zero_infinity: bool,
) -> Tensor:  # fmt: skip
    _check(log_probs, targets, blank)
    x = log_probs.to(log_probs.dtype._compute)
    x = x if x.ndim == 3 else x.unsqueeze(1)
    frames = _lengths("input_lengths", input_lengths, x, x.shape[0])
    counts = _lengths("target_lengths", target_lengths, x, targets.shape[-1])
    labels = (targets if targets.ndim == 2 else _as_rows(targets, counts)).long()
    labels = labels.where(positions(x, labels.shape[1]) < counts.unsqueeze(1), blank)
    labels = in_range.apply(labels, 0, x.shape[2] - 1, "ctc_loss: a target is not a class")
    live = (positions(x, x.shape[0]).unsqueeze(1) < frames).unsqueeze(2)

    losses = -_log_likelihoods(x, labels, live, counts, blank)
    if x.requires_grad:
        # PyTorch's gradient also has that of each frame's total probability, which is constant
        # after `log_softmax`. With it, programs that pass other scores get the same gradients too.
        mass = x.where(live, _NEVER).exp().sum(2).sum(0)
        losses = losses + (mass - mass.detach()).nan_to_num(0.0)
    losses = losses.masked_fill(losses > -_NEVER / 2, 0 if zero_infinity else math.inf)
    if reduction == MEAN:
        losses = losses / counts.clamp_min(1)
    losses = losses if log_probs.ndim == 3 else losses.squeeze(0)
    return reduced(losses, reduction).to(log_probs.dtype)
