"""The ops under quantized tensors. PyTorch lacks them, so it runs their formulas."""

import numpy as np
from op_table import Case

import rushlight
import rushlight.quant

CODES = np.array([[3, -7, 0, 127], [-128, 5, 9, 1], [2, 2, -4, 60]], np.int8)
SCALES = np.array([[1, 2], [4, 1], [2, 8]], np.float32) / 256
VALUES = CODES * SCALES.astype(np.float64).repeat(2, 1)


def parts(m):
    return m.tensor(CODES), m.tensor(SCALES), None


def layer(m, x, bias):
    if m is not rushlight:
        return x @ m.tensor(VALUES).to(x.dtype).t() + bias
    return m.ops.rushlight.quantized_matmul(x, *parts(m), bias, True)


def looked_up(m, x):
    index = (x > 0).long() * 2
    if m is not rushlight:
        return m.tensor(VALUES).to(x.dtype)[index] * x[..., None]
    return m.ops.rushlight.dequantize(*parts(m), index, x.dtype) * x[..., None]


FLOATS = ("float32", "float64", "bfloat16")
CASES = [
    Case(
        "quantized_matmul",
        layer,
        [[(2, 4), (3,)], [(4,), (3,)], [(2, 2, 4), (3,)], [(0, 4), (3,)]],
        lambda x, bias: x @ VALUES.T + bias,
        strides=False,
        dtypes=FLOATS,
    ),
    Case(
        "dequantize",
        looked_up,
        [(2, 3), ()],
        lambda x: VALUES[(x > 0) * 2] * x[..., None],
        strides=False,
        dtypes=FLOATS,
    ),
]
