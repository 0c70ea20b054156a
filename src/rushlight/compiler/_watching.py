"""Follows a function's Python calls while it is traced. See Note [Guards]."""

from __future__ import annotations

import dis
import gc
import logging
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from functools import cached_property, lru_cache
from importlib.util import resolve_name
from types import CodeType, FrameType, FunctionType, ModuleType
from typing import Any

from ..core import accumulate, arming, generator
from ..core.arming import original
from ..core.tensor import Tensor, wrap
from ._errors import Declined, Unsettled, Unsupported, refusal
from ._guards import origin
from ._walking import Walk

#: Modules whose builtins touch nothing but their arguments.
_PURE = frozenset(
    """
    builtins math cmath operator itertools functools collections re sre abc bisect heapq warnings
    weakref contextvars thread sys struct json string unicodedata numpy optree ml_dtypes rushlight
    typing types None
    """.split()  # noqa: SIM905
)
_IMPURE = frozenset({"print", "open", "input", "exec", "eval", "globals", "start_new_thread"})
#: Code that has one of these may read an attribute whose name it does not hold.
_REFLECTIVE = frozenset(
    {"getattr", "hasattr", "setattr", "vars", "dir", "__dict__", "attrgetter", "asdict", "format"}
)
_GLOBAL = frozenset({"LOAD_GLOBAL", "STORE_GLOBAL", "DELETE_GLOBAL", "LOAD_NAME"})
#: Our packages that read the attributes of users' objects.
_READERS = tuple(f"{os.sep}{name}{os.sep}" for name in ("nn", "optim", "distributions", "quant"))
_GRADIENT = [original(f).__code__ for f in (Tensor.grad.fget, Tensor.grad.fset)]
_SEEDING = [
    getattr(generator.Generator, name).__code__
    for name in ("manual_seed", "seed", "get_state", "set_state", "__getstate__", "__setstate__")
]
#: What a trace cannot tell of an input, or do to it.
_UNGUARDED = {
    original(getattr(member, "fget", member)).__code__: name
    for name in ("is_leaf", "grad_fn", "storage_offset", "_version", "_base", "register_hook")
    for member in [getattr(Tensor, name)]
}
_FILLING = cached_property.__get__.__code__
_RETAINING = original(Tensor.retain_grad).__code__
_OPTIMIZERS = f"{os.sep}optim{os.sep}"
_IN_PYTHON = (FunctionType, staticmethod, classmethod)
_USER, _OURS, _IMPORTING = range(3)


@lru_cache(maxsize=4096)
def _globals_of(code: CodeType) -> list[str]:
    return [step.argval for step in dis.get_instructions(code) if step.opname in _GLOBAL]


def _module_of(builtin: Any) -> str:
    owner, name = builtin.__self__, builtin.__name__
    if owner is None or isinstance(owner, ModuleType):
        return str(builtin.__module__)
    classes = (*owner.__mro__, type) if isinstance(owner, type) else type(owner).__mro__
    native = (cls for cls in classes if not isinstance(vars(cls).get(name, _module_of), _IN_PYTHON))
    return next((cls.__module__ for cls in native), "builtins")


@lru_cache(maxsize=4096)
def _imports_of(code: CodeType) -> list[str]:
    steps = [step for step in dis.get_instructions(code) if step.opname != "EXTENDED_ARG"]
    return [
        "." * level.argval + step.argval
        for level, step in zip(steps, steps[2:])
        if step.opname == "IMPORT_NAME"
    ]


def calling_line() -> str:
    """Where the user's code now is, as a traceback gives it."""
    frame: FrameType | None = sys._getframe()
    while frame is not None and origin(frame.f_code.co_filename) != "user":
        frame = frame.f_back
    if frame is None:
        return "  a call with no Python of the user's"
    return f'  File "{frame.f_code.co_filename}", line {frame.f_lineno}, in {frame.f_code.co_name}'


class Watch:
    """In its `with` block, it tells a `Walk` what runs, and refuses what has effects."""

    def __init__(self, walk: Walk, pin: Callable[[Tensor], str | None]) -> None:
        self._walk, self._pin = walk, pin
        self._stack = [_OURS]
        self._seen: set[Any] = set()
        self._inner: set[CodeType] = set()  # of functions that are defined as it runs
        #: The tensors that were made meanwhile.
        self.fresh: dict[int, Tensor] = {}
        self.failure: BaseException | None = None
        #: The names in the user's code that has run since this was last emptied.
        self.names: set[str] = set()
        self._imports: set[str] = set()  # of modules that were not loaded when they were named

    def __enter__(self) -> None:
        self._outer, self._collects = sys.getprofile(), gc.isenabled()
        gc.disable()  # finalizers are no part of the function
        sys.setprofile(self._event)

    def __exit__(self, *_: object) -> None:
        is_ours = sys.getprofile() == self._event
        sys.setprofile(self._outer if callable(self._outer) else None)
        if hasattr(self._outer, "enable"):  # cProfile's
            self._outer.enable()  # type: ignore[union-attr]
        if self._collects:
            gc.enable()
        self._add_imports()
        if not (is_ours or self.failure):
            self.failure = Declined("could not be followed to its end")

    def _add_imports(self) -> None:
        for name in self._imports & sys.modules.keys():
            self._imports.remove(name)
            for each in (name, name.partition(".")[0]):
                self._walk.add_root(sys.modules.get(each), each)

    def _event(self, frame: FrameType, event: str, argument: Any) -> None:
        try:
            if event == "call":
                self._stack.append(self._enter(frame))
            elif event == "return":
                if len(self._stack) > 1:
                    self._stack.pop()
                if frame.f_code is wrap.__code__:
                    self.fresh[id(argument)] = argument
            elif event == "c_call" and self._stack[-1] == _USER:
                root = _module_of(argument).partition(".")[0].lstrip("_")
                if root not in _PURE or argument.__name__ in _IMPURE:
                    raise refusal(
                        f"calls {argument.__qualname__}(), which has a side effect or a result "
                        "that cannot be guarded"
                    )
        except (Unsupported, Declined) as error:  # the function may catch it, and go on unwatched
            self.failure = error
            raise

    def _enter(self, frame: FrameType) -> int:
        code, caller, walk = frame.f_code, self._stack[-1], self._walk
        filename = code.co_filename
        if caller == _IMPORTING or filename.startswith("<frozen importlib"):
            return _IMPORTING
        whose = origin(filename)
        if whose == "library" or (
            filename[0] == "<"
            and frame.f_globals.get("__name__") is None
            and code.co_name == "<lambda>"
        ):
            if code.co_name == "getenv" and caller == _USER:
                walk.add_root(os.environ, "os.environ")
            if code is _FILLING and caller == _USER and frame.f_locals["instance"] is not None:
                raise Unsettled("fills a cached_property")
            if code is logging.Logger._log.__code__ and caller == _USER:
                if f"-packages{os.sep}" in calling_line():  # which tend to warn only once
                    raise Unsettled("writes to a log")
                raise refusal("writes to a log, which is a side effect")
            return caller
        if filename == arming.__file__ or filename.startswith("<rushlight: looking"):
            return caller  # it only stands between a public function and its work
        if whose == "ours":
            if code in _GRADIENT and (path := self._pin(t := frame.f_locals[code.co_varnames[0]])):
                walk.add_gradient(t, path)
            elif code in _UNGUARDED:
                if caller == _USER and self._pin(frame.f_locals[code.co_varnames[0]]):
                    raise Declined(f"uses {_UNGUARDED[code]} of an input")
            elif code not in self._seen:
                self._check_ours(code)
            return _OURS
        self.names.update(code.co_names, code.co_freevars)
        if (code, id(frame.f_globals)) not in self._seen:
            self._seen.add((code, id(frame.f_globals)))
            self._inner.update(inner for inner in code.co_consts if type(inner) is CodeType)
            walk.add_names(code.co_names, not _REFLECTIVE.isdisjoint(code.co_names))
            walk.add_globals(frame.f_globals, _globals_of(code))
            for name in _imports_of(code):
                with suppress(ImportError):
                    self._imports.add(resolve_name(name, frame.f_globals.get("__package__")))
            self._add_imports()
            known = walk.add_call(code) or code in self._inner
            if not known and {*code.co_freevars} - {"__class__"}:
                raise refusal(f"calls {code.co_qualname}(), whose closure cannot be guarded")
        return _USER

    def _check_ours(self, code: CodeType) -> None:
        if code is accumulate.accumulate.__code__:
            raise refusal("calls backward(), which sets `grad` as a side effect")
        if code in _SEEDING:
            raise Declined("reads or sets the state of a random generator")
        if code is _RETAINING:
            raise Declined("calls retain_grad()")
        if _OPTIMIZERS in code.co_filename.rpartition("rushlight")[2]:
            raise Declined("uses an optimizer")
        self._seen.add(code)
        if any(folder in code.co_filename for folder in _READERS):
            self._walk.add_names(code.co_names)
