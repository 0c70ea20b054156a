import operator

import numpy as np
from op_table import Case

from .arithmetic import ONE, TWO

COMPARISONS = [getattr(operator, name) for name in ("eq", "ne", "lt", "le", "gt", "ge")]

CASES = [
    *(Case(f.__name__, lambda m, a, b, f=f: f(a, b), TWO, f) for f in COMPARISONS),
    *(
        Case(f"{f.__name__}-1", lambda m, a, f=f: f(a, 1), ONE, lambda a, f=f: f(a, 1))
        for f in COMPARISONS
    ),
    Case("where", lambda m, a, b: m.where(a > b, a, b), TWO, np.maximum),
    Case(
        "where-number", lambda m, a: m.where(a > 0, a, 0.5), ONE, lambda a: np.where(a > 0, a, 0.5)
    ),
    Case("masked_fill", lambda m, a: a.masked_fill(a > 0, 1), ONE, lambda a: np.where(a > 0, 1, a)),
]
