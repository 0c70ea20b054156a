"""Plain cross entropy as one op each way: the short cut for `nll_loss(log_softmax(x))`."""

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


def _fits(x: Tensor, labels: Tensor) -> bool:
    shape, dtype = x._rl_shape, x._rl_dtype
    is_float = dtype.is_floating_point and casts.compiled(dtype._numpy)
    return (
        len(shape) == 2
        and labels._rl_shape == shape[:1]
        and labels._rl_dtype is dtypes.int64
        and is_float
    )


def applies(x: Tensor, labels: Tensor, reduction: int, ignore_index: Any) -> bool:
    plain = local.state.plain and x._rl_plain and labels._rl_plain and x._rl_array is not None
    usual = reduction != NONE and type(ignore_index) is int
    return plain and usual and _fits(x, labels) and x._rl_array.size >= _SMALLEST


def _saved_spec(x: Tensor, labels: Tensor) -> Spec:
    if not _fits(x, labels):
        raise RuntimeError(
            f"class_loss: no kernel takes {x.dtype} logits of shape {list(x.shape)} with "
            f"{labels.dtype} labels of shape {list(labels.shape)}"
        )
    return Spec((x._rl_shape[0], 3), x._rl_dtype._compute)


def _on_ops(x: Tensor, labels: Tensor, reduction: int, ignore_index: int) -> Any:
    return nll_loss_forward.apply(x.log_softmax(1), labels, None, reduction, ignore_index)[0], None


#: Returns the loss, and what its backward needs of each row.
class_loss = Fused(
    "class_loss(Tensor input, Tensor target, int reduction, int ignore_index) -> (Tensor, Tensor)",
    _on_ops,
    "rushlight",
)
class_loss.differentiable_results, class_loss.node_name = 1, "NllLossBackward0"
class_loss.meta(lambda x, labels, *_: (Spec((), x._rl_dtype), _saved_spec(x, labels)))
class_loss.vjp(input=lambda grad, input, target, out1: _backward.apply(grad, input, target, out1))


@class_loss.kernel
def _(results: Any, x: Any, labels: Any, reduction: int, ignore_index: int) -> None:
    stray = class_losses(x, labels, ignore_index, int(reduction == MEAN), *results)
    if stray >= 0:
        raise IndexError(
            f"cross_entropy: Target {labels[stray]} is out of bounds. There are {x.shape[1]} "
            "classes."
        )


def _backward_on_ops(grad: Tensor, x: Tensor, labels: Tensor, saved: Tensor) -> Tensor:
    classes = labels.new_ones(x.shape[1]).cumsum(0) - 1
    hits = (labels.unsqueeze(1) == classes).to(saved.dtype)
    return ((x.to(saved.dtype).softmax(1) - hits) * (grad * saved[:, 2:])).to(x.dtype)


_backward: Fused = Fused(
    "class_loss_backward(Tensor grad, Tensor input, Tensor target, Tensor saved) -> Tensor",
    _backward_on_ops,
    "rushlight",
)
_backward.kernel(lambda out, *arrays: class_loss_gradient(*arrays, out))


@_backward.meta
def _(grad: Tensor, x: Tensor, labels: Tensor, saved: Tensor) -> Spec:
    spec = _saved_spec(x, labels)
    wanted = (), x._rl_dtype, spec.shape, spec.dtype
    if (grad._rl_shape, grad._rl_dtype, saved._rl_shape, saved._rl_dtype) != wanted:
        raise RuntimeError(f"class_loss_backward: the gradient and saved rows must be {wanted}")
    return Spec(x._rl_shape, x._rl_dtype)
