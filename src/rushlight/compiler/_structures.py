"""A call's arguments as a key, and its result as something that can be built again."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Container
from types import FunctionType, ModuleType
from typing import Any, TypeAlias

from ..core.tensor import Tensor
from ._errors import refusal
from ._guards import VALUES

Build: TypeAlias = Callable[[list[Tensor]], Any]


def layout(t: Any) -> Any:
    """All that a graph may rely on in a tensor, and None for anything else."""
    if not isinstance(t, Tensor):
        return None
    array = t._rl_array
    aligned = array is not None and array.flags.aligned
    return (
        type(t),
        t._rl_dtype,
        t._rl_shape,
        t._rl_strides,
        t._rl_requires_grad,
        aligned,
        not t.__dict__,
    )


def describe(value: Any, tensors: list[Tensor], objects: list[Any]) -> Any:
    """A key for `value`. Its tensors, and the objects that count by identity, are appended."""
    kind = type(value)
    if isinstance(value, Tensor):
        tensors.append(value)
        fields = value.__dict__
        return (layout(value), describe(fields, tensors, objects)) if fields else layout(value)
    if isinstance(value, tuple | list):
        return kind, *[describe(item, tensors, objects) for item in value]
    if isinstance(value, VALUES):
        return kind, value if value == value and value else repr(value)
    if isinstance(value, dict):
        return kind, *[describe(item, tensors, objects) for item in value.items()]
    if kind is slice:
        return kind, describe((value.start, value.stop, value.step), tensors, objects)
    if dataclasses.is_dataclass(kind) and hasattr(value, "__dict__") and not callable(value):
        return kind, describe(vars(value), tensors, objects)
    objects.append(value)
    return id(value)


def builder(value: Any, tensors: list[Tensor], lasting: Container[int]) -> Build:
    """What makes a new `value` from a list like `tensors`, to which its own are appended.

    The objects whose ids are in `lasting` were there before the call, and are not copied.
    """
    kind = type(value)
    if isinstance(value, Tensor):
        tensors.append(value)
        position = len(tensors) - 1
        return lambda given: given[position]
    if isinstance(value, (*VALUES, type, ModuleType)) or (
        id(value) in lasting and kind is not tuple
    ):
        return lambda given: value
    if kind in (tuple, list, set, frozenset, dict):
        items = [
            builder(item, tensors, lasting) for item in (value.items() if kind is dict else value)
        ]
        return lambda given: kind([item(given) for item in items])
    try:
        if kind is FunctionType:
            raise TypeError("a function cannot be copied")
        make, args, state, listed, keyed = (*value.__reduce_ex__(4), None, None, None)[:5]
    except TypeError:
        raise refusal(f"returns a {kind.__name__}, which cannot be built again") from None
    parts = builder((args, state, list(listed or ()), list(keyed or ())), tensors, lasting)
    return lambda given: _rebuilt(make, *parts(given))


def _rebuilt(make: Any, args: Any, state: Any, listed: list[Any], keyed: list[Any]) -> Any:
    made = make(*args)
    if state is not None and hasattr(made, "__setstate__"):
        made.__setstate__(state)
    elif state is not None:
        fields, slots = state if isinstance(state, tuple) else (state, {})
        for name, value in {**(fields or {}), **slots}.items():
            object.__setattr__(made, name, value)
    for item in listed:
        made.append(item)
    for key, item in keyed:
        made[key] = item
    return made
