"""ATen's schemas: how an op's arguments are named, defaulted and checked."""

from __future__ import annotations

import ast
import operator
import re
from collections.abc import Callable
from functools import cache, cached_property
from typing import Any

import numpy as np

from . import devices, dtypes
from .generator import Generator
from .state import local
from .symbolic import SymBool, SymInt
from .tensor import Tensor

REQUIRED: Any = object()
NUMBERS: tuple[Any, ...] = (bool, int, float, complex, SymInt)


def number(value: Any) -> Any:
    """A Python number, from one or from a NumPy scalar or a tensor of one element."""
    if type(value) in NUMBERS:
        if type(value) is int and not -(2**63) <= value < 2**64:
            raise OverflowError(f"{value} is too large for any integer dtype")
        return value
    if isinstance(value, Tensor) and value._rl_requires_grad and local.state.grad_enabled:
        raise TypeError  # its gradient would be lost
    if isinstance(value, np.generic) or (isinstance(value, Tensor) and value.numel() == 1):
        return number(value.item())
    for kind in NUMBERS[1:4]:
        if isinstance(value, kind):
            return number(kind(value))
    raise TypeError


def integer(value: Any) -> Any:
    if type(value) is int or type(value) is SymInt:
        return value
    if isinstance(value, bool):
        raise TypeError
    return operator.index(value)


def _real(value: Any) -> float:
    return value if type(value) is float else float(number(value))


def _flag(value: Any) -> bool:
    if type(value) is bool:
        return value
    if not isinstance(value, int | np.bool_ | SymBool):
        raise TypeError
    return bool(value)


def _instance_of(kind: type) -> Callable[[Any], Any]:
    def check(value: Any) -> Any:
        if not isinstance(value, kind):
            raise TypeError
        return value

    return check


_PYTHON_TYPES = {float: dtypes.float64, int: dtypes.int64, bool: dtypes.bool_}
_PYTHON_TYPES[complex] = dtypes.complex128


def as_dtype(value: Any) -> dtypes.dtype:
    """A dtype, from one or from Python's type for such numbers."""
    if isinstance(value, dtypes.dtype):
        return value
    if not isinstance(value, type) or value not in _PYTHON_TYPES:
        raise TypeError(f"dtype must be a torch.dtype, not {value!r}")
    return _PYTHON_TYPES[value]


def _layout(value: Any) -> Any:
    if value is not devices.strided:
        raise NotImplementedError(f"only the strided layout is supported, not {value}")
    return value


_CONVERTERS: dict[str, Callable[[Any], Any]] = {
    "Tensor": _instance_of(Tensor),
    "Scalar": number,
    "int": integer,
    "SymInt": integer,
    "float": _real,
    "SymFloat": _real,
    "bool": _flag,
    "SymBool": _flag,
    "str": _instance_of(str),
    "ScalarType": as_dtype,
    "Layout": _layout,
    "Device": devices.resolve,
    "MemoryFormat": _instance_of(devices.memory_format),
    "Generator": _instance_of(Generator),
}


@cache
def converter(type_name: str) -> Callable[[Any], Any]:
    """The function that checks an argument of a schema's type, and gives its canonical form."""
    if type_name.endswith("?"):
        present = converter(type_name[:-1])
        return lambda value: None if value is None else present(value)
    if not type_name.endswith("]"):
        return _CONVERTERS[type_name]
    item_name, _, length = type_name[:-1].rpartition("[")
    item = converter(item_name)
    container = list if item_name.startswith("Tensor") else tuple

    def convert(values: Any) -> Any:
        if isinstance(values, list | tuple):
            if item_name == "Tensor":  # lists of these run to thousands
                if not all(issubclass(kind, Tensor) for kind in set(map(type, values))):
                    raise TypeError
                return list(values)
            return container(map(item, values))
        if not length:
            raise TypeError
        return (item(values),) * int(length)

    return convert


_CANONICAL: dict[str, type] = {
    "Tensor": Tensor, "Scalar": float, "int": int, "SymInt": int, "float": float, "bool": bool,
    "str": str, "ScalarType": dtypes.dtype,
}  # fmt: skip


@cache
def _as_is(type_name: str) -> frozenset[type]:
    if type_name.endswith("?"):
        return _as_is(type_name[:-1]) | {type(None)}
    return frozenset([_CANONICAL[type_name]] if type_name in _CANONICAL else ())


_WORDS = {
    "None": None, "True": True, "False": False, "long": dtypes.int64, "Mean": 1,
    "contiguous_format": devices.contiguous_format,
}  # fmt: skip


def _default(text: str) -> Any:
    if text in _WORDS:
        return _WORDS[text]
    if text[0] == "[":
        return tuple(_default(item.strip()) for item in text[1:-1].split(",") if item)
    if text[0] in "'\"":
        return ast.literal_eval(text) if "\\" in text else text[1:-1]
    if text in dtypes.BY_NAME:
        return dtypes.BY_NAME[text]
    return int(text) if text.lstrip("-").isdigit() else float(text)


class AliasInfo:
    """What an annotation such as `a!` or `a -> *` says."""

    def __init__(self, text: str) -> None:
        before, _, after = text.replace("!", "").partition(" -> ")
        self.is_write, self.before_set, self.after_set = "!" in text, {before}, {after or before}


@cache  # a few texts make up most schemas
def _parsed(text: str) -> tuple[Any, ...]:
    declaration, _, default = text.partition("=")
    type_name, _, name = declaration.rpartition(" ")
    before, _, rest = type_name.partition("(")
    alias, _, after = rest.partition(")")
    convert = converter(before + after)
    return name, before + after, alias, convert, convert(_default(default)) if default else REQUIRED


class Argument:
    """An argument or a result. Its `alias` is "a" for the source of a view, "a!" if written."""

    def __init__(self, text: str, kwarg_only: bool) -> None:
        self.name, self.type, self.alias, self.convert, self.default_value = _parsed(text)
        self.kwarg_only = kwarg_only
        #: The types of the values that need no converting.
        self.as_is = _as_is(self.type)

    @property
    def alias_info(self) -> AliasInfo | None:
        return AliasInfo(self.alias) if self.alias else None

    @property
    def is_write(self) -> bool:
        return "!" in self.alias

    @property
    def is_out(self) -> bool:
        return self.kwarg_only and self.is_write

    def has_default_value(self) -> bool:
        return self.default_value is not REQUIRED


def _is_whole(part: str) -> bool:
    return part.count("[") == part.count("]") and not (part.count("'") % 2 or '"' in part)


def _items(text: str) -> list[str]:
    """The parts of a list, whose commas may also be inside brackets and quotes."""
    parts = text.split(",")
    if ("=[" in text or "'" in text or '"' in text) and not all(map(_is_whole, parts)):
        parts = re.findall(r"""(?:[^,\["']|\[[^\]]*\]|"(?:\\.|[^"\\])*"|'[^']*')+""", text)
    return list(filter(None, map(str.strip, parts)))


class Schema:
    """Parsed from text such as `flip(Tensor self, int[] dims) -> Tensor`."""

    def __init__(self, text: str, namespace: str) -> None:
        self._text = f"{namespace}::{text}"
        signature, _, self.result_text = text.rpartition(") -> ")
        full_name, _, parameters = signature.partition("(")
        name, _, self.overload_name = full_name.partition(".")
        self.name, self._bare_name = f"{namespace}::{name}", name
        self.arguments: list[Argument] = []
        kwarg_only = False
        for parameter in _items(parameters):
            if parameter == "*":
                kwarg_only = True
            else:
                self.arguments.append(Argument(parameter, kwarg_only))
        self.names = [argument.name for argument in self.arguments]
        #: The positions of the arguments that the op writes to.
        self.written = [n for n, argument in enumerate(self.arguments) if "!" in argument.alias]
        self.is_mutable = bool(self.written)

    @cached_property
    def returns(self) -> list[Argument]:
        text = self.result_text
        items = _items(text[1:-1] if text.startswith("(") else text)
        return [Argument(item if " " in item else f"{item} ", False) for item in items]

    def __str__(self) -> str:
        return self._text

    def bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        """Every argument, in order, checked and in canonical form."""
        arguments, name = self.arguments, self._bare_name
        if len(args) > len(arguments):
            raise TypeError(f"{name}() takes {len(arguments)} arguments but {len(args)} were given")
        bound: list[Any] = []
        try:
            for argument, value in zip(arguments, args):
                bound.append(value if type(value) in argument.as_is else argument.convert(value))
            for argument in arguments[len(args) :]:
                value = kwargs.pop(argument.name, argument.default_value)
                if value is REQUIRED:
                    raise TypeError
                bound.append(value if value is argument.default_value else argument.convert(value))
        except TypeError:
            if value is REQUIRED:
                raise TypeError(f"{name}() missing required argument '{argument.name}'") from None
            raise TypeError(
                f"{name}(): argument '{'input' if argument.name == 'self' else argument.name}' "
                f"must be {argument.type}, not {_describe(value)}"
            ) from None
        if kwargs:
            raise TypeError(f"{name}() got an unexpected keyword argument '{next(iter(kwargs))}'")
        return bound

    def unbind(self, bound: Any) -> tuple[tuple[Any, ...], dict[str, Any]]:
        """The call as ATen presents it: lists for sequences, and no trailing defaults."""
        args: list[Any] = []
        kwargs: dict[str, Any] = {}
        needed = 0
        for argument, value in zip(self.arguments, bound):
            default = argument.default_value
            is_default = type(value) is type(default) and _same(value, default)
            value = list(value) if isinstance(value, tuple) else value
            if not argument.kwarg_only:
                args.append(value)
                needed = needed if is_default else len(args)
            elif not is_default:
                kwargs[argument.name] = value
        return tuple(args[:needed]), kwargs


def _same(value: Any, default: Any) -> bool:
    symbolic = isinstance(value, tuple) and any(type(item) is SymInt for item in value)
    return not symbolic and bool(value == default)


def _describe(value: Any) -> str:
    if isinstance(value, list | tuple):
        kinds = dict.fromkeys(type(item).__name__ for item in value)
        return f"{type(value).__name__} of {', '.join(kinds)}"
    return type(value).__name__
