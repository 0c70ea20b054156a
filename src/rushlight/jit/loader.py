"""Makes traced code callable in this process, and says whether that is possible here."""

from __future__ import annotations

import ctypes
import itertools
import os
import sys
import time
import warnings
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, TypeVar

from .. import settings
from ..forking import lock_that_forks_wait_for
from . import cache as disk
from . import codegen, target
from .builder import Builder, Function, building
from .target import Target

T = TypeVar("T")
#: Emits a module's functions. It may be called for more than one target.
Trace = Callable[[Builder], None]

#: Held while LLVM runs, and across `fork`, so that a child never inherits it mid-compile.
LOCK = lock_that_forks_wait_for()

_library_numbers = itertools.count()
#: The label of everything that has been loaded. Code is never unloaded.
LOADED: list[str] = []


def immortal(thing: T) -> T:
    """Never free `thing`: native threads may still use it while the interpreter shuts down."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
    return thing


@cache
def _engine() -> Any:
    use_jit_link = not target.host().is_windows  # see Note [Linkers]
    return immortal(codegen.llvm().create_lljit_compiler(use_jit_link=use_jit_link))


def traced(trace: Trace, chosen: Target) -> Builder:
    with building(chosen) as builder:
        trace(builder)
    return builder


def _code(source: str, chosen: Target) -> tuple[bytes, str]:
    """The object code, and how it was come by."""
    name, action = codegen.name_of(source, chosen), "loaded"
    ready = settings.PRECOMPILED and os.path.join(settings.PRECOMPILED, target.level())
    code = (ready and disk.read(name, ready)) or disk.read(name)
    if code is None:
        code, action = codegen.object_code(source, chosen), "compiled"
        disk.write(name, code)
    if settings.PRECOMPILING and chosen == target.current():
        disk.store(name, code, settings.PRECOMPILING)
    return code, action


def _link(label: str, code: bytes, exports: Sequence[str], imports: dict[str, int]) -> list[int]:
    codegen.check_room(codegen.ROOM_TO_LINK)
    library = codegen.llvm().JITLibraryBuilder().add_object_img(code).add_current_process()
    for symbol, address in imports.items():
        if not address:
            raise RuntimeError(f"cannot link {label}: the symbol {symbol} has no address")
        library.import_symbol(symbol, address)
    for symbol in exports:
        library.export_symbol(symbol)
    try:
        linked = immortal(library.link(_engine(), f"kernel{next(_library_numbers)}"))
    except RuntimeError as error:
        raise RuntimeError(f"cannot link {label}: {error}") from None
    LOADED.append(label)
    return [linked[symbol] for symbol in exports]


def load(label: str, trace: Trace, exports: Sequence[str] = ("entry",)) -> list[int]:
    """The addresses of `exports`, compiling what `trace` emits unless a cache holds its code."""
    chosen = target.current()
    builder = traced(trace, chosen)
    if not target.runs_here(chosen):  # it is being precompiled, and the program must go on
        with LOCK:
            _code(builder.text(), chosen)
        builder, chosen = traced(trace, chosen._replace(imitated=True)), target.host()
    source = builder.text()
    with LOCK:
        started = time.perf_counter()
        code, action = _code(source, chosen)
        addresses = _link(label, code, exports, builder.imports)
    if "kernels" in settings.DEBUG:
        settings.debug(f"{action} {label} in {(time.perf_counter() - started) * 1e3:.1f} ms")
    if "ir" in settings.DEBUG:
        settings.debug(f"IR of {label}:\n{source}")
    return addresses


def _trial(builder: Builder) -> None:
    with builder.scope(Function("ptr @entry()")):
        builder.do(f"ret ptr {builder.call('PyLong_FromLongLong', 'ptr', ('i64', '1'))}")


@cache
def _obstacle() -> str:
    """Why compiled code cannot run in this process, or ""."""
    if sys.implementation.name != "cpython" or sys.maxsize < 2**32 or object.__basicsize__ != 16:
        return "they need 64-bit CPython, in its usual build with the GIL"
    try:
        codegen.llvm().check_jit_execution()
        if not (target.host().is_x86 or "neon" in target.host().features):
            return f"they need x86-64 or 64-bit Arm, not {target.host().triple}"
        load("a trial", _trial)
    except (ImportError, OSError, RuntimeError) as error:
        return f"{type(error).__name__}: {error}"
    return ""


def obstacle() -> str:
    """Why kernels are not compiled, or ""."""
    with LOCK:
        return _obstacle() if settings.JIT else "RUSHLIGHT_JIT=0"


@cache
def available() -> bool:
    """Whether kernels can run. If not, every op must take its NumPy form.

    Asking loads LLVM, so ask only once a kernel would pay.
    """
    reason = obstacle()
    if reason and settings.JIT:
        warnings.warn(
            f"rushlight cannot run compiled kernels here, and uses its slower NumPy forms "
            f"({reason}). Set RUSHLIGHT_JIT=0 to silence this.",
            stacklevel=1,
        )
    return not reason


def is_in_use() -> bool:
    """Whether LLVM's cost has been paid already, or is to be paid for a later run's sake."""
    return bool(settings.PRECOMPILING or LOADED)
