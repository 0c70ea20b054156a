"""A linear layer as one op each way: the short cut for `addmm(bias, input, weight.t())`.

Through views and separate ops, a small layer's step costs several times its arithmetic.
"""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core.op import Fused
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels.products.launch import launcher, product
from ..kernels.sums import sum_leading
from .activations import gelu, relu
from .family import FAMILIES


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


def _unobserved(*tensors: Tensor | None) -> bool:
    """Whether no mode, trace or subclass, which would expect ATen's ops, can see the call."""
    state = local.state
    watched = state.modes or state.fake_mode or state.tracer not in (None, state.recorder)
    if not state.plain and not state.unobserved and (watched or not state.levels):
        return False
    for t in tensors:
        while t is not None and not t._rl_plain:
            if t._rl_level is None:
                return False
            t = t._rl_inner  # type: ignore[attr-defined]
    return True


def _misfit(*tensors: Tensor | None) -> RuntimeError:
    described = [(t.dtype, list(t.shape)) for t in tensors if t is not None]
    return RuntimeError(f"affine: these operands do not fit together: {described}")


def _on_ops(x: Tensor, weight: Tensor, bias: Tensor | None) -> Tensor:
    """`x @ weight.T + bias`, through the ATen ops that PyTorch uses."""
    if bias is None and x.ndim == 1 and weight.ndim == 2:  # `matmul` would come back here
        return x.unsqueeze(0).mm(weight.t()).squeeze(0)
    if bias is None:
        return x.matmul(weight.t())
    if weight.ndim == 2 and x.ndim == 2:
        return bias.addmm(x, weight.t())
    if weight.ndim == 2 and x.ndim and bias.ndim == 1:
        return bias.addmm(_rows(x), weight.t()).view(*x.shape[:-1], weight.shape[0])
    return x.matmul(weight.t()) + bias


_affine = Fused("affine(Tensor input, Tensor weight, Tensor? bias) -> Tensor", _on_ops, "rushlight")
_affine.node_name = "AddmmBackward0"  # as PyTorch prints it
_affine.kernel(lambda out, x, w, bias: product(_rows(x), w.T, _rows(out), bias))


@_affine.launcher
def _(out: np.ndarray, x: np.ndarray, weight: np.ndarray, bias: np.ndarray | None) -> Any:
    launch = launcher(_rows(x), weight.T, _rows(out), bias) if x.flags.c_contiguous else None
    if launch is None:
        return None
    if x.ndim == 2:
        return lambda out, x, w, *bias: launch(out, x, w.T, *bias)
    results, inputs = _rows(out).shape, _rows(x).shape
    return lambda out, x, w, *bias: launch(out.reshape(results), x.reshape(inputs), w.T, *bias)


@_affine.meta
def _(x: Tensor, weight: Tensor, bias: Tensor | None) -> Spec:
    if not _fits(x, weight, bias):
        raise _misfit(x, weight, bias)
    return Spec(x._rl_shape[:-1] + weight._rl_shape[:1], x._rl_dtype)


@_affine.joint_vjp("input", "weight", "bias", reads={"input": ["weight"], "weight": ["input"]})
def _(grad: Tensor, needs: list[bool], input: Any, weight: Any) -> Any:
    backward = _affine_backward.apply if _unobserved(grad, input, weight) else _backward_on_ops
    return backward(grad, input, weight, needs[2])


@_affine.batch_partial
def _(size: int, batched: list[bool], x: Tensor, weight: Tensor, bias: Tensor | None) -> Any:
    return NotImplemented if any(batched[1:]) else _affine.apply(x, weight, bias)


def _backward_on_ops(grad: Tensor, x: Any, weight: Any, bias: bool) -> tuple[Tensor | None, ...]:
    return (
        None if weight is None else grad.matmul(weight),
        None if x is None else _rows(grad).t().mm(_rows(x)),
        _rows(grad).sum(0) if bias else None,
    )


#: The weight gives the input's gradient, and the input the weight's.
_affine_backward = Fused(
    "affine_backward(Tensor grad, Tensor? input, Tensor? weight, bool bias) "
    "-> (Tensor, Tensor, Tensor)",
    _backward_on_ops,
    "rushlight",
)


@_affine_backward.meta
def _(grad: Tensor, x: Any, weight: Any, bias: bool) -> tuple[Spec | None, ...]:
    outer, last, dtype = grad._rl_shape[:-1], grad._rl_shape[-1:], grad._rl_dtype
    x_spec = weight_spec = None
    if weight is not None:
        if not last or weight._rl_shape[:-1] != last or weight._rl_dtype is not dtype:
            raise _misfit(grad, weight)
        x_spec = Spec(outer + weight._rl_shape[1:], dtype)
    if x is not None:
        if not (last and x._rl_shape) or x._rl_shape[:-1] != outer or x._rl_dtype is not dtype:
            raise _misfit(grad, x)
        weight_spec = Spec(last + x._rl_shape[-1:], dtype)
    return x_spec, weight_spec, Spec(last, dtype) if bias else None


@_affine_backward.kernel
def _(results: Any, grad: Any, x: Any, weight: Any, bias: bool) -> None:
    grad = _rows(grad)
    if weight is not None:
        product(grad, weight, _rows(results[0]))
    if x is not None:
        product(grad.T, _rows(x), results[1])
    if bias:
        sum_leading(results[2], grad)


@_affine_backward.launcher
def _(results: Any, grad: Any, x: Any, weight: Any, bias: bool) -> Any:
    if x is None or weight is None or grad.ndim != 2:
        return None
    for_input, for_weight = launcher(grad, weight, results[0]), launcher(grad.T, x, results[1])
    if for_input is None or for_weight is None:
        return None

    def launch(results: Any, grad: np.ndarray, x: np.ndarray, weight: np.ndarray) -> None:
        for_input(results[0], grad, weight)
        for_weight(results[1], grad.T, x)
        if bias:
            sum_leading(results[2], grad)

    return launch


@_affine_backward.batch_partial
def _(size: int, batched: list[bool], grad: Tensor, x: Any, weight: Any, bias: bool) -> Any:
    if batched[2] or not batched[0]:
        return NotImplemented
    x_grad = None if weight is None else _affine_backward.apply(grad, None, weight, False)[0]
    rows, weight_grad = math.prod(grad._rl_shape[1:-1]), None
    grad = grad.reshape(size, rows, grad._rl_shape[-1])
    if x is not None:
        x = x.reshape(size if batched[1] else 1, rows, x._rl_shape[-1])
        # A product over one row is an outer product, which a pointwise kernel writes faster.
        weight_grad = grad.mT * x if rows == 1 else grad.mT.matmul(x)
    return x_grad, weight_grad, grad.sum(1) if bias else None


def vector_product(vector: Tensor, matrix: Tensor, transposed: bool) -> Tensor | None:
    """`matrix @ vector`, or `vector @ matrix`, where that can be one op in place of three."""
    for level in local.state.levels[-1:]:
        if not level.takes_whole(_affine) or (level.batches and matrix._rl_level is level):
            return None
    if not _unobserved(vector, matrix):
        return None
    weight = matrix.t() if transposed else matrix
    return _affine.apply(vector, weight, None) if _fits(vector, weight, None) else None


def activate(x: Tensor, activation: str | None) -> Tensor:
    return x if activation is None else gelu(x) if activation == "gelu" else relu(x)


_FORMULAS = {"relu": relu.formula, "gelu": lambda x: FAMILIES["gelu"].formula(x, "none")}

#: It has no gradient rule, so its body serves whenever the value before the activation is needed.
_activated = Fused(
    "affine_activation(Tensor input, Tensor weight, Tensor? bias, str activation) -> Tensor",
    lambda x, weight, bias, activation: activate(_affine.apply(x, weight, bias), activation),
    "rushlight",
)
_activated.kernel(
    lambda out, x, w, bias, name: product(_rows(x), w.T, _rows(out), bias, _FORMULAS[name])
)


@_activated.meta
def _(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str) -> Any:
    if activation not in _FORMULAS:
        raise ValueError(f"affine_activation: {activation!r} is not one of {list(_FORMULAS)}")
    return _affine.meta_rule(x, weight, bias)


def linear(x: Tensor, weight: Tensor, bias: Tensor | None, activation: str | None = None) -> Tensor:
    """`x @ weight.T + bias`, and then perhaps "relu" or "gelu"."""
    if not (_unobserved(x, weight, bias) and _fits(x, weight, bias)):
        return activate(_on_ops(x, weight, bias), activation)
    if activation is None:
        return _affine.apply(x, weight, bias)
    return _activated.apply(x, weight, bias, activation)
