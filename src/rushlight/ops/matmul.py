"""Matrix products."""

from __future__ import annotations

import math
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.op import Op
from ..core.promotion import check_fits
from ..core.tensor import Spec, Tensor
from ..kernels import buffers, casts
from ..kernels.products.launch import launcher, product
from .in_place import in_place
from .linear import activate, linear, vector_product
from .namespace import function, method, public


def _product_spec(name: str, a: Tensor, b: Tensor, ndim: int) -> Spec:
    left, right, dtype = a._rl_shape, b._rl_shape, a._rl_dtype
    if len(left) != ndim or len(right) != ndim:
        kind = "a matrix" if ndim == 2 else "a 3D tensor"
        raise RuntimeError(
            f"{name}: each operand must be {kind}, but got shapes {list(left)} and {list(right)}"
        )
    if left[-1] != right[-2] or left[:-2] != right[:-2]:
        shapes = " and ".join("x".join(map(str, shape)) for shape in (left, right))
        raise RuntimeError(f"{name}: mat1 and mat2 shapes cannot be multiplied ({shapes})")
    if b._rl_dtype is not dtype:
        raise RuntimeError(
            f"{name}: mat1 and mat2 must have the same dtype, but got {dtype._label} and "
            f"{b._rl_dtype._label}"
        )
    if dtype is dtypes.bool_ and left[-1] != 0:
        raise NotImplementedError(f"\"{name}\" not implemented for 'Bool'")
    return Spec((*left[:-1], right[-1]), dtype)


def _left_gradient(grad: Tensor, a: Spec, b: Tensor) -> Tensor:
    """The gradient of `a` in `a @ b`, laid out as `a` is, so that a leaf can take it uncopied."""
    if a.strides is not None and a.strides[0] == 1:
        return mm_op.apply(b, grad.t()).t()
    return mm_op.apply(grad, b.t())


def _right_gradient(grad: Tensor, a: Tensor, b: Spec) -> Tensor:
    if b.strides is not None and b.strides[0] == 1:
        return mm_op.apply(grad.t(), a).t()
    return mm_op.apply(a.t(), grad)


def _product_rule(op: Op, a: Tensor, b: Tensor, da: Tensor | None, db: Tensor | None) -> Any:
    left = None if da is None else op.apply(da, b)
    right = None if db is None else op.apply(a, db)
    return right if left is None else left if right is None else left + right


mm_op = Op("mm(Tensor self, Tensor mat2) -> Tensor")
mm_op.meta(lambda a, b: _product_spec("mm", a, b, 2))
mm_op.kernel(lambda out, a, b: product(a, b, out))
mm_op.launcher(lambda out, a, b: launcher(a, b, out))
mm_op.vjp(
    True,
    self=lambda grad, self_spec, mat2: _left_gradient(grad, self_spec, mat2),
    mat2=lambda grad, self, mat2_spec: _right_gradient(grad, self, mat2_spec),
)
mm_op.jvp(lambda tangents, out, a, b: _product_rule(mm_op, a, b, *tangents))

bmm_op = Op("bmm(Tensor self, Tensor mat2) -> Tensor")
bmm_op.meta(lambda a, b: _product_spec("bmm", a, b, 3))
bmm_op.kernel(lambda out, a, b: product(a, b, out))
bmm_op.launcher(lambda out, a, b: launcher(a, b, out))
bmm_op.vjp(
    True,
    self=lambda grad, mat2: bmm_op.apply(grad, mat2.mT),
    mat2=lambda grad, self: bmm_op.apply(self.mT, grad),
)
bmm_op.jvp(lambda tangents, out, a, b: _product_rule(bmm_op, a, b, *tangents))


def _batch_product(a: Tensor, b: Tensor) -> Tensor:
    if a.ndim == 2 and b.ndim == 3 and b._rl_shape[2] == 1:  # one product, not one for each vector
        return mm_op.apply(b.squeeze(2), a.t()).unsqueeze(2)
    return bmm_op.apply(a, b) if a.ndim == b.ndim == 3 else a @ b


mm_op.batch_partial(lambda size, batched, a, b: _batch_product(a, b))
bmm_op.batch_partial(lambda size, batched, a, b: a @ b)


@public(out=True)
def mm(input: Tensor, mat2: Tensor) -> Tensor:
    """The product of two matrices."""
    return mm_op(input, mat2)


@public(out=True)
def bmm(input: Tensor, mat2: Tensor) -> Tensor:
    """The products of two equal batches of matrices."""
    return bmm_op(input, mat2)


def _scaled(t: Tensor, factor: Any) -> Tensor:
    return t if factor == 1 else t * factor


addmm_op = Op(
    "addmm(Tensor self, Tensor mat1, Tensor mat2, *, Scalar beta=1, Scalar alpha=1) -> Tensor"
)
addmm_op.vjp(
    True,
    self=lambda grad, beta: _scaled(grad, beta),
    mat1=lambda grad, mat1_spec, mat2, alpha: _scaled(_left_gradient(grad, mat1_spec, mat2), alpha),
    mat2=lambda grad, mat1, mat2_spec, alpha: _scaled(
        _right_gradient(grad, mat1, mat2_spec), alpha
    ),
)


@addmm_op.meta
def _(bias: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any) -> Spec:
    spec = _product_spec("addmm", a, b, 2)
    if bias._rl_dtype is not spec.dtype:
        raise RuntimeError(
            f"addmm: self and mat2 must have the same dtype, but got {bias._rl_dtype._label} and "
            f"{spec.dtype._label}"
        )
    if (
        bias._rl_shape != spec.shape[1:]
        and geometry.broadcast(spec.shape, bias._rl_shape) != spec.shape
    ):
        raise RuntimeError(f"addmm: shape {list(bias.shape)} does not expand to {list(spec.shape)}")
    if beta != 1 or alpha != 1:
        check_fits(beta, spec.dtype._compute)
        check_fits(alpha, spec.dtype._compute)
    return spec


@addmm_op.launcher
def _(
    out: np.ndarray, bias: np.ndarray, a: np.ndarray, b: np.ndarray, beta: Any, alpha: Any
) -> Any:
    launch = launcher(a, b, out, bias) if beta == 1 and alpha == 1 else None
    return launch and (lambda out, bias, a, b: launch(out, a, b, bias))


@addmm_op.kernel
def _(
    out: np.ndarray, bias: np.ndarray, a: np.ndarray, b: np.ndarray, beta: Any, alpha: Any
) -> None:
    if beta == 1 and alpha == 1 and out is not bias:
        product(a, b, out, bias)
        return
    compute = dtypes.from_numpy(out.dtype)._compute._numpy
    result = product(a, b, buffers.empty(out.shape, compute))
    result *= casts.from_number(alpha, compute)
    if beta != 0:  # so that NaN in an ignored bias does not spread
        result += casts.cast(bias, compute) * casts.from_number(beta, compute)
    casts.assign(out, result)


@addmm_op.jvp
def _(
    tangents: list[Any], out: Tensor, bias: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any
) -> Any:
    change = _product_rule(mm_op, a, b, tangents[1], tangents[2])
    terms = [_scaled(t, k) for t, k in ((tangents[0], beta), (change, alpha)) if t is not None]
    return sum(terms[1:], terms[0])


@addmm_op.batch_partial
def _(
    size: int, batched: list[bool], bias: Tensor, a: Tensor, b: Tensor, beta: Any, alpha: Any
) -> Tensor:
    products = _scaled(_batch_product(a, b), alpha)
    while batched[0] and bias.ndim < 3:
        bias = bias.unsqueeze(1)
    return products + (bias.new_zeros(bias.shape) if beta == 0 else _scaled(bias, beta))


_addmm_ = in_place(addmm_op)


@public(out=True)
def addmm(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * (mat1 @ mat2)`."""
    return addmm_op(input, mat1, mat2, beta, alpha)


@method()
def addmm_(input: Tensor, mat1: Tensor, mat2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`addmm` in place."""
    return _addmm_(input, mat1, mat2, beta, alpha)


@function()
def _addmm_activation(
    input: Tensor,
    mat1: Tensor,
    mat2: Tensor,
    *,
    beta: Any = 1,
    alpha: Any = 1,
    use_gelu: bool = False,
) -> Tensor:
    """`addmm` and then ReLU or GELU, in one pass where nothing needs the value between."""
    if beta == 1 and alpha == 1 and input.ndim == 1 and mat1.ndim == mat2.ndim == 2:
        return linear(mat1, mat2.t(), input, "gelu" if use_gelu else "relu")
    return activate(addmm_op(input, mat1, mat2, beta, alpha), "gelu" if use_gelu else "relu")


def _check_ranks(name: str, a: Tensor, b: Tensor, ranks: tuple[int, int]) -> None:
    if not (isinstance(a, Tensor) and isinstance(b, Tensor)):
        raise TypeError(f"{name}() takes tensors, not {type(a).__name__}, {type(b).__name__}")
    if (a.ndim, b.ndim) != ranks:
        raise RuntimeError(
            f"{name}: {ranks[0]}D and {ranks[1]}D tensors expected, but got {a.ndim}D and "
            f"{b.ndim}D tensors"
        )


@public(out=True)
def dot(input: Tensor, tensor: Tensor) -> Tensor:
    """The inner product of two vectors."""
    _check_ranks("dot", input, tensor, (1, 1))
    if input._rl_dtype is not tensor._rl_dtype:
        raise RuntimeError(
            f"dot : expected both vectors to have same dtype, but found {input.dtype._label} and "
            f"{tensor.dtype._label}"
        )
    if input._rl_shape != tensor._rl_shape:
        raise RuntimeError(
            f"dot: inconsistent tensor size: {input.numel()} and {tensor.numel()} elements"
        )
    return matmul(input, tensor)


@public(out=True)
def mv(input: Tensor, vec: Tensor) -> Tensor:
    """The product of a matrix and a vector."""
    _check_ranks("mv", input, vec, (2, 1))
    return matmul(input, vec)


@public("outer", "ger", out=True)
def outer(input: Tensor, vec2: Tensor) -> Tensor:
    """The outer product of two vectors."""
    _check_ranks("outer", input, vec2, (1, 1))
    return input.unsqueeze(1) * vec2


@public(out=True)
def matmul(input: Tensor, other: Tensor) -> Tensor:
    """The matrix product, broadcast over leading dimensions. A vector counts as a row or column."""
    if not (isinstance(input, Tensor) and isinstance(other, Tensor)):
        raise TypeError(
            f"matmul() takes tensors, not {type(input).__name__}, {type(other).__name__}"
        )
    left, right = input._rl_shape, other._rl_shape
    if len(left) == 2 == len(right):
        return mm_op.apply(input, other)
    if not (left and right):
        raise RuntimeError(
            "both arguments to matmul need to be at least 1D, but they are "
            f"{len(left)}D and {len(right)}D"
        )
    if len(left) + len(right) == 3:
        operands = (input, other, True) if len(left) == 1 else (other, input, False)
        if (result := vector_product(*operands)) is not None:
            return result
    if len(right) == 1:
        return matmul(input, other.unsqueeze(1)).squeeze(-1)
    if len(left) == 1:
        return matmul(input.unsqueeze(0), other).squeeze(-2)
    if len(right) == 2:
        rows = input.reshape(math.prod(left[:-1]), left[-1])
        return mm_op.apply(rows, other).view(*left[:-1], right[1])
    batch = geometry.broadcast(left[:-2], right[:-2])
    a = input.expand(*batch, *left[-2:]).reshape(math.prod(batch), *left[-2:])
    b = other.expand(*batch, *right[-2:]).reshape(math.prod(batch), *right[-2:])
    return bmm_op.apply(a, b).view(*batch, left[-2], right[-1])


@method()
def __matmul__(input: Tensor, other: Any) -> Tensor:
    return matmul(input, other) if isinstance(other, Tensor) else NotImplemented


@method()
def __rmatmul__(input: Tensor, other: Any) -> Tensor:
    return matmul(other, input) if isinstance(other, Tensor) else NotImplemented
