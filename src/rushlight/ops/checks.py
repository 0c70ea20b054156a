"""Checks that several ops share: on values, and on where a result may be written."""

from __future__ import annotations

from typing import Any, TypeVar, cast

import numpy as np

from ..core import geometry
from ..core.execute import check_no_repeats
from ..core.op import Op
from ..core.schema import number
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels.pointwise import copy
from .namespace import write_out

T = TypeVar("T")

# It returns its operand, so that no trace can drop it as unused.
_require = Op("require(Tensor self, Tensor ok, str message) -> Tensor", namespace="rushlight")
_require.vjp(self=lambda grad: grad)
_require.linear()
_require.batch(_require.apply)


@_require.meta
def _(x: Tensor, ok: Tensor, message: str) -> Spec:
    return spec_like(x)


@_require.kernel
def _(out: np.ndarray, x: np.ndarray, ok: np.ndarray, message: str) -> None:
    if not ok.all():
        raise RuntimeError(message)
    copy(out, x)


def require(x: Tensor, ok: Tensor, message: str) -> Tensor:
    """A copy of `x`, if `ok` is true throughout. Unlike `if`, it works under every transform."""
    result: Tensor = _require.apply(x, ok, message)
    return result


_agreed = Op("data_dependent_size(Tensor self, str name) -> int", namespace="rushlight")
_agreed.no_derivative()
_agreed.batch(_agreed.apply)
# vmap asks the shape rule about each call before it batches it.
_agreed.meta(lambda size, name: size._rl_level or _agreed._no_shape_rule())


@_agreed.compute
def _(sizes: np.ndarray, name: str) -> int:
    if sizes.size and sizes.min() != sizes.max():
        raise RuntimeError(
            f"vmap: the result of {name} must have one size throughout the batch, but its sizes "
            f"run from {sizes.min()} to {sizes.max()}"
        )
    return int(sizes.max(initial=0))


def read_size(name: str, size: Tensor) -> int:
    """The size in a 0-dim tensor. Under vmap it may be read if every member has the same."""
    result: int = _agreed.apply(size, name)
    return result


def check_tensor(name: str, value: Any, role: str = "input") -> Tensor:
    if not isinstance(value, Tensor):
        raise TypeError(f"{name}(): argument '{role}' must be Tensor, not {type(value).__name__}")
    return value


def check_tensors(name: str, *operands: Any) -> None:
    for operand in operands:
        if not isinstance(operand, Tensor):
            raise TypeError(f"{name}(): expected a Tensor, but got {type(operand).__name__}")


def checked_number(name: str, what: str, value: Any) -> Any:
    """A Python number, from one or from a tensor of one element that needs no gradient."""
    try:
        return number(value)
    except TypeError:
        raise TypeError(f"{name}(): {what} must be a number, not {type(value).__name__}") from None


def check_ordered(name: str, x: Tensor) -> None:
    if x._rl_dtype.is_complex:
        raise NotImplementedError(
            f"\"{name}\" not implemented for '{x.dtype._label}': complex numbers have no order"
        )


def _overlaps(a: Tensor, nbytes: int, b: Tensor) -> bool:
    """Whether two dense tensors have a byte in common, once `a` has `nbytes`."""
    if a is b:
        return True
    if a._rl_storage is None or a._rl_storage is not b._rl_storage:
        return False
    if not all(geometry.is_dense(t._rl_shape, t.stride()) for t in (a, b)):
        return False
    starts = [t._rl_offset * t.itemsize for t in (a, b)]
    return max(starts) < min(starts[0] + nbytes, starts[1] + b.nbytes)


def check_apart(name: str, target: Any, result: Tensor, *inputs: Tensor) -> None:
    """Refuse to write `result` to a tensor that overlaps itself or an input."""
    if not isinstance(target, Tensor):
        return
    check_no_repeats(name, target)
    if any(_overlaps(target, result.numel() * target.itemsize, t) for t in inputs):
        raise RuntimeError(
            f"{name}: unsupported operation: some elements of the input tensor and the written-to "
            "tensor refer to a single memory location. Please clone() the tensor before "
            "performing the operation."
        )


def exact_out(name: str, out: Any, result: T, *inputs: Tensor) -> T:
    """`write_out` for an op whose `out` must have the result's dtype and be apart from `inputs`."""
    if out is None:
        return result
    several = isinstance(out, tuple | list) and isinstance(result, tuple)
    parts: Any = result
    for target, part in zip(out, parts) if several else [(out, parts)]:
        check_apart(name, target, part, *inputs)
        if isinstance(target, Tensor) and isinstance(part, Tensor) and target.dtype != part.dtype:
            wanted, got = (t.dtype._label.lower() for t in (part, target))
            raise RuntimeError(
                f"{name}: Expected out tensor to have dtype {wanted}, but got {got} instead"
            )
    return cast(T, write_out(name, out, result))
