"""Turns LLVM IR into machine code in this process."""

from __future__ import annotations

import ctypes
import itertools
import os
import threading
import time
from functools import cache
from typing import Any, TypeVar

from .. import settings
from . import cache as disk
from . import target

T = TypeVar("T")

#: Held while LLVM runs, and across `fork`, so that a child never inherits it mid-compile.
LOCK = threading.RLock()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(
        before=LOCK.acquire, after_in_parent=LOCK.release, after_in_child=LOCK.release
    )

_library_numbers = itertools.count()


def immortal(thing: T) -> T:
    """Never free `thing`: native threads may still use it while the interpreter shuts down."""
    ctypes.pythonapi.Py_IncRef(ctypes.py_object(thing))
    return thing


@cache
def _llvm() -> Any:
    import llvmlite.binding as llvm

    llvm.initialize_native_target()
    llvm.initialize_native_asmprinter()
    return llvm


@cache
def _engine() -> Any:
    # The older linker may put code and its constants further apart than Arm's addressing reaches.
    return immortal(_llvm().create_lljit_compiler(use_jit_link=not target.current().is_x86))


@cache
def _machine() -> Any:
    chosen = target.current()
    features = ",".join(f"+{name}" for name in sorted(chosen.features))
    if not settings.CPU:  # a virtual machine may hide features that its CPU's name implies
        features = ",".join(filter(None, [_llvm().get_host_cpu_features().flatten(), features]))
    return (
        _llvm()
        .Target.from_triple(chosen.triple)
        .create_target_machine(chosen.cpu, features, opt=2, reloc="pic", codemodel="small")
    )


def _compile(source: str) -> bytes:
    llvm, machine = _llvm(), _machine()
    module = llvm.parse_assembly(source)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # Kernels are vectorised and unrolled as written.
    options = llvm.create_pipeline_tuning_options(speed_level=1)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    passes = llvm.create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def load(label: str, source: str, exports: list[str], imports: dict[str, int]) -> list[int]:
    """The addresses of `exports`, compiling `source` unless the cache holds its code."""
    with LOCK:
        started, llvm, chosen = time.perf_counter(), _llvm(), target.current()
        machine = chosen.triple, chosen.cpu, *sorted(chosen.features)
        name = disk.key(source, str(llvm.llvm_version_info), *machine)
        code = disk.read(name)
        action = "loaded" if code else "compiled"
        if code is None:
            code = _compile(source)
            disk.write(name, code)

        library = llvm.JITLibraryBuilder().add_object_img(code).add_current_process()
        for symbol, address in imports.items():
            library.import_symbol(symbol, address)
        for symbol in exports:
            library.export_symbol(symbol)
        linked = immortal(library.link(_engine(), f"kernel{next(_library_numbers)}"))

    if "kernels" in settings.DEBUG:
        settings.debug(f"{action} {label} in {(time.perf_counter() - started) * 1e3:.1f} ms")
    if "ir" in settings.DEBUG:
        settings.debug(f"IR of {label}:\n{source}")
    return [linked[symbol] for symbol in exports]
