"""Products that are written with `matmul` or pointwise ones, and the conjugate transpose."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ...core import dtypes, geometry
from ...core.geometry import Shape
from ...core.promotion import check_castable, check_fits, common_dtype
from ...core.schema import converter, number
from ...core.symbolic import hint_of
from ...core.tensor import Tensor
from ..matmul import bmm, bmm_op, dot, mm, mv, outer
from ..namespace import attribute, function, method, public
from .contraction import tensordot
from .matrices import (
    check_inexact,
    check_same_dtype,
    check_tensors,
    deliver,
    in_full_precision,
    may_differentiate,
)


@attribute
def mH(input: Tensor) -> Tensor:
    """The conjugate transpose of the last two dimensions. For a real tensor it is a view."""
    if input.ndim == 1:
        raise RuntimeError(
            "tensor.mH is only supported on matrices or batches of matrices. Got 1-D tensor."
        )
    return input.mT.conj() if input._rl_dtype.is_complex else input.mT


@attribute
def H(input: Tensor) -> Tensor:
    """The conjugate transpose of a matrix. For a real one it is a view."""
    if input.ndim not in (0, 2):
        raise RuntimeError(
            f"tensor.H is only supported on matrices (2-D tensors). Got {input.ndim}-D tensor. "
            "For batches of matrices, consider using tensor.mH"
        )
    return mH(input)


@public()
def adjoint(input: Tensor) -> Tensor:
    """The conjugate transpose of the last two dimensions."""
    check_tensors("adjoint", input=input)
    return mH(input)


def _coefficient(value: Any, dtype: dtypes.dtype) -> Any:
    value = number(value)
    check_fits(value, dtype._compute)
    if dtype.is_complex:
        return value
    value = value.real if isinstance(value, complex) else value
    return (
        value if dtype.is_floating_point else bool(value) if dtype is dtypes.bool_ else int(value)
    )


def _add_product(
    name: str, product: Callable[..., Tensor], operands: dict[str, Tensor], beta: Any, alpha: Any
) -> Tensor:
    """`beta * input + alpha * product(a, b)`, where the operands are `input`, `a` and `b`."""
    check_tensors(name, **operands)
    check_same_dtype(name, **operands)
    beta, alpha = (_coefficient(value, operands["input"].dtype) for value in (beta, alpha))

    def compute(input: Tensor, a: Tensor, b: Tensor) -> Tensor:
        result = product(a, b)
        if geometry.broadcast(result._rl_shape, input._rl_shape) != result._rl_shape:
            raise RuntimeError(
                f"{name}: shape {list(input.shape)} does not expand to {list(result.shape)}"
            )
        if beta == 0:  # NaN in it must not spread, but it still gets a gradient
            input = input.masked_fill(input.new_ones((), dtype=dtypes.bool_), 0)
        return (result if alpha == 1 else result * alpha).add(input, alpha=beta)

    return in_full_precision(compute, *operands.values())


def _overwrite(name: str, target: Tensor, result: Tensor) -> Tensor:
    if result._rl_shape != target._rl_shape:
        raise RuntimeError(
            f"{name}: output with shape {list(target.shape)} doesn't match the broadcast shape "
            f"{list(result.shape)}"
        )
    check_castable(result.dtype, target.dtype)
    return target.copy_(result)


@public(out=True)
def baddbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2)`."""
    operands = {"input": input, "batch1": batch1, "batch2": batch2}
    return _add_product("baddbmm", bmm, operands, beta, alpha)


def _summed_bmm(a: Tensor, b: Tensor) -> Tensor:
    bmm_op.meta_rule(a, b)
    return mm(a.transpose(0, 1).flatten(1), b.flatten(0, 1))


@public(out=True)
def addbmm(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`beta * input + alpha * bmm(batch1, batch2).sum(0)`."""
    operands = {"input": input, "batch1": batch1, "batch2": batch2}
    return _add_product("addbmm", _summed_bmm, operands, beta, alpha)


@public(out=True)
def addmv(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * mv(mat, vec)`."""
    return _add_product("addmv", mv, {"input": input, "mat": mat, "vec": vec}, beta, alpha)


@public(out=True)
def addr(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`beta * input + alpha * outer(vec1, vec2)`."""
    operands = {"input": input, "vec1": vec1, "vec2": vec2}
    check_tensors("addr", **operands)
    dtype = common_dtype(operands.values())
    for name, value in (("beta", number(beta)), ("alpha", number(alpha))):
        if type(value) is bool and dtype is not dtypes.bool_:
            raise RuntimeError(f"addr: Boolean {name} only supported for Boolean results.")
        if isinstance(value, float | complex) and not dtype._differentiable:
            raise RuntimeError(
                f"addr: For integral input tensors, argument {name} must not be a floating point "
                "number."
            )
    return _add_product("addr", outer, {k: t.to(dtype) for k, t in operands.items()}, beta, alpha)


@method()
def baddbmm_(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`baddbmm` in place."""
    return _overwrite("baddbmm_", input, baddbmm(input, batch1, batch2, beta=beta, alpha=alpha))


@method()
def addbmm_(
    input: Tensor, batch1: Tensor, batch2: Tensor, *, beta: Any = 1, alpha: Any = 1
) -> Tensor:
    """`addbmm` in place."""
    result = addbmm(input, batch1, batch2, beta=beta, alpha=alpha)
    if result._rl_shape != input._rl_shape and not may_differentiate(result):
        return input.set_(result)  # PyTorch lets this one op grow its target
    return _overwrite("addbmm_", input, result)


@public()
def addmv_(input: Tensor, mat: Tensor, vec: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`addmv` in place."""
    return _overwrite("addmv_", input, addmv(input, mat, vec, beta=beta, alpha=alpha))


@method()
def addr_(input: Tensor, vec1: Tensor, vec2: Tensor, *, beta: Any = 1, alpha: Any = 1) -> Tensor:
    """`addr` in place."""
    return _overwrite("addr_", input, addr(input, vec1, vec2, beta=beta, alpha=alpha))


@public(out=True)
def vdot(input: Tensor, other: Tensor) -> Tensor:
    """The inner product of two vectors, with the first conjugated."""
    check_tensors("vdot", input=input, other=other)
    return dot(input.conj(), other)


def vecdot(x: Tensor, y: Tensor, *, dim: int = -1, out: Tensor | None = None) -> Tensor:
    """The inner products of vectors along `dim`, with `x` conjugated."""
    check_tensors("linalg.vecdot", x=x, y=y)
    check_same_dtype("linalg.vecdot", x=x, y=y)
    check_inexact("linalg.vecdot", x)
    result = in_full_precision(lambda x, y: (x.conj() * y).sum(dim), x, y)
    return deliver("linalg.vecdot", out, result)


@public(out=True)
def inner(input: Tensor, other: Tensor) -> Tensor:
    """The sums of products over the last dimensions, for every pair of rows."""
    check_tensors("inner", input=input, other=other)
    if not (input.ndim and other.ndim):
        return input * other
    if input.shape[-1] != other.shape[-1]:
        raise RuntimeError(
            "inner() the last dimension must match on both input tensors but got shapes "
            f"{list(input.shape)} and {list(other.shape)}"
        )
    return tensordot(input, other, ([-1], [-1]))


@public(out=True)
def kron(input: Tensor, other: Tensor) -> Tensor:
    """The Kronecker product: a copy of `other` for each element of `input`, scaled by it."""
    check_tensors("kron", input=input, other=other)
    ndim = max(input.ndim, other.ndim)
    left, right = ((1,) * (ndim - t.ndim) + t._rl_shape for t in (input, other))
    a = input.reshape([size for own in left for size in (own, 1)])
    b = other.reshape([size for own in right for size in (1, own)])
    return (a * b).reshape([m * n for m, n in zip(left, right)])


def _chain(matrices: Sequence[Tensor], sizes: Shape) -> Tensor:
    """The product of matrices, the nth of which is sizes[n] by sizes[n + 1], in the best order."""
    # For the matrices from `start` up to `stop`: the fewest multiplications, and where to split.
    best = {(start, start + 1): (0, 0) for start in range(len(matrices))}
    for length in range(2, len(sizes)):
        for start in range(len(sizes) - length):
            stop = start + length
            best[start, stop] = min(
                (best[start, n][0] + best[n, stop][0] + sizes[start] * sizes[n] * sizes[stop], n)
                for n in range(start + 1, stop)
            )

    def product(start: int, stop: int) -> Tensor:
        split = best[start, stop][1]
        return mm(product(start, split), product(split, stop)) if split else matrices[start]

    return product(0, len(matrices))


def multi_dot(tensors: Sequence[Tensor], *, out: Tensor | None = None) -> Tensor:
    """The product of matrices, in the cheapest order. The first and last may be vectors."""
    matrices = converter("Tensor[]")(tensors)
    if len(matrices) < 2:
        raise RuntimeError(f"multi_dot(): expected at least 2 tensors but got {len(matrices)}")
    first, last = matrices[0], matrices[-1]
    matrices[0] = first.unsqueeze(0) if first.ndim == 1 else first
    matrices[-1] = last.unsqueeze(1) if last.ndim == 1 else last
    for n, t in enumerate(matrices):
        if t.ndim != 2:
            ranks = "2D" if 0 < n < len(matrices) - 1 else "1D or 2D"
            raise RuntimeError(f"multi_dot(): tensor {n} must be {ranks} but got {t.ndim}D")
        if n and matrices[n - 1].shape[1] != t.shape[0]:
            raise RuntimeError(
                f"multi_dot(): tensors {n - 1} and {n} with shapes {list(tensors[n - 1].shape)} "
                f"and {list(tensors[n].shape)} cannot be multiplied"
            )
    sizes = (*(t.shape[0] for t in matrices), matrices[-1].shape[1])
    result = _chain(matrices, tuple(map(hint_of, sizes)))
    if first.ndim == 1 or last.ndim == 1:
        result = result.view(first.shape[:-1] + last.shape[1:])
    return deliver("linalg.multi_dot", out, result)


@function(out=True)
def chain_matmul(*matrices: Tensor) -> Tensor:
    """The product of matrices, in the cheapest order."""
    if not matrices or any(t.ndim != 2 for t in converter("Tensor[]")(matrices)):
        raise RuntimeError("chain_matmul(): Expected one or more matrices, each of 2 dimensions")
    return matrices[0].clone() if len(matrices) == 1 else multi_dot(matrices)
