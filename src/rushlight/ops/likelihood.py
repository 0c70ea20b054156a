"""The losses and encodings whose kernels check their labels: classes, and probabilities."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.op import Op
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import casts
from .softmax import check_floating

#: ATen's codes for a loss's `reduction`.
NONE, MEAN, SUM = range(3)
_UNSIGNED = np.dtype(np.uint64)


def check_class_weights(name: str, weight: Tensor, classes: int) -> None:
    if weight._rl_shape != (classes,):
        raise RuntimeError(
            f"{name}: weight tensor should be defined either for all {classes} classes or no "
            f"classes but got weight tensor of shape: {list(weight.shape)}"
        )


def _loss_shape(x: Tensor, target: Tensor, weight: Tensor | None, reduction: int) -> Any:
    """Check the arguments that the loss and its backward share."""
    shape = x._rl_shape
    if target._rl_dtype is not dtypes.int64 and target._rl_dtype is not dtypes.uint8:
        raise RuntimeError(
            f"nll_loss: expected target dtype to be Long or Byte, but got {target.dtype._label}"
        )
    if len(target._rl_shape) > 1:
        raise RuntimeError(
            "nll_loss: 0D or 1D target tensor expected, multi-target not supported "
            f"(got shape {list(target.shape)})"
        )
    if not 0 < len(shape) < 3 or target._rl_shape != shape[:-1]:
        raise RuntimeError(
            f"nll_loss: size mismatch (got input: {list(shape)}, target: {list(target.shape)})"
        )
    check_floating("nll_loss", x)
    if weight is not None:
        check_class_weights("nll_loss", weight, shape[-1])
        if weight._rl_dtype is not x._rl_dtype:
            raise RuntimeError(
                f"nll_loss: expected scalar type {x.dtype._label} but found "
                f"{weight.dtype._label} for the weight"
            )
    if not NONE <= reduction <= SUM:
        raise ValueError(f"nll_loss: {reduction} is not a valid value for reduction")
    return () if reduction else target._rl_shape


def _counted(target: np.ndarray, classes: int, ignore_index: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows that are not ignored and their classes, each checked to be in range."""
    if target.ndim != 1 or target.itemsize != 8:
        target = target.astype(np.int64).reshape(-1)
    count = len(target)
    if count and not 0 <= ignore_index < classes:
        # Read as unsigned, a negative class is too large. argmax takes a third of the time of max.
        unsigned = target.view(_UNSIGNED)
        if unsigned.item(unsigned.argmax()) < classes:
            return np.arange(count), target
    (rows,) = (target != ignore_index).nonzero()
    target = target[rows]
    strays = target[target.view(_UNSIGNED) >= classes]
    if len(strays):
        raise IndexError(
            f"nll_loss: Target {strays[0]} is out of bounds. There are {classes} classes."
        )
    return rows, target


nll_loss_forward = Op(
    "nll_loss_forward(Tensor self, Tensor target, Tensor? weight, int reduction, "
    "SymInt ignore_index) -> (Tensor output, Tensor total_weight)"
)
nll_loss_forward.differentiable_results = 1
nll_loss_backward = Op(
    "nll_loss_backward(Tensor grad_output, Tensor self, Tensor target, Tensor? weight, "
    "int reduction, SymInt ignore_index, Tensor total_weight) -> Tensor"
)


@nll_loss_forward.meta
def _(x: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Any:
    return Spec(_loss_shape(x, target, weight, reduction), x._rl_dtype), Spec((), x._rl_dtype)


@nll_loss_forward.kernel
def _(results: Any, x: Any, target: Any, weight: Any, reduction: int, ignore_index: int) -> None:
    out, total_weight = results
    rows, labels = _counted(target, x.shape[-1], ignore_index)
    picked, total = casts.widened(x[rows, labels] if x.ndim == 2 else x[labels]), len(rows)
    if weight is not None:
        weights = casts.widened(weight[labels])
        picked, total = picked * weights, np.add.reduce(weights)
    total_weight[()] = total
    if reduction == NONE:
        out.fill(0)
        out.reshape(-1)[rows] = -picked
    else:
        loss = 0 - np.add.reduce(picked)
        out[()] = loss / total if reduction == MEAN else loss


@nll_loss_backward.meta
def _(
    grad: Tensor, x: Tensor, target: Tensor, weight: Any, reduction: int, ignore: int, total: Tensor
) -> Spec:
    shape = _loss_shape(x, target, weight, reduction)
    if grad._rl_shape != shape or total._rl_shape:
        raise RuntimeError(
            f"nll_loss_backward: expected a gradient of shape {list(shape)} and a 0-dim "
            f"total_weight, but got shapes {list(grad.shape)} and {list(total.shape)}"
        )
    return Spec(x._rl_shape, x._rl_dtype)


@nll_loss_backward.kernel
def _(
    out: Any, grad: Any, x: Any, target: Any, weight: Any, reduction: int, ignore: int, total: Any
) -> None:
    rows, labels = _counted(target, x.shape[-1], ignore)
    grad = casts.widened(grad)
    slope = -grad[rows if grad.ndim else ()]
    if reduction == MEAN:
        # The count is exact, where a narrow `total` may have been rounded or have overflowed.
        slope = slope / (len(rows) if weight is None else casts.widened(total)[()])
    if weight is not None:
        slope = slope * casts.widened(weight[labels])
    out.fill(0)
    out[(rows, labels) if out.ndim == 2 else labels] = slope


def _no_weight_derivative() -> None:
    raise RuntimeError(
        "nll_loss_forward is not differentiable with respect to argument 'weight'. "
        "Weight the unreduced losses instead."
    )


def _along_input(op: Op, tangent: Any, weight_tangent: Any, *rest: Any) -> Any:
    """The tangent of an op that is linear in its first argument."""
    if weight_tangent is not None:
        _no_weight_derivative()
    return None if tangent is None else op.apply(tangent, *rest)


nll_loss_forward.vjp(
    self=lambda grad, self, target, weight, reduction, ignore_index, out1: nll_loss_backward.apply(
        grad, self, target, weight, reduction, ignore_index, out1
    ),
    weight=_no_weight_derivative,
)
nll_loss_forward.jvp(
    lambda tangents, out, x, *rest: (
        _along_input(nll_loss_forward, tangents[0], tangents[2], *rest)[0],
        None,
    )
)
nll_loss_backward.vjp(
    grad_output=lambda grad, target, weight, reduction, ignore_index: nll_loss_forward.apply(
        grad, target, weight, reduction, ignore_index
    )[0],
    self=lambda grad: grad.new_zeros(grad.shape),
)
nll_loss_backward.jvp(
    lambda tangents, out, grad, *rest: _along_input(
        nll_loss_backward, tangents[0], tangents[3], *rest
    )
)


def _each_loss(x: Tensor, target: Tensor, ignore_index: int) -> Tensor:
    """The unweighted losses, for any number of dimensions before the classes."""
    rows = x.reshape(target.numel(), x.shape[-1])
    losses: Tensor = nll_loss_forward.apply(rows, target.reshape(-1), None, NONE, ignore_index)[0]
    return losses.view(target.shape)


def _each_weight(x: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int) -> Tensor:
    """The weight of each target, or 0 where it is ignored. `weight` broadcasts against `x`."""
    table = x.new_ones(()) if weight is None else weight
    return _each_loss((-table).expand(x.shape), target, ignore_index)


def weighted_losses(
    x: Tensor, target: Tensor, weight: Tensor | None, ignore_index: int
) -> tuple[Tensor, Tensor]:
    """Each target's loss and weight, as a composite that is differentiable in `weight` too."""
    weights = _each_weight(x, target, weight, ignore_index)
    return _each_loss(x, target, ignore_index) * weights, weights


def _check_batch(x: Tensor, target: Tensor, weight: Tensor | None, reduction: int) -> Any:
    """Check one sample of a batch, and return the weights shaped to broadcast against `x`."""
    samples = [t if t is None else t.new_empty(t.shape[1:]) for t in (x, target, weight)]
    _loss_shape(*samples, reduction)  # type: ignore[call-arg, arg-type]
    return weight.unsqueeze(1) if weight is not None and x.ndim == 3 else weight


@nll_loss_forward.batch
def _(x: Tensor, target: Tensor, weight: Any, reduction: int, ignore_index: int) -> Any:
    weight = _check_batch(x, target, weight, reduction)
    losses, weights = weighted_losses(x, target, weight, ignore_index)
    total = (weights.sum(1) if x.ndim == 3 else weights).detach()
    if reduction != NONE and x.ndim == 3:
        losses = losses.sum(1)
    return losses / total if reduction == MEAN else losses, total


@nll_loss_backward.batch
def _(
    grad: Tensor, x: Tensor, target: Tensor, weight: Any, reduction: int, ignore: int, total: Tensor
) -> Any:
    weight = _check_batch(x, target, weight, reduction)
    slopes = grad / total if reduction == MEAN else grad
    if slopes.ndim < target.ndim:
        slopes = slopes.unsqueeze(1).expand(target.shape)
    if weight is not None:
        slopes = slopes * _each_weight(x, target, weight, ignore)
    rows = x.reshape(target.numel(), x.shape[-1])
    return nll_loss_backward.apply(
        slopes.reshape(-1), rows, target.reshape(-1), None, NONE, ignore, total.new_zeros(())
    ).view(x.shape)


# Each logarithm is cut off here, so that a certain and wrong prediction has a finite loss.
_LOWEST_LOG = -100
_LOWEST_VARIANCE = 1e-12

binary_log_loss = Op("binary_log_loss(Tensor self, Tensor target) -> Tensor", namespace="rushlight")
binary_log_loss.batch(binary_log_loss.apply)


@binary_log_loss.meta
def _(p: Tensor, target: Tensor) -> Spec:
    check_floating("binary_cross_entropy", p)
    if target._rl_dtype is not p._rl_dtype or target._rl_shape != p._rl_shape:
        raise RuntimeError(
            f"binary_cross_entropy: the target ({target.dtype}, {list(target.shape)}) must have "
            f"the dtype and shape of the input ({p.dtype}, {list(p.shape)})"
        )
    return spec_like(p)


@binary_log_loss.kernel
def _(out: np.ndarray, p: np.ndarray, target: np.ndarray) -> None:
    p, target = casts.widened(p), casts.widened(target)
    for role, values in (("input", p), ("target", target)):
        if values.size and not 0 <= values.min() <= values.max() <= 1:
            raise RuntimeError(
                f"binary_cross_entropy: all elements of {role} should be between 0 and 1, but "
                f"they range from {values.min()} to {values.max()}"
            )
    hit, miss = np.maximum(np.log(p), _LOWEST_LOG), np.maximum(np.log1p(-p), _LOWEST_LOG)
    casts.assign(out, np.asarray((target - 1) * miss - target * hit))


def _along_probability(change: Tensor, p: Tensor, target: Tensor) -> Tensor:
    return change * (p - target) / (p * (1 - p)).clamp_min(_LOWEST_VARIANCE)


def _along_target(change: Tensor, p: Tensor) -> Tensor:
    return change * ((-p).log1p().clamp_min(_LOWEST_LOG) - p.log().clamp_min(_LOWEST_LOG))


binary_log_loss.vjp(
    self=lambda grad, self, target: _along_probability(grad, self, target),
    target=lambda grad, self: _along_target(grad, self),
)


@binary_log_loss.jvp
def _(tangents: list[Any], out: Tensor, p: Tensor, target: Tensor) -> Any:
    terms = [] if tangents[0] is None else [_along_probability(tangents[0], p, target)]
    if tangents[1] is not None:
        terms.append(_along_target(tangents[1], p))
    return sum(terms[1:], terms[0])


one_hot = Op("one_hot(Tensor self, int num_classes=-1) -> Tensor")
one_hot.no_derivative()
one_hot.batch(one_hot.apply)


@one_hot.normalize
def _(labels: Tensor, classes: int) -> tuple[Tensor, int]:
    if labels.dtype is not dtypes.int64:
        raise RuntimeError(
            f"one_hot is only applicable to index tensor of type LongTensor, not {labels.dtype}"
        )
    if classes == -1:
        if labels.numel() == 0:
            raise RuntimeError("one_hot: Can not infer total number of classes from empty tensor.")
        classes = max(int(labels.amax().item()), 0) + 1
    if classes < 1:
        raise RuntimeError(f"one_hot: num_classes must be positive or -1, not {classes}")
    return labels, classes


one_hot.meta(lambda labels, classes: Spec((*labels._rl_shape, classes), dtypes.int64))


@one_hot.kernel
def _(out: np.ndarray, labels: np.ndarray, classes: int) -> None:
    if labels.size and labels.min() < 0:
        raise RuntimeError(f"one_hot: Class values must be non-negative. Got {labels.min()}.")
    if labels.size and labels.max() >= classes:
        raise RuntimeError(
            "one_hot: Class values must be smaller than num_classes. "
            f"Got {labels.max()} for {classes} classes."
        )
    out.fill(0)
    out.reshape(-1, classes)[np.arange(labels.size), labels.reshape(-1)] = 1
