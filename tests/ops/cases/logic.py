import operator

import numpy as np
from op_table import Case

from .arithmetic import ONE, TWO, written

TESTS = ("isnan", "isinf", "isfinite", "isposinf", "isneginf")
BITWISE = (operator.and_, operator.or_, operator.xor, operator.lshift, operator.rshift)
REAL = ("float32", "float64", "bfloat16", "int64", "bool")


def spoiled(m, a):
    """With infinities and NaN in place of some elements."""
    a = m.where(a > 1, np.inf, m.where(a < -1, -np.inf, a))
    return m.where(abs(a) < 0.4, np.nan, a)


def whole(t):
    return (t * 3).long()


CASES = [
    *(
        Case(name, lambda m, a, name=name: getattr(m, name)(spoiled(m, a)), ONE,
             lambda a, name=name: getattr(np, name)(spoiled(np, a)), dtypes=REAL)
        for name in TESTS
    ),
    *(
        Case(name, lambda m, a, b, name=name: getattr(m, name)(a, b.real > 0), TWO,
             lambda a, b, name=name: getattr(np, name)(a, b > 0))
        for name in ("logical_and", "logical_or", "logical_xor")
    ),
    Case("logical_not", lambda m, a: m.logical_not(a), ONE, np.logical_not),
    Case("bitwise_not", lambda m, a: (~whole(a), ~(a > 0)), ONE, dtypes=REAL),
    *(
        Case(f"bitwise-{f.__name__}",
             lambda m, a, b, f=f: (f(whole(a), whole(b)), f(whole(a), 2),
                                   getattr(m, name_of(f))(5, whole(b))),
             TWO, dtypes=REAL)
        for f in BITWISE
    ),
    Case("isclose", lambda m, a, b: m.isclose(a, b, 0.3, 0.5), TWO,
         lambda a, b: np.isclose(a, b, 0.3, 0.5), strides=False),
    Case("nan_to_num", lambda m, a: spoiled(m, a).nan_to_num(1, 2, 3), ONE,
         lambda a: np.nan_to_num(spoiled(np, a), nan=1, posinf=2, neginf=3), dtypes=REAL),
    Case("nan_to_num_", written("nan_to_num_"), ONE, np.copy),
]  # fmt: skip


def name_of(f):
    shifts = {"lshift": "left_shift", "rshift": "right_shift"}
    return "bitwise_" + shifts.get(f.__name__, f.__name__.rstrip("_"))
