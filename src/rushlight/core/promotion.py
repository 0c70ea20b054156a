"""Which dtype a mix of operands computes in."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cache
from typing import Any

from . import dtypes
from .dtypes import BOOL, COMPLEX, FLOAT, INTEGER, dtype
from .symbolic import SymInt
from .tensor import Tensor


def _is_float8(d: dtype) -> bool:
    return d.is_floating_point and d.itemsize == 1


@cache
def promote_types(type1: dtype, type2: dtype) -> dtype:
    """The smallest dtype that is of no lower kind or size than either."""
    if type1 is type2:
        return type1
    low, high = sorted((type1, type2), key=lambda d: (d._category, d.itemsize))
    if _is_float8(low) or _is_float8(high):
        raise RuntimeError(
            "Promotion for Float8 Types is not supported, "
            f"attempted to promote {type1._label} and {type2._label}"
        )
    if not high.is_floating_point and any(
        d._category == INTEGER and not d.is_signed and d.itemsize > 1 for d in (low, high)
    ):
        raise RuntimeError(
            "Promotion for uint16, uint32, uint64 types is not supported, "
            f"attempted to promote {type1._label} and {type2._label}"
        )
    if high._category == COMPLEX and low._category == FLOAT:
        return promote_types(low.to_complex(), high)
    if low._category == high._category and low.itemsize == high.itemsize:
        return dtypes.int16 if low._category == INTEGER else dtypes.float32
    return high


def can_cast(from_: dtype, to: dtype) -> bool:
    """Whether a result of one dtype may be written to a tensor of another."""
    return from_._category <= to._category


def dtype_of_number(number: Any) -> dtype:
    if isinstance(number, float):
        return dtypes.defaults.floating
    if isinstance(number, bool):
        return dtypes.bool_
    if isinstance(number, int | SymInt):
        return dtypes.int64
    return dtypes.defaults.floating.to_complex()


def _overrule(strong: dtype | None, weak: dtype | None) -> dtype | None:
    """A weaker operand matters only if it is of a higher kind."""
    if strong is None or weak is None:
        return strong or weak
    if weak._category <= strong._category:
        return strong
    if weak._category == COMPLEX:
        return strong.to_complex() if strong._category == FLOAT else weak
    return (
        promote_types(strong, weak) if strong._category == BOOL or weak._category == FLOAT else weak
    )


def common_dtype(operands: Iterable[Any]) -> dtype:
    """Tensors with dimensions outrank 0-dim ones, which outrank Python numbers. None is skipped."""
    ranks: list[dtype | None] = [None, None, None]
    for operand in operands:
        if isinstance(operand, Tensor):
            rank, own = 0 if operand._rl_shape else 1, operand._rl_dtype
        elif operand is None:
            continue
        else:
            rank, own = 2, dtype_of_number(operand)
        known = ranks[rank]
        ranks[rank] = own if known is None or known is own else promote_types(known, own)
    result = _overrule(ranks[0], _overrule(ranks[1], ranks[2]))
    assert result is not None
    return result


def floating(d: dtype) -> dtype:
    """`d`, or the default dtype in place of an integer or bool."""
    return d if d._differentiable else dtypes.defaults.floating


def check_castable(result: dtype, target: dtype) -> None:
    if result._category > target._category:
        raise RuntimeError(
            f"result type {result._label} can't be cast to the desired output type {target._label}"
        )


_INFINITY = float("inf")


def check_fits(number: Any, target: dtype) -> None:
    """Refuse a Python number that `target` could hold only by overflowing."""
    if target._category == BOOL or isinstance(number, bool | SymInt):
        return
    if isinstance(number, complex):
        fits = target.is_complex or not number.imag
        fits = fits and _in_range(number.real, target) and _in_range(number.imag, target)
    else:
        fits = _in_range(number, target)
    if not fits:
        name = {"float64": "double", "float32": "float"}.get(target._name, target._name)
        raise RuntimeError(f"value cannot be converted to type {name} without overflow: {number}")


@cache
def _limits(target: dtype) -> tuple[float, float]:
    info = dtypes.finfo(target) if target._differentiable else dtypes.iinfo(target)
    # Negative integers wrap round in unsigned types, as they do in PyTorch.
    return (info.min if target.is_signed else -info.max), info.max


def _in_range(number: float, target: dtype) -> bool:
    low, high = _limits(target)
    if low <= number <= high:
        return True
    return target._differentiable and (number != number or abs(number) == _INFINITY)
