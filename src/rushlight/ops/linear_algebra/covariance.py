"""Covariance and correlation matrices."""

from __future__ import annotations

import warnings
from typing import Any

from ...core import dtypes
from ...core.promotion import common_dtype, floating
from ...core.tensor import Tensor
from ..checks import require
from ..namespace import FUNCTIONS, public
from .matrices import check_tensors, in_full_precision, real_part


def _checked_weights(name: str, weights: Tensor | None, count: int) -> Tensor | None:
    if weights is None:
        return None
    check_tensors("cov", **{name: weights})
    if weights.ndim > 1:
        problem = f"have one or fewer dimensions but got {weights.ndim}"
    elif name == "fweights" and weights.dtype._differentiable:
        problem = f"have integral dtype but got {weights.dtype._label}"
    elif name == "aweights" and not weights.is_floating_point():
        problem = f"have floating point dtype but got {weights.dtype._label}"
    elif weights.numel() != count:
        problem = f"have the same numel as there are observations, {count}, not {weights.numel()}"
    else:
        return require(weights, ~(weights < 0), f"cov(): {name} cannot be negative")
    raise RuntimeError(f"cov(): expected {name} to {problem}")


def _variables(name: str, input: Tensor) -> Tensor:
    """One row for each variable, in an inexact dtype."""
    check_tensors(name, input=input)
    if input.ndim > 2:
        raise RuntimeError(
            f"{name}(): expected input to have two or fewer dimensions but got {input.ndim}"
        )
    if input.dtype is dtypes.bool_:
        raise RuntimeError(f"{name}(): bool dtype is not supported for input")
    return (input if input.ndim == 2 else input.reshape(1, input.numel())).to(floating(input.dtype))


def _covariance(x: Tensor, correction: int, fweights: Any = None, aweights: Any = None) -> Tensor:
    given = [w.to(x.dtype.to_real()) for w in (fweights, aweights) if w is not None]
    if not given:
        if x.shape[1] <= correction:
            warnings.warn("cov(): degrees of freedom is <= 0", stacklevel=2)
        centred = x - x.mean(1, True)
        return centred @ centred.mH / max(x.shape[1] - correction, 0)
    weights = given[0] if len(given) == 1 else given[0] * given[1]
    count = weights.sum()
    count = require(count, count != 0, "cov(): weights sum to zero, can't be normalized")
    centred = x - (x * weights).sum(1, True) / count
    lost = correction if aweights is None else correction * (weights * given[-1]).sum() / count
    return centred @ (centred * weights).mH / (count - lost).clamp_min(0)


@public()
def cov(
    input: Tensor,
    *,
    correction: int = 1,
    fweights: Tensor | None = None,
    aweights: Tensor | None = None,
) -> Tensor:
    """The covariances of the rows. The weights are each column's frequency and importance."""
    x = _variables("cov", input)
    fweights = _checked_weights("fweights", fweights, x.shape[1])
    aweights = _checked_weights("aweights", aweights, x.shape[1])
    x = x if aweights is None else x.to(common_dtype((x, aweights)))
    return in_full_precision(lambda x: _covariance(x, correction, fweights, aweights), x).squeeze()


def _correlation(x: Tensor) -> Tensor:
    c = _covariance(x, 1)
    if c.shape[0] == 1:
        return c / c
    deviations = real_part(c.diagonal()).sqrt()
    c = c / deviations.unsqueeze(1) / deviations
    # Rounding may leave a coefficient just outside its range.
    if c.is_complex():
        return FUNCTIONS["complex"](c.real.clamp(-1, 1), c.imag.clamp(-1, 1))
    return c.clamp(-1, 1)


@public()
def corrcoef(input: Tensor) -> Tensor:
    """The Pearson correlation coefficients of the rows."""
    return in_full_precision(_correlation, _variables("corrcoef", input)).squeeze()
