"""Publishes functions in the top-level namespace and as methods of `Tensor`.

Type checkers and editors see them through stubs that `make stubs` writes from these tables.
Publishing also shows their calls to `__torch_function__`: see Note [Arming].
"""

from __future__ import annotations

import importlib
import sys
from collections.abc import Callable, Container
from types import FunctionType
from typing import Any, TypeVar, cast

from ..core.arming import Entry, Factory, SpelledOut, hide, original, public_function
from ..core.promotion import check_castable
from ..core.state import local
from ..core.subclasses import attach
from ..core.table import TABLE
from ..core.tensor import Tensor

F = TypeVar("F", bound=Callable[..., Any])

FUNCTIONS: dict[str, Callable[..., Any]] = {}
METHODS: dict[str, Any] = {}

TABLE["aten"]._complete = lambda: importlib.import_module("rushlight._ops.aten_forms")

# As in PyTorch, no handler sees the first of these, and only modes see the second.
_UNSEEN = ("broadcast_shapes", "from_dlpack", "from_numpy", "is_storage", "is_tensor", "to_dlpack")
_FACTORIES = ("as_tensor", "asarray", "frombuffer", "tensor")


def write_out(name: str, out: Any, result: Any) -> Any:
    """Put a result into the tensor, or each of the tensors, given as `out=`."""
    if isinstance(result, tuple):
        if not isinstance(out, tuple | list) or len(out) != len(result):
            raise TypeError(f"{name}(): argument 'out' must be a tuple of {len(result)} Tensors")
        written = [write_out(name, target, part) for target, part in zip(out, result)]
        return getattr(result, "_make", tuple)(written)
    if not isinstance(out, Tensor):
        raise TypeError(f"{name}(): argument 'out' must be Tensor, not {type(out).__name__}")
    if local.state.grad_enabled and (result._rl_requires_grad or out._rl_requires_grad):
        raise RuntimeError(
            f"{name}(): functions with out=... arguments don't support automatic differentiation, "
            "but one of the arguments requires grad."
        )
    check_castable(result._rl_dtype, out._rl_dtype)
    if out._rl_shape != result._rl_shape:
        out.resize_(result._rl_shape)
    return out.copy_(result)


def with_out(compute: Callable[..., Any], name: str) -> Callable[..., Any]:
    """`compute` with an `out=` argument."""

    def wrapper(*args: Any, out: Any = None, **kwargs: Any) -> Any:
        result = compute(*args, **kwargs)
        return result if out is None else write_out(name, out, result)

    wrapper.__wrapped__ = compute  # type: ignore[attr-defined]
    return wrapper


def _as_function(compute: Callable[..., Any], name: str, out: bool) -> Any:
    if name in _UNSEEN or name.startswith("set_"):
        return compute
    compute, kind = original(compute), Factory if name in _FACTORIES else Entry
    published = public_function(
        compute, "rushlight", name, kind, with_out(compute, name) if out else None
    )
    published.takes_out = out
    return published


def function(*names: str, out: bool = False) -> Callable[[F], F]:
    """Publish as `rushlight.<name>`, under the function's own name if none is given."""

    def publish(compute: F) -> F:
        for name in names or (compute.__name__,):
            FUNCTIONS[name] = _as_function(compute, name, out)
        return compute

    return publish


def method(*names: str) -> Callable[[Any], Any]:
    """Publish a function or a property on `Tensor`."""

    def publish(member: Any) -> Any:
        for name in names or (getattr(member, "fget", member).__name__,):
            METHODS[name] = member
            attach(name, member)
        return member

    return publish


def attribute(getter: F) -> F:
    """Publish a read-only property of `Tensor`."""
    method()(property(getter))
    return getter


def public(*names: str, out: bool = False) -> Callable[[F], F]:
    """Publish as both a function and a method."""

    def publish(compute: F) -> F:
        method(*names)(compute)
        return function(*names, out=out)(compute)

    return publish


def overridable(compute: F, module: str) -> F:
    """A function of `module` whose calls handlers see, where they do not see all of them."""
    hide(compute.__module__)
    return cast(F, public_function(compute, module, compute.__name__))


def publish_module(module: str, as_called: Container[str] | None = None) -> None:
    """Show handlers the functions of a module such as `linalg`. Call it last in that module.

    Given `as_called`, they see all but those functions with every optional argument by keyword.
    """
    hide(module)
    names = vars(sys.modules[module])
    for name in names.get("__all__") or [name for name in names if name[0] != "_"]:
        member = names[name]
        if type(member) is not FunctionType:
            continue
        compute = original(member)
        if getattr(FUNCTIONS.get(name), "__wrapped__", None) is compute:
            names[name] = FUNCTIONS[name]  # `F.conv2d is torch.conv2d`
            continue
        kind = Entry if as_called is None or name in as_called else SpelledOut
        names[name] = public_function(compute, module, name, kind)
        if member.__module__.startswith(f"{module}."):  # layers import it from its own file
            setattr(sys.modules[member.__module__], name, names[name])


def publish_op(op: Any, doc: str) -> None:
    """Publish an op as a function that takes its schema's arguments."""

    def call(*args: Any, **kwargs: Any) -> Any:
        return op(*args, **kwargs)

    call.__name__ = call.__qualname__ = op._opname
    call.__doc__, call.schema = doc, op._schema  # type: ignore[attr-defined]
    function()(call)


def sizes(given: tuple[Any, ...], keyword: Any = None) -> Any:
    """The sizes or dims of a call like `view(2, 3)`, `view((2, 3))` or `view(size=(2, 3))`."""
    if keyword is not None:
        if given:
            raise TypeError("sizes were given both by position and by keyword")
        return keyword
    return given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given
