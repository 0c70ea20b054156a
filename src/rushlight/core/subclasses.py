"""Tensor's own side of the extension protocols: its default handlers, and its members' entries."""

from __future__ import annotations

from inspect import CO_VARARGS, CO_VARKEYWORDS
from numbers import Number
from types import FunctionType
from typing import Any

from .accumulate import _ONE_HOLDER, _holders
from .arming import ENTRIES, Entry, SpelledOut, notice, original, public_copy
from .op import Op, Packet
from .overriding import NO_FUNCTION, Disabled, DisableTorchFunctionSubclass, offer, settle
from .state import DISPATCHERS, override
from .tensor import Tensor

_ARITHMETIC = {"add": "add", "sub": "sub", "mul": "mul", "truediv": "div", "mod": "remainder"}
#: The methods that handlers see in place of others, as in PyTorch.
_SHOWN_AS = {
    **{f"__{operator}__": name for operator, name in _ARITHMETIC.items()},
    **{f"__i{operator}__": f"{name}_" for operator, name in _ARITHMETIC.items()},
    **{f"__r{operator}__": f"bitwise_{operator}" for operator in ("and", "or", "xor")},
    **{f"__{name}__": name for name in ("matmul", "ne", "lt", "le", "gt", "ge")},
    "__radd__": "add", "__rmul__": "mul", "__ifloordiv__": "floor_divide_",
}  # fmt: skip
#: The names that PyTorch gives to one object.
_SYNONYMS = {
    "__abs__": "abs", "__neg__": "neg", "__pos__": "positive", "ndimension": "dim",
    "nelement": "numel",
}  # fmt: skip
_OPERATORS = {
    *_SHOWN_AS,
    "__eq__",
    *(
        f"__{side}{name}__"
        for name in (*_ARITHMETIC, "floordiv", "matmul", "and", "or", "xor", "lshift", "rshift")
        for side in ("", "r", "i")
    ),
}
_NUMBERS = frozenset({bool, int, float, complex})
_UNSEEN = ("as_subclass", "__iter__", "__getstate__", "__array_wrap__")


class _Operator(Entry):
    __slots__ = ()

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        name, other = self.public.__name__, args[1]
        try:
            return offer(getattr(Tensor, _SHOWN_AS.get(name, name)), takers, args, kwargs)
        except TypeError:
            if isinstance(other, Tensor | Number):
                raise
            return NotImplemented  # the other operand's turn


class _Accessor(Entry):
    """Half of a property. Handlers see it as `Tensor.shape.__get__` or `Tensor.grad.__set__`."""

    __slots__ = ()

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        member = vars(Tensor)[self.public.__name__]
        return offer(member.__get__ if len(args) == 1 else member.__set__, takers, args, kwargs)


class _OpCall(Entry):
    """The `__call__` of ops. Handlers see the op itself."""

    __slots__ = ()

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return offer(args[0], takers, args[1:], kwargs)


class _Split(Entry):
    """Its sizes have two names here, and handlers get them by position."""

    __slots__ = ()

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        options = dict(kwargs)
        sizes = [options.pop(name) for name in kwargs if name.startswith("split_size")]
        if len(args) == 3 and "dim" not in options:
            options["dim"], args = args[2], args[:2]
        return offer(self.public, takers, (*args, *sizes), {"dim": 0} | options)


def _entered(kind: type[Entry], name: str, compute: Any, arity: int | None = None) -> Any:
    compute = original(compute)
    if type(compute) is not FunctionType:
        return compute
    code = compute.__code__
    takes_more = code.co_kwonlyargcount or code.co_flags & (CO_VARARGS | CO_VARKEYWORDS)
    if code.co_argcount == 1 and not takes_more:
        arity = 1
    return kind(public_copy(compute, f"Tensor.{name}"), compute, True, arity).public


def attach(name: str, member: Any) -> None:
    """Set a member of `Tensor`, so that handlers see its calls. See Note [Arming]."""
    if isinstance(member, property):
        getter = _entered(_Accessor, name, member.fget, 1)
        setter = member.fset and _entered(_Accessor, name, member.fset, 2)
        member = property(getter, setter, member.fdel, member.__doc__)
    elif name in _OPERATORS:
        member = _entered(_Operator, name, member, 2)
    elif name in _SYNONYMS:
        member = getattr(Tensor, _SYNONYMS[name])
    elif name in ("backward", "split"):
        member = _entered(_Split if name == "split" else SpelledOut, name, member)
    elif name not in _UNSEEN:
        member = _entered(Entry, name, member, 2 if name == "__getitem__" else None)
    setattr(Tensor, name, member)


def watch(func: Any) -> None:
    """Arm for good the callables whose calls handlers see as `func`. See Note [Arming]."""
    owner = getattr(func, "__self__", None)
    if isinstance(func, Op | Packet):
        publics: list[Any] = [type(func).__call__]
    elif isinstance(owner, property):
        publics = [owner.fget, owner.fset]
    else:
        members = vars(Tensor)
        operators = (name for name, shown in _SHOWN_AS.items() if members.get(shown) is func)
        publics = [func, *map(members.get, operators)]
    for entry in filter(None, map(ENTRIES.get, publics)):
        entry.redirect(entry.compute)


def unconverted_functions() -> set[Any]:
    """The properties whose values are tensors held elsewhere, which must stay the same objects."""
    return {vars(Tensor)[name].__get__ for name in ("_base", "grad", "_grad")}


def has_slots(cls: type[Tensor]) -> bool:
    """Whether a subclass has slots of its own."""
    return cls.__basicsize__ != Tensor.__basicsize__


def _gets_held_tensor(func: Any, result: Any) -> bool:
    is_getter = isinstance(result, Tensor) and getattr(func, "__name__", "") == "__get__"
    return is_getter and func in unconverted_functions()


def _converted(value: Any, cls: type[Tensor]) -> Any:
    if isinstance(value, Tensor):
        # A value that is fake or inside a transform needs the class that it has.
        needs_class = value._rl_array is None and (
            not value._rl_plain or hasattr(value, "fake_mode")
        )
        if needs_class or isinstance(value, cls):
            return value
        return value.as_subclass(cls)
    if isinstance(value, (tuple, list)) and not _NUMBERS.issuperset(map(type, value)):
        return getattr(value, "_make", type(value))([_converted(item, cls) for item in value])
    return value


def _default_handler(
    cls: type[Tensor], func: Any, types: Any, args: Any = (), kwargs: Any = None
) -> Any:
    """Run `func` as for plain tensors, and give its results the class `cls`."""
    for kind in types:
        if not issubclass(cls, kind):
            return NotImplemented
    with DisableTorchFunctionSubclass():
        box = [func(*args, **(kwargs or {}))]
        # Nothing else holds a new result, so it can change class, where others need a view.
        if type(box[0]) is Tensor and _holders(box) == _ONE_HOLDER and not has_slots(cls):
            box[0].__class__ = cls
        elif not _gets_held_tensor(func, box[0]):
            return _converted(box[0], cls)
        return box[0]


class no_dispatch(override):
    """Inside its `with` block, no `__torch_dispatch__` is called."""

    __slots__ = ()

    def __init__(self) -> None:
        super().__init__(modes=(), dispatching=False)


NO_DISPATCH = Disabled("_disabled_torch_dispatch_impl", no_dispatch)


def enrol(cls: type[Tensor]) -> None:
    """Take account of the handlers that a subclass has by now."""
    inherits = getattr(cls.__torch_function__, "__func__", None) is _default_handler
    is_ours = cls.__module__.startswith("rushlight.")
    if inherits and (cls.__torch_dispatch__ or is_ours):
        cls.__torch_function__ = NO_FUNCTION
    if cls.__torch_dispatch__ or (cls.__torch_function__ and not inherits):
        cls._rl_plain = False
    if cls.__torch_function__:
        notice(cls)
    elif is_ours:
        settle(cls)
    if cls.__torch_dispatch__ and not (DISPATCHERS or cls.__module__.startswith("rushlight.nn")):
        DISPATCHERS.append(None)


def _init_subclass(cls: type[Tensor], **kwargs: Any) -> None:
    super(Tensor, cls).__init_subclass__(**kwargs)
    enrol(cls)


for _name, _member in list(vars(Tensor).items()):
    if isinstance(_member, property | FunctionType) and not _name.startswith("_rl_"):
        attach(_name, _member)
for _kind in (Op, Packet):
    _call = _OpCall(public_copy(_kind.__call__, f"{_kind.__name__}.__call__"), _kind.__call__, True)
    _kind.__call__ = _call.public  # type: ignore[method-assign]
Tensor.__torch_function__ = classmethod(_default_handler)
Tensor.__torch_dispatch__ = NO_DISPATCH
Tensor.__init_subclass__ = classmethod(_init_subclass)
