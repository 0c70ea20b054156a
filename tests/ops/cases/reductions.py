import math

import numpy as np
from op_table import Case

# Few bits make ties, whose order PyTorch leaves open.
DISTINCT = ("float32", "float64")
FLOATS = (*DISTINCT, "bfloat16")
# PyTorch refuses to locate the extremes of bools, and we do not.
ORDERED = (*FLOATS, "int64", "complex128")


def softmax(a, axis):
    return np.exp(a) / np.exp(a).sum(axis, keepdims=True)


def extremes(name):
    find, locate = getattr(np, name), getattr(np, f"arg{name}")
    return [
        Case(name, lambda m, a: getattr(m, name)(a), [(2, 3), ()], find),
        Case(
            f"{name}-dim",
            lambda m, a: getattr(m, name)(a, 0),
            [(3, 2), (4,)],
            lambda a: (find(a, 0), locate(a, 0)),
        ),
        Case(f"{name}-keepdim", lambda m, a: getattr(m, name)(a, -1, True), [(2, 3), (), (0, 2)]),
        Case(f"{name}-other", lambda m, a, b: getattr(m, name)(a, b), [[(2, 3), (3,)]]),
        Case(
            f"a{name}-dims",
            lambda m, a: getattr(m, f"a{name}")(a, (0, -1)),
            [(2, 3, 4)],
            lambda a: find(a, (0, -1)),
        ),
        Case(
            f"arg{name}",
            lambda m, a: getattr(m, f"arg{name}")(a),
            [(2, 3), ()],
            locate,
            dtypes=ORDERED,
        ),
        Case(
            f"arg{name}-dim",
            lambda m, a: getattr(m, f"arg{name}")(a, 0, True),
            [(3, 2), ()],
            dtypes=ORDERED,
        ),
    ]


def vector_norm(order):
    return Case(
        f"vector_norm-{order}",
        lambda m, a: m.linalg.vector_norm(a, order, -1),
        [(2, 3), (4,)],
        lambda a: np.linalg.norm(a, order, -1),
    )


CASES = [
    Case("softmax", lambda m, a: a.softmax(0), [(3, 2), (4,)], lambda a: softmax(a, 0)),
    Case("softmax-last", lambda m, a: a.softmax(-1), [(2, 3), (), (2, 0)], dtypes=FLOATS),
    Case(
        "log_softmax", lambda m, a: a.log_softmax(1), [(2, 3, 2)], lambda a: np.log(softmax(a, 1))
    ),
    Case("log_softmax-last", lambda m, a: a.log_softmax(-1), [(2, 3), (), (0, 2)], dtypes=FLOATS),
    Case(
        "softmax_backward",
        lambda m, g, y: m.ops.aten._softmax_backward_data(g, y, 0, y.dtype),
        [[(3, 2), (3, 2)]],
        lambda g, y: y * (g - (g * y).sum(0)),
    ),
    Case(
        "log_softmax_backward",
        lambda m, g, y: m.ops.aten._log_softmax_backward_data(g, y, 0, y.dtype),
        [[(3, 2), (3, 2)]],
        lambda g, y: g - np.exp(y) * g.sum(0),
    ),
    Case(
        "logsumexp", lambda m, a: a.logsumexp(0), [(3, 2), (4,)], lambda a: np.log(np.exp(a).sum(0))
    ),
    Case("logsumexp-keepdim", lambda m, a: a.logsumexp(-1, True), [(2, 3), ()]),
    Case("logsumexp-empty", lambda m, a: a.logsumexp(1), [(2, 0)], smooth=False),
    *extremes("max"),
    *extremes("min"),
    Case("all", lambda m, a: (a > 0).all(0), [(2, 3), (0, 2)], lambda a: (a > 0).all(0)),
    Case("any", lambda m, a: a.any(), [(2, 3), (), (0, 2)], np.any),
    *map(vector_norm, (2, 1, 0, 3, 0.5, -1, math.inf, -math.inf)),
    Case("norm", lambda m, a: a.norm(), [(2, 3), (), (0, 2)], np.linalg.norm),
    Case("norm-frobenius", lambda m, a: m.linalg.norm(a, "fro", (0, 2), True), [(2, 3, 2)]),
    Case("var", lambda m, a: a.var(), [(2, 3)], lambda a: a.var(ddof=1)),
    Case(
        "var_mean", lambda m, a: m.var_mean(a, 0, False), [(3, 2)], lambda a: (a.var(0), a.mean(0))
    ),
    Case("std", lambda m, a: a.std(1, correction=2), [(2, 4)], lambda a: a.std(1, ddof=2)),
    Case("std_mean", lambda m, a: m.std_mean(a, (0, 2), keepdim=True), [(2, 3, 2)]),
    Case("prod", lambda m, a: a.prod(), [(2, 3), (), (0, 2)], np.prod),
    Case("prod-dim", lambda m, a: a.prod(0, True), [(5, 2), ()]),
    Case("cumsum", lambda m, a: a.cumsum(0), [(3, 2), (0, 2)], lambda a: a.cumsum(0)),
    Case("cumsum-last", lambda m, a: a.cumsum(-1), [(2, 3), ()]),
    Case(
        "count_nonzero", lambda m, a: (a > 0).count_nonzero(1), [(2, 3)], lambda a: (a > 0).sum(1)
    ),
    Case("trace", lambda m, a: a.trace(), [(2, 3), (3, 3)], np.trace),
    Case(
        "sort",
        lambda m, a: a.sort(dim=0, stable=True),
        [(4, 2)],
        lambda a: (np.sort(a, 0), a.argsort(0)),
    ),
    Case(
        "sort-descending", lambda m, a: a.sort(descending=True, stable=True), [(2, 4), (), (2, 0)]
    ),
    Case("argsort", lambda m, a: a.argsort(stable=True), [(2, 4)], np.argsort),
    Case(
        "topk",
        lambda m, a: a.topk(2),
        [(2, 4), (70,)],
        lambda a: (-np.sort(-a)[..., :2], (-a).argsort()[..., :2]),
        dtypes=DISTINCT,
    ),
    Case("topk-smallest", lambda m, a: a.topk(1, 0, False), [(3, 2), (), (70,)], dtypes=DISTINCT),
]
