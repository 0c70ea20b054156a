"""Tensors whose values have not been computed yet.

Note [Pending tensors]
Such a tensor has a class of its own, in which `_rl_array` is a property that first runs the work
which it waits for, and so has its storage. Whatever reads memory therefore finds it filled, with no
need to know of the compiler. Both then become ordinary objects.
"""

from __future__ import annotations

import weakref
from sys import getrefcount
from typing import Any, Protocol

import numpy as np

from ..core import devices
from ..core.storage import PRUNE_AT, UntypedStorage
from ..core.tensor import Tensor

_set_class = vars(object)["__class__"].__set__
_array_slot = vars(Tensor)["_rl_array"]
_new, _clear_array = object.__new__, _array_slot.__set__


class Owner(Protocol):
    def flush(self) -> None:
        """Fill each storage that waits for it, or pass that to another owner."""


class Valueless(Tensor):
    """A plain tensor, as far as `__class__` and `isinstance` tell."""

    __slots__ = ()
    _rl_pending = True

    @property
    def __class__(self) -> type:
        return Tensor

    @__class__.setter
    def __class__(self, cls: type) -> None:
        self._rl_recast(cls)

    def _rl_recast(self, cls: type) -> None:
        self._rl_array  # noqa: B018 (which computes it)
        _set_class(self, cls)


class Deferred(Valueless):
    __slots__ = ()

    @property
    def _rl_array(self) -> Any:
        storage: Any = self._rl_storage
        settle(storage)
        if type(self) in DEFERRED:  # another thread made it as its storage was being filled
            _fill(self, storage)
        return _array_slot.__get__(self)

    @_rl_array.setter
    def _rl_array(self, array: Any) -> None:
        _array_slot.__set__(self, array)
        _set_class(self, Tensor)


class Saved(Deferred):
    """What autograd holds in place of a `Deferred`, so that one can tell who wants a value."""

    __slots__ = ()


DEFERRED = frozenset({Deferred, Saved})


class PendingStorage(UntypedStorage):
    __slots__ = ()
    #: Its owner, and the slot that it has there. It lies where the buffer will.
    link: Any = vars(UntypedStorage)["_buffer"]

    @property
    def _buffer(self) -> Any:  # type: ignore[override]
        settle(self)
        return self._buffer


def settle(storage: UntypedStorage) -> None:
    while type(storage) is PendingStorage:
        if type(link := PendingStorage.link.__get__(storage)) is tuple:
            link[0].flush()


def pending_storage(owner: Owner, slot: int, nbytes: int) -> PendingStorage:
    storage = object.__new__(PendingStorage)
    storage.link, storage._nbytes, storage.device = (owner, slot), nbytes, devices.CPU
    storage._resizable, storage._views, storage._prune_at = True, [], PRUNE_AT
    return storage


def pending(
    cls: type[Valueless], storage: Any, shape: Any, strides: Any, offset: int, dtype: Any
) -> Any:
    """A tensor with no array. `strides` must be None if they are the contiguous ones."""
    t = _new(cls)
    t._rl_shape, t._rl_strides, t._rl_offset = shape, strides, offset
    t._rl_dtype, t._rl_storage, t._rl_counter = dtype, storage, [0]
    t._rl_requires_grad = False
    t._rl_edge = t._rl_grad = t._rl_view = t._rl_extras = None
    _clear_array(t, None)
    storage._views.append(weakref.ref(t))
    return t


def as_saved(t: Tensor) -> None:
    _set_class(t, Saved)


def root_of(array: np.ndarray) -> np.ndarray:
    """The array that stands for all of the memory that this one views."""
    while type(array.base) is np.ndarray:
        array = array.base
    return array


def is_private(storage: UntypedStorage) -> bool:
    """Whether memory that came from NumPy, or was shown to it, has no array left but ours."""
    holders = [storage._buffer, *(t._rl_array for t in storage._tensors())]
    holders = [array for array in holders if array is not None]  # a trace's views have none
    box = [root_of(holders[0])]  # type: ignore[arg-type]
    if box[0].base is not None or not box[0].flags.owndata:
        return False
    views = len({id(array) for array in holders if array.base is box[0]})  # type: ignore[union-attr]
    direct = sum(array is box[0] for array in holders)
    return getrefcount(box[0]) == _ONE_HOLDER + views + 2 * direct


_ONE_HOLDER = (lambda box: getrefcount(box[0]))([object()])


def _fill(t: Tensor, storage: UntypedStorage) -> None:
    t._rl_array = storage._array(t._rl_shape, t._rl_strides, t._rl_offset, t._rl_dtype)


def deliver(storage: UntypedStorage, buffer: np.ndarray) -> None:
    PendingStorage.link.__set__(storage, buffer)
    _set_class(storage, UntypedStorage)
    for t in storage._tensors():
        _fill(t, storage)
