import numpy as np
from op_table import Case

FLOATS = ("float32", "float64")
MATRIX, PAIR = [(2, 3)], [[(2, 3), (2, 3)]]


def row(name, *extra, shapes=MATRIX, reference=None, span=(-4, 4), **options):
    def call(m, *tensors):
        return getattr(m.nn.functional, name)(*tensors, *extra, **options)

    return Case(name, call, shapes, reference, span, dtypes=(*FLOATS, "bfloat16"))


def logistic_loss(m, x, target, boost):
    loss = m.nn.functional.binary_cross_entropy_with_logits
    return loss(x, target.sigmoid(), pos_weight=boost, reduction="none")


def ctc(m, x):
    targets, frames, labels = m.tensor([[1, 1], [2, 0]]), m.tensor([3, 2]), m.tensor([2, 1])
    return m.nn.functional.ctc_loss(x.log_softmax(2), targets, frames, labels, reduction="none")


def bags(m, table, scales):
    indices, offsets = m.tensor([0, 2, 2, 1]), m.tensor([0, 0, 3])
    return m.nn.functional.embedding_bag(
        indices, table, offsets, mode="sum", per_sample_weights=scales
    )


CASES = [
    row("elu", 0.7, reference=lambda a: np.where(a > 0, a, 0.7 * np.expm1(a))),
    row("mish", reference=lambda a: a * np.tanh(np.logaddexp(0, a))),
    row("logsigmoid", reference=lambda a: -np.logaddexp(0, -a)),
    row("hardtanh", -1, 2, reference=lambda a: a.clip(-1, 2)),
    row("hardsigmoid", reference=lambda a: (a / 6 + 0.5).clip(0, 1)),
    row("hardswish", reference=lambda a: a * (a / 6 + 0.5).clip(0, 1)),
    row("hardshrink", 2, reference=lambda a: a * (abs(a) > 2)),
    row("softshrink", 2, reference=lambda a: a - a.clip(-2, 2)),
    row("threshold", 1, 9, reference=lambda a: np.where(a > 1, a, 9)),
    row("prelu", shapes=[[(2, 3), (3,)]], reference=lambda a, w: np.where(a > 0, a, a * w)),
    row("glu", 0, reference=lambda a: a[:1] / (1 + np.exp(-a[1:]))),
    row("huber_loss", "none", 1.5, shapes=PAIR),
    row("kl_div", shapes=PAIR, span=(0.1, 1), reduction="none"),
    row("gaussian_nll_loss", shapes=[[(2, 3), (2, 3), (2,)]], span=(0.5, 2)),
    Case("logistic_loss", logistic_loss, [[(2, 3), (2, 3), (3,)]], dtypes=("float32",)),
    Case("ctc_loss", ctc, [(3, 2, 3)], dtypes=FLOATS),
    Case("embedding_bag", bags, [[(3, 2), (4,)]], dtypes=FLOATS),
]
