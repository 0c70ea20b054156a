import numpy as np
from op_table import Case

FLOATS = ("float32", "float64", "bfloat16")
PER_CHANNEL = [[(3, 4, 5), (4,), (4,)], [(2, 4, 3, 2), (4,), (4,)]]


def F(m):
    return m.nn.functional


def standardize(x, axes):
    return (x - x.mean(axes, keepdims=True)) / np.sqrt(x.var(axes, keepdims=True) + 1e-5)


def affine(unit, w, b):
    shape = (-1,) + (1,) * (unit.ndim - 2)
    return unit * w.reshape(shape) + b.reshape(shape)


def tracked(m, x, w, b):
    mean, var = x.new_zeros(4), x.new_ones(4)
    return F(m).batch_norm(x, mean, var, w, b, True, 0.25)


def evaluated(m, x, w, b):
    mean = m.linspace(-1, 1, 4, dtype=x.dtype)
    return F(m).batch_norm(x, mean, mean * mean + 0.5, w, b)


def channels_last(m, x, w, b):
    w = w.contiguous()  # PyTorch's backward ignores its strides in this layout
    return F(m).batch_norm(x.contiguous(memory_format=m.channels_last), None, None, w, b, True)


def with_statistics(m, x, w, b):
    x, w, b = (t.contiguous() for t in (x, w, b))  # PyTorch's op ignores the vectors' strides
    return m.native_group_norm(x, w, b, len(x), 4, x.shape[2:].numel(), 2, 1e-5)


def batch_reference(x, w, b):
    return affine(standardize(x, (0, *range(2, x.ndim))), w, b)


CASES = [
    Case(
        "batch_norm", tracked, [*PER_CHANNEL, [(5, 4), (4,), (4,)]], batch_reference, dtypes=FLOATS
    ),
    Case("batch_norm-last", channels_last, PER_CHANNEL[1:], batch_reference, dtypes=FLOATS),
    Case("batch_norm-eval", evaluated, PER_CHANNEL, dtypes=FLOATS),
    Case(
        "instance_norm",
        lambda m, x, w, b: F(m).instance_norm(x, weight=w, bias=b),
        PER_CHANNEL,
        lambda x, w, b: affine(standardize(x, tuple(range(2, x.ndim))), w, b),
        dtypes=FLOATS,
    ),
    Case(
        "group_norm",
        lambda m, x, w, b: F(m).group_norm(x, 2, w, b),
        PER_CHANNEL,
        lambda x, w, b: affine(standardize(x.reshape(len(x), 2, -1), 2).reshape(x.shape), w, b),
        dtypes=FLOATS,
    ),
    Case("native_group_norm", with_statistics, PER_CHANNEL, dtypes=FLOATS),
    Case(
        "layer_norm",
        lambda m, x, w, b: F(m).layer_norm(x, (2, 5), w, b),
        [[(3, 2, 5), (2, 5), (2, 5)], [(0, 2, 5), (2, 5), (2, 5)]],
        lambda x, w, b: standardize(x, (1, 2)) * w + b,
        dtypes=FLOATS,
    ),
    Case(
        "rms_norm",
        lambda m, x, w: F(m).rms_norm(x, (5,), w, 1e-5),
        [[(3, 5), (5,)]],
        lambda x, w: x / np.sqrt((x * x).mean(-1, keepdims=True) + 1e-5) * w,
        dtypes=FLOATS,
        strides=False,
    ),
]
