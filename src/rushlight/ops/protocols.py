"""A tensor as Python values: numbers, lists, truth and iteration."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import numpy as np

from ..core.arming import as_user
from ..core.dispatch import release
from ..core.op import Op
from ..core.state import before_reading, local
from ..core.tensor import Tensor
from .namespace import method, public
from .properties import is_opaque

_item = Op("_local_scalar_dense(Tensor self) -> Scalar")
_item.no_derivative()


def _check_single(count: int) -> None:
    if count != 1:
        raise RuntimeError(f"a Tensor with {count} elements cannot be converted to Scalar")


@_item.compute
def _(x: np.ndarray) -> Any:
    _check_single(x.size)
    return x.item()


def _is_meta(t: Tensor) -> bool:
    return t._rl_array is None and not is_opaque(t)


@method()
def item(input: Tensor) -> Any:
    """The only element, as a Python number."""
    array = input._rl_array
    if array is not None and array.size == 1 and input._rl_plain and local.state.plain:
        return array.item()
    _check_single(input.numel())
    before_reading("item(), a number or a bool")
    if _is_meta(input):
        raise RuntimeError("Tensor.item() cannot be called on meta tensors")
    return _item.apply(input)


@method()
def tolist(input: Tensor) -> Any:
    """The elements as nested lists of Python numbers; a number if there are no dimensions."""
    input = release(input)
    before_reading("tolist()")
    if _is_meta(input):
        raise NotImplementedError("Cannot copy out of meta tensor; no data!")
    # A trace would take the values for constants, and `functionalize` may hold newer ones.
    state = local.state
    if input._rl_plain and input._rl_array is not None and not (state.tracer or state.levels):
        return input._rl_array.tolist()
    return [tolist(row) for row in input.unbind(0)] if input._rl_shape else item(input)


@public()
def is_nonzero(input: Tensor) -> bool:
    """Whether the only element is not zero."""
    count = input.numel()
    if count != 1:
        amount = "more than one value" if count else "no values"
        raise RuntimeError(f"Boolean value of Tensor with {amount} is ambiguous")
    return bool(item(input))


method("__bool__")(is_nonzero)


def _number(t: Tensor) -> Any:
    if t.numel() != 1:
        raise ValueError(
            "only one element tensors can be converted to Python scalars, "
            f"not one of shape {list(t.shape)}"
        )
    return item(t)


def _real(t: Tensor, target: str) -> Any:
    value = _number(t)
    if not isinstance(value, complex):
        return value
    if value.imag:
        raise RuntimeError(f"value cannot be converted to type {target} without overflow: {value}")
    return value.real


@method("__int__")
def _to_int(self: Tensor) -> int:
    return int(_real(self, "int64_t"))


@method("__float__")
def _to_float(self: Tensor) -> float:
    return float(_real(self, "double"))


@method("__complex__")
def _to_complex(self: Tensor) -> complex:
    return complex(_number(self))


@method("__index__")
def _to_index(self: Tensor) -> int:
    if self._rl_dtype._differentiable or self.numel() != 1:
        raise TypeError("only integer tensors of a single element can be converted to an index")
    return int(item(self))


@method("__len__")
def _length(self: Tensor) -> int:
    if not self._rl_shape:
        raise TypeError("len() of a 0-d tensor")
    return self._rl_shape[0]


@method("__iter__")
def _rows(self: Tensor) -> Iterator[Tensor]:
    if not self._rl_shape:
        raise TypeError("iteration over a 0-d tensor")
    return iter(as_user(self.unbind, 0))


@method("__reversed__")
def _reversed(self: Tensor) -> Tensor:
    return self.flip(0) if self._rl_shape else self


@method("__contains__")
def _contains(self: Tensor, element: Any) -> bool:
    if not isinstance(element, Tensor | int | float | complex | np.number | np.bool_):
        raise RuntimeError(
            "Tensor.__contains__ only supports Tensor or scalar, "
            f"but you passed in a {type(element)}."
        )
    return bool((self == element).any())


@method("__format__")
def _format(self: Tensor, format_spec: str) -> str:
    t = release(self)
    if not t._rl_shape and (format_spec or t.__class__ is Tensor) and not _is_meta(t):
        by_op = is_opaque(t) or local.state.levels
        before_reading("formatting")
        return format(item(t) if by_op else t._rl_array.item(), format_spec)
    return object.__format__(self, format_spec)
