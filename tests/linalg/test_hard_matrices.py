"""Singular, indefinite and non-finite matrices, and what needs no SciPy."""

import math
import pickle
import sys

import pytest

import rushlight as torch
from rushlight import linalg
from rushlight.func import grad, jacfwd, jacrev, jvp, vmap

RANK_ONE = torch.tensor([[1.0, 2], [2, 4]])


def noise(*shape, dtype=torch.float64):
    return torch.randn(shape, dtype=dtype, generator=torch.Generator().manual_seed(sum(shape)))


@pytest.mark.parametrize(
    "call,phrase",
    [
        (linalg.inv, "diagonal element 2 is zero"),
        (lambda a: linalg.solve(a, torch.ones(2)), "input matrix is singular"),
        (linalg.cholesky, "leading minor of order 2 is not positive-definite"),
        (linalg.lu_factor, r"U\[2,2\] is zero"),
        (linalg.ldl_factor, r"D\[2,2\] is zero"),
    ],
)
def test_a_failure_names_the_matrix(call, phrase):
    batch = torch.stack([torch.eye(2), RANK_ONE])
    for run in (call, vmap(call)):
        with pytest.raises(linalg.LinAlgError, match=f"Batch element 1.*{phrase}"):
            run(batch)


@pytest.mark.parametrize("call", [linalg.inv_ex, linalg.cholesky_ex, linalg.lu_factor_ex])
def test_the_ex_forms_keep_the_sound_matrices(call):
    result = call(torch.stack([torch.eye(2), RANK_ONE]))
    assert result.info.tolist() == [0, 2]
    assert result[0][0].equal(torch.eye(2))
    assert type(pickle.loads(pickle.dumps(result))) is type(result)
    with pytest.raises(linalg.LinAlgError):
        call(RANK_ONE, check_errors=True)


@pytest.mark.parametrize("bad", [math.nan, math.inf])
def test_non_finite_entries_never_hang(bad):
    a = noise(5, 5)
    a[2, 1] = bad
    refusing = linalg.svd, linalg.svdvals, linalg.eig, linalg.eigh, linalg.pinv, linalg.matrix_rank
    for call in (*refusing, lambda a: linalg.lstsq(a, noise(5, 1))):
        with pytest.raises(linalg.LinAlgError, match="non-finite"):
            call(a)
    assert linalg.matrix_exp(a).isnan().all()
    fitted = linalg.lstsq(noise(5, 3), a).solution
    assert fitted.isnan().any(0).tolist() == [False, True, False, False, False]


def test_a_zero_on_the_diagonal_spoils_only_the_rows_after_it():
    x = linalg.solve_triangular(torch.tensor([[2.0, 0], [1, 0]]), torch.ones(2, 1), upper=False)
    assert x.flatten().tolist() == [0.5, math.inf]


def triple_product(a):
    return (a[0] * linalg.cross(a[1], a[2])).sum()


@pytest.mark.parametrize("zeroed", [0, 1, 2, 3])
def test_a_determinant_has_two_derivatives_at_any_rank(zeroed):
    a = noise(3, 3)
    a[:zeroed] = 0
    for derivative in (jacrev, jacfwd, lambda f: jacfwd(jacrev(f)), lambda f: jacrev(jacrev(f))):
        assert derivative(linalg.det)(a).allclose(derivative(triple_product)(a))


def test_third_derivative_of_a_determinant():
    third = [jacrev(jacfwd(jacrev(f)))(torch.eye(3).double()) for f in (linalg.det, triple_product)]
    assert third[0].allclose(third[1])


@pytest.mark.parametrize("name", ["svdvals", "eigvalsh", "eigvals"])
def test_the_ops_that_skip_the_vectors_have_the_same_derivatives(name):
    a, direction = noise(3, 3) + noise(3, 3).T, noise(1, 3, 3)[0]
    forms = getattr(torch.ops.aten, f"linalg_{name}").default, getattr(linalg, name)
    gradients = [grad(lambda a, f=f: f(a).sin().abs().sum())(a) for f in forms]
    tangents = [jvp(f, (a,), (direction,))[1] for f in forms]
    assert gradients[0].allclose(gradients[1])
    assert tangents[0].allclose(tangents[1])


def test_what_pytorch_refuses_on_the_cpu():
    a = noise(3, 3)
    p, lower, upper = linalg.lu(a, pivot=False)
    assert p.numel() == 0
    assert (lower @ upper).allclose(a)
    gradients = [grad(lambda a, m=m: linalg.qr(a, m).R.sum())(a) for m in ("r", "reduced")]
    assert gradients[0].equal(gradients[1])


def test_a_missing_derivative_is_an_error():
    for call in (torch.geqrf, linalg.ldl_factor, lambda a: linalg.qr(a[:, :2], "complete")):
        with pytest.raises(RuntimeError, match=r"not (implemented|differentiable)"):
            call(noise(3, 3).requires_grad_())[0].sum().backward()


@pytest.mark.parametrize("pivots", [[0, 1, 2], [1, 2, 4], [1, 2, -3], [-1, 2, -3], [-(2**31)] * 3])
def test_pivots_are_checked_before_they_index(pivots):
    a, pivots = noise(3, 3), torch.tensor(pivots, dtype=torch.int32)
    for call in (linalg.lu_solve, linalg.ldl_solve, lambda a, p, _: torch.lu_unpack(a, p)):
        with pytest.raises(RuntimeError, match="pivots"):
            call(a, pivots, a)


def test_only_ldl_needs_scipy(monkeypatch):
    for name in ("scipy", "scipy.linalg"):
        monkeypatch.setitem(sys.modules, name, None)
    a = (noise(3, 3) @ noise(3, 3).T).requires_grad_()
    names = "inv", "det", "cholesky", "qr", "svd", "eigh", "eig", "pinv", "lu_factor", "matrix_exp"
    for name in names:
        result = getattr(linalg, name)(a)
        (result[0] if isinstance(result, tuple) else result).abs().sum().backward()
    (linalg.solve(a, a) + linalg.lstsq(a, a).solution).sum().backward()
    assert a.grad.isfinite().all()
    with pytest.raises(ImportError, match=r"rushlight\[scipy\]"):
        linalg.ldl_factor(a)


def test_condition_numbers_by_the_inverse():
    batch = torch.stack([torch.tensor([[2.0, 0], [0, 8]]), RANK_ONE])
    assert linalg.cond(batch, 1).tolist() == [4, math.inf]
    assert grad(linalg.cond)(batch[0], math.inf).diagonal().tolist() == [-2, 0.5]
