import numpy as np
from op_table import Case

CUBE = [(3, 4, 5)]
ROWS, PAIRS = [2, 0, 2], [[0, -1], [1, 1]]
MASK = [True, False, True]
SPOTS = [[2, 0, 1], [0, 1, 0]]


def get(name, key, **options):
    """`x[key]`, for a key that means the same to NumPy."""
    return Case(f"getitem-{name}", lambda m, a: a[key], CUBE, lambda a: a[key], **options)


def put(name, key, shape, **options):
    def assign(target, values):
        target[key] = values
        return target

    return Case(
        f"setitem-{name}",
        lambda m, a, b: assign(a.clone(), b),
        [[CUBE[0], shape]],
        lambda a, b: assign(a.copy(), b),
        **options,
    )


def fill(m, a):
    out = a.clone()
    out[0, 1], out[m.tensor(MASK), 2], out[..., [0, 3]] = 1, 0, 1
    return out


def write_through(view):
    def call(m, a):
        out = a.contiguous().clone()
        view(out).mul_(3)
        return out

    return call


def dense(a):
    return a.contiguous().clone()


CASES = [
    get("int", -1),
    get("slice", np.s_[1:]),
    get("basic", np.s_[1, None, ..., 1::2]),
    get("ellipsis", ...),
    get("true", True),
    get("false", np.s_[:, False]),
    get("list", ROWS),
    get("empty", np.s_[:, []]),
    get("middle", np.s_[:, PAIRS]),
    get("adjacent", np.s_[:, PAIRS, [0, 4]]),
    get("apart", np.s_[PAIRS, 1:, [0, 4]]),
    get("mask", MASK, static=False),
    get("mask-2d", np.s_[:, np.arange(20).reshape(4, 5) % 3 == 0], static=False),
    Case("getitem-int-between", lambda m, a: a[0, :, ROWS], CUBE, lambda a: a[0][:, ROWS]),
    put("int", 1, (5,)),
    put("slice", np.s_[:, 1:3], (1, 1, 2, 1)),
    put("list", np.s_[:, [3, 0]], (2, 5)),
    put("apart", np.s_[[0, 2], :, [1, 1]], (2, 4)),
    put("mask", MASK, (2, 1, 5), static=False),
    put("mask-scalar", MASK, ()),
    Case("setitem-numbers", fill, CUBE),
    Case(
        "index_put",
        lambda m, a, b: a.index_put([m.tensor(ROWS), m.tensor([1, 0, 1])], b, accumulate=True),
        [[CUBE[0], (3, 5)], [(3, 2), ()]],
    ),
    Case(
        "nonzero",
        lambda m, a: (a > 0).nonzero(),
        [(2, 3), (), (0, 2)],
        lambda a: np.argwhere(a > 0),
        batches=False,
        static=False,
        strides=False,
        dtypes=("float32",),
    ),
    Case(
        "masked_select",
        lambda m, a: a.masked_select(m.tensor(MASK)),
        [(2, 3), ()],
        static=False,
    ),
    Case("index_select", lambda m, a: a.index_select(-2, m.tensor(ROWS)), [*CUBE, (3, 2)]),
    Case("index_select-scalar", lambda m, a: a.index_select(0, m.tensor(0)), [(2, 3), ()]),
    Case(
        "index_add",
        lambda m, a, b: a.index_add(1, m.tensor(ROWS), b, alpha=2),
        [[(2, 4), (2, 3)]],
    ),
    Case(
        "index_add_",
        lambda m, a, b: a.clone().index_add_(0, m.tensor(ROWS), b),
        [[(4, 2), (3, 2)]],
    ),
    Case("index_copy", lambda m, a, b: a.index_copy(1, m.tensor([3, 0]), b), [[(2, 4), (2, 2)]]),
    Case(
        "index_fill",
        lambda m, a, b: a.index_fill(-1, m.tensor([0, 0]), b),
        [[(2, 4), ()], [(), ()]],
    ),
    Case("index_fill_", lambda m, a: a.clone().index_fill_(0, m.tensor([-1]), 1), [(3, 2), ()]),
    Case("gather", lambda m, a: a.gather(1, m.tensor(SPOTS)), [(3, 4)]),
    Case("gather-scalar", lambda m, a: a.gather(0, m.tensor(0)), [(3,), ()]),
    Case("scatter", lambda m, a, b: a.scatter(0, m.tensor(SPOTS), b), [[(3, 4), (2, 3)]]),
    Case("scatter_", lambda m, a: a.clone().scatter_(0, m.tensor(SPOTS), 1), [(3, 4)]),
    Case("scatter_add", lambda m, a, b: a.scatter_add(1, m.tensor(SPOTS), b), [[(3, 4), (2, 3)]]),
    Case(
        "scatter_add_",
        lambda m, a, b: a.clone().scatter_add_(1, m.tensor(SPOTS), b),
        [[(3, 4), (2, 3)]],
    ),
    Case(
        "take_along_dim",
        lambda m, a: a.take_along_dim(m.tensor([[0, -1]]), 1),
        [(3, 4)],
        lambda a: a[:, [0, -1]],
    ),
    Case("as_strided", lambda m, a: dense(a).as_strided((2, 2), (1, 5), 2), [(3, 4)]),
    Case("as_strided-overlap", lambda m, a: dense(a)[1:].as_strided((3, 3), (2, 1)), [(3, 4)]),
    Case("as_strided-write", write_through(lambda a: a.as_strided((2, 2), (5, 2), 1)), [(3, 4)]),
    Case(
        "as_strided_scatter",
        lambda m, a, b: dense(a).as_strided_scatter(b, (2, 2), (1, 5)),
        [[(3, 4), (2, 2)]],
        # PyTorch's gradient for `a` keeps the overwritten elements and drops the others.
        dtypes=("float32", "bfloat16", "int64", "bool"),
    ),
    Case("unfold", lambda m, a: a.unfold(1, 3, 1), [(2, 5), (2, 3, 0)]),
    Case("unfold-scalar", lambda m, a: a.unfold(0, 1, 2), [(), (5,)]),
    Case("unfold-write", write_through(lambda a: a.unfold(1, 2, 3)), [(2, 5)]),
    Case("diagonal", lambda m, a: a.diagonal(1, 2, 0), CUBE, lambda a: a.diagonal(1, 2, 0)),
    Case("diagonal-write", write_through(lambda a: a.diagonal(-1)), [(3, 4)]),
    Case(
        "diagonal_scatter",
        lambda m, a, b: a.diagonal_scatter(b, 1),
        [[(3, 3), (2,)]],
        strides=False,
    ),
    Case("diag", lambda m, a: a.diag(-1), [(3, 4), (3,)], lambda a: np.diag(a, -1)),
    Case("flip", lambda m, a: a.flip(0, -1), CUBE, lambda a: a[::-1, :, ::-1]),
    Case("roll", lambda m, a: a.roll((1, -7), (0, 2)), CUBE, lambda a: np.roll(a, (1, -7), (0, 2))),
    Case("roll-flat", lambda m, a: a.roll(2), [(2, 3), (), (0,)], lambda a: np.roll(a, 2)),
    Case("repeat", lambda m, a: a.repeat(2, 1, 3), [(2, 3), ()], lambda a: np.tile(a, (2, 1, 3))),
    Case("tril", lambda m, a: a.tril(-1), CUBE, lambda a: np.tril(a, -1)),
    Case("triu", lambda m, a: a.triu(1), CUBE, lambda a: np.triu(a, 1)),
    Case("constant_pad_nd", lambda m, a: m.constant_pad_nd(a, (1, -2, 0, 2), 1), CUBE),
    Case(
        "broadcast_tensors",
        lambda m, a, b: m.broadcast_tensors(a, b),
        [[(2, 1), (3,)]],
        lambda a, b: tuple(np.broadcast_arrays(a, b)),
    ),
]
