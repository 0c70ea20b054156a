"""Linear algebra: vector norms, and the Frobenius norm."""

from __future__ import annotations

from typing import Any

from .core import dtypes
from .core.tensor import Tensor
from .ops import vector_norms
from .ops.namespace import publish_module, write_out
from .ops.sums import Dims, numpy_names

__all__ = ["norm", "vector_norm"]


def vector_norm(
    x: Tensor,
    ord: float = 2,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """`sum(|x| ** ord) ** (1 / ord)` over `dim`, or over everything.

    An `ord` of `inf` or `-inf` gives the largest or smallest `|x|`, and 0 counts the nonzeros.
    """
    dim, keepdim = numpy_names("vector_norm", dim, keepdim, aliases)
    result: Tensor = vector_norms.vector_norm(x, ord, dim, keepdim, dtype)
    return result if out is None else write_out("vector_norm", out, result)


def norm(
    input: Tensor,
    ord: float | str | None = None,
    dim: Dims = None,
    keepdim: bool = False,
    *,
    dtype: dtypes.dtype | None = None,
    out: Tensor | None = None,
    **aliases: Any,
) -> Tensor:
    """A vector norm over one dimension, or the Frobenius norm over two.

    Without `ord` and `dim`, it is the 2-norm of all the elements.
    """
    dim, keepdim = numpy_names("norm", dim, keepdim, aliases)
    if dim is None:
        count = input.ndim
        if ord is not None and count not in (1, 2):
            raise RuntimeError(
                "linalg.norm: If dim is not specified but ord is, the input must be 1D or 2D. "
                f"Got {count}D."
            )
    else:
        count = len(dim) if isinstance(dim, tuple | list) else 1
        if count not in (1, 2):
            raise RuntimeError(
                f"linalg.norm: If dim is specified, it must be of length 1 or 2. Got {dim}"
            )
    if isinstance(ord, str) and (count != 2 or ord not in ("fro", "nuc")):
        raise RuntimeError(f"linalg.norm: Order {ord} not supported over {count} dimension(s)")
    if count == 2 and ord not in (None, "fro"):
        raise vector_norms.refuse_matrix_norm("linalg.norm", ord)
    order = 2 if ord is None or isinstance(ord, str) else ord
    return vector_norm(input, order, dim, keepdim, dtype=dtype, out=out)


publish_module(__name__)
