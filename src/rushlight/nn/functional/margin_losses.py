"""The losses that rank scores or distances, most of them up to a margin."""

from __future__ import annotations

from collections.abc import Callable

from ...core import dtypes
from ...core.tensor import Tensor
from ...ops.layers import losses as ops
from ...ops.layers.defining import in_range
from ...ops.layers.distances import pairwise_distance
from ...ops.layers.losses import reduced
from ...ops.layers.smooth import logsigmoid
from ...ops.softmax import check_floating
from .losses import check_tensors, reduction_code

__all__ = [
    "cosine_embedding_loss", "hinge_embedding_loss", "margin_ranking_loss", "multi_margin_loss",
    "multilabel_margin_loss", "multilabel_soft_margin_loss", "soft_margin_loss",
    "triplet_margin_loss", "triplet_margin_with_distance_loss",
]  # fmt: skip


def margin_ranking_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`, for targets of 1 or -1."""
    code = reduction_code(reduction, size_average, reduce)
    return ops.margin_ranking_loss(input1, input2, target, margin, code)


def hinge_embedding_loss(
    input: Tensor,
    target: Tensor,
    margin: float = 1.0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`input` where `target` is 1, and `max(0, margin - input)` where it is -1."""
    code = reduction_code(reduction, size_average, reduce)
    return ops.hinge_embedding_loss(input, target, margin, code)


def cosine_embedding_loss(
    input1: Tensor,
    input2: Tensor,
    target: Tensor,
    margin: float = 0,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """For each pair of rows, `1 - cosine` if `target` is 1, or `max(0, cosine - margin)` if -1."""
    code = reduction_code(reduction, size_average, reduce)
    return ops.cosine_embedding_loss(input1, input2, target, margin, code)


def check_margin(margin: float) -> None:
    if not margin > 0:
        raise ValueError(f"margin must be greater than 0, got {margin}")


def triplet_margin_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    margin: float = 1.0,
    p: float = 2,
    eps: float = 1e-6,
    swap: bool = False,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """By how much `positive` fails to be `margin` nearer to `anchor` than `negative` is.

    With `swap`, the distance of `negative` is that to the nearer of the other two.
    """
    code = reduction_code(reduction, size_average, reduce)
    check_margin(margin)
    return ops.triplet_margin_loss(anchor, positive, negative, margin, p, eps, swap, code)


def triplet_margin_with_distance_loss(
    anchor: Tensor,
    positive: Tensor,
    negative: Tensor,
    *,
    distance_function: Callable[[Tensor, Tensor], Tensor] | None = None,
    margin: float = 1.0,
    swap: bool = False,
    reduction: str = "mean",
) -> Tensor:
    """`triplet_margin_loss` with any distance. The default is `pairwise_distance`."""
    code = reduction_code(reduction)
    check_margin(margin)
    distance = pairwise_distance if distance_function is None else distance_function
    return reduced(ops.triplet_losses(distance, anchor, positive, negative, margin, swap), code)


def soft_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`log(1 + exp(-target * input))`, for targets of 1 or -1."""
    code = reduction_code(reduction, size_average, reduce)
    check_tensors("soft_margin_loss", input, target)
    check_floating("soft_margin_loss", input)
    margins = input.to(input.dtype._compute) * target
    if margins.shape != input.shape:
        raise RuntimeError(
            f"soft_margin_loss: a target of shape {list(target.shape)} does not broadcast to the "
            f"input's shape {list(input.shape)}"
        )
    return -reduced(logsigmoid(margins), code).to(input.dtype)


def multilabel_soft_margin_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The binary cross-entropy of logits, averaged over the classes in the last dimension."""
    code = reduction_code(reduction, size_average, reduce)
    check_tensors("multilabel_soft_margin_loss", input, target, weight)
    check_floating("multilabel_soft_margin_loss", input)
    losses = ops.logit_loss(input, target, input.new_ones(()))
    return reduced((losses if weight is None else losses * weight).mean(-1), code)


def _as_rows(name: str, scores: Tensor) -> Tensor:
    """A row of class scores for each sample, in the dtype to compute in."""
    check_floating(name, scores)
    if scores.ndim > 2 or scores.shape[-1:] == (0,):
        raise RuntimeError(
            f"{name}: Expected non-empty vector or matrix with optional 0-dim batch size, but "
            f"got: {list(scores.shape)}"
        )
    rows = scores if scores.ndim == 2 else scores.reshape(1, -1)
    return rows.to(scores.dtype._compute)


def _check_labels(name: str, target: Tensor) -> None:
    if target.dtype is not dtypes.int64:
        raise RuntimeError(f"{name}: expected scalar type Long but found {target.dtype._label}")


def check_margin_options(p: int, weight: Tensor | None) -> None:
    if p not in (1, 2):
        raise ValueError(f"only p == 1 and p == 2 supported, not {p}")
    if weight is not None and weight.ndim != 1:
        raise ValueError(f"weight must be one-dimensional, but has shape {list(weight.shape)}")


def multi_margin_loss(
    input: Tensor,
    target: Tensor,
    p: int = 1,
    margin: float = 1.0,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum over wrong classes of `max(0, margin - right + wrong) ** p`, over the class count."""
    name, code = "multi_margin_loss", reduction_code(reduction, size_average, reduce)
    check_tensors(name, input, target, weight)
    check_margin_options(p, weight)
    scores = _as_rows(name, input)
    batch, classes = scores.shape
    if target.ndim > 1 or target.numel() != batch:
        raise RuntimeError(
            f"{name}: target tensor should be 1-D with size equal to the number of samples. "
            f"Expected target size [{batch}], but got {list(target.shape)}"
        )
    if weight is not None and weight.numel() != classes:
        raise RuntimeError(
            f"{name}: inconsistent weight size, expected {classes} but got {list(weight.shape)}"
        )
    _check_labels(name, target)
    labels = in_range.apply(target.reshape(batch, 1), 0, classes - 1, "target out of range")
    shortfalls = (scores + (margin - scores.gather(1, labels))).scatter(1, labels, 0).relu()
    losses = (shortfalls if p == 1 else shortfalls.square()).mean(1)
    if weight is not None:
        losses = losses * weight.index_select(0, labels.squeeze(1))
    return reduced(losses.view(target.shape), code).to(input.dtype)


def multilabel_margin_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """The sum over pairs of classes of `max(0, 1 - right + wrong)`, over the class count.

    A row of `target` lists the right classes, up to its first -1.
    """
    name, code = "multilabel_margin_loss", reduction_code(reduction, size_average, reduce)
    check_tensors(name, input, target)
    scores = _as_rows(name, input)
    batch, classes = scores.shape
    lone = input.ndim < 2 and target.ndim < 2 and target.numel() == classes
    if not lone and target.shape != input.shape:
        raise RuntimeError(
            f"{name}: inconsistent target size: {list(target.shape)} for input of size: "
            f"{list(input.shape)}"
        )
    _check_labels(name, target)
    labels = in_range.apply(
        target.reshape(batch, classes), -1, classes - 1, "target is out of range"
    )
    listed = (labels < 0).cumsum(1) == 0
    mentions = labels.new_zeros(batch, classes).scatter_add(1, labels.clamp_min(0), listed.long())
    pairs = (scores.unsqueeze(1) + (1 - scores).unsqueeze(2)).relu()  # (batch, right, wrong)
    counted = mentions.unsqueeze(2) * (mentions == 0).unsqueeze(1)
    losses = (pairs.where(counted != 0, 0) * counted).sum((1, 2)) / classes
    return reduced(losses.view(input.shape[:-1]), code).to(input.dtype)
