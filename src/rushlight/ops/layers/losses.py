"""The losses that are top-level functions too. Their `reduction` is one of ATen's codes."""

from __future__ import annotations

import math
from typing import Any

from ...core import dtypes
from ...core.dtypes import FLOAT
from ...core.promotion import common_dtype, floating
from ...core.tensor import Tensor
from ...jit import maths
from ..family import Family, pointwise
from ..likelihood import NONE, SUM
from ..softmax import check_floating
from .defining import in_parts
from .distances import pairwise_distance
from .smooth import logsigmoid

_SQUARED_LENGTH_FLOOR = 1e-12


def reduced(losses: Tensor, code: int, count: Any = None) -> Tensor:
    """A mean divides by `count`, if there is one."""
    if code == NONE:
        return losses
    if code == SUM:
        return losses.sum()
    return losses.mean() if count is None else losses.sum() / count


def _logit_loss(x: Any, hit: Any, boost: Any) -> Any:
    shared = maths.log1p(maths.exp(-abs(x)))
    return hit * boost * (shared - maths.minimum(x, 0)) + (1 - hit) * (shared + maths.maximum(x, 0))


def _logit_loss_slope(x: Any, hit: Any, boost: Any) -> Any:
    small = maths.exp(-abs(x))
    rises, falls = 1 - hit, hit * boost
    return maths.where(x < 0, rises * small - falls, rises - falls * small) / (1 + small)


logit_loss_slope: Family = pointwise(
    "logit_loss_slope(Tensor self, Tensor target, Tensor boost)",
    _logit_loss_slope,
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, self, target, boost: (
        grad * self.sigmoid() * (-self).sigmoid() * (1 - target + target * boost)
    ),
    target=lambda grad, self, boost: -grad * (self.sigmoid() + boost * (-self).sigmoid()),
    boost=lambda grad, self, target: -grad * target * (-self).sigmoid(),
)

#: `-boost * target * log(sigmoid(self)) - (1 - target) * log(sigmoid(-self))`
logit_loss: Family = pointwise(
    "logit_loss(Tensor self, Tensor target, Tensor boost)",
    _logit_loss,
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, self, target, boost: (
        grad * logit_loss_slope.ops[0].apply(self, target, boost)
    ),
    target=lambda grad, self, boost: grad * ((boost - 1) * -logsigmoid(self) - self),
    boost=lambda grad, self, target: grad * target * -logsigmoid(self),
)


@in_parts(
    "binary_cross_entropy_with_logits(Tensor self, Tensor target, Tensor? weight=None, "
    "Tensor? pos_weight=None, int reduction=1) -> Tensor",
    top_level=True,
)
def logistic_loss(x: Tensor, target: Tensor, weight: Any, boost: Any, reduction: int) -> Tensor:
    """The binary cross-entropy of logits."""
    check_floating("binary_cross_entropy_with_logits", x)
    dtype = common_dtype([x, target])
    x, target = x.to(dtype._compute), target.to(dtype._compute)
    boost = x.new_ones(()) if boost is None else boost.to(x.dtype).expand(x.shape)
    losses = logit_loss.ops[0].apply(x, target, boost)
    if weight is not None:
        losses = losses * weight.to(x.dtype).expand(x.shape)
    return reduced(losses, reduction).to(dtype)


def _log_or_zero(x: Tensor) -> Tensor:
    return x.masked_fill(x == 0, 1).log()


#: `target * (log(target) - self)`, where `0 * log(0)` is 0.
relative_entropy: Family = pointwise(
    "relative_entropy(Tensor self, Tensor target)",
    lambda x, target: maths.where(target == 0, 0, target * (maths.log(target) - x)),
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, target: -grad * target,
    target=lambda grad, self, target: grad * (_log_or_zero(target) + (target != 0) - self),
)


@in_parts(
    "kl_div(Tensor self, Tensor target, int reduction=1, *, bool log_target=False) -> Tensor",
    top_level=True,
)
def kl_div(x: Tensor, target: Tensor, reduction: int, log_target: bool) -> Tensor:
    """The terms of the Kullback-Leibler divergence of `target` from log-probabilities."""
    if not (x.dtype.is_floating_point and target.dtype.is_floating_point):
        kind = "Complex" if x.is_complex() or target.is_complex() else "Integral"
        raise RuntimeError(f"kl_div: {kind} inputs not supported. Got {x.dtype}, {target.dtype}.")
    losses = target.exp() * (target - x) if log_target else relative_entropy(x, target)
    return reduced(losses, reduction)


@in_parts(
    "poisson_nll_loss(Tensor input, Tensor target, bool log_input, bool full, float eps, "
    "int reduction) -> Tensor",
    top_level=True,
)
def poisson_nll_loss(
    x: Tensor, target: Tensor, log_input: bool, full: bool, eps: float, reduction: int
) -> Tensor:
    """The negative log-likelihood of counts, given Poisson rates or their logarithms."""
    losses = x.exp() - target * x if log_input else x - target * (x + eps).log()
    if full:
        few = target <= 1
        counts = target.to(floating(target.dtype)).masked_fill(few, 1)  # keeps gradients finite
        stirling = (counts + 0.5) * counts.log() - counts + 0.5 * math.log(2 * math.pi)
        losses = losses + stirling.masked_fill(few, 0)
    return reduced(losses, reduction)


@in_parts(
    "margin_ranking_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., "
    "int reduction=1) -> Tensor",
    top_level=True,
)
def margin_ranking_loss(a: Tensor, b: Tensor, sign: Tensor, margin: float, code: int) -> Tensor:
    """`max(0, margin - target * (input1 - input2))`."""
    if not a.ndim == b.ndim == sign.ndim:
        raise RuntimeError(
            "margin_ranking_loss : All input tensors should have same dimension but got sizes "
            f"{list(a.shape)}, {list(b.shape)} and {list(sign.shape)}"
        )
    return reduced((sign * (b - a) + margin).clamp_min(0), code)


@in_parts(
    "hinge_embedding_loss(Tensor self, Tensor target, float margin=1., int reduction=1) -> Tensor",
    top_level=True,
)
def hinge_embedding_loss(x: Tensor, target: Tensor, margin: float, reduction: int) -> Tensor:
    """`input` where `target` is 1, and `max(0, margin - input)` where it is -1."""
    apart = (margin - x).clamp_min(0)
    return reduced(x.where(target != -1, 0) + apart.where(target != 1, 0), reduction)


@in_parts(
    "cosine_embedding_loss(Tensor input1, Tensor input2, Tensor target, float margin=0., "
    "int reduction=1) -> Tensor",
    top_level=True,
)
def cosine_embedding_loss(a: Tensor, b: Tensor, target: Tensor, margin: float, code: int) -> Tensor:
    """`1 - cosine` where `target` is 1, and `max(0, cosine - margin)` where it is -1."""
    rank = target.ndim
    if rank > 1:
        raise RuntimeError("0D or 1D target tensor expected, multi-target not supported")
    if not a.ndim == b.ndim == rank + 1:
        raise RuntimeError(
            f"{rank}D target tensor expects {rank + 1}D input tensors, but found inputs with sizes "
            f"{list(a.shape)} and {list(b.shape)}."
        )
    dtype = common_dtype([a, b])
    if dtype is not dtypes.bool_:
        a, b = (x.to(floating(dtype)._compute) for x in (a, b))
    first, second = ((x * x).sum(-1) + _SQUARED_LENGTH_FLOOR for x in (a, b))
    cosine = (a * b).sum(-1) / (first * second).sqrt()
    losses = (1 - cosine).where(target == 1, (cosine - margin).clamp_min(0).where(target == -1, 0))
    return reduced(losses, code).to(floating(dtype))


def triplet_losses(
    distance: Any, anchor: Tensor, positive: Tensor, negative: Tensor, margin: float, swap: bool
) -> Tensor:
    if not anchor.ndim == positive.ndim == negative.ndim:
        raise RuntimeError(
            "The anchor, positive, and negative tensors are expected to have the same number of "
            f"dimensions, but got: anchor {anchor.ndim}D, positive {positive.ndim}D, and negative "
            f"{negative.ndim}D inputs"
        )
    near, far = distance(anchor, positive), distance(anchor, negative)
    if swap:
        far = far.minimum(distance(positive, negative))
    return (margin + near - far).clamp_min(0)


@in_parts(
    "triplet_margin_loss(Tensor anchor, Tensor positive, Tensor negative, float margin=1., "
    "float p=2., float eps=1e-06, bool swap=False, int reduction=1) -> Tensor",
    top_level=True,
)
def triplet_margin_loss(
    anchor: Tensor, positive: Tensor, negative: Tensor, margin: float, p: float, eps: float,
    swap: bool, reduction: int,
) -> Tensor:  # fmt: skip
    """By how much `positive` fails to be `margin` nearer to `anchor` than `negative` is."""

    def distance(a: Tensor, b: Tensor) -> Tensor:
        return pairwise_distance(a, b, p, eps, False)

    return reduced(triplet_losses(distance, anchor, positive, negative, margin, swap), reduction)
