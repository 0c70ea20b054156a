"""Memory for results. Large buffers are aligned, and recycled to spare them page faults.

Note [Recycling]
A block goes back to the pool when the one array made directly on it dies. NumPy makes that array
the base of every view and export taken from it, so it outlives them all.
"""

from __future__ import annotations

import ctypes
import math
import mmap
import sys
import weakref
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any

import numpy as np

from ..jit import codegen

BYTE = np.dtype(np.uint8)
#: A cache line, and the widest vector.
ALIGNMENT = 64
_SMALLEST_BLOCK = 64 << 10
# Idle blocks never exceed _MOST_IDLE or, if it is more, _IDLE_SHARE times those in use: between the
# steps of training, gradients and activations are idle. Nor do they lift the total much above the
# most ever in use.
_MOST_IDLE, _IDLE_SHARE = 1 << 30, 2
_HEADROOM = 1.25
_SPARE = 32 << 20
_SHARED_BLOCK = 1 << 20


def padded(nbytes: int) -> int:
    """The room to give these bytes so that what follows them is aligned too."""
    return nbytes + -nbytes % ALIGNMENT


def aligned(
    nbytes: int, allocate: Callable[[tuple[int], np.dtype], np.ndarray] = np.empty
) -> np.ndarray:
    """Uninitialised bytes that are aligned, however few they are."""
    memory = allocate((nbytes + ALIGNMENT,), BYTE)
    return memory[-memory.ctypes.data % ALIGNMENT :][:nbytes]


@cache
def _madvise() -> Callable[[int, int, int], int]:
    prototype = ctypes.CFUNCTYPE(ctypes.c_int, ctypes.c_size_t, ctypes.c_size_t, ctypes.c_int)
    return prototype(("madvise", ctypes.CDLL(None)))


def _drop_pages(block: Any) -> None:
    """For a block about to be freed. With changing shapes, glibc's heap gathers resident holes."""
    if sys.platform == "linux":
        start, page = ctypes.addressof(block), mmap.PAGESIZE
        first, end = start + -start % page, (start + block._length_) // page * page
        _madvise()(first, max(end - first, 0), mmap.MADV_DONTNEED)


class _Pool:
    # Blocks come back from any thread, and from inside the garbage collector, so there is no lock:
    # each step is one atomic operation on a list or dict.

    def __init__(self) -> None:
        self.idle: dict[int, list[Any]] = {}
        self.lent: dict[int, tuple[Any, Any]] = {}
        self.idle_bytes = self.lent_bytes = self.peak_bytes = 0

    def lend(self, shape: tuple[int, ...], dtype: np.dtype, nbytes: int) -> np.ndarray:
        step = 1 << (nbytes.bit_length() - 4)  # eight sizes to each doubling
        size = -(-nbytes // step) * step
        try:
            block = self.idle[size].pop()
            self.idle_bytes -= size
        except (KeyError, IndexError):
            block = self._new_block(size)
        array = np.ndarray(shape, dtype, block)
        reference = weakref.ref(array, self._take_back)
        self.lent[id(reference)] = reference, block
        self.lent_bytes += size
        return array

    def _new_block(self, size: int) -> Any:
        peak = max(self.peak_bytes, self.lent_bytes + size)
        self.trim(_HEADROOM * peak + _SPARE - self.lent_bytes - size)
        try:
            memory = aligned(size)
        except MemoryError:
            self.trim(0)
            memory = aligned(size)
        self.peak_bytes = peak
        return (ctypes.c_char * size).from_buffer(memory.data)

    def _take_back(self, reference: Any) -> None:
        _, block = self.lent.pop(id(reference))
        size = block._length_
        self.lent_bytes -= size
        most = max(_MOST_IDLE, _IDLE_SHARE * self.lent_bytes)
        if self.idle_bytes + size <= most:
            self.idle_bytes += size
            blocks = self.idle[size] = self.idle.pop(size, [])  # most recently used last
            blocks.append(block)
        elif self.idle_bytes > most:
            self.trim(most)

    def trim(self, keep: float) -> None:
        """Free idle blocks, least recently used first, until `keep` bytes remain."""
        for size, blocks in self.idle.copy().items():
            while self.idle_bytes > keep:
                try:
                    _drop_pages(blocks.pop())
                except IndexError:
                    break
                self.idle_bytes -= size


pool = _Pool()
codegen.RELEASERS.append(lambda: pool.trim(0))

# Smaller buffers and NumPy's temporaries come from malloc. glibc gives freed memory straight back
# to the system, to be faulted in again, until it has seen a block this large come and go.
np.empty(4 << 20, np.uint8)


def empty(shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    """An uninitialised C-contiguous array."""
    nbytes = math.prod(shape) * dtype.itemsize
    try:
        return (
            np.empty(shape, dtype) if nbytes < _SMALLEST_BLOCK else pool.lend(shape, dtype, nbytes)
        )
    except MemoryError:
        raise RuntimeError(
            f"can't allocate memory: you tried to allocate {nbytes} bytes for shape {list(shape)}"
        ) from None
    except (ValueError, OverflowError) as error:
        raise RuntimeError(
            f"Storage size calculation overflowed with sizes={list(shape)}: {error}"
        ) from None


def borrowed(nbytes: int) -> np.ndarray:
    """Some thousands of bytes or more from the pool, the quickest source of aligned ones."""
    return (
        pool.lend((nbytes,), BYTE, nbytes) if nbytes < _SMALLEST_BLOCK else empty((nbytes,), BYTE)
    )


def allocator(nbytes: int) -> Callable[[tuple[int, ...], np.dtype], np.ndarray]:
    """The quickest form of `empty` for arrays of this size."""
    return np.empty if nbytes < _SMALLEST_BLOCK else empty


def empties(shapes: Sequence[tuple[int, ...]], dtype: np.dtype) -> list[np.ndarray]:
    """`empty` for each shape, for results that tend to live and die together.

    Lending a small block costs as much as filling it, so neighbours share one of up to 1 MiB.
    """
    arrays, block, used = [], None, _SHARED_BLOCK
    sizes = [math.prod(shape) * dtype.itemsize for shape in shapes]
    shares = [_SMALLEST_BLOCK <= size <= _SHARED_BLOCK // 4 for size in sizes]
    left = sum(sizes[n] + ALIGNMENT for n, sharing in enumerate(shares) if sharing)
    for shape, size, sharing in zip(shapes, sizes, shares):
        if not sharing:
            arrays.append(empty(shape, dtype))
            continue
        if used + size > _SHARED_BLOCK:
            block, used = empty((min(left, _SHARED_BLOCK),), BYTE), 0
        arrays.append(np.ndarray(shape, dtype, block, used))
        size += -size % ALIGNMENT
        used, left = used + size, left - size
    return arrays
