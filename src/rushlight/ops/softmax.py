"""Softmax, its logarithm, and `logsumexp`."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any

from ..core import dtypes
from ..core.geometry import wrap_dim
from ..core.op import Op, composite
from ..core.promotion import floating
from ..core.tensor import Spec, Tensor
from ..kernels import softmax as kernels
from .namespace import public
from .sums import Dims, reduced_dims, reduced_shape


def check_floating(name: str, x: Tensor) -> None:
    if not x._rl_dtype.is_floating_point:
        raise NotImplementedError(f"\"{name}\" not implemented for '{x._rl_dtype._label}'")


def _define(name: str, log: bool) -> tuple[Op, Op]:
    """The op and its backward, with the rules that softmax and its logarithm share."""
    forward = Op(f"_{name}(Tensor self, int dim, bool half_to_float) -> Tensor")
    forward.normalize(lambda x, dim, widen: (x, wrap_dim(dim, x.ndim), widen))
    forward.kernel(lambda out, x, dim, widen: kernels.softmax(out, x, dim, log))
    backward = Op(
        f"_{name}_backward_data(Tensor grad_output, Tensor output, int dim, ScalarType input_dtype)"
        " -> Tensor"
    )
    backward.normalize(lambda grad, y, dim, dtype: (grad, y, wrap_dim(dim, y.ndim), dtype))
    backward.kernel(
        lambda out, grad, y, dim, dtype: kernels.softmax_backward(out, grad, y, dim, log)
    )
    forward.vjp(self=lambda grad, out, dim: backward.apply(grad, out, dim, out._rl_dtype))

    @forward.meta
    def _(x: Tensor, dim: int, half_to_float: bool) -> Spec:
        check_floating(name, x)
        if half_to_float:
            raise RuntimeError(f"{name} with half to float conversion is not supported on CPU")
        return Spec(x._rl_shape, x._rl_dtype)

    @forward.batch
    def _(x: Tensor, dim: int, half_to_float: bool) -> Any:
        return forward.apply(_with_rows(x), dim + 1, half_to_float).view(x.shape)

    @backward.meta
    def _(grad: Tensor, y: Tensor, dim: int, dtype: dtypes.dtype) -> Spec:
        check_floating(name, y)
        if grad._rl_shape != y._rl_shape or not grad._rl_dtype is y._rl_dtype is dtype:
            raise RuntimeError(
                f"{backward._opname}: the gradient ({grad.dtype}, {list(grad.shape)}), the output "
                f"({y.dtype}, {list(y.shape)}) and input_dtype ({dtype}) must agree"
            )
        return Spec(y._rl_shape, dtype)

    @backward.batch
    def _(grad: Tensor, y: Tensor, dim: int, dtype: dtypes.dtype) -> Any:
        return backward.apply(_with_rows(grad), _with_rows(y), dim + 1, dtype).view(y.shape)

    return forward, backward


def _with_rows(batch: Tensor) -> Tensor:
    """A batch of 0-dim tensors as one of rows."""
    return batch.unsqueeze(1) if batch.ndim == 1 else batch


def _backward_jvp(op: Op, along_output: Callable[..., Tensor]) -> None:
    """A backward op is linear in its gradient. `along_output` gives the rest of its tangent."""

    @op.jvp
    def _(tangents: list[Any], out: Tensor, grad: Tensor, y: Tensor, dim: int, dtype: Any) -> Any:
        terms = [] if tangents[0] is None else [op.apply(tangents[0], y, dim, dtype)]
        if tangents[1] is not None:
            terms.append(along_output(tangents[1], grad, y, dim))
        return sum(terms[1:], terms[0])


def _dot(a: Tensor, b: Tensor, dim: int) -> Tensor:
    return (a * b).sum(dim, True)


_softmax, _softmax_backward = _define("softmax", log=False)
_softmax.jvp(
    lambda tangents, out, x, dim, widen: _softmax_backward(tangents[0], out, dim, out.dtype)
)
_softmax_backward.vjp(
    grad_output=lambda grad, output, dim: _softmax_backward(grad, output, dim, output.dtype),
    output=lambda grad, grad_output, output, dim: (
        grad * (grad_output - _dot(grad_output, output, dim))
        - grad_output * _dot(grad, output, dim)
    ),
)
_backward_jvp(
    _softmax_backward,
    lambda tangent, grad, y, dim: (
        tangent * (grad - _dot(grad, y, dim)) - y * _dot(grad, tangent, dim)
    ),
)


def _log_backward_slope(change: Tensor, grad: Tensor, y: Tensor, dim: int) -> Tensor:
    return -change * y.exp() * grad.sum(dim, True)


_log_softmax, _log_softmax_backward = _define("log_softmax", log=True)
_log_softmax.jvp(
    lambda tangents, out, x, dim, widen: tangents[0] - _dot(tangents[0], out.exp(), dim)
)
_log_softmax_backward.vjp(
    grad_output=lambda grad, output, dim: grad - _dot(grad, output.exp(), dim),
    output=lambda grad, grad_output, output, dim: _log_backward_slope(
        grad, grad_output, output, dim
    ),
)
_backward_jvp(_log_softmax_backward, _log_backward_slope)


def _call(op: Op, x: Tensor, dim: int, dtype: dtypes.dtype | None) -> Any:
    if dtype is None and type(dim) is int and isinstance(x, Tensor):
        return op.apply(x, wrap_dim(dim, len(x._rl_shape)), False)
    return op(x if dtype is None else x.to(dtype=dtype), dim, False)


@public(out=True)
def softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """`exp(input)`, scaled to sum to 1 along `dim`. The input is first converted to `dtype`."""
    result: Tensor = _call(_softmax, input, dim, dtype)
    return result


@public(out=True)
def log_softmax(input: Tensor, dim: int, dtype: dtypes.dtype | None = None) -> Tensor:
    """The logarithm of `softmax`, which stays accurate where that underflows."""
    result: Tensor = _call(_log_softmax, input, dim, dtype)
    return result


@composite("logsumexp(Tensor self, int[1] dim, bool keepdim=False) -> Tensor")
def _logsumexp(x: Tensor, dim: tuple[int, ...], keepdim: bool) -> Tensor:
    dims, dtype = reduced_dims(x, dim), floating(x.dtype)
    x = x.to(dtype._compute)
    if x.numel() == 0:
        return x.sum(dims, keepdim).log().to(dtype)
    peak = (x.real if dtype.is_complex else x).detach().amax(dims, True)
    peak = peak.where(peak.abs() != math.inf, 0)
    result = (x - peak).exp().sum(dims, True).log() + peak
    return result.reshape(reduced_shape(x._rl_shape, dims, keepdim)).to(dtype)


@public(out=True)
def logsumexp(input: Tensor, dim: Dims, keepdim: bool = False) -> Tensor:
    """`log(sum(exp(input)))` over `dim`, without overflow."""
    result: Tensor = _logsumexp(input, dim, keepdim)
    return result
