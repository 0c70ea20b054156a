"""Quantizing a layer's input as it arrives."""

from __future__ import annotations

from ...jit import maths
from ...jit.language import (
    Array,
    Reduction,
    Value,
    float32,
    int32,
    kernel,
    lanes,
    parallel,
)
from .formats import INT8, TINY, Code


def _nearest_code(x: Value, scale: Value, code: Code) -> Value:
    if code is INT8:
        return maths.minimum(maths.maximum(maths.round(x * (1 / scale)), -128.0), 127.0)
    y = maths.minimum(maths.maximum(x / scale, -code.reach), code.reach)
    binade = maths.maximum((y.view(int32) & 0x7F800000).view(float32), code.smallest_normal)
    # Beside this, float32's last place is worth the code's.
    large = binade * (1.5 * 2.0 ** (23 - code.fraction_bits))
    return (y + large) - large


@kernel
def round_rows(out: Array, scales: Array, x: Array, code: Code) -> None:
    """Find each row's scale. `out` gets its codes if it is int8, and otherwise their values."""
    rows, width = x.shape
    for r in parallel(rows, rows * width):
        peak = Reduction(float32, maths.maximum, 0.0, copies=4)
        for c in lanes(width, unroll=4):
            peak.include(abs(x[r, c]))
        scales[r] = scale = maths.maximum(peak.result() / code.reach, TINY)
        for c in lanes(width):
            codes = _nearest_code(x[r, c], scale, code)
            out[r, c] = codes * scale if out.type == float32 else codes.to(int32)
