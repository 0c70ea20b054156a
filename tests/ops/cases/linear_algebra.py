"""Each operand is made well-conditioned, and each result free of arbitrary signs and order."""

import numpy as np
from op_table import Case

import rushlight.linalg  # noqa: F401 (its primitives load on first use)

SQUARE, WIDE, TALL, SYSTEM = [(3, 3)], [(2, 3)], [(3, 2)], [[(2, 2), (2, 2, 3)]]


def case(name, call, shapes, reference=None, **fields):
    fields = {"dtypes": ("float32", "float64", "complex128"), "strides": False, **fields}
    return Case(name, call, shapes, reference, **fields)


def spread(m, a):
    """A matrix near one whose singular values and eigenvalues are 1, 2, ..."""
    steps = m.ones(a.shape[-1], dtype=a.dtype).cumsum(0)
    return a / 16 + m.eye(*a.shape[-2:], dtype=a.dtype) * steps


def hermitian(m, a):
    return spread(m, a + a.mH)


def svd(m, a):
    u, s, vh = m.linalg.svd(spread(m, a), False)
    return s, u @ vh


def eigh(m, a):
    values, vectors = m.linalg.eigh(hermitian(m, a))
    return values, vectors.abs()


def eig(m, a):
    values, vectors = m.linalg.eig(spread(m, a))
    return values.real.sort().values, (vectors * vectors.conj() * values).sum(-1).real


def ldl(m, a, b):
    return m.linalg.ldl_solve(*m.linalg.ldl_factor(spread(m, (a + a.mT).detach())), b.detach())


CASES = [
    case(
        "einsum",
        lambda m, *t: m.einsum("...ij,...kjl,ll->k...i", *t),
        [[(2, 2, 3), (1, 2, 3, 2), (2, 2)]],
        lambda *t: np.einsum("...ij,...kjl,ll->k...i", *t),
    ),
    case("cdist", lambda m, a, b: m.cdist(a, b, 3), [[(2, 2, 3), (3, 3)]], dtypes=("float64",)),
    case("cross", lambda m, a, b: m.linalg.cross(a, b), [[(2, 3), (1, 3)]], np.cross),
    case("inv", lambda m, a: m.linalg.inv(spread(m, a)), SQUARE, strides=True),
    case("solve", lambda m, a, b: m.linalg.solve(spread(m, a), b), SYSTEM),
    case(
        "solve_triangular",
        lambda m, a, b: m.linalg.solve_triangular(spread(m, a), b.mT, upper=False, left=False),
        SYSTEM,
    ),
    case("det", lambda m, a: m.linalg.det(a), SQUARE, np.linalg.det),
    case("slogdet", lambda m, a: m.linalg.slogdet(spread(m, a)), SQUARE),
    case("cholesky", lambda m, a: m.linalg.cholesky(hermitian(m, a)), SQUARE, strides=True),
    case("lu_factor", lambda m, a: m.linalg.lu_factor(spread(m, a).flip(-2)), WIDE + TALL),
    case("qr", lambda m, a: m.linalg.qr(spread(m, a)), WIDE + TALL),
    case("svd", svd, WIDE + TALL),
    case("eigh", eigh, SQUARE),
    case("eig", eig, SQUARE),
    case("pinv", lambda m, a: m.linalg.pinv(spread(m, a)), WIDE),
    case("lstsq", lambda m, a, b: m.linalg.lstsq(spread(m, a), b)[0], [[(3, 2), (3, 1)]]),
    case("matrix_exp", lambda m, a: m.matrix_exp(a / 2), [(2, 2)]),
    # These run only where no derivative is wanted. tests/linalg checks the rules that they have.
    case(
        "spectra",
        lambda m, a: (
            m.linalg.svdvals(a.detach()),
            m.linalg.eigvalsh(a.detach()),
            m.linalg.eigvals(a.detach()).real.sort().values,
        ),
        SQUARE,
        smooth=False,
    ),
    case("geqrf", lambda m, a: m.geqrf(a.detach()), TALL, smooth=False),
    case("ldl", ldl, SYSTEM, smooth=False),
]
