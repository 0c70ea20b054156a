"""Sizes that reach the blocked and compiled forms, against NumPy in double precision."""

import numpy as np
import pytest

import rushlight as torch
from rushlight import linalg

every_dtype = pytest.mark.parametrize("dtype", ["float32", "float64", "complex64"])


def noise(dtype, *shape, seed=0):
    real, imaginary = np.random.default_rng([seed, *shape]).standard_normal((2, *shape))
    return torch.tensor((real + 1j * imaginary if "complex" in dtype else real).astype(dtype))


def regular(dtype, *shape):
    """Well-conditioned, and in need of pivoting."""
    return (noise(dtype, *shape) / (4 * shape[-1] ** 0.5) + 2 * torch.eye(shape[-1])).flip(-2)


def wide(t):
    return t.numpy().astype(np.promote_types(t.numpy().dtype, np.float64))


def check(actual, expected):
    expected = wide(expected) if isinstance(expected, torch.Tensor) else expected
    margin = 200 * torch.finfo(actual.dtype).eps * np.abs(expected).max()
    np.testing.assert_allclose(wide(actual), expected, rtol=0, atol=margin, strict=True)


@every_dtype
@pytest.mark.parametrize("size", [1, 3, 4])
def test_large_batches_of_tiny_matrices(dtype, size):
    a, b = regular(dtype, 3, 400, size, size), noise(dtype, 400, size, 2)
    check(a @ b, wide(a) @ wide(b))
    check(linalg.inv(a), np.linalg.inv(wide(a)))
    check(linalg.solve(a, b), np.linalg.solve(wide(a), wide(b)))
    check(linalg.det(a), np.linalg.det(wide(a)))
    a[1, 7, :, -1] = 0
    assert linalg.det(a)[1, 7] == 0
    info = linalg.inv_ex(a).info
    assert (info[1, 7], info.sum()) == (size, size)
    with pytest.raises(linalg.LinAlgError, match="Batch element 407"):
        linalg.solve(a, b)


@pytest.mark.parametrize("shape,dim", [((1200, 3), 1), ((3, 1200), 0), ((40, 3, 40), 1)])
def test_cross(shape, dim):
    a, b = noise("float32", *shape), noise("float32", *shape, seed=1)
    check(linalg.cross(a, b, dim=dim), np.cross(wide(a), wide(b), axis=dim))


@every_dtype
@pytest.mark.parametrize("upper,unit", [(True, False), (False, False), (False, True)])
@pytest.mark.parametrize("shapes", [[(150, 150), (2, 150, 37)], [(2, 1, 70, 70), (3, 70, 5)]])
def test_triangular_systems_read_one_triangle(dtype, upper, unit, shapes):
    a, b = regular(dtype, *shapes[0]).flip(-2), noise(dtype, *shapes[1])
    strict = a.triu(1) if upper else a.tril(-1)
    triangle = strict + (torch.eye(a.shape[-1]) if unit else a.triu().tril())
    a = a.where((strict if unit else triangle) != 0, torch.tensor(float("nan")))
    x = linalg.solve_triangular(a, b, upper=upper, unitriangular=unit)
    check(x, np.linalg.solve(wide(triangle), wide(b)))


@every_dtype
@pytest.mark.parametrize("shape", [(150, 150), (2, 90, 41), (41, 130), (300, 7, 7)])
def test_lu_and_qr_rebuild_the_matrix(dtype, shape):
    a = noise(dtype, *shape)
    a[..., 5] = 0
    p, lower, upper = linalg.lu(a)
    check(p @ lower @ upper, a)
    assert lower.abs().max() <= (2**0.5 if a.is_complex() else 1)
    assert (linalg.lu_factor_ex(a).info == 6).all()
    for mode in ("reduced", "complete"):
        q, r = linalg.qr(a, mode)
        check(q @ r.triu(), a)
        check(q.mH @ q, torch.eye(q.shape[-1], dtype=a.dtype).expand(*shape[:-2], -1, -1))
    check(linalg.qr(a, "r").R, np.linalg.qr(wide(a), "r"))
    check(torch.ormqr(*torch.geqrf(a), r), a)


@every_dtype
def test_a_long_inner_product(dtype):
    a, b = noise(dtype, 300_001), noise(dtype, 300_001, 2)
    b[:, 0] += a.conj()
    check(a @ b[:, 0], np.asarray(wide(a) @ wide(b)[:, 0]))


def test_qr_of_entries_whose_squares_overflow():
    a = noise("float32", 80, 40)
    check(linalg.qr(a * 2.0**80).Q, linalg.qr(a).Q)


@every_dtype
def test_determinants(dtype):
    a = regular(dtype, 2, 51, 51) / 2
    check(linalg.det(a), np.linalg.det(wide(a)))
    for ours, expected in zip(linalg.slogdet(a * 100), np.linalg.slogdet(wide(a * 100))):
        check(ours, expected)


@every_dtype
def test_least_squares_with_a_repeated_column(dtype):
    a, b = noise(dtype, 300, 40), noise(dtype, 300, 3)
    a[:, 7] = a[:, 3]
    fit = linalg.lstsq(a, b, driver="gelsd")
    expected = np.linalg.lstsq(wide(a), wide(b))[0]
    assert fit.rank == 39
    check(fit.solution, expected)
    check(fit.residuals, (abs(wide(a) @ expected - wide(b)) ** 2).sum(0))


@pytest.mark.parametrize("p", [0, 1, 1.5, 2, float("inf")])
def test_distances_and_their_gradients(p):
    a, b = noise("float64", 2, 45, 19), noise("float64", 70, 19)
    b[3] = a[0, 5]
    inputs = a.requires_grad_(), b.requires_grad_()
    ours = torch.cdist(a, b, p, "donot_use_mm_for_euclid_dist")
    expected = linalg.vector_norm(a[:, :, None] - b, p, -1)
    check(ours.detach(), expected.detach())
    seed = noise("float64", *ours.shape)
    for pair in zip(*(torch.autograd.grad(t, inputs, seed) for t in (ours, expected))):
        check(*pair)


def test_distances_spread_nan():
    a = noise("float32", 64, 16)
    a[3, 5] = float("nan")
    for p in (1, 2, float("inf")):
        assert torch.cdist(a, a, p).isnan().sum() == 127
