"""Products, solvers and factorizations. The cubic ones are at sizes that take milliseconds."""

from inputs import noise

FLAT = 1 << 20


def definite(m, *shape):
    a = noise(m, *shape)
    return a @ a.mT / shape[-1] + m.eye(shape[-1])


def triangular(m):
    a, b = definite(m, 512, 512), noise(m, 512, 512)
    return lambda: m.linalg.solve_triangular(a, b, upper=False), ()


CASES = {
    "mm": lambda m: (m.mm, (noise(m), noise(m, seed=1))),
    "bmm": lambda m: (m.bmm, (noise(m, 64, 128, 128), noise(m, 64, 128, 128, seed=1))),
    "bmm_3x3": lambda m: (m.bmm, (noise(m, 100_000, 3, 3), noise(m, 100_000, 3, 3, seed=1))),
    "mv": lambda m: (m.mv, (noise(m), noise(m, 1024))),
    "dot": lambda m: (m.dot, (noise(m, FLAT), noise(m, FLAT, seed=1))),
    "outer": lambda m: (m.outer, (noise(m, 1024), noise(m, 1024, seed=1))),
    "baddbmm": lambda m: (m.baddbmm, [noise(m, 64, 128, 128, seed=n) for n in range(3)]),
    "einsum_attention": lambda m: (
        m.einsum,
        ("bqhd,bkhd->bhqk", noise(m, 8, 128, 8, 64), noise(m, 8, 128, 8, 64, seed=1)),
    ),
    "einsum_rows": lambda m: (m.einsum, ("bi,bi->b", noise(m, 16384, 64), noise(m, 16384, 64))),
    "cross": lambda m: (m.linalg.cross, (noise(m, 350_000, 3), noise(m, 350_000, 3, seed=1))),
    "cdist": lambda m: (m.cdist, (noise(m, 1024, 64), noise(m, 1024, 64, seed=1))),
    "cdist_1": lambda m: (m.cdist, (noise(m, 512, 64), noise(m, 512, 64, seed=1), 1)),
    "cov": lambda m: (m.cov, (noise(m, 128, 8192),)),
    "norm": lambda m: (m.linalg.norm, (noise(m),)),
    "norm_rows": lambda m: (m.linalg.norm, (noise(m), None, 1)),
    "inv": lambda m: (m.linalg.inv, (definite(m, 512, 512),)),
    "inv_3x3": lambda m: (m.linalg.inv, (definite(m, 20_000, 3, 3),)),
    "solve": lambda m: (m.linalg.solve, (definite(m, 1024, 1024), noise(m, 1024, 8))),
    "solve_triangular": triangular,
    "det_3x3": lambda m: (m.linalg.det, (noise(m, 20_000, 3, 3),)),
    "slogdet": lambda m: (m.linalg.slogdet, (noise(m, 512, 512),)),
    "cholesky": lambda m: (m.linalg.cholesky, (definite(m, 1024, 1024),)),
    "lu_factor": lambda m: (m.linalg.lu_factor, (noise(m, 512, 512),)),
    "qr": lambda m: (m.linalg.qr, (noise(m, 1024, 256),)),
    "svd": lambda m: (m.linalg.svd, (noise(m, 256, 256),)),
    "eigh": lambda m: (m.linalg.eigh, (definite(m, 256, 256),)),
    "lstsq": lambda m: (m.linalg.lstsq, (noise(m, 4096, 64), noise(m, 4096, 4))),
    "matrix_exp": lambda m: (m.matrix_exp, (noise(m, 256, 256) / 16,)),
}
