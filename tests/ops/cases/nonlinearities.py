import numpy as np
from op_table import Case

from .arithmetic import ONE, TWO
from .elementary import from_math

FLOATS = ("float32", "float64", "bfloat16")


def aten(name, *extra, **options):
    return lambda m, *tensors: getattr(m.ops.aten, name)(*tensors, *extra, **options)


def gelu_by_tanh(a):
    return a / 2 * (1 + np.tanh((2 / np.pi) ** 0.5 * (a + 0.044715 * a**3)))


def softplus(a):
    return np.where(2 * a > 3, a, np.logaddexp(0, 2 * a) / 2)


CASES = [
    Case("gelu", aten("gelu"), ONE, lambda a: a / 2 * (1 + from_math("erf")(a / 2**0.5))),
    Case("gelu-tanh", aten("gelu", approximate="tanh"), ONE, gelu_by_tanh),
    Case("silu", aten("silu"), ONE, lambda a: a / (1 + np.exp(-a)), dtypes=FLOATS),
    Case("leaky_relu", aten("leaky_relu", 0.2), ONE, lambda a: np.maximum(a, 0.2 * a)),
    Case("softplus", aten("softplus", 2, 3), ONE, softplus),
    Case("gelu_backward", aten("gelu_backward"), TWO[:1], dtypes=FLOATS),
    Case("silu_backward", aten("silu_backward"), TWO[:1], dtypes=("float32",)),
    Case("leaky_relu_backward", aten("leaky_relu_backward", 0.2, False), TWO[:1], dtypes=FLOATS),
    Case("softplus_backward", aten("softplus_backward", 2, 3), TWO[:1], dtypes=FLOATS),
]
