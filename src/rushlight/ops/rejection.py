"""Poisson, binomial, gamma and Dirichlet samples, whose parameters are tensors."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.generator import Generator
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..kernels import casts
from ..kernels.twister import WORDS, Stream
from .distributions import GENERATOR, check_floating, draw, zero_derivative
from .namespace import function
from .pathwise import _dirichlet_grad, _standard_gamma_grad
from .sampling import batch_together

_FLOAT64 = dtypes.float64._numpy


def _fill(stream: Stream, kind: str, out: np.ndarray, a: np.ndarray, b: np.ndarray) -> None:
    from ..kernels import rejection

    a, b = (np.broadcast_to(casts.cast(x, _FLOAT64), out.shape).flatten() for x in (a, b))
    if kind == "poisson" and not (a >= 0).all():
        raise RuntimeError("invalid Poisson rate, expected rate to be non-negative")
    if kind in ("gamma", "dirichlet") and (a < 0).any():
        raise RuntimeError(f"{kind}: the concentration must not be negative, but is {a.min()}")
    values: np.ndarray = np.empty(out.size)
    sampler = getattr(rejection, "gamma" if kind == "dirichlet" else kind)
    rejection.sample(stream, sampler, values, a, b)
    values, limits = values.reshape(out.shape), dtypes.finfo(dtypes.from_numpy(out.dtype))
    # Samples stay inside the open support, where the density has a logarithm.
    if kind == "gamma":
        values = np.maximum(values, limits.tiny)
    elif kind == "dirichlet":
        values = np.maximum(values, np.finfo(float).tiny)
        values = np.clip(values / values.sum(-1, keepdims=True), limits.tiny, 1 - limits.eps / 2)
    casts.assign(out, np.asarray(values))


def _spec(kind: str, a: Tensor, b: Tensor) -> Spec:
    if kind == "binomial" and not (a.dtype.is_floating_point and b.dtype.is_floating_point):
        raise ValueError(f"binomial only supports floating-point dtypes, got {a.dtype}, {b.dtype}")
    check_floating(kind, a._rl_dtype)
    if a._rl_dtype is not b._rl_dtype:
        raise RuntimeError(f"Found dtype {b.dtype._label} but expected {a.dtype._label}")
    if kind == "dirichlet" and not a.ndim:
        raise IndexError("_sample_dirichlet: the concentration needs at least one dimension")
    return Spec(geometry.broadcast(a._rl_shape, b._rl_shape), a._rl_dtype)


def _dirichlet_slopes(a: Tensor, out: Tensor) -> Tensor:
    return _dirichlet_grad(out, a, a.sum(-1, True))


def _gradient(kind: str, grad: Tensor, a: Tensor, out: Tensor) -> Tensor:
    if kind == "gamma":
        return grad * _standard_gamma_grad(a, out)
    if kind == "dirichlet":
        return _dirichlet_slopes(a, out) * (grad - (grad * out).sum(-1, True))
    return grad.new_zeros(grad.shape)


def _tangent(kind: str, tangent: Tensor | None, a: Tensor, out: Tensor) -> Tensor:
    if tangent is None:
        return out.new_zeros(out.shape)
    if kind != "dirichlet":
        return _gradient(kind, tangent.expand(out.shape), a, out)
    moves = tangent * _dirichlet_slopes(a, out)
    return moves - out * moves.sum(-1, True)


# Under vmap(randomness="same"), the members take different amounts of the stream. So one op notes
# a place in it, and another, which is not random, samples each member from that place.
_mark = Op(
    f"mark_stream(SymInt[] size, SymInt room, *, {GENERATOR}) -> Tensor",
    namespace="rushlight",
    random=True,
)
_mark.no_derivative()
_mark.meta(lambda size, room, generator: Spec((*size, WORDS + 2), dtypes.float64))
_mark.batch_partial(lambda size, batched, shape, *rest: _mark.apply((size, *shape), *rest))


@_mark.kernel
def _(out: np.ndarray, size: Sequence[int], room: int, generator: Generator | None) -> None:
    def note(stream: Stream) -> None:
        for place in out.reshape(-1, WORDS + 2):
            place[:WORDS], place[WORDS] = stream.tell()
            place[-1] = np.nan if stream.spare_normal is None else stream.spare_normal
            stream.words(room)
            stream.spare_normal = None

    draw(generator, note)


_replay = Op(
    "sample_from_mark(Tensor self, Tensor other, Tensor mark, str kind) -> Tensor",
    namespace="rushlight",
)
_replay.batch(_replay.apply)
_replay.vjp(self=lambda grad, self, out, kind: _gradient(kind, grad, self, out))
_replay.jvp(lambda tangents, out, a, b, mark, kind: _tangent(kind, tangents[0], a, out))


@_replay.meta
def _(a: Tensor, b: Tensor, mark: Tensor, kind: str) -> Spec:
    known = kind in ("binomial", "dirichlet", "gamma", "poisson")
    if not known or mark._rl_shape != (*a._rl_shape[: mark.ndim - 1], WORDS + 2):
        raise RuntimeError(f"sample_from_mark: cannot draw {kind!r} from a mark of {mark.shape}")
    return _spec(kind, a, b)


@_replay.kernel
def _(out: np.ndarray, a: np.ndarray, b: np.ndarray, mark: np.ndarray, kind: str) -> None:
    stream = Stream(0)
    for member in np.ndindex(mark.shape[:-1]):
        *key, position, spare = mark[member].tolist()
        stream.seek(list(map(int, key)), min(max(int(position), 0), WORDS))
        stream.spare_normal = None if np.isnan(spare) else spare
        _fill(stream, kind, *(x[(*member, ...)] for x in (out, a, b)))


def _define(name: str, kind: str, *inputs: str) -> Op:
    parameters = "".join(f"Tensor {input}, " for input in inputs)
    op = Op(f"{name}({parameters}{GENERATOR}) -> Tensor", random=True)
    op.meta(lambda *args: _spec(kind, args[0], args[-2]))
    op.kernel(lambda out, *args: draw(args[-1], _fill, kind, out, args[0], args[-2]))
    batch_together(op)
    if kind in ("gamma", "dirichlet"):
        op.vjp(self=lambda grad, self, out: _gradient(kind, grad, self, out))
        op.jvp(lambda tangents, out, a, generator: _tangent(kind, tangents[0], a, out))
    else:
        zero_derivative(op, *inputs)

    @op.batch_same
    def _(*args: Any) -> Any:
        shape = _spec(kind, args[0], args[-2]).shape
        a, b = args[0].expand(shape), args[-2].detach().expand(shape)
        mark = _mark.apply((), 32 * a.numel() + 128, args[-1])  # more words than a member takes
        return _replay.apply(a, b, mark, kind)

    return op


_poisson = _define("poisson", "poisson", "self")
_binomial = _define("binomial", "binomial", "count", "prob")
_gamma = _define("_standard_gamma", "gamma", "self")
_dirichlet = _define("_sample_dirichlet", "dirichlet", "self")


@function()
def poisson(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Counts of events, where each element of `input` is the mean of one."""
    return _poisson(input, generator)


@function()
def binomial(count: Tensor, prob: Tensor, generator: Generator | None = None) -> Tensor:
    """The successes in `count` trials, each with probability `prob`."""
    return _binomial(count, prob, generator)


@function()
def _standard_gamma(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Gamma samples of rate 1, which are differentiable in their concentration."""
    return _gamma(input, generator)


@function()
def _sample_dirichlet(input: Tensor, generator: Generator | None = None) -> Tensor:
    """Dirichlet samples along the last dimension, differentiable in their concentration."""
    return _dirichlet(input, generator)
