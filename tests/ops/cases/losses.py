import numpy as np
from op_table import Case

FLOATS = ("float32", "float64")
PAIR, TRIPLE = [[(2, 3)] * 2, [()] * 2], [[(2, 3)] * 3]


def loss(name, call, shapes, reference=None, **options):
    """A case whose `call` takes `nn.functional`."""
    return Case(
        name, lambda m, *t: call(m.nn.functional, *t), shapes, reference, dtypes=FLOATS, **options
    )


def labels(x):
    """Classes that depend on the input, so that vmap batches them too."""
    return x.argmin(0 if x.ndim == 1 else 1)


def class_weights(x):
    return x.new_ones(x.shape[0 if x.ndim == 1 else 1]).cumsum(0)


def class_losses(reduction):
    shapes = [(4, 3), (3,), (2, 3, 2)]
    return [
        loss(
            f"nll_loss-{reduction}",
            lambda f, x: f.nll_loss(x, labels(x), reduction=reduction),
            shapes,
            lambda x: getattr(np, reduction, np.asarray)(-x.min(0 if x.ndim == 1 else 1)),
        ),
        loss(
            f"cross_entropy-weighted-{reduction}",
            lambda f, x: f.cross_entropy(x, labels(x), class_weights(x), reduction=reduction),
            shapes,
        ),
        loss(
            f"cross_entropy-smoothed-{reduction}",
            lambda f, x: f.cross_entropy(
                x, labels(x), class_weights(x), None, 1, None, reduction, label_smoothing=0.2
            ),
            [(12, 3), (4, 3, 3)],
        ),
        loss(
            f"cross_entropy-soft-{reduction}",
            lambda f, x, p: f.cross_entropy(
                x, p, class_weights(x), reduction=reduction, label_smoothing=0.1
            ),
            [[shape] * 2 for shape in shapes],
        ),
    ]


def nll_backward(m, grad, x):
    return m.ops.aten.nll_loss_backward(grad, x, labels(x), class_weights(x), 0, 1, x.new_ones(()))


CASES = [
    *class_losses("mean"),
    *class_losses("sum"),
    *class_losses("none"),
    Case("nll_loss_backward", nll_backward, [[(4,), (4, 3)]], dtypes=FLOATS),
    loss("one_hot", lambda f, x: f.one_hot(labels(x), 4), [(2, 3), (3,)]),
    loss("mse_loss", lambda f, a, b: f.mse_loss(a, b), PAIR, lambda a, b: ((a - b) ** 2).mean()),
    loss("mse_loss-weighted", lambda f, a, b, w: f.mse_loss(a, b, weight=w * w), TRIPLE),
    loss("l1_loss", lambda f, a, b: f.l1_loss(a, b), PAIR, lambda a, b: abs(a - b).mean()),
    loss("smooth_l1_loss", lambda f, a, b: f.smooth_l1_loss(a, b, beta=1.5), PAIR),
    loss("huber_loss", lambda f, a, b, w: f.huber_loss(a, b, "mean", 1.5, w), TRIPLE),
    loss(
        "binary_cross_entropy",
        lambda f, p, t: f.binary_cross_entropy(p, t, reduction="none"),
        PAIR,
        lambda p, t: -t * np.log(p) - (1 - t) * np.log1p(-p),
        span=(0.1, 0.9),
    ),
    loss(
        "binary_cross_entropy_with_logits",
        lambda f, x, t: f.binary_cross_entropy_with_logits(
            x, t, class_weights(x), pos_weight=class_weights(x)
        ),
        PAIR[:1],
    ),
]
