"""Carries batches from a worker to its loader in shared memory, which is used again and again.

Note [Slabs]
A worker writes all of a batch's arrays into one segment, a slab, and the loader makes tensors
directly on it. When the last of them dies, the slab goes back to the worker with the next task. So
in the steady state nothing is allocated, mapped or faulted in. A slab that another process may have
come to see, through a fork or a queue, is never written again. If a program keeps many batches, the
later ones are copied out, so that it holds only a few descriptors.
"""

from __future__ import annotations

import copy
import io
import pickle
import weakref
from collections import deque
from multiprocessing.reduction import ForkingPickler
from typing import Any, NamedTuple

import numpy as np

from ....core import handover, segments
from ....core.segments import Segment
from ....core.storage import UntypedStorage, storage_on
from ....core.tensor import Spec, Tensor, place
from ....forking import at_fork
from ....kernels import buffers

_LONGEST_INLINE = 8 << 10  # a longer pickle goes in the slab, so that sending never has to wait
_MOST_IDLE = 4
MOST_LENT = 8

_forks = 0


def _count_fork() -> None:
    global _forks
    _forks += 1


at_fork(before=_count_fork)


class Packed(NamedTuple):
    """A batch in transit."""

    pickled: bytes | None  # None if it is the last of the spans
    slab: int | None
    spans: list[tuple[int, int]]  # an offset and a size for each array
    is_new: bool  # whether the slab's descriptor comes with it
    dropped: list[int]  # slabs that the worker has let go of


def _storage_on(buffer: np.ndarray) -> UntypedStorage:
    storage = storage_on(buffer, buffer.nbytes)
    storage._resizable = handover.window_of(storage) is None
    return storage


class _BatchPickler(ForkingPickler):
    """Leaves every storage out of the pickle, as NumPy does its arrays."""

    def reducer_override(self, obj: Any) -> Any:
        if type(obj) is UntypedStorage and obj._buffer is not None:
            data = obj._bytes()
            writable = data if data.flags.writeable else data.copy()
            return _storage_on, (pickle.PickleBuffer(writable.data),)
        if not isinstance(obj, Tensor):
            return NotImplemented
        handover.check_sendable(obj)
        array, storage = obj._rl_array, obj._rl_storage
        if array is not None and storage is not None and storage._nbytes > 2 * array.nbytes:
            # A row of the dataset must not bring all the rest along.
            own = storage_on(np.array(array, order="C"), array.nbytes)
            obj = place(copy.copy(obj), own, Spec(obj._rl_shape, obj._rl_dtype))
        return obj.__reduce_ex__(5)


class Packer:
    """The worker's side."""

    def __init__(self) -> None:
        self.slabs: dict[int, Segment] = {}
        self._idle: list[int] = []
        self._dropped: list[int] = []
        self._made = 0

    def take_back(self, returned: list[tuple[int, bool]]) -> None:
        for slab, reusable in returned:
            if reusable:
                self._idle.append(slab)
            else:
                self._drop(slab)
        self._idle.sort(key=lambda slab: self.slabs[slab].size)
        while len(self._idle) > _MOST_IDLE:
            self._drop(self._idle.pop(0))

    def _drop(self, slab: int) -> None:
        del self.slabs[slab]
        self._dropped.append(slab)

    def _find_room(self, nbytes: int) -> int:
        for slab in self._idle:
            if self.slabs[slab].size >= nbytes:
                self._idle.remove(slab)
                return slab
        if self._idle:
            self._drop(self._idle.pop(0))
        step = max(1 << nbytes.bit_length() >> 4, 4096)  # batches of about one size then all fit
        segment = segments.create(-(-nbytes // step) * step)
        self._made += 1
        self.slabs[self._made] = segment
        return self._made

    def pack(self, batch: Any) -> Packed:
        file = io.BytesIO()
        found: list[pickle.PickleBuffer] = []
        _BatchPickler(file, 5, True, found.append).dump(batch)
        parts = [buffer.raw() for buffer in found]
        inline = file.tell() <= _LONGEST_INLINE
        if not inline:
            parts.append(file.getbuffer())
        spans, end, slab, made = [], 0, None, self._made
        for part in parts:
            spans.append((end, part.nbytes))
            end += buffers.padded(part.nbytes)
        if parts:
            slab = self._find_room(end)
            memory = self.slabs[slab].window(0, end).data
            for part, (offset, nbytes) in zip(parts, spans):
                memory[offset : offset + nbytes] = part
        dropped, self._dropped = self._dropped, []
        return Packed(file.getvalue() if inline else None, slab, spans, self._made > made, dropped)


class _Loan:
    """Every array of a batch keeps this alive."""

    __slots__ = ("__weakref__",)


class Unpacker:
    """The loader's side."""

    def __init__(self) -> None:
        self.slabs: dict[int, Segment] = {}
        self._lent: dict[int, tuple[weakref.ref[_Loan], int]] = {}
        self._returned: list[tuple[int, bool]] = []

    def admit(self, packed: Packed, descriptors: deque[int]) -> None:
        """Keep up with the worker's slabs. Each batch is then discarded or unpacked."""
        for slab in packed.dropped:
            self.slabs.pop(slab, None)
        if packed.is_new and packed.slab is not None:
            self.slabs[packed.slab] = Segment(descriptors.popleft())

    def discard(self, packed: Packed) -> None:
        if packed.slab is not None:
            self._returned.append((packed.slab, True))

    def unpack(self, packed: Packed) -> Any:
        parts: list[Any] = []
        if packed.slab is not None:
            segment, loan = self.slabs[packed.slab], _Loan()
            parts = [segment.window(offset, nbytes, loan) for offset, nbytes in packed.spans]
            if len(self._lent) < MOST_LENT:
                self._lent[packed.slab] = weakref.ref(loan), _forks
            else:
                parts = list(map(_private, parts))
                self.discard(packed)
        return pickle.loads(packed.pickled or parts.pop(), buffers=parts)

    def returns(self) -> list[tuple[int, bool]]:
        """The slabs that have come free since the last call, and whether each may be rewritten."""
        returned, self._returned = self._returned, []
        for slab, (loan, forks) in list(self._lent.items()):
            if loan() is None:
                del self._lent[slab]
                returned.append((slab, forks == _forks and not self.slabs[slab].sent))
        return returned


def _private(part: np.ndarray) -> np.ndarray:
    own = buffers.empty(part.shape, buffers.BYTE)
    own[:] = part
    return own
