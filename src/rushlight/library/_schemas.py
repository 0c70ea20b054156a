"""An op's schema, from the annotations of a Python function."""

from __future__ import annotations

import inspect
import json
import types
import typing
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from ..core import devices, dtypes
from ..core.tensor import Tensor

_TYPES = {
    Tensor: "Tensor", int: "SymInt", float: "float", bool: "bool", str: "str",
    dtypes.dtype: "ScalarType", devices.device: "Device",
}  # fmt: skip
_UNIONS = (types.UnionType, typing.Union)


def _type_name(hint: Any) -> str | None:
    origin, items = typing.get_origin(hint), typing.get_args(hint)
    if origin is None:
        return _TYPES.get(hint) if isinstance(hint, type) else None
    if origin in _UNIONS:
        kinds = set(items) - {type(None)}
        name = _type_name(*kinds) if len(kinds) == 1 else None
        name = "Scalar" if kinds == {int, float, bool} else name
        if name is None or type(None) not in items:
            return name
        return None if name.startswith("Tensor") and name != "Tensor" else f"{name}?"
    if origin in (list, Sequence) and len(items) == 1:
        name = _type_name(items[0])
        return (
            f"{name}[]"
            if name in ("Tensor", "Tensor?", "SymInt", "float", "bool", "Scalar")
            else None
        )
    return None


def _result_name(hint: Any) -> str | None:
    if hint is None or hint is type(None):
        return "()"
    several = typing.get_origin(hint) is tuple
    names = [_type_name(item) for item in (typing.get_args(hint) if several else (hint,))]
    if not set(names) <= {"Tensor", "Tensor[]", "SymInt", "float", "bool", "Scalar"}:
        return None
    return f"({', '.join(map(str, names))})" if several else names[0]


def _default_text(value: Any) -> str | None:
    if value is None or type(value) in (bool, int, float):
        return repr(value)
    if isinstance(value, dtypes.dtype):
        return value._name
    return (
        json.dumps(str(value), ensure_ascii=False) if type(value) in (str, devices.device) else None
    )


def infer_schema(
    prototype_function: Callable[..., Any],
    /,
    *,
    mutates_args: Iterable[str] | str,
    op_name: str | None = None,
) -> str:
    """The schema that the function's annotations describe, such as `(Tensor x) -> Tensor`.

    `mutates_args` names the tensors that it writes to. "unknown" means all of them.
    """
    name = getattr(prototype_function, "__name__", repr(prototype_function))

    def refusal(reason: str) -> ValueError:
        return ValueError(f"infer_schema({name}): {reason}")

    if isinstance(mutates_args, str) and mutates_args != "unknown":
        raise refusal('mutates_args must be a sequence of argument names, or "unknown"')
    try:
        signature = inspect.signature(prototype_function, eval_str=True)
    except NameError as error:
        raise refusal(f"Unsupported type annotation: {error}") from None
    written = set() if isinstance(mutates_args, str) else set(mutates_args)
    if strays := written - signature.parameters.keys():
        raise refusal(f"{sorted(strays)} in mutates_args were not found in the signature")
    texts: list[str] = []
    for position, p in enumerate(signature.parameters.values()):
        if p.kind not in (p.POSITIONAL_OR_KEYWORD, p.KEYWORD_ONLY):
            raise refusal("positional-only args, varargs and varkwargs are not supported")
        if p.annotation is p.empty:
            raise refusal(f"Parameter {p.name} must have a type annotation.")
        kind = _type_name(p.annotation)
        if kind is None:
            raise refusal(
                f"Parameter {p.name} has unsupported type {p.annotation}. Use Tensor, int, float, "
                "bool, str, dtype or device; a list of tensors or numbers; or an optional one."
            )
        if p.name in written and not kind.startswith("Tensor"):
            raise refusal(f"Parameter {p.name} is in mutates_args but only Tensors can be mutated")
        if p.name in written or (mutates_args == "unknown" and kind.startswith("Tensor")):
            kind = f"Tensor(a{position}!){kind.removeprefix('Tensor')}"
        if p.kind is p.KEYWORD_ONLY and "*" not in texts:
            texts.append("*")
        default = "" if p.default is p.empty else _default_text(p.default)
        if default is None:
            raise refusal(f"Parameter {p.name} has an unsupported default value {p.default!r}")
        texts.append(f"{kind} {p.name}{default and '='}{default}")
    if signature.return_annotation is signature.empty:
        raise refusal("No return type annotation was provided. Please add one.")
    result = _result_name(signature.return_annotation)
    if result is None:
        raise refusal(f"Return has unsupported type {signature.return_annotation}")
    return f"{op_name or ''}({', '.join(texts)}) -> {result}"
