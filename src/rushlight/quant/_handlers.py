"""Each tensor class's tables of handlers, and the two hooks that consult them."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

from ..core.arming import SELECTIVE
from ..core.op import Composite, Op, Packet
from ..core.overriding import DisableTorchFunctionSubclass
from ..core.subclasses import watch

#: Called as `handler(func, types, args, kwargs)`.
Handler: TypeAlias = Callable[[Any, Any, Any, Any], Any]
H = TypeVar("H", bound=Handler)


def _lineage(cls: type) -> list[type]:
    """`cls` and its ancestors: each before its own bases, and a later base before an earlier."""
    visits = [cls, *(ancestor for base in reversed(cls.__bases__) for ancestor in _lineage(base))]
    return list(dict.fromkeys(reversed(visits)))[::-1]


class _Tables:
    """One kind of handler. Indexing by a class gives all that it has registered or inherited."""

    def __init__(self) -> None:
        self._own = WeakKeyDictionary[type, dict[Any, Handler]]()
        self._defaults = WeakKeyDictionary[type, dict[Any, Handler]]()
        self._merged = WeakKeyDictionary[type, dict[Any, Handler]]()
        #: Sets of classes whose handlers a short cut takes for granted. Any change empties them.
        self.assumptions: list[set[type]] = []

    def add(self, cls: type, func: Any, handler: Handler, default: bool = False) -> None:
        """A `default` gives way to any other handler, even an ancestor's."""
        (self._defaults if default else self._own).setdefault(cls, {})[func] = handler
        self._merged = WeakKeyDictionary()  # descendants that exist already must see it too
        for classes in self.assumptions:
            classes.clear()

    def fall_back(self, cls: type, handler: Handler) -> None:
        """Handle everything that has no handler of its own."""
        self.add(cls, None, handler)

    def __getitem__(self, cls: type) -> dict[Any, Handler]:
        known = self._merged
        table = known.get(cls)
        if table is None:
            table = {}
            for registered in (self._defaults, self._own):
                for ancestor in reversed(_lineage(cls)):
                    table |= registered.get(ancestor, {})
            known[cls] = table
        return table

    def __contains__(self, cls: type) -> bool:
        return bool(self[cls])


OPS, FUNCTIONS = _Tables(), _Tables()


def _registrar(cls: type, funcs: Any, ops: _Tables) -> Callable[[H], H]:
    funcs = list(funcs) if isinstance(funcs, list | tuple) else [funcs]
    for func in funcs:
        if not callable(func):
            raise TypeError(f"{cls.__name__} can implement ops and functions, but not {func!r}")

    def register(handler: H) -> H:
        for func in funcs:
            tables = ops if isinstance(func, Op | Packet) else FUNCTIONS
            overloads = func.overloads() if isinstance(func, Packet) else ()
            for target in (func, *(getattr(func, overload) for overload in overloads)):
                tables.add(cls, target, handler)
                if tables is FUNCTIONS:
                    watch(target)
        return handler

    return register


def _implements(cls: type, aten_ops: Any) -> Callable[[H], H]:
    """A decorator that makes a function the handler of ATen ops or of public functions.

    It takes one or a list. An op without its overload, such as `aten.add`, stands for them all.
    """
    return _registrar(cls, aten_ops, OPS)


def _implements_torch_function(cls: type, torch_fns: Any) -> Callable[[H], H]:
    """Like `_implements`, but always for `__torch_function__`, which runs above autograd."""
    return _registrar(cls, torch_fns, FUNCTIONS)


def as_usual(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    """The handler of a public function that has none: it runs, and its ops are dispatched."""
    with DisableTorchFunctionSubclass():
        return func(*args, **kwargs)


def _dispatch__torch_function__(
    cls: type, func: Any, types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """A `__torch_function__` that calls the class's handlers."""
    return FUNCTIONS[cls].get(func, as_usual)(func, types, args, kwargs or {})


SELECTIVE.add(_dispatch__torch_function__)


def _dispatch__torch_dispatch__(
    cls: type, func: Op, types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """A `__torch_dispatch__` that calls the class's handlers.

    An op that has none runs as its parts if it is a composite, and is otherwise refused.
    """
    table = OPS[cls]
    handler = table.get(func) or table.get(None) or partial(_in_parts, cls)
    # A call that nobody watches has come here without passing through `as_usual`.
    with DisableTorchFunctionSubclass():
        return handler(func, types, args, kwargs or {})


def _in_parts(cls: type, func: Op, types: Any, args: Any, kwargs: Any) -> Any:
    if not isinstance(func, Composite):
        raise _unimplemented(cls, func, types, args, kwargs)
    try:
        return func.body(*func._schema.bind(args, dict(kwargs)))
    except NotImplementedError as part:
        raise _unimplemented(cls, func, types, args, kwargs) from part


def _unimplemented(cls: type, func: Op, types: Any, args: Any, kwargs: Any) -> Exception:
    arg_types = tuple(map(type, args))
    kwarg_types = {name: type(value) for name, value in kwargs.items()}
    return NotImplementedError(
        f"{cls.__name__} dispatch: attempting to run unimplemented operator/function: func={func}, "
        f"{types=}, {arg_types=}, {kwarg_types=}. Give it a handler with "
        f"@{cls.__name__}.implements(torch.ops.{func})."
    )
