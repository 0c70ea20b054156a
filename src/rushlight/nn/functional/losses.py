"""Loss functions. Each computes a loss for every element or sample, then applies `reduction`."""

from __future__ import annotations

import math
import warnings
from typing import Any

from ...core import dtypes
from ...core.promotion import common_dtype, promote_types
from ...core.tensor import Tensor
from ...ops import likelihood
from ...ops.cross_entropy import fused_loss
from ...ops.layers.losses import logistic_loss, reduced
from ...ops.layers.regression import huber, squared_error
from ...ops.likelihood import MEAN, NONE, SUM
from ...ops.softmax import check_floating, log_softmax

__all__ = [
    "binary_cross_entropy", "binary_cross_entropy_with_logits", "cross_entropy", "huber_loss",
    "l1_loss", "mse_loss", "nll_loss", "one_hot", "smooth_l1_loss",
]  # fmt: skip

_CODES = {"none": NONE, "mean": MEAN, "sum": SUM}


def chosen_reduction(size_average: bool | None, reduce: bool | None, reduction: str) -> str:
    """`reduction`, unless one of the two older flags that it replaced is given."""
    if size_average is None and reduce is None:
        return reduction
    if reduce is None or reduce:
        reduction = "mean" if size_average is None or size_average else "sum"
    else:
        reduction = "none"
    warnings.warn(
        f"size_average and reduce args will be deprecated: use reduction='{reduction}'",
        stacklevel=4,
    )
    return reduction


def reduction_code(
    reduction: str, size_average: bool | None = None, reduce: bool | None = None
) -> int:
    code = _CODES.get(chosen_reduction(size_average, reduce, reduction))
    if code is None:
        raise ValueError(f"{reduction} is not a valid value for reduction: use one of {[*_CODES]}")
    return code


def check_tensors(name: str, input: Any, target: Any, weight: Any = None) -> None:
    if isinstance(input, Tensor) and isinstance(target, Tensor) and weight is None:
        return
    for role, t in (("input", input), ("target", target), ("weight", weight)):
        if not isinstance(t, Tensor):
            raise TypeError(f"{name}(): argument '{role}' must be Tensor, not {type(t).__name__}")


def _nll(x: Tensor, target: Tensor, weight: Tensor | None, code: int, ignore_index: int) -> Tensor:
    shape, labels = x._rl_shape, target._rl_shape
    if not shape:
        raise ValueError("nll_loss: Expected 1 or more dimensions (got 0)")
    if len(shape) == 1:
        if len(labels) == 1:
            if labels[0] != 1:
                raise ValueError(
                    f"For 1D input, 1D target must have size 1, but got target size: {labels[0]}"
                )
            target = target.squeeze(0)
    elif labels[:1] != shape[:1]:
        raise ValueError(
            f"Expected input batch_size ({shape[0]}) to match target batch_size "
            f"({labels[0] if labels else 0})."
        )
    elif len(shape) > 2:
        if labels[1:] != shape[2:]:
            raise RuntimeError(
                f"nll_loss: Expected target size {[shape[0], *shape[2:]]}, got {list(labels)}"
            )
        rows = x.permute(0, *range(2, len(shape)), 1).reshape(target.numel(), shape[1])
        losses = _nll(rows, target.reshape(-1), weight, code, ignore_index)
        return losses.view(labels) if code == NONE else losses

    if weight is not None and weight.requires_grad:
        likelihood.nll_loss_forward.meta_rule(x, target, weight, code, ignore_index)
        losses, weights = likelihood.weighted_losses(x, target, weight, ignore_index)
        return reduced(losses, code, weights.sum())
    op = likelihood.nll_loss_forward
    call = op.apply if type(ignore_index) is int else op
    loss: Tensor = call(x, target, weight, code, ignore_index)[0]
    return loss


def nll_loss(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """Minus the log-probability that `input` gives each class in `target`.

    The classes are dimension 1 of `input`, or its only one. A mean divides by the total weight of
    the targets that are not `ignore_index`.
    """
    check_tensors("nll_loss", input, target, weight)
    return _nll(
        input, target, weight, reduction_code(reduction, size_average, reduce), ignore_index
    )


def _weighted_by_class(values: Tensor, weight: Tensor | None, dim: int) -> Tensor:
    if weight is None:
        return values
    likelihood.check_class_weights("cross_entropy", weight, values.size(dim))
    return values * weight.view(weight.shape + (1,) * (values.ndim - dim - 1))


def cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    ignore_index: int = -100,
    reduce: bool | None = None,
    reduction: str = "mean",
    label_smoothing: float = 0.0,
) -> Tensor:
    """`nll_loss` of the logits' `log_softmax`.

    A `target` with the shape of `input` holds the probability of each class. `label_smoothing` is
    the share of each target that is spread evenly over the classes.
    """
    check_tensors("cross_entropy", input, target, weight)
    code = reduction_code(reduction, size_average, reduce)
    if label_smoothing and not 0 <= label_smoothing <= 1:
        raise RuntimeError(f"label_smoothing must be between 0.0 and 1.0. Got: {label_smoothing}")
    fused = fused_loss(input, target, weight, code, ignore_index, label_smoothing)
    if fused is not None:
        return fused
    dim = 0 if len(input._rl_shape) == 1 else 1
    logs = log_softmax(input, dim)
    if target._rl_shape == input._rl_shape and (dim or _holds_probabilities(target)):
        return _soft_cross_entropy(logs, target, weight, dim, code, ignore_index, label_smoothing)
    if not label_smoothing:
        return _nll(logs, target, weight, code, ignore_index)

    logs = logs.to(logs.dtype._compute)
    if weight is not None and weight.dtype is input.dtype:
        weight = weight.to(logs.dtype)
    losses = _nll(logs, target, weight, NONE, ignore_index)
    counted = target.reshape(losses.shape).long() != ignore_index
    uniform = -_weighted_by_class(logs, weight, dim).mean(dim).where(counted, 0)
    losses = (1 - label_smoothing) * losses + label_smoothing * uniform
    if weight is None or code != MEAN:
        count = counted.sum()
    else:
        count = _nll(logs.new_full((), -1).expand(logs.shape), target, weight, SUM, ignore_index)
    return reduced(losses, code, count).to(input.dtype)


def _holds_probabilities(target: Tensor) -> bool:
    """With one class and no batch, a lone label has the shape of the input too."""
    return target.is_floating_point() or target.numel() != 1


def _soft_cross_entropy(
    logs: Tensor,
    target: Tensor,
    weight: Tensor | None,
    dim: int,
    code: int,
    ignore_index: int,
    smoothing: float,
) -> Tensor:
    if not target.is_floating_point():
        raise RuntimeError(
            "cross_entropy: Expected floating point type for target with class probabilities, "
            f"got {target.dtype._label}"
        )
    if ignore_index >= 0:
        raise RuntimeError("cross_entropy: ignore_index is not supported for floating point target")
    if smoothing and logs.size(dim):
        target = target * (1 - smoothing) + smoothing / logs.size(dim)
    terms = _weighted_by_class(logs * target, weight, dim)
    losses = -reduced(terms.sum(dim, dtype=terms.dtype._compute), code)
    if code == MEAN and logs.size(dim) == 0:
        losses = losses * math.nan
    return losses.to(terms.dtype)


def _operands(
    name: str, input: Tensor, target: Tensor, weight: Tensor | None = None
) -> tuple[Tensor, Tensor, dtypes.dtype]:
    """`input` and `target` in the dtype to compute in, and the loss's dtype."""
    check_tensors(name, input, target, weight)
    if input._rl_shape != target._rl_shape:
        warnings.warn(
            f"Using a target size ({target.shape}) that is different to the input size "
            f"({input.shape}). {name} broadcasts them, which is seldom what is meant.",
            stacklevel=4,
        )
    if weight is not None and weight._rl_shape != input._rl_shape:
        raise ValueError(
            f"{name}: Weights and input must have the same size. "
            f"Got {list(weight.shape)} and {list(input.shape)}."
        )
    dtype = input._rl_dtype
    if dtype is not target._rl_dtype or dtype is not dtype._compute:
        dtype = common_dtype([input, target])
        input, target = input.to(dtype._compute), target.to(dtype._compute)
    return input, target, dtype


def _finished(
    losses: Tensor, dtype: dtypes.dtype, code: int, weight: Tensor | None, by_weight: bool = False
) -> Tensor:
    """Weight, reduce and round. With `by_weight`, a mean divides by the total weight."""
    if weight is None:
        loss = reduced(losses, code)
        return loss if dtype is dtype._compute else loss.to(dtype)
    count = weight.expand(losses.shape).sum(dtype=weight.dtype._compute) if by_weight else None
    return reduced(losses * weight, code, count).to(promote_types(dtype, weight.dtype))


def mse_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`(input - target)²`. A weighted mean divides by the total weight."""
    code = reduction_code(reduction, size_average, reduce)
    input, target, dtype = _operands("mse_loss", input, target, weight)
    check_floating("mse_loss", input)
    return _finished(squared_error.of_two(input, target), dtype, code, weight, by_weight=True)


def l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    weight: Tensor | None = None,
) -> Tensor:
    """`|input - target|`. A weighted mean divides by the total weight."""
    code = reduction_code(reduction, size_average, reduce)
    input, target, dtype = _operands("l1_loss", input, target, weight)
    return _finished((input - target).abs(), dtype.to_real(), code, weight, by_weight=True)


def _huber(name: str, input: Tensor, target: Tensor, delta: float, scale: float) -> Tensor:
    check_floating(name, input)
    return huber.ops[0].apply(input, target, float(delta), float(scale))


def smooth_l1_loss(
    input: Tensor,
    target: Tensor,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    beta: float = 1.0,
) -> Tensor:
    """`huber_loss` with `delta=beta`, divided by `beta`. At 0 it is `l1_loss`."""
    code = reduction_code(reduction, size_average, reduce)
    if beta < 0:
        raise RuntimeError(f"smooth_l1_loss does not support negative values for beta. Got {beta}.")
    input, target, dtype = _operands("smooth_l1_loss", input, target)
    if beta:
        losses = _huber("smooth_l1_loss", input, target, beta, 1 / beta)
    else:
        losses = (input - target).abs()
    return _finished(losses, dtype.to_real(), code, None)


def huber_loss(
    input: Tensor,
    target: Tensor,
    reduction: str = "mean",
    delta: float = 1.0,
    weight: Tensor | None = None,
) -> Tensor:
    """Half the squared error up to an error of `delta`, and its tangent line from there on."""
    code = reduction_code(reduction)
    if not delta > 0:
        raise RuntimeError(
            f"huber_loss does not support non-positive values for delta. Got {delta}."
        )
    input, target, dtype = _operands("huber_loss", input, target, weight)
    return _finished(_huber("huber_loss", input, target, delta, 1), dtype, code, weight)


def _check_binary(name: str, input: Tensor, target: Tensor, weight: Tensor | None) -> None:
    check_tensors(name, input, target, weight)
    if input._rl_shape != target._rl_shape:
        raise ValueError(
            f"{name}: Target size ({target.shape}) must be the same as input size ({input.shape})"
        )
    check_floating(name, input)


def _spread_over(losses: Tensor, weight: Tensor | None) -> Tensor | None:
    return None if weight is None else weight.expand(losses.shape).to(losses.dtype)


def binary_cross_entropy(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
) -> Tensor:
    """`-target * log(input) - (1 - target) * log(1 - input)`, with no logarithm below -100."""
    code = reduction_code(reduction, size_average, reduce)
    _check_binary("binary_cross_entropy", input, target, weight)
    dtype = input.dtype
    losses = likelihood.binary_log_loss(input.to(dtype._compute), target.to(target.dtype._compute))
    return _finished(losses, dtype, code, _spread_over(losses, weight)).to(dtype)


def binary_cross_entropy_with_logits(
    input: Tensor,
    target: Tensor,
    weight: Tensor | None = None,
    size_average: bool | None = None,
    reduce: bool | None = None,
    reduction: str = "mean",
    pos_weight: Tensor | None = None,
) -> Tensor:
    """`binary_cross_entropy` of `sigmoid(input)`, accurate for logits of any size.

    `pos_weight` scales the term of the positive class.
    """
    code = reduction_code(reduction, size_average, reduce)
    _check_binary("binary_cross_entropy_with_logits", input, target, weight)
    return logistic_loss(input, target, weight, pos_weight, code)


def one_hot(tensor: Tensor, num_classes: int = -1) -> Tensor:
    """Each class as a row of zeros with a one in its place. -1 makes room for the largest."""
    encoded: Tensor = likelihood.one_hot(tensor, num_classes)
    return encoded
