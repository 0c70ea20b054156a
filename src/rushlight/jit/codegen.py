"""Turns LLVM IR into object code, for this machine or another.

Note [Linkers]
LLVM's older linker maps code and its constants separately. Between large tensors they can land more
than 2 GiB apart, and it then aborts the process. JITLink keeps them together. Windows has only the
older linker, so code for it holds whole addresses.
"""

from __future__ import annotations

import contextlib
import mmap
from collections.abc import Callable
from functools import cache
from typing import Any

from . import cache as disk
from .target import Target, host

# LLVM aborts the process if memory runs out. Compiling our largest kernels took 6 MB.
ROOM_TO_COMPILE, ROOM_TO_LINK = 48 << 20, 4 << 20
#: What gives idle memory back to the system.
RELEASERS: list[Callable[[], None]] = []


@cache
def llvm() -> Any:
    import llvmlite.binding as binding

    binding.initialize_native_target()
    binding.initialize_native_asmprinter()
    return binding


def check_room(nbytes: int) -> None:
    """Raise unless there is memory for LLVM to work in."""
    for release in (lambda: None, *RELEASERS):
        release()
        with contextlib.suppress(OSError):
            return mmap.mmap(-1, nbytes).close()
    raise MemoryError(f"there is not enough memory to compile a kernel: it needs {nbytes} bytes")


def _addressing(target: Target) -> tuple[str, str]:
    return ("static", "large") if target.is_windows else ("pic", "small")


@cache
def _machine(target: Target) -> Any:
    features = [f"+{name}" for name in sorted(target.features)]
    if target == host() and target.is_x86:  # a virtual machine may hide what its CPU's name implies
        features.insert(0, llvm().get_host_cpu_features().flatten())
    if target.is_x86 != host().is_x86:
        llvm().initialize_all_targets()
        llvm().initialize_all_asmprinters()
    kind = llvm().Target.from_triple(target.triple)
    return kind.create_target_machine(target.cpu, ",".join(features), 2, *_addressing(target))


def object_code(source: str, target: Target) -> bytes:
    check_room(ROOM_TO_COMPILE)
    machine, module = _machine(target), llvm().parse_assembly(source)
    module.triple, module.data_layout = machine.triple, str(machine.target_data)
    module.verify()
    # Kernels are vectorised and unrolled as written.
    options = llvm().create_pipeline_tuning_options(speed_level=1)
    options.loop_vectorization = options.slp_vectorization = options.loop_unrolling = False
    passes = llvm().create_pass_builder(machine, options)
    passes.getModulePassManager().run(module, passes)
    return bytes(machine.emit_object(module))


def name_of(source: str, target: Target) -> str:
    """What its object code is kept under."""
    machine = target.triple, target.cpu, *_addressing(target), *sorted(target.features)
    return disk.key(source, str(llvm().llvm_version_info), *machine)
