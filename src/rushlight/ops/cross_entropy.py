"""Cross entropy with labels as one op each way: the short cut for `nll_loss(log_softmax(x))`."""

from __future__ import annotations

from typing import Any

from ..core import dtypes
from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels import casts
from ..kernels.cross_entropy import class_loss_gradient, class_losses
from .likelihood import MEAN, NONE, nll_loss_forward

_SMALLEST = 256  # logits; fewer are not worth compiling a kernel for


def _fits(x: Tensor, labels: Tensor, weight: Tensor | None = None) -> bool:
    """Whether the kernels take these, once the classes are the last of two dimensions."""
    shape, dtype = x._rl_shape, x._rl_dtype
    return (
        len(shape) > 1
        and 0 < shape[1] < 2**31
        and labels._rl_shape == shape[:1] + shape[2:]
        and labels._rl_dtype is dtypes.int64
        and casts.compiled_float(dtype._numpy)
        and (weight is None or (weight._rl_shape == shape[1:2] and weight._rl_dtype is dtype))
    )


def _saved_spec(x: Tensor, labels: Tensor, weight: Tensor | None = None) -> Spec:
    if len(x._rl_shape) != 2 or not _fits(x, labels, weight):
        given = [(t.dtype, list(t.shape)) for t in (x, labels, weight) if t is not None]
        raise RuntimeError(f"class_loss: no kernel takes these logits, labels and weights: {given}")
    return Spec((4, x._rl_shape[0]), x._rl_dtype._compute)


def _on_ops(
    x: Tensor, labels: Tensor, weight: Any, reduction: int, ignore_index: int, smoothing: float
) -> Any:
    logs = x.log_softmax(1)
    if smoothing:
        logs = (1 - smoothing) * logs + smoothing * logs.mean(1, True)
    return nll_loss_forward.apply(logs, labels, weight, reduction, ignore_index)[0], None


#: Returns the loss, and what its backward needs of each row.
_class_loss = Fused(
    "class_loss(Tensor input, Tensor target, Tensor? weight, int reduction, int ignore_index, "
    "float smoothing) -> (Tensor, Tensor)",
    _on_ops,
    "rushlight",
)
_class_loss.differentiable_results, _class_loss.node_name = 1, "NllLossBackward0"
_class_loss.vjp(
    input=lambda grad, input, target, smoothing, out1: _backward.apply(
        grad, input, target, out1, smoothing
    )
)


@_class_loss.meta
def _(x: Tensor, labels: Tensor, weight: Any, reduction: int, *_: Any) -> Any:
    shape = labels._rl_shape if reduction == NONE else ()
    return Spec(shape, x._rl_dtype), _saved_spec(x, labels, weight)


@_class_loss.kernel
def _(
    results: Any, x: Any, labels: Any, weight: Any, reduction: int, ignored: int, smoothing: float
) -> None:
    averaged = int(reduction == MEAN)
    stray = class_losses(x, labels, weight, ignored, averaged, float(smoothing) or None, *results)
    if stray >= 0:
        raise IndexError(
            f"cross_entropy: Target {labels[stray]} is out of bounds. There are {x.shape[1]} "
            "classes."
        )


def _backward_on_ops(
    grad: Tensor, x: Tensor, labels: Tensor, saved: Tensor, smoothing: float
) -> Tensor:
    classes = labels.new_ones(x.shape[1]).cumsum(0) - 1
    hits = (labels.unsqueeze(1) == classes).to(saved.dtype)
    target = hits * (1 - smoothing) + smoothing / x.shape[1]
    return ((x.to(saved.dtype).softmax(1) - target) * (grad * saved[2]).unsqueeze(1)).to(x.dtype)


_backward: Fused = Fused(
    "class_loss_backward(Tensor grad, Tensor input, Tensor target, Tensor saved, float smoothing) "
    "-> Tensor",
    _backward_on_ops,
    "rushlight",
)
_backward.kernel(lambda out, *args: class_loss_gradient(*args[:4], float(args[4]), out))


@_backward.meta
def _(grad: Tensor, x: Tensor, labels: Tensor, saved: Tensor, smoothing: float) -> Spec:
    spec = _saved_spec(x, labels)
    wanted = grad._rl_shape and labels._rl_shape, x._rl_dtype, spec.shape, spec.dtype
    if (grad._rl_shape, grad._rl_dtype, saved._rl_shape, saved._rl_dtype) != wanted:
        raise RuntimeError(f"class_loss_backward: the gradient and saved rows must be {wanted}")
    return Spec(x._rl_shape, x._rl_dtype)


def fused_loss(
    x: Tensor, labels: Tensor, weight: Tensor | None, reduction: int, ignore_index: Any,
    smoothing: float,
) -> Tensor | None:  # fmt: skip
    """`cross_entropy` from the kernels, or None if they do not apply."""
    if not (local.state.unobserved and labels._rl_plain and type(ignore_index) is int):
        return None
    if weight is not None and (smoothing or weight._rl_requires_grad or not weight._rl_plain):
        return None
    if not x._rl_is_concrete() or x.numel() < _SMALLEST or not _fits(x, labels, weight):
        return None
    if not isinstance(smoothing, int | float):
        return None
    options = weight, reduction, ignore_index, float(smoothing)
    loss: Tensor
    if len(x._rl_shape) == 2:
        loss = _class_loss.apply(x, labels, *options)[0]
        return loss
    rows = x.movedim(1, -1).contiguous().view(-1, x._rl_shape[1])
    loss = _class_loss.apply(rows, labels.reshape(-1), *options)[0]
    return loss.view(labels._rl_shape) if reduction == NONE else loss
