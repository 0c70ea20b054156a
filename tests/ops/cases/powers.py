import numpy as np
from op_table import Case

from .arithmetic import ONE, POSITIVE, TWO, written

CASES = [
    Case("pow", lambda m, a, b: a**b, TWO, np.power, POSITIVE),
    *(
        Case(f"pow-{n}", lambda m, a, n=n: a**n, ONE[:2], lambda a, n=n: a**n, POSITIVE)
        for n in (0, 1, 2, 3, 0.5, -0.5, -1, -2, 1.7)
    ),
    Case("pow-of-number", lambda m, a: 3**a, ONE, lambda a: 3**a, strides=False),
    Case("pow_", written("pow_", 2), ONE, np.square),
    Case("square_", written("square_"), ONE, np.square),
    Case("square", lambda m, a: a.square(), ONE, np.square),
]
