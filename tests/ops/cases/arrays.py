"""Scans, ranks, searches, histograms and scatters that reduce."""

import numpy as np
from op_table import Case

MATRIX = [(3, 5)]
REAL = ("float32", "float64", "bfloat16", "int64")
FLOAT = ("float32", "float64")
SPOTS = [[2, 0, 0], [0, 0, 1]]
MASK = [[True, False, True], [False, False, True]]


def scatter_reduce(reduce, include_self, dtypes=REAL):
    def call(m, a, b):
        return a.scatter_reduce(1, m.tensor(SPOTS), b, reduce, include_self=include_self)

    return Case(f"scatter_reduce-{reduce}", call, [[(2, 4), (2, 3)]], dtypes=dtypes)


def search(m, a, b):
    ordered = a.sort().values
    return (
        m.searchsorted(ordered, b),
        m.bucketize(b, ordered[0], right=True),
        m.isin(b.contiguous(), a.contiguous()),
    )


CASES = [
    Case("linspace-eye", lambda m, a: a * m.linspace(-1, 2, 5) + m.eye(3, 5), MATRIX, dtypes=FLOAT),
    Case("cumprod", lambda m, a: a.cumprod(-1), [(3, 5), ()]),
    Case(
        "cumprod-zeros",
        lambda m, a: (a - a.detach() * m.tensor([0, 1, 0, 1, 0])).cumprod(1),
        MATRIX,
        smooth=False,
        dtypes=FLOAT,
    ),
    Case(
        "logcumsumexp",
        lambda m, a: a.logcumsumexp(0),
        MATRIX,
        lambda a: np.log(np.exp(a).cumsum(0)),
        dtypes=(*FLOAT, "complex128"),
    ),
    Case("cummax-cummin", lambda m, a: (*a.cummax(1), *a.cummin(0)), MATRIX, dtypes=REAL),
    Case(
        "ranks",
        lambda m, a: (*a.kthvalue(2, 0, True), *a.median(1), *a.nanmedian(0), a.mode().values),
        MATRIX,
        dtypes=FLOAT,
    ),
    Case("median", lambda m, a: (a.median(), a.nanmedian()), MATRIX, dtypes=REAL),
    Case(
        "quantile",
        lambda m, a, q: a.quantile(q.sigmoid(), 1),
        [[(3, 5), (2,)]],
        lambda a, q: np.quantile(a, 1 / (1 + np.exp(-q)), 1),
        strides=False,
        dtypes=FLOAT,
    ),
    Case("nansum", lambda m, a: a.where(a > 0, np.nan).nansum(1), MATRIX, dtypes=FLOAT),
    Case(
        "hash_tensor",
        lambda m, a: a.hash_tensor(1).view(m.int64),
        MATRIX,
        smooth=False,
        dtypes=REAL,
    ),
    Case("search", search, [[(2, 5), (2, 3)]], smooth=False, strides=False, dtypes=FLOAT),
    Case(
        "histograms",
        lambda m, a: (a.detach().histc(4), a.detach().histogram(3, range=(-1, 1)).hist),
        MATRIX,
        smooth=False,
        dtypes=FLOAT,
    ),
    scatter_reduce("prod", True, (*REAL, "complex128")),
    scatter_reduce("amax", False),
    scatter_reduce("mean", False),
    Case(
        "masked_scatter",
        lambda m, a, b: a.masked_scatter(m.tensor(MASK), b),
        [[(2, 3), (4,)]],
        strides=False,
    ),
]
