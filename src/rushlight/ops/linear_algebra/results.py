"""The named tuples that factorizations return, which `return_types` offers too."""

from ..return_types import _define

geqrf = _define("geqrf", "a tau")
linalg_cholesky_ex = _define("linalg_cholesky_ex", "L info")
linalg_eig = _define("linalg_eig", "eigenvalues eigenvectors")
linalg_eigh = _define("linalg_eigh", "eigenvalues eigenvectors")
linalg_inv_ex = _define("linalg_inv_ex", "inverse info")
linalg_ldl_factor = _define("linalg_ldl_factor", "LD pivots")
linalg_ldl_factor_ex = _define("linalg_ldl_factor_ex", "LD pivots info")
linalg_lstsq = _define("linalg_lstsq", "solution residuals rank singular_values")
linalg_lu = _define("linalg_lu", "P L U")
linalg_lu_factor = _define("linalg_lu_factor", "LU pivots")
linalg_lu_factor_ex = _define("linalg_lu_factor_ex", "LU pivots info")
linalg_qr = _define("linalg_qr", "Q R")
linalg_slogdet = _define("linalg_slogdet", "sign logabsdet")
linalg_solve_ex = _define("linalg_solve_ex", "result info")
linalg_svd = _define("linalg_svd", "U S Vh")
lu_unpack = _define("lu_unpack", "P L U")
qr = _define("qr", "Q R")
slogdet = _define("slogdet", "sign logabsdet")
svd = _define("svd", "U S V")
triangular_solve = _define("triangular_solve", "solution cloned_coefficient")
