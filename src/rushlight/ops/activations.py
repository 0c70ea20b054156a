"""The pointwise nonlinearities of neural networks."""

from __future__ import annotations

import math
from typing import Any

from ..core.dtypes import FLOAT, INTEGER, dtype
from ..core.tensor import Tensor
from ..jit import maths, vector_exponentials
from ..jit.language import Value, float32
from .family import INEXACT_KINDS, Family, Result, pointwise
from .shortcuts import with_numbers
from .signs import flat

threshold_backward: Family = pointwise(
    "threshold_backward(Tensor grad_output, Tensor self, Scalar threshold)",
    lambda grad, x, threshold: maths.where(x <= threshold, 0, grad),
    None,
    kinds=(INTEGER, FLOAT),
    mutable=False,
    grad_output=lambda grad, self, threshold: threshold_backward(grad, self, threshold),
    self=flat,
)
_relu_gradient = with_numbers(threshold_backward, 0)

relu = pointwise(
    "relu(Tensor self)",
    lambda x: maths.maximum(x, 0),
    "`max(input, 0)`.",
    kinds=(INTEGER, FLOAT),
    self=lambda grad, out: _relu_gradient(grad, out),
)


def _logistic(x: Any) -> Any:
    return 1 / (1 + maths.exp(-x))


sigmoid_backward: Family = pointwise(
    "sigmoid_backward(Tensor grad_output, Tensor output)",
    lambda grad, out: grad * (1 - out) * out,
    None,
    kinds=INEXACT_KINDS,
    mutable=False,
    grad_output=lambda grad, output: sigmoid_backward(grad, output),
    output=lambda grad, grad_output, output: grad * grad_output * (1 - 2 * output),
)

sigmoid = pointwise(
    "sigmoid(Tensor self)",
    _logistic,
    "`1 / (1 + exp(-input))`.",
    result=Result.FLOAT,
    self=lambda grad, out: sigmoid_backward(grad, out),
)


_ROOT_HALF = math.sqrt(0.5)
_NORMAL_PEAK = 1 / math.sqrt(2 * math.pi)
# The tanh approximation's gate is sigmoid(_LINEAR * x + _CUBIC * x**3).
_LINEAR = 2 * math.sqrt(2 / math.pi)
_CUBIC = 0.044715 * _LINEAR


def _is_single(x: Any) -> bool:
    return isinstance(x, Value) and x.type == float32


def _gelu_gate(x: Any, approximate: str) -> Any:
    """The normal distribution function, in forms that keep their accuracy in the lower tail."""
    if approximate == "tanh":
        return _logistic(x * (_LINEAR + _CUBIC * x * x))
    if _is_single(x):
        return vector_exponentials.normal(x)[0]
    return 0.5 * maths.erfc(x * -_ROOT_HALF)


def _gate_slope(x: Any, gate: Any, approximate: str) -> Any:
    if approximate == "tanh":
        return gate * (1 - gate) * (_LINEAR + 3 * _CUBIC * x * x)
    if _is_single(x):  # the compiler shares this with the gate
        return _NORMAL_PEAK * vector_exponentials.normal(x)[1]
    return _NORMAL_PEAK * maths.exp(-0.5 * x * x)


def _gelu_gradient(grad: Any, x: Any, approximate: str) -> Any:
    gate = _gelu_gate(x, approximate)
    return grad * (gate + x * _gate_slope(x, gate, approximate))


def _gelu_curvature(x: Tensor, approximate: str) -> Any:
    gate = _gelu_gate(x, approximate)
    slope = _gate_slope(x, gate, approximate)
    if approximate == "none":
        return slope * (2 - x * x)
    rate = _LINEAR + 3 * _CUBIC * x * x
    return slope * (2 + x * ((1 - 2 * gate) * rate + 6 * _CUBIC * x / rate))


def _check_approximation(common: dtype, *args: Any) -> None:
    if args[-1] not in ("none", "tanh"):
        raise RuntimeError(f"approximate argument must be either none or tanh, not {args[-1]!r}")


gelu_backward: Family = pointwise(
    'gelu_backward(Tensor grad_output, Tensor self, *, str approximate="none")',
    _gelu_gradient,
    None,
    kinds=(FLOAT,),
    check=_check_approximation,
    mutable=False,
    grad_output=lambda grad, self, approximate: gelu_backward(grad, self, approximate),
    self=lambda grad, grad_output, self, approximate: (
        grad * grad_output * _gelu_curvature(self, approximate)
    ),
)

_gelu = pointwise(
    'gelu(Tensor self, *, str approximate="none")',
    lambda x, approximate: x * _gelu_gate(x, approximate),
    None,
    kinds=(FLOAT,),
    check=_check_approximation,
    self=lambda grad, self, approximate: gelu_backward.ops[0].apply(grad, self, approximate),
)


def gelu(input: Tensor, approximate: str = "none") -> Tensor:
    """`input` times the normal distribution function of it, or that function's "tanh" estimate."""
    return _gelu(input, approximate)


def _silu_gradient(grad: Any, x: Any) -> Any:
    gate = _logistic(x)
    return grad * gate * (1 + x * (1 - gate))


def _silu_curvature(x: Tensor) -> Tensor:
    gate = x.sigmoid()
    return gate * (1 - gate) * (2 + x * (1 - 2 * gate))


silu_backward: Family = pointwise(
    "silu_backward(Tensor grad_output, Tensor self)",
    _silu_gradient,
    None,
    kinds=INEXACT_KINDS,
    mutable=False,
    grad_output=lambda grad, self: silu_backward(grad, self),
    self=lambda grad, grad_output, self: grad * grad_output * _silu_curvature(self),
)

_silu = pointwise(
    "silu(Tensor self)",
    lambda x: x / (1 + maths.exp(-x)),
    None,
    kinds=INEXACT_KINDS,
    self=lambda grad, self: silu_backward(grad, self),
)


def silu(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * sigmoid(input)`."""
    result: Tensor = (_silu.in_place if inplace else _silu.function)(input)
    return result


def _leak(values: Any, x: Any, negative_slope: Any) -> Any:
    return maths.where(x > 0, values, values * negative_slope)


def _check_recoverable(common: dtype, grad: Tensor, x: Tensor, slope: Any, is_result: bool) -> None:
    if is_result and slope < 0:
        raise RuntimeError(
            f"leaky_relu_backward: with the negative slope {slope}, the result does not tell the "
            "input's sign. Pass the input instead."
        )


def check_floating_input(common: dtype, x: Tensor, *rest: Any) -> None:
    if not x.dtype.is_floating_point:
        raise NotImplementedError(f"this activation is not implemented for '{x.dtype._label}'")


leaky_relu_backward: Family = pointwise(
    "leaky_relu_backward(Tensor grad_output, Tensor self, Scalar negative_slope, "
    "bool self_is_result)",
    lambda grad, x, negative_slope, self_is_result: _leak(grad, x, negative_slope),
    None,
    kinds=(FLOAT,),
    check=_check_recoverable,
    mutable=False,
    grad_output=lambda grad, self, negative_slope: leaky_relu_backward(
        grad, self, negative_slope, False
    ),
    self=flat,
)

_leaky_relu = pointwise(
    "leaky_relu(Tensor self, Scalar negative_slope=0.01)",
    lambda x, negative_slope: _leak(x, x, negative_slope),
    None,
    kinds=(FLOAT,),
    check=check_floating_input,
    self=lambda grad, self, negative_slope: leaky_relu_backward.ops[0].apply(
        grad, self, negative_slope, False
    ),
)


def leaky_relu(input: Tensor, negative_slope: float = 0.01, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and `negative_slope * input` elsewhere."""
    form = _leaky_relu.in_place if inplace else _leaky_relu.function
    result: Tensor = form(input, negative_slope)
    return result


def _softplus_curvature(x: Tensor, beta: Any, threshold: Any) -> Any:
    gate = (x * beta).sigmoid()
    return maths.where(x * beta > threshold, 0, beta * gate * (1 - gate))


softplus_backward: Family = pointwise(
    "softplus_backward(Tensor grad_output, Tensor self, Scalar beta, Scalar threshold)",
    lambda grad, x, beta, threshold: maths.where(
        x * beta > threshold, grad, grad * _logistic(x * beta)
    ),
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self, beta, threshold: softplus_backward(grad, self, beta, threshold),
    self=lambda grad, grad_output, self, beta, threshold: (
        grad * grad_output * _softplus_curvature(self, beta, threshold)
    ),
)


def _smooth_ramp(x: Any, beta: Any, threshold: Any) -> Any:
    scaled = x * beta
    ramp = maths.maximum(scaled, 0) + maths.log1p(maths.exp(-abs(scaled)))  # cannot overflow
    return maths.where(scaled > threshold, x, ramp / beta)


_softplus = pointwise(
    "softplus(Tensor self, Scalar beta=1, Scalar threshold=20)",
    _smooth_ramp,
    None,
    kinds=(FLOAT,),
    mutable=False,
    self=lambda grad, self, beta, threshold: softplus_backward(grad, self, beta, threshold),
)


def softplus(input: Tensor, beta: float = 1.0, threshold: float = 20.0) -> Tensor:
    """`log(1 + exp(beta * input)) / beta`, or `input` where `beta * input > threshold`."""
    return _softplus(input, beta, threshold)
