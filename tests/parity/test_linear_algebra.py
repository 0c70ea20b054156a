"""The composites of linear algebra beside PyTorch: results, gradients, `out=` and refusals."""

import math

import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
M, V, B = (3, 3), (3,), (2, 3, 3)

#: A function's name, then its arguments, in which a tuple is a tensor's shape and a dict keywords.
CALLS = [
    ("addbmm", V, B, B, {"beta": 2, "alpha": 3}), ("baddbmm", M, B, B, {"beta": 0}),
    ("addmv", (), M, V, {"alpha": -1}), ("addr", M, V, V, {"beta": 0.5}), ("vdot", V, V),
    ("inner", B, (4, 3)), ("inner", (), M), ("kron", (2, 3), B), ("cross", (3, 2, 3), (3, 2, 3)),
    ("tensordot", B, M), ("tensordot", B, B, [[0, 2], [0, 1]]), ("tensordot", V, M, 0),
    ("chain_matmul", (2, 3), M, (3, 1)), ("dist", M, V, 3), ("renorm", B, 2, 1, 2.0),
    ("cov", (3, 7)), ("cov", (7,), {"correction": 0}), ("corrcoef", (3, 7)), ("adjoint", B),
    ("cdist", (2, 30, 3), M), ("cdist", M, (4, 3), 1), ("inverse", B), ("pinverse", (2, 3)),
    ("det", B), ("slogdet", B), ("matrix_power", B, 5), ("matrix_power", M, -2),
    ("matrix_exp", B), ("norm", B, "nuc", [0, 2], True), ("orgqr", (4, 3), (2,)),
    ("ormqr", M, V, (2, 3), False, True), ("triangular_solve", B, M, False, True),
    ("nuclear_norm", M, True), ("frobenius_norm", B, [0, 2]), ("mv", M, V), ("matmul", V, M),
    ("lu", (3, 2)), ("qr", (2, 3)), ("linalg.vecdot", B, V), ("linalg.vander", (2, 3), {"N": 4}),
    ("linalg.diagonal", B), ("linalg.matmul", B, V), ("linalg.solve", B, (2, 3)),
    ("linalg.solve_ex", M, (2, 1, 3), {"left": False}), ("linalg.lu", B), ("linalg.svdvals", B),
    ("linalg.tensorinv", (6, 2, 3), 1), ("linalg.tensorsolve", (2, 6, 3), (6,), [0, 2]),
    ("linalg.matrix_rank", B, {"atol": 1.0}), ("linalg.pinv", B, {"rtol": 1e-3}),
    ("linalg.inv", (0, 0)), ("linalg.det", (2, 0, 0)), ("linalg.lu", (0, 3)),
    *(("linalg.norm", B, ord, [2, 0]) for ord in ("fro", "nuc", 1, -1, 2, -2, math.inf, -math.inf)),
    *(("linalg.cond", B, p) for p in (None, -2)),
]  # fmt: skip
REFUSED = [
    ("addmv", (4,), M, V), ("addbmm", M, B, (3, 3, 3)), ("baddbmm", V, B, (2, 2, 3)),
    ("addr", M, M, V),
    ("inner", V, (2,)), ("tensordot", B, (2, 2)), ("tensordot", M, M, -1), ("cross", (2,), (2,)),
    ("cdist", V, M), ("cdist", M, (3, 2)), ("cdist", M, M, -1),
    ("cdist", M, M, 2, "fast"),
    ("renorm", M, 0, 0, 1), ("renorm", M, 2, 2, 1), ("cov", B), ("pca_lowrank", M, 4),
    ("chain_matmul", V, M), ("symeig", M), ("norm", B, "nuc"), ("orgqr", (2, 3), (2,)),
    ("linalg.inv", (2, 3)), ("linalg.inv", V), ("linalg.det", 1.0), ("linalg.solve", M, (2, 2)),
    ("linalg.solve", M, V, {"left": False}), ("linalg.solve_triangular", M, V, {"upper": True}),
    ("linalg.solve_triangular", M, M), ("linalg.qr", M, "raw"), ("linalg.eigh", M, "X"),
    ("linalg.svd", M, {"driver": "gesvd"}), ("linalg.lstsq", M, (2, 2)), ("linalg.cond", M, 3),
    ("linalg.lstsq", M, M, {"driver": "x"}), ("linalg.matrix_norm", M, 3), ("linalg.norm", B, 1),
    ("linalg.matrix_norm", M, 1, [0, 0]), ("linalg.norm", V, "fro"), ("linalg.tensorinv", B),
    ("linalg.matrix_power", M, 0.5), ("linalg.vander", V, {"N": 1}), ("linalg.cholesky", M),
]  # fmt: skip


def prepare(m, row, dtype="float64"):
    name, *given = row
    keywords = given.pop() if isinstance(given[-1], dict) else {}
    rng = np.random.default_rng(0)

    def tensor(shape):
        real, imaginary = rng.standard_normal((2, *shape))
        return m.tensor(np.array(real + 1j * imaginary if dtype == "complex128" else real))

    function = getattr(m.linalg if "." in name else m, name.removeprefix("linalg."))
    return function, [tensor(arg) if type(arg) is tuple else arg for arg in given], keywords


def as_tuple(result):
    return tuple(result) if isinstance(result, tuple) else (result,)


def with_gradients(m, row, dtype):
    function, args, keywords = prepare(m, row, dtype)
    inputs = [arg.requires_grad_() for arg in args if isinstance(arg, m.Tensor)]
    results = as_tuple(function(*args, **keywords))
    tracked = [t for t in results[: 1 if row[0] == "triangular_solve" else None] if t.requires_grad]
    seeds = [t.detach() + 1 for t in tracked]
    return results + (m.autograd.grad(tracked, inputs, seeds) if tracked else ())


@pytest.mark.parametrize("row", CALLS, ids=str)
def test_results_and_gradients(row):
    for dtype in ("float64",) if row[0] == "cdist" else ("float64", "complex128"):
        ours, theirs = (with_gradients(m, row, dtype) for m in (rushlight, torch))
        assert [str(t.dtype) for t in ours] == [str(t.dtype) for t in theirs]
        assert_close(ours, theirs, 1e-8)


@pytest.mark.parametrize("row", CALLS, ids=str)
def test_out_is_taken_wherever_pytorch_takes_it(row):
    def written(m):
        function, args, keywords = prepare(m, row)
        out = tuple(t.new_empty(0) for t in as_tuple(function(*args, **keywords)))
        function(*args, **keywords, out=out if len(out) > 1 else out[0])
        return out

    try:
        expected = written(torch)
    except TypeError:
        pytest.skip("PyTorch has no out= here")
    assert_close(written(rushlight), expected, 1e-8)


@pytest.mark.parametrize("row", REFUSED, ids=str)
def test_refusals(row):
    def refusal(m):
        function, args, keywords = prepare(m, row)
        with pytest.raises((RuntimeError, TypeError, ValueError, IndexError)) as caught:
            function(*args, **keywords)
        return caught.type.__name__.lstrip("_")

    assert refusal(rushlight) == refusal(torch)


@pytest.mark.parametrize("row", [("svd_lowrank", (9, 14), 3), ("pca_lowrank", (14, 9), 3)], ids=str)
def test_low_rank_estimates_follow_the_seed(row):
    def estimate(m):
        function, args, _ = prepare(m, row)
        m.manual_seed(0)
        u, s, v = function(*args)
        return s, u * s @ v.mT

    assert_close(estimate(rushlight), estimate(torch), 1e-8)


def test_linalg_has_every_name():
    theirs = {name for name in dir(torch.linalg) if name[0] != "_"} - {"common_notes"}
    assert set(rushlight.linalg.__all__) == theirs
