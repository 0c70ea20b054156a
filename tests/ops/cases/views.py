import numpy as np
from op_table import Case

CUBE = [(2, 3, 4)]


def write_through_views(m, x, y):
    z = x * 1
    row = z.select(0, 1)
    z.t().narrow(0, 1, 2).mul_(y)
    row.exp_()
    return z, row


CASES = [
    Case("view", lambda m, a: a.contiguous().view(-1, 2), CUBE, lambda a: a.reshape(-1, 2)),
    Case("reshape", lambda m, a: a.reshape(4, 6), CUBE, lambda a: a.reshape(4, 6)),
    Case("flatten", lambda m, a: a.flatten(1), CUBE, lambda a: a.reshape(2, 12)),
    Case("permute", lambda m, a: a.permute(2, 0, -2), CUBE, lambda a: a.transpose(2, 0, 1)),
    Case("transpose", lambda m, a: a.transpose(0, -1), [*CUBE, (), (3,)], np.transpose),
    Case("t", lambda m, a: a.t(), [(2, 3), (3,), ()], np.transpose),
    Case("movedim", lambda m, a: a.movedim(0, -1), CUBE, lambda a: np.moveaxis(a, 0, -1)),
    Case("unsqueeze", lambda m, a: a.unsqueeze(-1), [(2, 3), ()], lambda a: a[..., None]),
    Case("squeeze", lambda m, a: a.squeeze(), [(1, 3, 1), (2,), ()], np.squeeze),
    Case("expand", lambda m, a: a.expand(2, 3, 4), [(3, 1), ()], lambda a: a + np.zeros(CUBE[0])),
    Case("select", lambda m, a: a.select(1, -1), CUBE, lambda a: a[:, -1]),
    Case("narrow", lambda m, a: a.narrow(2, 1, 2), CUBE, lambda a: a[:, :, 1:3]),
    Case("unbind", lambda m, a: a.unbind(1), CUBE, lambda a: tuple(a.swapaxes(0, 1))),
    Case("split", lambda m, a: a.split(3, -1), CUBE, lambda a: (a[..., :3], a[..., 3:])),
    Case("detach", lambda m, a: a.detach(), CUBE, lambda a: a, smooth=False),
    Case("view-dtype", lambda m, a: a.double().view(m.int64), CUBE, dtypes=("float64",)),
    Case(
        "select_scatter", lambda m, a, b: a.select_scatter(b, 1, 2), [[(2, 3), (2,)]], strides=False
    ),
    Case(
        "slice_scatter",
        lambda m, a, b: a.slice_scatter(b, 1, 0, 3, 2),
        [[(2, 3), (2, 2)]],
        strides=False,
    ),
    Case("write-through-views", write_through_views, [[(2, 3), (2, 2)]]),
    Case("cat", lambda m, *t: m.cat(t, -1), [[(2, 3), (2, 1)]], lambda *t: np.concatenate(t, -1)),
    Case(
        "stack",
        lambda m, *t: m.stack(t, -1),
        [[(2, 3), (2, 3)], [(), ()]],
        lambda *t: np.stack(t, -1),
    ),
]
