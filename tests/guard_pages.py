"""Puts every NumPy buffer against a page that cannot be touched, so that an overrun is a crash.

`install` replaces NumPy's allocator for the rest of the process. By a hash of its address, a buffer
either ends at such a page or starts at one. New memory reads as NaN, and freed memory is never
mapped again. A kernel's stack, and the temporaries that `compile` packs together, have no guards.
"""

import ctypes
import mmap
import sys

import numpy as np

from rushlight.jit import loader, maths
from rushlight.jit.builder import Function, active
from rushlight.jit.language import Pointer, Value, Variable, as_value, int64, python_api, when
from rushlight.kernels import buffers

PAGE = mmap.PAGESIZE
SPACE = 1 << 42
MOST_POISONED = 16 << 20
# Linux's numbers.
RESERVED, FIXED = mmap.MAP_PRIVATE | mmap.MAP_ANONYMOUS | 0x4000, 0x10
READ_WRITE = mmap.PROT_READ | mmap.PROT_WRITE
GET_HANDLER = 305  # in NumPy's table of functions
FUNCTIONS = {"malloc": 1, "calloc": 2, "realloc": 2, "free": 2}  # and how many arguments each has


class Handler(ctypes.Structure):
    _fields_ = (
        ("name", ctypes.c_char * 128),
        *((name, ctypes.c_size_t) for name in ("context", *FUNCTIONS)),
    )


def capsule_pointer(capsule, name):
    prototype = ctypes.PYFUNCTYPE(ctypes.c_size_t, ctypes.py_object, ctypes.c_char_p)
    return prototype(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, name)


def numpy_handler():
    table = capsule_pointer(np._core._multiarray_umath._ARRAY_API, None)
    get_handler = ctypes.c_size_t.from_address(table + 8 * GET_HANDLER).value
    capsule = ctypes.PYFUNCTYPE(ctypes.py_object)(get_handler)()
    return Handler.from_address(capsule_pointer(capsule, b"mem_handler"))


def reserve(size, access):
    memory = loader.immortal(mmap.mmap(-1, size, RESERVED, READ_WRITE))
    address = ctypes.addressof(ctypes.c_char.from_buffer(memory))
    ctypes.CDLL(None).mprotect(ctypes.c_size_t(address), ctypes.c_size_t(size), access)
    return address


class Heap:
    """The allocator, in the kernel language. What it cannot serve goes to NumPy's own."""

    def __init__(self):
        self.base, self.sizes = (
            Value(active().let(f"ptrtoint ptr {active().address_of(name)} to i64"), int64)
            for name in ("guarded_space", "guarded_sizes")
        )
        self.sizes = Pointer(self.sizes, int64)  # by page. The first counts the bytes handed out.

    def holds(self, address):
        return (address >= self.base) & (address < self.base + SPACE)

    def size_of(self, address):
        return self.sizes[(address - self.base) // PAGE]

    def malloc(self, size, fill=0xFF):
        result, span = Variable(0), (size + PAGE - 1) & -PAGE
        with when((size > 0) & (size < 1 << 32)):
            offset = self.sizes.atomic("add", 0, span + PAGE) + PAGE
            start = self.base + offset
            with (
                when(offset + span < SPACE),
                when(python_api("mprotect", start, span, READ_WRITE) & 0xFF == 0),
            ):
                self.sizes[offset // PAGE] = size
                at_start = (offset // PAGE * 0x9E3779B1 >> 20) & 3 == 0
                result.set(maths.where(at_start, start, start + span - size))
                if fill:
                    python_api("memset", start, fill, maths.minimum(span, MOST_POISONED))
        return result.get()

    def calloc(self, count, size):
        return self.malloc(count * size, fill=0)

    def realloc(self, old, size):
        new = Variable(0)
        with when(self.holds(old)):
            new.set(self.malloc(size))
            with when(new.get() == 0):
                active().leave("ret i64 0")
            python_api("memcpy", new.get(), old, maths.minimum(size, self.size_of(old)))
            self.free(old, size)
        return new.get()

    def free(self, address, _):
        with when(self.holds(address)):
            python_api("mmap", address & -PAGE, self.size_of(address), 0, RESERVED | FIXED, -1, 0)
        return self.holds(address).to(int64)


def install():
    if sys.maxsize == buffers._SMALLEST_BLOCK:
        return
    handler = numpy_handler()
    imports = {f"numpy_{name}": getattr(handler, name) for name in FUNCTIONS}
    imports["guarded_space"] = reserve(SPACE, 0)
    imports["guarded_sizes"] = reserve(SPACE // PAGE * 8, READ_WRITE)

    def trace(builder):
        builder.imports |= imports
        for name, count in FUNCTIONS.items():
            header = ", ".join(f"i64 %word{n}" for n in range(count + 1))
            with builder.scope(Function(f"i64 @guarded_{name}({header})")):
                context, *arguments = (Value(f"%word{n}", int64) for n in range(count + 1))
                result = as_value(getattr(Heap(), name)(*arguments), int64)
                with when(result != 0):
                    builder.leave(f"ret i64 {result.ref}")
                builder.do(f"ret i64 {python_api(f'numpy_{name}', context, *arguments).ref}")

    addresses = loader.load("guard pages", trace, [f"guarded_{name}" for name in FUNCTIONS])
    for name, address in reversed([*zip(FUNCTIONS, addresses)]):  # `free` first
        setattr(handler, name, address)
    buffers._SMALLEST_BLOCK = sys.maxsize  # the pool would round sizes up
