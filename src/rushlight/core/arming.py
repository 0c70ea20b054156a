"""Leads calls of every public function and method to `__torch_function__`.

Note [Arming]
Looking for handlers in each call would slow small ops by a sixth, and few programs have any. So
what users name is a function object of its own, whose code is swapped for code that looks only
while a mode or an overriding class exists. The object stays the same, and so a handler can
recognise `torch.add` however early it was imported. A `SELECTIVE` handler, such as that of
quantized tensors, arms only the callables that it has a use for.

Nothing announces a class that is not a tensor. A function at rest finds one as its first argument,
or among the others once the call has failed, and arms everything then.

Ops are written with the public methods too. Their calls are told from a user's by the module of the
calling frame, which costs nothing until a handler is at hand.
"""

from __future__ import annotations

import inspect
import sys
import weakref
from collections.abc import Callable
from functools import cache
from types import CodeType, FunctionType
from typing import Any

from ..forking import lock_that_forks_wait_for
from .overriding import ENABLED, ORDINARY, UNHANDLED, active_modes, has_handler, offer, overriders
from .state import local

#: An item for each function mode that is on, in any thread. Quicker to test than a state.
MODES_IN_USE: list[None] = []

#: Handlers that change only the calls which they have passed to `subclasses.watch`.
SELECTIVE: set[Any] = set()

#: The layers that stand where PyTorch has C++. `hide` adds to them.
_HIDDEN = ["rushlight.core", "rushlight.ops", "rushlight.library"]
#: These also call the functions that users pass in, as in `vmap(torch.sin)`.
_CALLING_BACK = ("rushlight.transforms", "rushlight.fx", "rushlight.compiler")
_NEVER_HIDDEN = (__name__, "rushlight.core.pytree")


def hide(package: str) -> None:
    """Show no handler the calls that a package or module makes."""
    _HIDDEN.append(package)
    _is_hidden.cache_clear()


@cache
def _is_hidden(module: str, is_member: bool) -> bool:
    packages = (*_HIDDEN, *_CALLING_BACK) if is_member else _HIDDEN
    inside = any(f"{module}.".startswith(f"{package}.") for package in packages)
    return inside and module not in _NEVER_HIDDEN


def as_user(function: Callable[..., Any], /, *args: Any, **kwargs: Any) -> Any:
    """Make a call from a hidden layer that handlers are to see."""
    return function(*args, **kwargs)


class Entry:
    """One public callable: `public` is what users name, and `compute` does its work."""

    __slots__ = (
        "arity", "armed", "compute", "is_member", "modes", "ordinary", "public", "resting",
        "shortcut", "undiverted",
    )  # fmt: skip

    def __init__(
        self, public: Any, compute: Callable[..., Any], is_member: bool, arity: int | None = None
    ) -> None:
        self.public, self.compute, self.is_member, self.arity = public, compute, is_member, arity
        self.resting: CodeType = public.__code__
        self.armed: CodeType | None = None
        self.ordinary, self.modes = ORDINARY, MODES_IN_USE  # armed code has no globals of ours
        self.undiverted: tuple[Callable[..., Any], CodeType] | None = None
        #: Takes a call's positional arguments. It gives what their handler would, or else None.
        self.shortcut: Callable[[tuple[Any, ...]], Any] | None = None
        ENTRIES[public] = self
        if _holds:
            with _lock:
                if _holds:
                    self.arm()

    def arm(self) -> None:
        if self.armed is None:
            # As a default argument, the entry would keep CPython from specializing calls.
            code = _armed_code(len(self.resting.co_freevars), self.arity)
            constants = tuple(self if value == "ENTRY" else value for value in code.co_consts)
            self.armed = code.replace(co_consts=constants)
        self.public.__code__ = self.armed

    def redirect(self, compute: Callable[..., Any]) -> None:
        """Have the same public object do its work another way from now on."""
        with _lock:
            self.compute = compute
            self.arm()
            self.resting = self.public.__code__
            self.undiverted = self.undiverted and (self.undiverted[0], self.resting)

    def divert(self, compute: Callable[..., Any] | None) -> None:
        """`redirect`, until this is called with None."""
        with _lock:
            if compute is not None:
                before = self.undiverted or (self.compute, self.resting)
                self.redirect(compute)
                self.undiverted = before
            elif self.undiverted is not None:
                (self.compute, self.resting), self.undiverted = self.undiverted, None
                if not _holds:
                    self.public.__code__ = self.resting

    def serves_user(self, frame: Any) -> bool:
        """For a diverted `compute`, given its caller's frame: whether a user made the call."""
        if frame.f_code is Entry.call.__code__:
            frame = frame.f_back
        module = frame.f_back.f_globals.get("__name__") if frame.f_back else None
        # The default `__torch_function__` passes on only what users have called.
        return module == "rushlight.core.subclasses" or not _is_hidden(module, False)

    def call(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        """Run a call that a handler may want. The frame above must be that of `public`."""
        enabled = local.state.overriding == ENABLED
        if self.shortcut is not None and enabled and not (kwargs or MODES_IN_USE):
            caller = sys._getframe(1).f_back
            seen = caller is None or not _is_hidden(
                caller.f_globals.get("__name__"), self.is_member
            )
            if seen and (result := self.shortcut(args)) is not None:
                return result
        takers = self.takers(args, kwargs) if enabled else []
        if takers or (MODES_IN_USE and active_modes()):
            caller = sys._getframe(1).f_back
            if caller is None or not _is_hidden(caller.f_globals.get("__name__"), self.is_member):
                return self.show(takers, args, kwargs)
        return self.compute(*args, **kwargs)

    def takers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        return overriders((*args, *kwargs.values()) if kwargs else args)

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        return offer(self.public, takers, args, kwargs)

    def finds_handler(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> bool:
        """For code at rest: whether `call` should have the call. Any class found stays noticed."""
        noticed = [notice(type(taker)) for taker in self.takers(args, kwargs)]
        return any(noticed) and local.state.overriding == ENABLED


class Factory(Entry):
    """A function that takes tensors only as data, so that modes alone see it."""

    __slots__ = ()

    def takers(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> list[Any]:
        return []


class SpelledOut(Entry):
    """A function that PyTorch writes in Python: handlers get every optional argument by keyword."""

    __slots__ = ()

    def show(self, takers: list[Any], args: tuple[Any, ...], kwargs: dict[str, Any]) -> Any:
        signature = _signature(self.compute)
        if any(p.kind in (p.VAR_POSITIONAL, p.VAR_KEYWORD) for p in signature.parameters.values()):
            return offer(self.public, takers, args, kwargs)
        given = signature.bind(*args, **kwargs).arguments
        required, optional = [], {}
        for name, p in signature.parameters.items():
            if p.default is p.empty and p.kind is not p.KEYWORD_ONLY:
                required.append(given[name])
            elif name in given or p.kind is not p.KEYWORD_ONLY:
                optional[name] = given.get(name, p.default)
        return offer(self.public, takers, tuple(required), optional)


_signature = cache(inspect.signature)

#: By public object.
ENTRIES: dict[Any, Entry] = {}
_lock = lock_that_forks_wait_for()
_holds = 0
_noticed = weakref.WeakSet[type]()


def hold() -> None:
    """Keep everything armed until a matching `let_go`."""
    global _holds
    with _lock:
        _holds += 1
        if _holds == 1:
            for entry in list(ENTRIES.values()):
                entry.arm()


def let_go() -> None:
    global _holds
    with _lock:
        _holds -= 1
        if not _holds:
            for entry in list(ENTRIES.values()):
                entry.public.__code__ = entry.resting


def notice(cls: Any) -> bool:
    """Keep everything armed for as long as a class exists, and say whether its handler needs it."""
    if getattr(cls.__torch_function__, "__func__", None) in SELECTIVE:
        return False
    if cls in _noticed:
        return True
    with _lock:
        if cls not in _noticed:
            _noticed.add(cls)
            hold()
            weakref.finalize(cls, let_go).atexit = False
    return True


# Source text, since a function takes only code with as many closure cells as it has.
_ANY_ARGUMENTS = """
    def public(*args, **kwargs):
        nonlocal_cells
        entry = "ENTRY"
        if not entry.modes:
            for value in (*args, *kwargs.values()) if kwargs else args:
                if type(value) not in entry.ordinary:
                    break
            else:
                return entry.compute(*args, **kwargs) if kwargs else entry.compute(*args)
        return entry.call(args, kwargs)
"""
# Operators, properties and methods with no arguments: in half the time of the form above.
_FIXED_ARGUMENTS = """
    def public({names}, /):
        nonlocal_cells
        entry = "ENTRY"
        if entry.modes or {unusual}:
            return entry.call(({names},), {{}})
        compute = entry.compute
        return compute({names})
"""


@cache
def _armed_code(cells: int, arity: int | None) -> CodeType:
    text = _ANY_ARGUMENTS
    if arity is not None:
        names = ["self", "other"][:arity]
        unusual = " or ".join(f"type({name}) not in entry.ordinary" for name in names)
        text = _FIXED_ARGUMENTS.format(names=", ".join(names), unusual=unusual)
    listed = ", ".join(f"cell{n}" for n in range(cells))
    text = text.replace("nonlocal_cells", f"nonlocal {listed}" if cells else "")
    scope: dict[str, Any] = {}
    source = f"def enclose({listed}):{text}    return public"
    exec(compile(source, "<rushlight: looking for __torch_function__>", "exec"), scope)
    code: CodeType = scope["enclose"](*[None] * cells).__code__
    return code


def original(function: Any) -> Any:
    """What does the work of a public callable. Any other is itself."""
    entry = ENTRIES.get(function)
    return function if entry is None else (entry.undiverted or (entry.compute,))[0]


def _describe(public: Any, compute: Any, module: str, qualified: str) -> None:
    public.__module__, public.__qualname__ = module, qualified  # where pickle will look
    public.__name__, public.__doc__ = qualified.rpartition(".")[2], compute.__doc__
    attributes = compute.__dict__ if type(compute) is FunctionType else {}
    public.__dict__ = {**attributes, "__wrapped__": compute}


def public_copy(compute: Any, qualified: str) -> Any:
    """A copy of a function, for an `Entry`. At rest it is as fast as the function itself."""
    public = FunctionType(
        compute.__code__, compute.__globals__, None, compute.__defaults__, compute.__closure__
    )
    public.__kwdefaults__ = compute.__kwdefaults__
    _describe(public, compute, "rushlight", qualified)
    return public


def public_function(
    compute: Callable[..., Any],
    module: str,
    name: str,
    kind: type[Entry] = Entry,
    with_out: Callable[..., Any] | None = None,
) -> Any:
    """`compute` as users name it. `with_out`, if given, is the form of it that takes `out=`."""
    whole = with_out or compute

    def public(*args: Any, **kwargs: Any) -> Any:
        if not args or type(args[0]) in UNHANDLED or not has_handler(args[0]):
            try:
                if not kwargs:
                    return compute(*args)
                return (whole if "out" in kwargs else compute)(*args, **kwargs)
            except Exception:
                if not entry.finds_handler(args, kwargs):
                    raise
        else:
            entry.finds_handler(args, kwargs)
        return entry.call(args, kwargs)

    _describe(public, compute, module, name)
    entry = kind(public, whole, False)
    return public
