"""The ways to define an op and to give it rules."""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NoReturn

from ..core.arming import as_user
from ..core.table import BUILT_IN, TABLE, Packet
from ._op import CustomOp, Rule, UndefinedOp, split_name
from ._schemas import infer_schema

Devices = str | Sequence[str] | None

_ON_CPU = ("cpu", "default", "compositeexplicitautograd", "compositeexplicitautogradnonfunctional")
#: Kernels for these are accepted, and never run: no tensor is ever on such a device.
_OTHER_DEVICES = ("cuda", "hpu", "mps", "mtia", "privateuse1", "xla", "xpu")


def find(op: Any) -> CustomOp:
    """A user's op, from its name, its packet or what `custom_op` returned.

    A name that nothing defines gives an op that takes rules, and raises when called.
    """
    found = op._opoverload if isinstance(op, CustomOpDef) else op
    if isinstance(found, str):
        namespace, name = split_name(found)
        name, _, overload = name.partition(".")
        packet = getattr(TABLE[namespace], name, None)
        found = getattr(packet, overload or "default", None)
        if found is None:
            if namespace in BUILT_IN:
                raise RuntimeError(f"operator {op} does not exist")
            found = UndefinedOp(name + (overload and f".{overload}"), namespace)
    found = found.default if isinstance(found, Packet) else found
    if not isinstance(found, CustomOp):
        if getattr(found, "namespace", None) in BUILT_IN:
            raise NotImplementedError(f"the rules of {found}, a built-in op, cannot be replaced")
        raise TypeError(f"expected a custom op or its name, not {type(op).__name__}")
    return found


def _registering(register: Callable[[Rule], None], func: Rule | None) -> Any:
    """Register `func` now, or return a decorator that does."""

    def decorate(rule: Rule) -> Rule:
        if not callable(rule):
            raise TypeError(f"a rule must be callable, not {type(rule).__name__}")
        register(rule)
        return rule

    return decorate if func is None else decorate(func)


def register_kernel(
    op: Any, device_types: Devices, func: Rule | None = None, /, *, lib: Any = None
) -> Any:
    """Give an op its implementation for some devices or dispatch keys; None means every device."""
    found = find(op)
    keys = [device_types or "default"] if isinstance(device_types, str | None) else device_types
    fields = {"meta": "fake", "compositeimplicitautograd": "decomposition"}
    for key in keys:
        if key.lower() not in (*_ON_CPU, *_OTHER_DEVICES, *fields):
            advice = ": use `register_autograd`" if key.startswith("Autograd") else ""
            raise NotImplementedError(f"{found}: the dispatch key {key!r} is not supported{advice}")

    def register(rule: Rule) -> None:
        for key in map(str.lower, keys):
            if key in fields:
                setattr(found, fields[key], rule)
            elif key in _ON_CPU:
                found.kernels["cpu" if key == "cpu" else "any"] = rule

    return _registering(register, func)


impl = register_kernel


def register_fake(op: Any, func: Rule | None = None, /, *, lib: Any = None, **_: Any) -> Any:
    """Give an op a function that makes results of the right shapes, and reads no data."""
    return _registering(functools.partial(setattr, find(op), "fake"), func)


def register_vmap(op: Any, func: Rule | None = None, /, *, lib: Any = None) -> Any:
    """Give an op `func(info, in_dims, *args)`, which returns `(output, out_dims)` for a batch."""
    return _registering(functools.partial(setattr, find(op), "vmap"), func)


def register_autograd(
    op: Any, backward: Rule, /, *, setup_context: Rule | None = None, lib: Any = None
) -> None:
    """Give an op `backward(ctx, *grads)` and `setup_context(ctx, inputs, output)`."""
    found = find(op)
    if found._schema.is_mutable:
        raise RuntimeError(
            f"Cannot register autograd formula for non-functional operator {found.name()}: "
            "it writes to its arguments"
        )
    if any(a.kwarg_only and a.type.startswith("Tensor") for a in found._schema.arguments):
        raise NotImplementedError(f"register_autograd: {found} has kwarg-only Tensor arguments")
    _registering(functools.partial(setattr, found.gradients, "backward"), backward)
    found.gradients.setup_context = setup_context


def get_ctx() -> NoReturn:
    """Raises: it serves results whose shapes depend on data, which fake tensors cannot have."""
    raise NotImplementedError(
        "get_ctx().new_dynamic_size() is not supported: an op whose result's shape depends on the "
        "values of its input runs only on real tensors"
    )


class CustomOpDef:
    """What `custom_op` returns: the op as a function, with methods that give it rules."""

    def __init__(self, op: CustomOp, function: Rule) -> None:
        self._opoverload, self._qualname = op, op.name()
        functools.update_wrapper(self, function, updated=())

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return as_user(self._opoverload, *args, **kwargs)

    def register_kernel(self, device_types: Devices, fn: Rule | None = None, /) -> Any:
        """See `library.register_kernel`."""
        return register_kernel(self, device_types, fn)

    def register_fake(self, fn: Rule, /) -> Rule:
        """See `library.register_fake`."""
        return register_fake(self, fn)

    def register_autograd(self, backward: Rule, /, *, setup_context: Rule | None = None) -> None:
        """See `library.register_autograd`."""
        register_autograd(self, backward, setup_context=setup_context)

    def register_vmap(self, func: Rule | None = None) -> Any:
        """See `library.register_vmap`."""
        return register_vmap(self, func)

    def __reduce__(self) -> tuple[Any, ...]:
        return self._opoverload.__reduce__()

    def __repr__(self) -> str:
        return f"<CustomOpDef({self._qualname})>"


def custom_op(
    name: str,
    fn: Rule | None = None,
    /,
    *,
    mutates_args: Iterable[str] | str,
    device_types: Devices = None,
    schema: str | None = None,
    tags: Any = (),
) -> Any:
    """Make a function an op named "namespace::name". Its annotations give the schema.

    `mutates_args` must name every tensor that it writes to. Defining a name again replaces the op.
    """
    namespace, own_name = split_name(name)

    def decorate(function: Rule) -> CustomOpDef:
        text = own_name + (schema or infer_schema(function, mutates_args=mutates_args))
        declared = None if schema is None or mutates_args == "unknown" else set(mutates_args)
        op = CustomOp(text, namespace, declared)
        op.replaceable = True
        register_kernel(op, device_types, function)
        return CustomOpDef(op, function)

    return decorate if fn is None else decorate(fn)


def define(qualname: str, schema: str, *, lib: Library | None = None, tags: Any = ()) -> None:
    """Define an op by its schema, such as `(Tensor x) -> Tensor`. `impl` gives it a kernel."""
    namespace, name = split_name(qualname)
    (lib or Library(namespace, "FRAGMENT")).define(name + schema.strip())


class Library:
    """The ops of one namespace: the older way to define them."""

    def __init__(self, ns: str, kind: str, dispatch_key: str = "") -> None:
        if kind not in ("DEF", "FRAGMENT", "IMPL"):
            raise ValueError(f"Unsupported kind: {kind!r}. Use DEF, FRAGMENT or IMPL.")
        self.ns, self.kind, self.dispatch_key = ns, kind, dispatch_key
        self._ops: list[CustomOp] = []

    def define(self, schema: str, alias_analysis: str = "", *, tags: Any = ()) -> str:
        """Define an op by its name and schema. Returns the name."""
        op = CustomOp(schema.removeprefix(f"{self.ns}::"), self.ns)
        self._ops.append(op)
        return op.name().partition("::")[2]

    def impl(self, op_name: Any, fn: Rule, dispatch_key: str = "") -> None:
        """Give an op its implementation. With no key, that is in other ops, and needs no rules."""
        if isinstance(op_name, str) and "::" not in op_name:
            op_name = f"{self.ns}::{op_name}"
        key = dispatch_key or self.dispatch_key or "CompositeImplicitAutograd"
        register_kernel(op_name, key, fn)

    def _destroy(self) -> None:
        while self._ops:
            TABLE[self.ns]._remove(self._ops.pop())

    def __repr__(self) -> str:
        return f"Library(kind={self.kind}, ns={self.ns}, dispatch_key={self.dispatch_key})"
