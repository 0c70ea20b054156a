"""The rarer nonlinearities that are built on the exponential."""

from __future__ import annotations

from typing import Any

from ...core.dtypes import FLOAT
from ...core.geometry import wrap_dim
from ...core.op import composite
from ...core.tensor import Tensor
from ...jit import maths
from ..activations import check_floating_input
from ..family import Family, pointwise
from ..namespace import function
from .piecewise import form

#: With these, a layer keeps its inputs' mean at 0 and variance at 1 (Klambauer et al., 2017).
SELU_ALPHA = 1.6732632423543772
SELU_SCALE = 1.0507009873554805


def _elu_gradient(grad: Any, alpha: Any, scale: Any, rate: Any, is_result: Any, x: Any) -> Any:
    below = maths.where(is_result != 0, x + alpha * scale, alpha * scale * maths.exp(x * rate))
    return grad * maths.where(x > 0, scale, below * rate)


def _elu_curvature(x: Tensor, alpha: float, scale: float, rate: float, is_result: bool) -> Tensor:
    if is_result:
        return x.new_full((), rate).where(x <= 0, 0)
    return ((x.clamp_max(0) * rate).exp() * (alpha * scale * rate * rate)).where(x <= 0, 0)


elu_backward: Family = pointwise(
    "elu_backward(Tensor grad_output, Scalar alpha, Scalar scale, Scalar input_scale, "
    "bool is_result, Tensor self_or_result)",
    _elu_gradient,
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, alpha, scale, input_scale, is_result, self_or_result: elu_backward(
        grad, alpha, scale, input_scale, is_result, self_or_result
    ),
    self_or_result=lambda grad, grad_output, alpha, scale, input_scale, is_result, self_or_result: (
        grad * grad_output * _elu_curvature(self_or_result, alpha, scale, input_scale, is_result)
    ),
)

_elu = pointwise(
    "elu(Tensor self, Scalar alpha=1, Scalar scale=1, Scalar input_scale=1)",
    lambda x, alpha, scale, rate: scale * maths.where(x > 0, x, alpha * maths.expm1(x * rate)),
    None,
    kinds=(FLOAT,),
    check=check_floating_input,
    self=lambda grad, self, alpha, scale, input_scale: elu_backward.ops[0].apply(
        grad, alpha, scale, input_scale, False, self
    ),
)


def elu(input: Tensor, alpha: float = 1.0, inplace: bool = False) -> Tensor:
    """`input` where it is positive, and `alpha * (exp(input) - 1)` elsewhere."""
    return form(_elu, inplace)(input, alpha)


@function()
def selu(input: Tensor) -> Tensor:
    """`elu`, scaled so that standard normal inputs keep their mean and variance."""
    return _elu(input, SELU_ALPHA, SELU_SCALE)


@function()
def selu_(input: Tensor) -> Tensor:
    """`selu` in place."""
    return _elu.in_place(input, SELU_ALPHA, SELU_SCALE)


def _rate(alpha: float) -> float:
    if alpha == 0:
        raise RuntimeError("ZeroDivisionError: alpha cannot be 0 for CELU")
    return 1 / alpha


@function()
def celu(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`input` where it is positive, and `alpha * (exp(input / alpha) - 1)` elsewhere."""
    return _elu(input, alpha, 1, _rate(alpha))


@function()
def celu_(input: Tensor, alpha: float = 1.0) -> Tensor:
    """`celu` in place."""
    return _elu.in_place(input, alpha, 1, _rate(alpha))


_MISH_SATURATED = 20  # from here on, its gate rounds to 1 even in float64


def _mish_gate(x: Any) -> tuple[Any, Any]:
    """`tanh(softplus(x))` and its slope, from one exponential."""
    e = maths.exp(maths.minimum(x, _MISH_SATURATED))
    rise = e * (e + 2)
    share = 1 / (rise + 2)
    return rise * share, maths.where(x > _MISH_SATURATED, 0, 4 * (e * share) * ((e + 1) * share))


def _mish_gradient(grad: Any, x: Any) -> Any:
    gate, slope = _mish_gate(x)
    return grad * (gate + x * slope)


def _mish_curvature(x: Tensor) -> Tensor:
    (gate, slope), logistic = _mish_gate(x), x.sigmoid()
    return slope * (2 + x * (1 - logistic - 2 * gate * logistic))


mish_backward: Family = pointwise(
    "mish_backward(Tensor grad_output, Tensor self)",
    _mish_gradient,
    None,
    kinds=(FLOAT,),
    mutable=False,
    grad_output=lambda grad, self: mish_backward(grad, self),
    self=lambda grad, grad_output, self: grad * grad_output * _mish_curvature(self),
)

_mish = pointwise(
    "mish(Tensor self)",
    lambda x: x * _mish_gate(x)[0],
    None,
    kinds=(FLOAT,),
    self=lambda grad, self: mish_backward.of_two(grad, self),
)


def mish(input: Tensor, inplace: bool = False) -> Tensor:
    """`input * tanh(softplus(input))`."""
    return form(_mish, inplace)(input)


_log_sigmoid = pointwise(
    "log_sigmoid(Tensor self)",
    lambda x: maths.minimum(x, 0) - maths.log1p(maths.exp(-abs(x))),
    None,
    kinds=(FLOAT,),
    mutable=False,
    self=lambda grad, self: grad * (-self).sigmoid(),
)


def logsigmoid(input: Tensor) -> Tensor:
    """The logarithm of `sigmoid`, accurate where that underflows."""
    return _log_sigmoid.function(input).contiguous()  # as in PyTorch


_gated: Family = pointwise(
    "gated(Tensor self, Tensor gate)",
    lambda x, gate: x / (1 + maths.exp(-gate)),
    None,
    kinds=(FLOAT,),
    mutable=False,
    namespace="rushlight",
    self=lambda grad, gate: _gated(grad, gate),
    gate=lambda grad, self, gate: _gated(_gated(grad * self, gate), -gate),
)


@composite("glu(Tensor self, int dim=-1) -> Tensor")
def gate_halves(x: Tensor, dim: int) -> Tensor:
    if x.ndim == 0:
        raise RuntimeError("glu does not support scalars because halving size must be even")
    dim = wrap_dim(dim, x.ndim)
    size = x.shape[dim]
    if size % 2:
        raise RuntimeError(
            f"glu: Halving dimension must be even, but dimension {dim} is size {size}"
        )
    return _gated(*x.split([size // 2] * 2, dim))
