"""DLPack capsules to and from arrays of any of our dtypes.

NumPy makes and consumes the capsules, and so manages their lifetimes. It refuses the dtypes that
it lacks, so those pass through it as unsigned integers, and the capsule's dtype field is rewritten.
"""

from __future__ import annotations

import ctypes
from types import SimpleNamespace
from typing import Any

import numpy as np

from . import dtypes

#: DLPack's `kDLCPU`, and the index of the only such device.
CPU = (1, 0)
#: The newest version of the protocol that we read.
VERSION = (1, 0)

_UNSIGNED = 1
#: The `DLDataTypeCode` of each dtype that NumPy lacks.
_CODES = {
    dtypes.bfloat16: 4, dtypes.complex32: 5, dtypes.float8_e4m3fn: 10, dtypes.float8_e4m3fnuz: 11,
    dtypes.float8_e5m2: 12, dtypes.float8_e5m2fnuz: 13, dtypes.float8_e8m0fnu: 14,
}  # fmt: skip
_DTYPES = {(code, 8 * dtype.itemsize): dtype for dtype, code in _CODES.items()}
_LEGACY, _VERSIONED = b"dltensor", b"dltensor_versioned"


class _Head(ctypes.Structure):
    """A `DLTensor`, as far as its dtype."""

    _fields_ = (
        ("data", ctypes.c_void_p), ("device_type", ctypes.c_int32), ("device_id", ctypes.c_int32),
        ("ndim", ctypes.c_int32), ("code", ctypes.c_uint8), ("bits", ctypes.c_uint8),
    )  # fmt: skip


class _Versioned(ctypes.Structure):
    """A `DLManagedTensorVersioned`."""

    _fields_ = (
        ("major", ctypes.c_uint32), ("minor", ctypes.c_uint32), ("manager", ctypes.c_void_p),
        ("deleter", ctypes.c_void_p), ("flags", ctypes.c_uint64), ("head", _Head),
    )  # fmt: skip


def _capsule_function(name: str, result: Any) -> Any:
    # A prototype of our own, since the attributes of `pythonapi` are shared with other libraries.
    return ctypes.PYFUNCTYPE(result, ctypes.py_object, ctypes.c_char_p)((name, ctypes.pythonapi))


_is_named = _capsule_function("PyCapsule_IsValid", ctypes.c_int)
_pointer = _capsule_function("PyCapsule_GetPointer", ctypes.c_void_p)


def _head_of(capsule: Any) -> Any:
    if _is_named(capsule, _LEGACY):
        return _Head.from_address(_pointer(capsule, _LEGACY))
    if not _is_named(capsule, _VERSIONED):
        raise RuntimeError(
            f"from_dlpack received an invalid capsule ({type(capsule).__name__}). "
            "A DLPack capsule can be consumed only once."
        )
    managed = _Versioned.from_address(_pointer(capsule, _VERSIONED))
    if managed.major > VERSION[0]:
        raise BufferError(f"from_dlpack: unsupported DLPack version {managed.major}")
    return managed.head


def to_capsule(array: np.ndarray, max_version: tuple[int, int] | None) -> Any:
    """A capsule that keeps `array` alive."""
    code = _CODES.get(dtypes.from_numpy(array.dtype))
    if code is None:
        return array.__dlpack__(max_version=max_version)
    capsule = array.view(f"u{array.itemsize}").__dlpack__(max_version=max_version)
    _head_of(capsule).code = code
    return capsule


def from_capsule(capsule: Any) -> np.ndarray:
    """An array on a capsule's memory. This consumes the capsule."""
    head, is_legacy = _head_of(capsule), _is_named(capsule, _LEGACY)
    code, dtype = head.code, _DTYPES.get((head.code, head.bits))
    producer: Any = SimpleNamespace(__dlpack__=lambda **_: capsule)
    if dtype is not None:
        head.code = _UNSIGNED
    try:
        array = np.from_dlpack(producer)
    except Exception:
        if _is_named(capsule, _LEGACY) or _is_named(capsule, _VERSIONED):
            head.code = code
        raise
    head.code = code  # the producer's deleter may read it
    if is_legacy and not array.size:
        array = array.copy()
    elif is_legacy:
        # These capsules have no read-only flag. NumPy assumes the worst, but their producers
        # export only memory that may be written.
        interface = {**array.__array_interface__, "data": (array.ctypes.data, False)}
        array = np.asarray(SimpleNamespace(__array_interface__=interface, owner=array))
    return array if dtype is None else array.view(dtype._numpy)
