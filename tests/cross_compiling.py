"""Compiles whatever this process loads for macOS and Windows too, and checks what that links to.

The code is for the CPU that RUSHLIGHT_CPU names. For Apple's Arm chips, see docs/platforms.md.
"""

import ctypes
import struct

from rushlight.jit import codegen, loader, target

MATHS = """
    acos acosh asin asinh atan atan2 atanh ceil cos cosh erf erfc exp exp2 expm1 floor fma fmod
    hypot lgamma log log10 log1p log2 nearbyint pow rint sin sinh tan tanh trunc
"""
C_LIBRARY = {"memcpy", "memmove", "memset", *(f + s for f in MATHS.split() for s in ("", "f"))}
C_LIBRARY.remove("hypotf")  # on Windows it is only an inline function
# What every process has: libSystem on macOS; ntdll, kernel32 and the C runtime on Windows.
MACOS = C_LIBRARY | {"sched_yield", "bzero", "__bzero", "memset_pattern16", "__chkstk_darwin"}
WINDOWS = C_LIBRARY | {"SwitchToThread", "__chkstk"}
checked = {}  # each system, and the symbols that its kernels have needed


def name_at(data, start):
    return data[start : data.index(0, start)].decode()


def needs_of_mach_o(data):
    place, symbol_table = 32, 2
    while struct.unpack_from("<I", data, place)[0] != symbol_table:
        place += struct.unpack_from("<I", data, place + 4)[0]
    first, count, names = struct.unpack_from("<III", data, place + 8)
    for name, kind in struct.iter_unpack("<IB11x", data[first : first + 16 * count]):
        if kind == 1:  # external, and undefined
            yield name_at(data, names + name).removeprefix("_")


def needs_of_coff(data):
    """Those that a relocation names. Others, such as `_fltused`, are only marks."""
    sections, first, count = struct.unpack_from("<2xH4xII", data)
    for start, length in struct.iter_unpack("<24xI4xH6x", data[20 : 20 + 40 * sections]):
        for (number,) in struct.iter_unpack("<4xI2x", data[start : start + 10 * length]):
            name, section = struct.unpack_from("<8s4xh", data, first + 18 * number)
            if section == 0 and name[:4] == bytes(4):
                yield name_at(data, first + 18 * count + int.from_bytes(name[4:], "little"))
            elif section == 0:
                yield name.rstrip(b"\0").decode()


def systems():
    if target.current().is_x86:
        yield "x86_64-pc-windows-msvc", needs_of_coff, WINDOWS
        yield "x86_64-apple-macosx11.0", needs_of_mach_o, MACOS
    else:
        yield "arm64-apple-macosx11.0", needs_of_mach_o, MACOS


def check(label, trace):
    for triple, needs_of, provided in systems():
        foreign = target.current()._replace(triple=triple)
        builder = loader.traced(trace, foreign)
        with loader.LOCK:
            needed = set(needs_of(codegen.object_code(builder.text(), foreign)))
        checked.setdefault(triple, set()).update(needed)
        # Python exports the same API on every system.
        of_python = {
            n for n in needed if n.lstrip("_")[:2] == "Py" and hasattr(ctypes.pythonapi, n)
        }
        lacking = needed - of_python - provided - set(builder.imports)
        assert not lacking, f"{label} needs {sorted(lacking)}, which {triple} may lack"


def install():
    load = loader.load

    def load_and_check(label, trace, *exports):
        addresses = load(label, trace, *exports)
        check(label, trace)
        return addresses

    loader.load = load_and_check
