"""Conversions between dtypes, where NumPy's differ from PyTorch's."""

from __future__ import annotations

from functools import cache

import numpy as np

from ..jit import loader
from ..jit.elements import ELEMENTS


@cache
def compiled(dtype: np.dtype) -> bool:
    """Whether kernels can read and write this dtype. Asking loads LLVM, so test sizes first."""
    return dtype.name in ELEMENTS and loader.available()


@cache
def compiled_float(dtype: np.dtype) -> bool:
    """`compiled`, for a kernel that takes only real floats."""
    return "float" in dtype.name and compiled(dtype)


@cache
def is_complex(dtype: np.dtype) -> bool:
    return dtype.name.startswith("complex")


@cache
def _bridge(dtype: np.dtype) -> np.dtype | None:
    """The NumPy dtype through which one of ml_dtypes' converts."""
    if dtype.isbuiltin != 2:
        return None
    return np.dtype(np.complex64 if is_complex(dtype) else np.float32)


def assign(out: np.ndarray, values: np.ndarray) -> None:
    """`out[...] = values`, converting as PyTorch does."""
    source, target = values.dtype, out.dtype
    if source != target:
        if (wider := _bridge(source)) is not None:
            values = values.astype(wider)
        if is_complex(source) and not is_complex(target) and target.kind != "b":
            values = values.real
        narrow = target.kind in "iu" and target.itemsize < 8 and target != np.int32
        if narrow and values.dtype.kind == "f":
            values = values.astype(np.int64)  # so that a value out of range wraps round
        elif (wider := _bridge(target)) is not None:
            values = values.astype(wider, copy=False)
            if target.name == "float8_e4m3fn":  # it has no infinity, so it saturates
                values = np.clip(values, -448, 448)
            elif target.name == "float8_e8m0fnu":  # it has no sign and no zero
                magnitudes = np.abs(values)
                out[...] = magnitudes
                out[np.broadcast_to(magnitudes <= 2.0**-127, out.shape)] = 2.0**-127
                return
    out[...] = values


def cast(values: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """`values` in `dtype`: the same array if it is already."""
    if values.dtype == dtype:
        return values
    out = np.empty_like(values, dtype)
    assign(out, values)
    return out


def from_number(number: complex, dtype: np.dtype) -> np.ndarray:
    """A Python number as a 0-dim array. An integer out of range wraps round."""
    return cast(np.array(number), dtype)


def widened(values: np.ndarray) -> np.ndarray:
    """`values` in the dtype that arithmetic on them runs in, which differs for narrow floats."""
    dtype = values.dtype
    if dtype.char == "e":
        return values.astype(np.float32)
    return values.astype(_bridge(dtype)) if dtype.isbuiltin == 2 else values
