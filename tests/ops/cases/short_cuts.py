from op_table import Case

LAYERS = [
    [(3, 4), (2, 4), (2,)],
    [(2, 3, 4), (5, 4), (5,)],
    [(4,), (2, 4), (2,)],
    [(0, 4), (2, 4), (2,)],
]


def classified(reduction, **options):
    def call(m, x):
        labels = m.arange(x.shape[0]) % x.shape[1]
        return m.nn.functional.cross_entropy(
            x, labels, ignore_index=3, reduction=reduction, **options
        )

    return call


FLOATS = ("float32", "float64")
CASES = [
    Case(
        "affine",
        lambda m, *t: m.nn.functional.linear(*t),
        LAYERS,
        lambda x, w, b: x @ w.T + b,
        dtypes=FLOATS,
    ),
    Case("affine-unbiased", lambda m, x, w: m.nn.functional.linear(x, w), [[(3, 4), (2, 4)]]),
    Case("class_loss-mean", classified("mean"), [(20, 19)], dtypes=FLOATS),
    Case("class_loss-smoothed", classified("none", label_smoothing=0.1), [(16, 17)], dtypes=FLOATS),
    Case("class_loss-sum", classified("sum"), [(40, 7)], dtypes=FLOATS),
]
