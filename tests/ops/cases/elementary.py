import math

import numpy as np
from op_table import Case

from .arithmetic import ONE, POSITIVE, TWO, written

ANYWHERE, UNIT = (-2, 2), (-0.9, 0.9)
SPANS = {
    **dict.fromkeys(["exp", "expm1", "sin", "cos", "atan", "sinh", "cosh", "tanh"], ANYWHERE),
    **dict.fromkeys(["log", "log1p", "log2", "log10"], POSITIVE),
    **dict.fromkeys(["tan", "asin", "acos"], UNIT),
}
REAL = ("float32", "float64", "bfloat16", "int64", "bool")


def from_math(name):
    return np.vectorize(getattr(math, name), otypes=[float])


def on(name):
    return lambda m, a: getattr(m, name)(a)


def polygammas(m, a):
    # PyTorch's trigamma is good to only nine digits, so the orders start above it.
    return m.polygamma(2, a), a.polygamma(3), (a * 1.0).polygamma_(4)


CASES = [
    *(Case(name, on(name), ONE, getattr(np, name), span) for name, span in SPANS.items()),
    *(Case(name, on(name), ONE, from_math(name)) for name in ("erf", "erfc", "lgamma")),
    Case("digamma", on("digamma"), ONE, span=POSITIVE),
    Case("polygamma", polygammas, ONE, span=POSITIVE),
    Case("atan2", lambda m, a, b: m.atan2(a, b), TWO, np.atan2, dtypes=REAL),
    Case("tanh_", written("tanh_"), ONE, np.tanh),
    Case("sigmoid", lambda m, a: a.sigmoid(), ONE, lambda a: 1 / (1 + np.exp(-a))),
    Case("relu", lambda m, a: a.relu(), ONE, lambda a: np.maximum(a, 0)),
]
