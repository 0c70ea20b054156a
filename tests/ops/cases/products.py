import numpy as np
from op_table import Case

MATMULS = [
    [(2, 3), (3, 4)], [(3,), (3,)], [(2, 3), (3,)], [(3,), (2, 3, 2)], [(2, 2, 3), (3, 2)],
    [(2, 1, 2, 3), (2, 3, 2)], [(2, 0), (0, 3)],
]  # fmt: skip
ADDMM = [[(4,), (2, 3), (3, 4)], [(2, 1), (2, 3), (3, 4)]]

CASES = [
    Case("sum", lambda m, a: a.sum(), [(2, 3), (), (0, 2)], np.sum),
    Case("sum-dims", lambda m, a: a.sum((0, -1)), [(2, 3, 4)], lambda a: a.sum((0, -1))),
    Case("sum-keepdim", lambda m, a: a.sum(-1, True), [(2, 3), ()]),
    Case("mean", lambda m, a: a.mean(0), [(2, 3), (4,)], lambda a: a.mean(0)),
    Case(
        "sum_to_size",
        lambda m, a: a.sum_to_size(3, 1),
        [(2, 3, 4)],
        lambda a: a.sum((0, 2))[:, None],
    ),
    Case("matmul", lambda m, a, b: a @ b, MATMULS, np.matmul),
    Case("addmm", lambda m, *t: m.addmm(*t), ADDMM, lambda c, a, b: c + a @ b),
    Case(
        "addmm-scaled",
        lambda m, *t: m.addmm(*t, beta=2, alpha=3),
        ADDMM,
        lambda c, a, b: 2 * c + 3 * a @ b,
    ),
]
