"""The elementwise `_foreach_*` ops, each derived from its single-tensor op."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import devices, events
from ..core.op import TABLE, Composite, Op
from ..core.schema import converter
from ..core.state import local
from ..core.tensor import Tensor
from ..jit import maths
from .comparison import check_condition
from .each import apply_each
from .family import FAMILIES, Family, choose_overload, pointwise
from .namespace import function

_UNARY = (
    "abs acos asin atan ceil cos cosh erf erfc exp expm1 floor frac lgamma log log10 log1p "
    "log2 neg "
    "reciprocal round rsqrt sigmoid sign sin sinh sqrt tan tanh trunc"
)
_SCALAR, _SCALARS, _LIST = "Scalar scalar", "Scalar[] scalars", "Tensor[] other"
_ALPHA = ", *, Scalar alpha=1"
_BINARY = {"Scalar": _SCALAR, "List": _LIST, "ScalarList": _SCALARS}
_PRODUCT = "Tensor[] tensor1, Tensor[] tensor2"
_TERNARY = {
    "Scalar": f"{_PRODUCT}, Scalar value=1",
    "ScalarList": f"{_PRODUCT}, {_SCALARS}",
    "Tensor": f"{_PRODUCT}, Tensor scalars",
}

#: For each op: its overloads, with their arguments after the first list.
_OVERLOADS: dict[str, dict[str, str]] = {
    **{name: {"": ""} for name in _UNARY.split()},
    "add": _BINARY | {"List": _LIST + _ALPHA, "Tensor": "Tensor other" + _ALPHA},
    "sub": _BINARY | {"List": _LIST + _ALPHA},
    "mul": _BINARY | {"Tensor": "Tensor other"},
    "div": _BINARY | {"Tensor": "Tensor other"},
    **dict.fromkeys(["clamp_min", "clamp_max", "maximum", "minimum"], _BINARY),
    "pow": {name: f"{text.split()[0]} exponent" for name, text in _BINARY.items()},
    "lerp": {
        "Scalar": "Tensor[] tensors1, Scalar weight",
        "List": "Tensor[] tensors1, Tensor[] weights",
        "ScalarList": "Tensor[] tensors1, Scalar[] weight",
    },
    "addcmul": _TERNARY,
    "addcdiv": _TERNARY,
}
_ARITHMETIC = ("add", "sub", "mul", "div", "neg", "reciprocal", "addcmul", "addcdiv")
_FAMILY_NAMES = {"maximum": "clamp_min", "minimum": "clamp_max"}


def _apply_family(family: Family, operands: Sequence[Any], in_place: bool) -> Any:
    ops = family.in_place_ops if in_place else family.ops
    ops = ops[:1] if family.takes_numbers else ops
    defaults = [argument.default_value for argument in ops[0]._schema.arguments[len(operands) :]]
    return apply_each(
        lambda args: choose_overload(ops, args, {}),
        family.formula if family.compiled else None,
        [*operands, *defaults],
        in_place,
        [n for n, is_mask in enumerate(family.masks) if is_mask],
        family.name in _ARITHMETIC,
    )


def _unpacked(scalars: Tensor, count: int) -> tuple[Any, ...]:
    if scalars.device is not devices.CPU:
        raise RuntimeError(f"Expected scalars to be on CPU, got {scalars.device} instead.")
    if not scalars.is_contiguous():
        raise RuntimeError(f"Expected scalars to be contiguous, got strides {scalars.stride()}.")
    if scalars.ndim != 1:
        raise RuntimeError(
            f"Expected packed scalar Tensor to be of dimension 1. Got {scalars.ndim} instead."
        )
    if len(scalars) != count:
        raise RuntimeError(
            f"Expected length of scalars to match input of length {count} but got "
            f"{len(scalars)} instead."
        )
    if scalars.requires_grad and local.state.grad_enabled:
        raise RuntimeError("packed scalars are not differentiable: detach them first")
    return tuple(scalars.tolist())


def _body(name: str, overload: str, in_place: bool) -> Callable[..., Any]:
    family = FAMILIES[_FAMILY_NAMES.get(name, name)]

    def body(*operands: Any) -> Any:
        if overload == "Tensor" and len(operands) == 4:
            operands = *operands[:3], _unpacked(operands[3], len(operands[0]))
        elif overload == "Tensor" and operands[1].ndim:
            raise RuntimeError(
                f"scalar tensor expected to be 0 dim but it has {operands[1].ndim} dimensions and "
                f"{operands[1].numel()} elements."
            )
        return _apply_family(family, operands, in_place)

    return body


def define(name: str, overload: str, rest: str, body: Callable[..., Any]) -> Composite:
    """One overload of `aten._foreach_<name>`, whose first argument is a list named `self`."""
    first, result = ("Tensor(a!)[]", "()") if name.endswith("_") else ("Tensor[]", "Tensor[]")
    full_name = f"_foreach_{name}{overload and '.'}{overload}"
    return Composite(f"{full_name}({first} self{rest and ', '}{rest}) -> {result}", body)


def _choose(ops: dict[str, Op], args: Sequence[Any], kwargs: dict[str, Any]) -> Op:
    """The overload for the kind of the one operand in which they differ."""
    if len(ops) == 1:
        return next(iter(ops.values()))
    first = args[0] if args else kwargs.get("self")
    if "ScalarAndTensor" in ops and not isinstance(first, list | tuple):
        return ops["ScalarAndTensor"]
    place = len(ops["Scalar"]._schema.names) - 1
    named = {key: op for key, op in ops.items() if op._schema.names[place] in kwargs}
    if len(args) <= place and len(named) <= 1:
        return next(iter(named.values()), ops["Scalar"])
    value = (
        args[place]
        if len(args) > place
        else kwargs[next(iter(named.values()))._schema.names[place]]
    )
    if isinstance(value, list | tuple):
        tensors = bool(value) and isinstance(value[0], Tensor) and "List" in ops
        return ops["List" if tensors else "ScalarList"]
    return ops["Tensor" if isinstance(value, Tensor) and "Tensor" in ops else "Scalar"]


def publish(name: str, doc: str) -> None:
    """Publish every overload of `aten._foreach_<name>` as one function."""
    ops = getattr(TABLE["aten"], f"_foreach_{name}")._overloads

    def call(*args: Any, **kwargs: Any) -> Any:
        results = _choose(ops, args, kwargs)(*args, **kwargs)
        if name.endswith("_"):
            return args[0] if args else kwargs["self"]
        return tuple(results)

    call.__name__ = call.__qualname__ = f"_foreach_{name}"
    call.__doc__ = doc
    function()(call)


Composite(
    "_foreach_pow.ScalarAndTensor(Scalar self, Tensor[] exponent) -> Tensor[]",
    _body("pow", "ScalarAndTensor", False),
)
for _name, _overloads in _OVERLOADS.items():
    for _suffix, _how in (("", ""), ("_", ", in place")):
        for _overload, _rest in _overloads.items():
            define(_name + _suffix, _overload, _rest, _body(_name, _overload, bool(_suffix)))
        publish(_name + _suffix, f"`{_name}` at each position of the lists{_how}.")

_aten = TABLE["aten"]


def _copy(targets: list[Tensor], sources: list[Tensor], non_blocking: bool) -> None:
    apply_each(lambda _: _aten.copy_.default, _source, [targets, sources], True, [1])


def _source(target: Any, source: Any) -> Any:
    return source


def _zero(x: Any) -> int:
    return 0


def _same(x: Any, memory_format: Any) -> Any:
    return x


def _clone(tensors: list[Tensor], format: Any) -> Any:
    keeps_layout = format is None or format is devices.preserve_format
    return apply_each(
        lambda _: _aten.clone.default, _same if keeps_layout else None, [tensors, format], False
    )


define("copy_", "", "Tensor[] src, bool non_blocking=False", _copy)
publish("copy_", "Overwrite each tensor with its source, converted and broadcast.")
define(
    "zero_",
    "",
    "",
    lambda tensors: apply_each(lambda _: _aten.zero_.default, _zero, [tensors], True),
)
publish("zero_", "Fill each tensor with zeros.")
define("clone", "", "*, MemoryFormat? memory_format=None", _clone)
publish("clone", "A copy of each tensor.")
define(
    "mm",
    "",
    "Tensor[] mat2",
    lambda *lists: apply_each(lambda _: _aten.mm.default, None, lists, False),
)
publish("mm", "The matrix product at each position of two lists.")


# PyTorch has none of the rest.

_keep_where = pointwise(
    "keep_where(Tensor self, Tensor condition, Tensor other)",
    lambda x, condition, other: maths.where(condition, x, other),
    None,
    namespace="rushlight",
    check=lambda common, x, condition, other: check_condition(common, condition, x, other),
    numbers=True,
    self=lambda grad, condition: grad.where(condition, 0),
    other=lambda grad, condition: grad.masked_fill(condition, 0),
)


def _operand(name: str, value: Any, kinds: str) -> Any:
    """`value` as the first of the schema types `kinds` that it is."""
    for kind in kinds.split():
        try:
            return converter(kind)(value)
        except TypeError:
            continue
    raise TypeError(f"{name}() expected {' or '.join(kinds.split())}, got {type(value).__name__}")


def _extension(name: str, family: Family, tensors: Sequence[Any], others: Sequence[Any]) -> Any:
    operands = [_operand(name, value, "Tensor[]") for value in tensors]
    operands += [_operand(name, value, "Tensor[] Scalar[] Scalar?") for value in others]
    return events.timed(f"rushlight::{name}", _apply_family, family, operands, name.endswith("_"))


@function()
def _foreach_where(condition: Sequence[Tensor], input: Any, other: Any) -> tuple[Tensor, ...]:
    """`where` at each position. Each choice is a list of tensors or numbers, or one number."""
    return tuple(_extension("_foreach_where", FAMILIES["where"], [condition], [input, other]))


@function()
def _foreach_where_(input: Sequence[Tensor], condition: Sequence[Tensor], other: Any) -> Any:
    """Keep each tensor where its condition holds, and overwrite it with `other` elsewhere."""
    _extension("_foreach_where_", _keep_where, [input, condition], [other])
    return input


@function()
def _foreach_clamp(input: Sequence[Tensor], min: Any = None, max: Any = None) -> tuple[Tensor, ...]:
    """`clamp` at each position. A bound is a list of tensors or numbers, one number, or None."""
    return tuple(_extension("_foreach_clamp", FAMILIES["clamp"], [input], [min, max]))


@function()
def _foreach_clamp_(input: Sequence[Tensor], min: Any = None, max: Any = None) -> Any:
    """`_foreach_clamp` in place."""
    _extension("_foreach_clamp_", FAMILIES["clamp"], [input], [min, max])
    return input
