import numpy as np
from op_table import Case

from .arithmetic import ONE, TWO, written
from .elementary import REAL, on

# PyTorch cannot differentiate floor_divide, and rounds bfloat16 quotients before their floor.
EXACT = ("float32", "float64", "int64")
UNDIFFERENTIATED = ("float32", "int64")


def divided(mode):
    return lambda m, a, b: m.div(a, b, rounding_mode=mode)


CASES = [
    *(Case(name, on(name), ONE, getattr(np, name)) for name in ("floor", "ceil", "trunc", "round")),
    Case("frac", on("frac"), ONE, lambda a: np.modf(a)[0]),
    Case("round-decimals", lambda m, a: a.round(decimals=1), ONE, lambda a: a.round(1)),
    Case("round-tens", lambda m, a: (a * 50).round(decimals=-1), ONE, lambda a: (a * 50).round(-1)),
    Case("div-floor", divided("floor"), TWO, np.floor_divide, dtypes=EXACT),
    Case("div-trunc", divided("trunc"), TWO, lambda a, b: np.trunc(a / b), dtypes=EXACT),
    Case("div_-floor", written("div_", 3, rounding_mode="floor"), ONE, lambda a: a // 3),
    Case("floor_divide", lambda m, a, b: a // b, TWO, np.floor_divide, dtypes=UNDIFFERENTIATED),
    Case("remainder", lambda m, a, b: a % b, TWO, np.remainder, dtypes=REAL),
    Case("remainder-number", lambda m, a: a % -0.75, ONE, lambda a: a % -0.75, dtypes=REAL),
    Case("remainder-of-number", lambda m, a: 3 % a, ONE, lambda a: 3 % a, dtypes=UNDIFFERENTIATED),
    Case("fmod", lambda m, a, b: (a.fmod(b), a.fmod(1)), TWO, dtypes=REAL),
    Case("rsub", lambda m, a, b: (m.rsub(a, b, alpha=2), m.rsub(a, 3)), TWO),
]
