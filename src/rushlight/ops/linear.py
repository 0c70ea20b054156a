"""A linear layer as one op each way: the short cut for `addmm(bias, input, weight.t())`.

Taking the transposes as views makes a small layer's step cost twice its arithmetic.
"""

from __future__ import annotations

import math
from typing import Any

from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels.matmul import matmul


def _rows(t: Any) -> Any:
    return t if t.ndim == 2 else t.reshape(math.prod(t.shape[:-1]), t.shape[-1])


def _fits(x: Tensor, weight: Tensor, bias: Tensor | None) -> bool:
    shape, dtype = weight._rl_shape, x._rl_dtype
    return (
        len(shape) == 2
        and x._rl_shape[-1:] == shape[1:]
        and weight._rl_dtype is dtype
        and dtype.is_floating_point
        and (bias is None or (bias._rl_shape == shape[:1] and bias._rl_dtype is dtype))
    )


def _result(x: Tensor, weight: Tensor, bias: Tensor | None) -> Spec:
    if not _fits(x, weight, bias):
        described = [t if t is None else (t.dtype, list(t.shape)) for t in (x, weight, bias)]
        raise RuntimeError(f"affine: the input, weight and bias do not fit together: {described}")
    dtype = x._rl_dtype
    return Spec(x._rl_shape[:-1] + weight._rl_shape[:1], dtype, extra=(dtype._compute._numpy,))


def on_ops(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`x @ weight.T + bias`, through the ATen ops that PyTorch uses."""
    if bias is None:
        return x.matmul(weight.t())
    if weight.ndim == 2 and x.ndim == 2:
        return bias.addmm(x, weight.t())
    if weight.ndim == 2 and x.ndim and bias.ndim == 1:
        return bias.addmm(_rows(x), weight.t()).view(*x.shape[:-1], weight.shape[0])
    return x.matmul(weight.t()) + bias


_affine = Fused("affine(Tensor input, Tensor weight, Tensor? bias) -> Tensor", on_ops, "rushlight")
_affine.node_name = "AddmmBackward0"  # as PyTorch prints it
_affine.meta(_result)
_affine.kernel(lambda out, x, w, bias, compute: matmul(_rows(out), _rows(x), w.T, compute, bias))
_affine.vjp(
    input=lambda grad, weight: grad.matmul(weight),
    weight=lambda grad, input: _weight_gradient(grad, input),
    bias=lambda grad: grad,
)

#: The sum over rows of the outer products of two tensors' rows.
_outer_sum = Fused(
    "outer_sum(Tensor left, Tensor right) -> Tensor",
    lambda left, right: _rows(left).t().mm(_rows(right)),
    "rushlight",
)
_outer_sum.kernel(lambda out, a, b, compute: matmul(out, _rows(a).T, _rows(b), compute))


@_outer_sum.meta
def _(a: Tensor, b: Tensor) -> Spec:
    left, right, dtype = a._rl_shape, b._rl_shape, a._rl_dtype
    if not (left and right) or left[:-1] != right[:-1] or b._rl_dtype is not dtype:
        raise RuntimeError(f"outer_sum: {dtype} {list(left)} and {b.dtype} {list(right)} differ")
    return Spec((left[-1], right[-1]), dtype, extra=(dtype._compute._numpy,))


def _weight_gradient(grad: Tensor, x: Tensor) -> Any:
    plain = local.state.plain and grad._rl_plain
    return _outer_sum.apply(grad, x) if plain else _outer_sum.body(grad, x)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    plain = local.state.plain and x._rl_plain and weight._rl_plain
    if plain and (bias is None or bias._rl_plain) and _fits(x, weight, bias):
        return _affine.apply(x, weight, bias)
    return on_ops(x, weight, bias)
