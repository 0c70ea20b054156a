"""The losses of an error's size, each as one op forward and one backward."""

from __future__ import annotations

from typing import Any

from ...core.dtypes import FLOAT
from ...core.tensor import Tensor
from ...jit import maths
from ..family import Family, pointwise
from .piecewise import clipped

_squared_slope: Family = pointwise(
    "squared_error_backward(Tensor grad_output, Tensor self, Tensor target)",
    lambda grad, x, target: 2 * grad * (x - target),
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    grad_output=lambda grad, self, target: _squared_gradient(grad, self, target),
    self=lambda grad, grad_output: 2 * grad * grad_output,
    target=lambda grad, grad_output: -2 * grad * grad_output,
)
_squared_gradient: Any = _squared_slope.ops[0].apply

squared_error: Family = pointwise(
    "squared_error(Tensor self, Tensor target)",
    lambda x, target: (x - target) * (x - target),
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, self, target: _squared_gradient(grad, self, target),
    target=lambda grad, self, target: _squared_gradient(grad, target, self),
)


def _huber(x: Any, target: Any, delta: Any, scale: Any) -> Any:
    error = x - target
    near = clipped(error, -delta, delta)
    return near * scale * (error - 0.5 * near)


def _bend(change: Tensor, error: Tensor, delta: float, scale: float) -> Tensor:
    return maths.where(error.abs() < delta, change * scale, 0)


_huber_slope: Family = pointwise(
    "huber_backward(Tensor grad_output, Tensor self, Tensor target, Scalar delta, Scalar scale)",
    lambda grad, x, target, delta, scale: grad * scale * clipped(x - target, -delta, delta),
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    grad_output=lambda grad, self, target, delta, scale: _huber_gradient(
        grad, self, target, delta, scale
    ),
    self=lambda grad, grad_output, self, target, delta, scale: _bend(
        grad * grad_output, self - target, delta, scale
    ),
    target=lambda grad, grad_output, self, target, delta, scale: _bend(
        grad * grad_output, self - target, delta, -scale
    ),
)
_huber_gradient: Any = _huber_slope.ops[0].apply

#: `scale` times: half the squared error up to `delta`, and its tangent line from there on.
huber: Family = pointwise(
    "huber(Tensor self, Tensor target, Scalar delta, Scalar scale)",
    _huber,
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, self, target, delta, scale: _huber_gradient(grad, self, target, delta, scale),
    target=lambda grad, self, target, delta, scale: _huber_gradient(
        grad, target, self, delta, scale
    ),
)
