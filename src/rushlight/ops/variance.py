"""Variances and standard deviations."""

from __future__ import annotations

import math
import warnings
from typing import Any

from ..core.geometry import Shape
from ..core.op import Composite
from ..core.tensor import Tensor
from .namespace import function, public
from .sums import Dims, numpy_names, reduced_dims
from .vector_norms import vector_norm


def _spread(name: str, x: Tensor, dim: Shape | None, correction: Any, keepdim: bool) -> Any:
    dims, dtype = reduced_dims(x, dim), x.dtype
    if not dtype._differentiable:
        raise RuntimeError(
            f"{name}: std and var only support floating point and complex dtypes, not {dtype}"
        )
    count = math.prod([x._rl_shape[dim] for dim in dims])
    freedom = count - (1 if correction is None else correction)
    if freedom <= 0:
        warnings.warn(
            f"{name}(): degrees of freedom is <= 0. The correction must be less than the number of "
            f"elements reduced, which is {count}.",
            stacklevel=5,
        )
        freedom = 0
    x = x.to(dtype._compute)
    # Far from zero the mean's rounding error can rival the spread. The second pass removes it.
    deviations = x - x.detach().mean(dims, True)
    deviations = deviations - deviations.mean(dims, True)
    if name.startswith("std"):
        spread = vector_norm.apply(deviations, 2, dims, keepdim, None) / math.sqrt(freedom)
    else:
        squares = deviations * deviations.conj()
        spread = (squares.real if dtype.is_complex else squares).sum(dims, keepdim) / freedom
    spread = spread.to(dtype.to_real())
    return (spread, x.mean(dims, keepdim).to(dtype)) if name.endswith("mean") else spread


def _publish(name: str, what: str) -> None:
    with_mean = name.endswith("mean")
    op = Composite(
        f"{name}.correction(Tensor self, int[1]? dim=None, *, Scalar? correction=None, "
        f"bool keepdim=False) -> {'(Tensor, Tensor)' if with_mean else 'Tensor'}",
        lambda *args: _spread(name, *args),
    )

    def form(
        input: Tensor,
        dim: Dims = None,
        unbiased: bool | None = None,
        keepdim: bool = False,
        *,
        correction: float | None = None,
        **aliases: Any,
    ) -> Any:
        dim, keepdim = numpy_names(name, dim, keepdim, aliases)
        if isinstance(dim, bool) and unbiased is None:
            dim, unbiased = None, dim
        if unbiased is not None:
            if correction is not None or not isinstance(unbiased, bool):
                raise TypeError(f"{name}() takes either a bool `unbiased` or a `correction`")
            correction = int(unbiased)
        return op(input, dim, correction, keepdim)

    form.__name__ = form.__qualname__ = name
    form.__doc__ = (
        f"The {what} over `dim`. Squares are divided by their count less `correction` (1)."
    )
    (function() if with_mean else public(out=True))(form)


_publish("var", "variance")
_publish("std", "standard deviation")
_publish("var_mean", "variance and mean")
_publish("std_mean", "standard deviation and mean")
