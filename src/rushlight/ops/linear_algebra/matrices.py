"""Checks and small steps that the ops on matrices share."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, TypeVar, cast

from ...core import dtypes, geometry
from ...core.geometry import Shape
from ...core.op import Op
from ...core.state import local
from ...core.tensor import Spec, Tensor
from ..checks import check_tensor
from ..namespace import FUNCTIONS, write_out

R = TypeVar("R")

_LAPACK_DTYPES = (dtypes.float32, dtypes.float64, dtypes.complex64, dtypes.complex128)


def deliver(name: str, out: Any, result: R) -> R:
    """The result, or the tensors given as `out=` once they hold it."""
    return result if out is None else cast(R, write_out(name, out, result))


def check_tensors(name: str, **arguments: Any) -> None:
    for role, t in arguments.items():
        check_tensor(name, t, role)


def check_matrices(name: str, t: Tensor, role: str = "A", square: bool = False) -> None:
    if not isinstance(t, Tensor):
        check_tensor(name, t, role)
    shape = t._rl_shape
    if len(shape) < 2:
        raise RuntimeError(
            f"{name}: The input tensor {role} must have at least 2 dimensions, not {len(shape)}."
        )
    if square and shape[-1] != shape[-2]:
        raise RuntimeError(
            f"{name}: {role} must be batches of square matrices, but they are {shape[-2]} by "
            f"{shape[-1]} matrices"
        )


def check_inexact(name: str, t: Tensor) -> None:
    if not t._rl_dtype._differentiable:
        raise RuntimeError(
            f"{name}: Expected a floating point or complex tensor as input. Got {t.dtype._label}"
        )


def check_factorable(name: str, t: Tensor, role: str = "A", square: bool = False) -> None:
    """Refuse all but matrices in single or double precision."""
    check_matrices(name, t, role, square)
    if t._rl_dtype not in _LAPACK_DTYPES:
        check_inexact(name, t)
        raise NotImplementedError(
            f"{name}: Low precision dtypes not supported. Got {t.dtype._label}; use `.float()`"
        )


def check_same_dtype(name: str, **operands: Tensor) -> None:
    if len({t._rl_dtype for t in operands.values()}) > 1:
        found = " and ".join(f"{role} of type {t.dtype._label}" for role, t in operands.items())
        raise RuntimeError(
            f"{name}: Expected {' and '.join(operands)} to have the same dtype, but found {found}"
        )


def solution_spec(name: str, a: Tensor, b: Tensor, left: bool = True) -> Spec:
    """Checks the system `AX = B`, or `XA = B`, and describes X."""
    check_factorable(name, a, square=True)
    check_matrices(name, b, "B")
    check_same_dtype(name, A=a, B=b)
    (rows, columns), size = b._rl_shape[-2:], a._rl_shape[-1]
    if (rows if left else columns) != size:
        raise RuntimeError(
            f"{name}: Incompatible shapes of A and B for the equation "
            f"{'AX' if left else 'XA'} = B ({size}x{size} and {rows}x{columns})"
        )
    batch = geometry.broadcast(a._rl_shape[:-2], b._rl_shape[:-2])
    return by_columns((*batch, rows, columns), a._rl_dtype)


def by_columns(shape: Shape, dtype: dtypes.dtype) -> Spec:
    """Matrices laid out as LAPACK writes them, and as PyTorch returns them."""
    ndim = len(shape)
    order = (ndim - 2, ndim - 1, *range(ndim - 3, -1, -1))
    return Spec(shape, dtype, geometry.strides_in_order(shape, order))


def info_spec(a: Tensor) -> Spec:
    """For each matrix: 0, or the row, from 1, at which its factorization failed."""
    return Spec(a._rl_shape[:-2], dtypes.int32)


def matrix_op(schema: str, namespace: str = "aten") -> Op:
    """A primitive that treats leading dimensions as a batch, and so is its own batching rule."""
    op = Op(schema, namespace=namespace)
    op.batch(op.apply)
    return op


def aligned(t: Tensor, ndim: int) -> Tensor:
    """A vmap's batch of tensors, with new dimensions after the first so that it broadcasts."""
    for _ in range(ndim - t.ndim):
        t = t.unsqueeze(1)
    return t


def refuse_derivatives(op: Op, *inputs: str) -> None:
    """Let the op run on tensors that require gradients, and fail if one is then asked for."""

    def refuse(grads: Any, *_: Any) -> Any:
        raise NotImplementedError(f"the derivative for '{op._opname}' is not implemented")

    op.joint_vjp(*inputs)(refuse)
    op.jvp(refuse)


def may_differentiate(*tensors: Tensor) -> bool:
    """False where no derivative can be asked of a result, so that a cheaper form will do."""
    state = local.state
    if state.levels or state.dual:
        return True
    return state.grad_enabled and any(t._rl_requires_grad for t in tensors)


def in_full_precision(compute: Callable[..., Tensor], *operands: Tensor) -> Tensor:
    """`compute` of operands of one dtype. Half types are rounded only once, at the end."""
    dtype = operands[0]._rl_dtype
    if dtype._compute is dtype:
        return compute(*operands)
    return compute(*(t.to(dtype._compute) for t in operands)).to(dtype)


def total(*terms: Tensor | None) -> Any:
    """The sum of the terms that are not None, or None."""
    present = [t for t in terms if t is not None]
    return sum(present[1:], present[0]) if present else None


def real_part(t: Tensor) -> Tensor:
    return t.real if t._rl_dtype.is_complex else t


def diagonals(t: Tensor) -> Tensor:
    return t.diagonal(0, -2, -1)


def identity(like: Tensor, *sizes: int, dtype: dtypes.dtype | None = None) -> Tensor:
    eye: Tensor = FUNCTIONS["eye"](*sizes, dtype=dtype or like.dtype, device=like.device)
    return eye


def half_lower(t: Tensor) -> Tensor:
    """The lower triangle with its diagonal halved: X, where a Hermitian `t` is `X + X.mH`."""
    return t.tril() - (diagonals(t) / 2).diag_embed()


def padded(t: Tensor, rows: int, columns: int) -> Tensor:
    """Matrices grown to this size, with zeros below and to the right."""
    if t.shape[-2] == rows and t.shape[-1] == columns:
        return t
    widths = (0, columns - t.shape[-1], 0, rows - t.shape[-2])
    grown: Tensor = FUNCTIONS["constant_pad_nd"](t, widths)
    return grown


def over_gaps(t: Tensor, values: Tensor) -> Tensor:
    """`t[i, j] / (values[j] - values[i])`, and zeros on the diagonal."""
    on_diagonal = identity(t, values.shape[-1], dtype=dtypes.bool_)
    gaps = (values.unsqueeze(-2) - values.unsqueeze(-1)).masked_fill(on_diagonal, 1)
    return (t / gaps).masked_fill(on_diagonal, 0)
