"""Distributions that a covariance matrix gives, and distributions of such matrices."""

from __future__ import annotations

import math
from typing import Any

import rushlight

from .. import linalg
from ..core.tensor import Tensor
from . import constraints
from ._positive import Beta, Chi2
from ._real import LOG_ROOT_TAU
from .distribution import Distribution, Expandable, ExponentialFamily
from .utils import _all_true, _standard_normal, broadcast_all, lazy_property, vec_to_tril_matrix


def _identity(like: Tensor) -> Tensor:
    return rushlight.eye(like.shape[-1], dtype=like.dtype, device=like.device)


def half_log_det(factor: Tensor) -> Tensor:
    """Of the matrix with this Cholesky factor."""
    return factor.diagonal(0, -2, -1).log().sum(-1)


def whitened(factor: Tensor, columns: Tensor) -> Any:
    return linalg.solve_triangular(factor, columns, upper=False)


def _batch_mv(bmat: Tensor, bvec: Tensor) -> Tensor:
    return bvec @ bmat.mT if bmat.ndim == 2 else (bmat @ bvec.unsqueeze(-1)).squeeze(-1)


def _batch_mahalanobis(factor: Tensor, x: Tensor) -> Any:
    """x^T (L L^T)^-1 x. The vectors that share a factor are solved for together."""
    shared = x.ndim - factor.ndim + 1
    if shared <= 0:
        return whitened(factor, x.unsqueeze(-1)).square().sum((-2, -1))
    squares = whitened(factor, x.flatten(0, shared - 1).movedim(0, -1)).square().sum(-2)
    return squares.movedim(-1, 0).unflatten(0, x.shape[:shared])


class _Covariance(Expandable):
    """A distribution that takes a covariance matrix in one of three forms."""

    has_rsample = True
    _FORMS = {
        "covariance_matrix": constraints.positive_definite,
        "precision_matrix": constraints.positive_definite,
        "scale_tril": constraints.lower_cholesky,
    }

    def _one_form(self, *forms: Tensor | None) -> tuple[str, Tensor]:
        given = [(name, form) for name, form in zip(self._FORMS, forms) if form is not None]
        if len(given) != 1:
            raise ValueError(
                "Exactly one of covariance_matrix or precision_matrix or scale_tril may be "
                "specified."
            )
        name, matrix = given[0]
        if matrix.ndim < 2:
            raise ValueError(
                f"{name} must be at least two-dimensional, with optional leading batch dimensions"
            )
        return name, matrix

    def _factorise(self, name: str, matrix: Tensor) -> None:
        if name == "covariance_matrix":
            matrix = linalg.cholesky(matrix)
        elif name == "precision_matrix":  # with rows and columns reversed, its factor is upper
            matrix = whitened(
                linalg.cholesky(matrix.flip(-2, -1)).flip(-2, -1).mT, _identity(matrix)
            )
        self._unbroadcasted_scale_tril = matrix

    def _for_each(self, matrix: Tensor) -> Tensor:
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Tensor:
        return self._for_each(self._unbroadcasted_scale_tril)

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        return self._for_each(self._unbroadcasted_scale_tril @ self._unbroadcasted_scale_tril.mT)

    @lazy_property
    def precision_matrix(self) -> Tensor:
        return self._for_each(self._unbroadcasted_scale_tril.cholesky_inverse())


class MultivariateNormal(_Covariance):
    """Normal vectors with mean `loc`. Give the covariance, its inverse or its Cholesky factor."""

    arg_constraints = {"loc": constraints.real_vector, **_Covariance._FORMS}
    _batched = {"loc": 1, **dict.fromkeys(_Covariance._FORMS, 2)}
    support = constraints.real_vector
    mean = mode = property(lambda self: self.loc)
    variance = property(lambda s: s._unbroadcasted_scale_tril.square().sum(-1).expand(s.loc.shape))

    def __init__(
        self,
        loc: Tensor,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        if loc.ndim < 1:
            raise ValueError("loc must be at least one-dimensional.")
        name, matrix = self._one_form(covariance_matrix, precision_matrix, scale_tril)
        batch = rushlight.broadcast_shapes(loc.shape[:-1], matrix.shape[:-2])
        self.loc = loc.expand(*batch, -1)
        setattr(self, name, matrix.expand(*batch, -1, -1))
        super().__init__(batch, loc.shape[-1:], validate_args)
        self._factorise(name, matrix)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        noise = _standard_normal(
            self._extended_shape(sample_shape), self.loc.dtype, self.loc.device
        )
        return self.loc + _batch_mv(self._unbroadcasted_scale_tril, noise)

    def _log_total(self) -> Tensor:
        return half_log_det(self._unbroadcasted_scale_tril) + self._event_shape[0] * LOG_ROOT_TAU

    def log_prob(self, value: Tensor) -> Any:
        offset = self._checked(value) - self.loc
        return -0.5 * _batch_mahalanobis(self._unbroadcasted_scale_tril, offset) - self._log_total()

    def entropy(self) -> Tensor:
        return (self._log_total() + self._event_shape[0] / 2).expand(self._batch_shape)


class LowRankMultivariateNormal(Expandable):
    """Normal vectors whose covariance is cov_factor @ cov_factor.T + diag(cov_diag).

    It factorises only a matrix of the rank's size, by Woodbury's identity.
    """

    arg_constraints = {
        "loc": constraints.real_vector,
        "cov_factor": constraints.independent(constraints.real, 2),
        "cov_diag": constraints.independent(constraints.positive, 1),
    }
    _batched = {"loc": 1, "cov_factor": 2, "cov_diag": 1}
    support, has_rsample = constraints.real_vector, True
    mean = mode = property(lambda self: self.loc)
    variance = property(lambda self: self.cov_factor.square().sum(-1) + self.cov_diag)

    def __init__(
        self, loc: Tensor, cov_factor: Tensor, cov_diag: Tensor, validate_args: bool | None = None
    ) -> None:
        event = loc.shape[-1:]
        if not event or cov_factor.shape[-2:-1] != event or cov_diag.shape[-1:] != event:
            raise ValueError(
                "loc and cov_diag must be vectors of one length, and cov_factor a matrix with as "
                f"many rows, but their shapes are {loc.shape}, {cov_diag.shape}, {cov_factor.shape}"
            )
        try:
            shape = rushlight.broadcast_shapes(loc.shape, cov_factor.shape[:-1], cov_diag.shape)
        except RuntimeError as error:
            raise ValueError(f"Incompatible batch shapes: {error}") from None
        self.loc, self.cov_diag = loc.expand(shape), cov_diag.expand(shape)
        self.cov_factor = cov_factor.expand(*shape, -1)
        super().__init__(shape[:-1], event, validate_args)
        self._factor, self._diagonal = cov_factor, cov_diag
        scaled = cov_factor.mT / cov_diag.unsqueeze(-2)
        capacitance = linalg.cholesky(scaled @ cov_factor + _identity(cov_factor))
        #: The precision is diag(1 / cov_diag) minus the square of this.
        self._correction = whitened(capacitance, scaled)
        self._half_log_det = half_log_det(capacitance) + cov_diag.log().sum(-1) / 2

    @lazy_property
    def covariance_matrix(self) -> Tensor:
        matrix = self._factor @ self._factor.mT + self._diagonal.diag_embed()
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def precision_matrix(self) -> Any:
        matrix = self._diagonal.reciprocal().diag_embed() - self._correction.mT @ self._correction
        return matrix.expand(*self._batch_shape, -1, -1)

    @lazy_property
    def scale_tril(self) -> Any:
        return linalg.cholesky(self.covariance_matrix)

    def rsample(self, sample_shape: Any = ()) -> Tensor:
        shape, options = self._extended_shape(sample_shape), (self.loc.dtype, self.loc.device)
        common = _standard_normal((*shape[:-1], self._factor.shape[-1]), *options)
        own = _standard_normal(shape, *options)
        return self.loc + _batch_mv(self._factor, common) + self._diagonal.sqrt() * own

    def _log_total(self) -> Tensor:
        return self._half_log_det + self._event_shape[0] * LOG_ROOT_TAU

    def _distances(self, offset: Tensor) -> Tensor:
        explained = _batch_mv(self._correction, offset).square().sum(-1)
        return (offset.square() / self._diagonal).sum(-1) - explained

    def log_prob(self, value: Tensor) -> Tensor:
        return -0.5 * self._distances(self._checked(value) - self.loc) - self._log_total()

    def entropy(self) -> Tensor:
        return (self._log_total() + self._event_shape[0] / 2).expand(self._batch_shape)


class Wishart(_Covariance, ExponentialFamily):
    """The sum of the outer products of `df` normal vectors with the given covariance."""

    _batched = {"df": 0, **dict.fromkeys(_Covariance._FORMS, 2)}
    support = constraints.positive_definite
    mean = property(lambda self: self.df[..., None, None] * self.covariance_matrix)
    _mean_carrier_measure = 0

    def __init__(
        self,
        df: Tensor | float,
        covariance_matrix: Tensor | None = None,
        precision_matrix: Tensor | None = None,
        scale_tril: Tensor | None = None,
        validate_args: bool | None = None,
    ) -> None:
        name, matrix = self._one_form(covariance_matrix, precision_matrix, scale_tril)
        df = df if isinstance(df, Tensor) else matrix.new_tensor(df)
        batch, self._size = (
            rushlight.broadcast_shapes(df.shape, matrix.shape[:-2]),
            matrix.shape[-1],
        )
        if not _all_true(df > self._size - 1):
            raise ValueError(
                f"Value of df={df} expected to be greater than ndim - 1 = {self._size - 1}."
            )
        self.df = df.expand(batch)
        setattr(self, name, matrix.expand(*batch, -1, -1))
        super().__init__(batch, matrix.shape[-2:], validate_args)
        self._factorise(name, matrix)

    @property
    def arg_constraints(self) -> dict[str, Any]:
        return {**self._FORMS, "df": constraints.greater_than(self._size - 1)}

    @property
    def mode(self) -> Any:
        excess = self.df - self._size - 1
        return excess.where(excess > 0, math.nan)[..., None, None] * self.covariance_matrix

    @property
    def variance(self) -> Any:
        own = self.covariance_matrix.diagonal(0, -2, -1)
        products = self.covariance_matrix**2 + own.unsqueeze(-1) * own.unsqueeze(-2)
        return self.df[..., None, None] * products

    @property
    def _natural_params(self) -> Any:
        return -self.precision_matrix / 2, (self.df - self._size - 1) / 2

    def _degrees(self) -> Tensor:
        steps = rushlight.arange(self._size, dtype=self.df.dtype, device=self.df.device)
        return self.df.unsqueeze(-1) - steps

    def rsample(self, sample_shape: Any = (), max_try_correction: int | None = None) -> Tensor:
        """Draw by Bartlett's decomposition. A sample that rounds to singular is drawn again."""
        samples = self._bartlett(sample_shape)
        for _ in range(10 if max_try_correction is None else max_try_correction):
            definite = linalg.cholesky_ex(samples.detach()).info == 0
            if _all_true(definite):
                break
            samples = samples.where(definite[..., None, None], self._bartlett(sample_shape))
        return samples

    def _bartlett(self, sample_shape: Any) -> Tensor:
        lengths = Chi2(self._degrees(), validate_args=False).rsample(sample_shape).sqrt()
        shape = (*lengths.shape[:-1], self._size * (self._size - 1) // 2)
        below = vec_to_tril_matrix(_standard_normal(shape, lengths.dtype, lengths.device), -1)
        lengths = lengths.clamp(min=rushlight.finfo(lengths.dtype).eps)
        factor = self._unbroadcasted_scale_tril @ (below + lengths.diag_embed())
        return factor @ factor.mT

    def _log_volume(self) -> Tensor:
        return 2 * half_log_det(self._unbroadcasted_scale_tril) + self._size * math.log(2)

    def log_prob(self, value: Tensor) -> Any:
        trace = (self.precision_matrix * self._checked(value)).sum((-2, -1))
        power = (self.df - self._size - 1) * linalg.slogdet(value).logabsdet
        return (power - trace - self.df * self._log_volume()) / 2 - (self.df / 2).mvlgamma(
            self._size
        )

    def entropy(self) -> Tensor:
        p, half = self._size, self.df / 2
        mean_log = (half - (p + 1) / 2) * (self._degrees() / 2).digamma().sum(-1)
        return (p + 1) / 2 * self._log_volume() + half.mvlgamma(p) - mean_log + half * p

    def _log_normalizer(self, *natural_params: Any) -> Any:
        half = natural_params[1] + (self._size + 1) / 2
        return half.mvlgamma(self._size) - half * linalg.slogdet(-natural_params[0]).logabsdet


class LKJCholesky(Expandable):
    """Cholesky factors of correlation matrices, as likely as det ** (concentration - 1)."""

    arg_constraints = {"concentration": constraints.positive}
    support = constraints.corr_cholesky

    def __init__(
        self, dim: int, concentration: Tensor | float = 1.0, validate_args: bool | None = None
    ) -> None:
        if dim < 2:
            raise ValueError(f"Expected dim to be an integer greater than or equal to 2, not {dim}")
        self.dim, (self.concentration,) = dim, broadcast_all(concentration)
        Distribution.__init__(self, self.concentration.shape, (dim, dim), validate_args)

    def _row_parameters(self) -> tuple[Tensor, Tensor]:
        """For each row, those of the beta distribution of its squared length off the diagonal."""
        eta = self.concentration.unsqueeze(-1)
        row = rushlight.arange(self.dim, dtype=eta.dtype, device=eta.device).clamp(min=1)
        return row / 2, eta + (self.dim - 1 - row) / 2

    def sample(self, sample_shape: Any = ()) -> Tensor:
        """Draw by the onion method of Lewandowski, Kurowicka and Joe (2009)."""
        squares = Beta(*self._row_parameters(), validate_args=False).sample(sample_shape)
        noise = _standard_normal(self._extended_shape(sample_shape), squares.dtype, squares.device)
        tiny, noise = rushlight.finfo(noise.dtype).tiny, noise.tril(-1)
        below = noise * (squares / noise.square().sum(-1).clamp(min=tiny)).sqrt().unsqueeze(-1)
        below = below.tril(-1)
        return below + (1 - below.square().sum(-1)).clamp(min=tiny).sqrt().diag_embed()

    def log_prob(self, value: Tensor) -> Tensor:
        a, b = (t[..., 1:] for t in self._row_parameters())
        diagonal = self._checked(value).diagonal(0, -2, -1)[..., 1:]
        log_total = a * math.log(math.pi) + b.lgamma() - (a + b).lgamma()
        return (2 * (b - 1) * diagonal.log() - log_total).sum(-1)
