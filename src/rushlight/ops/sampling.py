"""Random numbers that overwrite a tensor, or whose distribution a tensor gives."""

from __future__ import annotations

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np

from ..core import dtypes, geometry
from ..core.generator import Generator
from ..core.op import Op
from ..core.promotion import check_castable
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import casts
from ..kernels import distributions as kernels
from .distributions import (
    BELOW,
    BERNOULLI,
    CAUCHY,
    EXPONENTIAL,
    GENERATOR,
    GEOMETRIC,
    LOG_NORMAL,
    NATURAL,
    NORMAL,
    RANGE,
    UNIFORM,
    check_floating,
    check_real,
    draw,
    refill,
    spread,
    zero_derivative,
)
from .in_place import in_place
from .namespace import FUNCTIONS, function, method, public, write_out
from .random_factories import create, normal_of_size

_uniform_ = refill("uniform", "float from=0., float to=1., ", UNIFORM)[1]
_normal_ = refill("normal_functional", "float mean=0., float std=1., ", NORMAL, "normal_")[1]
_exponential, _exponential_ = refill("exponential", "float lambd=1., ", EXPONENTIAL)
_cauchy, _cauchy_ = refill("cauchy", "float median=0., float sigma=1., ", CAUCHY)
_log_normal_ = refill("log_normal", "float mean=1., float std=2., ", LOG_NORMAL)[1]
_geometric_ = refill("geometric", "float p, ", GEOMETRIC)[1]
_random_ = refill("random", "", NATURAL)[1]
_random_to_ = refill("random.to", "int to, ", BELOW)[1]
_random_from_ = refill("random.from", "int from, int? to, ", RANGE)[1]
bernoulli_like, _bernoulli_ = refill("bernoulli.p", "float p, ", BERNOULLI, "bernoulli_.float")


@method()
def uniform_(
    input: Tensor, *ends: float, generator: Generator | None = None, **named: float
) -> Tensor:
    """`uniform_(from=0, to=1)`: overwrite with numbers drawn uniformly from [from, to)."""
    return _uniform_(input, *ends, generator=generator, **named)


@method()
def normal_(
    input: Tensor, mean: float = 0.0, std: float = 1.0, *, generator: Generator | None = None
) -> Tensor:
    """Overwrite with normal numbers."""
    return _normal_(input, mean, std, generator)


@method()
def exponential_(
    input: Tensor, lambd: float = 1.0, *, generator: Generator | None = None
) -> Tensor:
    """Overwrite with exponentially distributed numbers, whose mean is `1 / lambd`."""
    return _exponential_(input, lambd, generator)


@method()
def cauchy_(
    input: Tensor, median: float = 0.0, sigma: float = 1.0, *, generator: Generator | None = None
) -> Tensor:
    """Overwrite with numbers from a Cauchy distribution, whose half width is `sigma`."""
    return _cauchy_(input, median, sigma, generator)


@method()
def log_normal_(
    input: Tensor, mean: float = 1.0, std: float = 2.0, *, generator: Generator | None = None
) -> Tensor:
    """Overwrite with numbers whose logarithms are normal, with this `mean` and `std`."""
    return _log_normal_(input, mean, std, generator)


@method()
def geometric_(input: Tensor, p: float, *, generator: Generator | None = None) -> Tensor:
    """Overwrite with the numbers of trials that it takes to succeed, each with probability `p`."""
    return _geometric_(input, p, generator)


@method()
def random_(
    input: Tensor, *ends: int | None, generator: Generator | None = None, **named: int | None
) -> Tensor:
    """`random_(from=0, to=None)`: overwrite with whole numbers drawn uniformly from [from, to).

    Without `to`, they go up to the last that the dtype holds with none missing below it.
    """
    op = (_random_, _random_to_, _random_from_)[min(len(ends) + len(named), 2)]
    return op(input, *ends, generator=generator, **named)


def batch_together(op: Op) -> None:
    """The batching rule of an op whose tensors broadcast against each other."""

    @op.batch_partial
    def _(size: int, batched: Sequence[bool], *args: Any) -> Any:
        operands = list(args)
        rank = max(args[n].ndim - batched[n] for n in op.tensor_positions)
        for n in op.tensor_positions:
            x = spread(size, batched[n], args[n])
            operands[n] = x.view(size, *[1] * (rank + 1 - x.ndim), *x.shape[1:])
        return op.apply(*operands)


_bernoulli = Op(f"bernoulli(Tensor self, *, {GENERATOR}) -> Tensor", random=True)
_bernoulli_each = Op(
    f"bernoulli.Tensor(Tensor self, Tensor p, *, {GENERATOR}) -> Tensor", random=True
)
zero_derivative(_bernoulli, "self")
zero_derivative(_bernoulli_each, "self", "p")
batch_together(_bernoulli)
batch_together(_bernoulli_each)


@_bernoulli.meta
def _(p: Tensor, generator: Any) -> Spec:
    check_floating("bernoulli", p._rl_dtype)
    return Spec(p._rl_shape, p._rl_dtype)


@_bernoulli_each.meta
def _(x: Tensor, p: Tensor, generator: Any) -> Spec:
    check_real("bernoulli", x._rl_dtype)
    check_floating("bernoulli", p._rl_dtype)
    if geometry.broadcast(x._rl_shape, p._rl_shape) != x._rl_shape:
        raise RuntimeError(
            f"bernoulli_: p of shape {list(p.shape)} does not broadcast to {list(x.shape)}"
        )
    return spec_like(x)


@_bernoulli.kernel
@_bernoulli_each.kernel
def _(out: np.ndarray, *args: Any) -> None:
    p, generator = args[-2:]
    if out.size and not (p.min() >= 0 and p.max() <= 1):
        raise RuntimeError(
            "bernoulli: Expected p_in >= 0 && p_in <= 1 to be true, but the probabilities range "
            f"from {p.min()} to {p.max()}"
        )
    draw(generator, kernels.bernoulli_each, out, p)


def _bernoulli_alike(x: Tensor, p: Tensor, generator: Any) -> Tensor:
    options = {"dtype": p.dtype._compute, "device": x.device, "generator": generator}
    return (FUNCTIONS["rand"](x.shape, **options) < p).to(x.dtype)


_bernoulli.batch_same(lambda p, generator: _bernoulli_alike(p, p, generator), checks_values=True)
_bernoulli_each.batch_same(_bernoulli_alike, checks_values=True)
_bernoulli_each_ = in_place(_bernoulli_each)


@method()
def bernoulli_(
    input: Tensor, p: Tensor | float = 0.5, *, generator: Generator | None = None
) -> Tensor:
    """Overwrite with ones, each with probability `p`, and otherwise zeros."""
    return (_bernoulli_each_ if isinstance(p, Tensor) else _bernoulli_)(input, p, generator)


@public(out=True)
def bernoulli(
    input: Tensor, p: float | None = None, *, generator: Generator | None = None
) -> Tensor:
    """Ones and zeros, where `p`, or else each element of `input`, is the probability of a one."""
    if p is None or not isinstance(input, Tensor):
        return _bernoulli(input, generator)
    return bernoulli_like(input.contiguous(), p, generator)


def _normal_spec(mean: Any, std: Any, generator: Any) -> Spec:
    tensors = [t for t in (mean, std) if isinstance(t, Tensor)]
    dtype = tensors[0]._rl_dtype
    NORMAL.check("normal", dtype, 0.0, 1.0 if isinstance(std, Tensor) else std)
    if isinstance(std, Tensor):
        if std._rl_dtype.is_complex:
            raise RuntimeError("normal expects standard deviation to be non-complex")
        check_castable(std._rl_dtype, dtype)
    return Spec(geometry.broadcast(tensors[0]._rl_shape, tensors[-1]._rl_shape), dtype)


def _normal_kernel(out: np.ndarray, mean: Any, std: Any, generator: Any) -> None:
    each = isinstance(std, np.ndarray)
    if each and std.size and not std.min() >= 0:
        raise RuntimeError(f"normal expects all elements of std >= 0.0, but found {std.min()}")
    draw(generator, kernels.normal, out, 0.0, 1.0 if each else std)
    if each:
        casts.assign(out, np.asarray(out * std))
    casts.assign(out, np.asarray(out + mean))


def _normal_alike(mean: Any, std: Any, generator: Any) -> Tensor:
    spec = _normal_spec(mean, std, generator)
    mean, std = (t.detach() if isinstance(t, Tensor) else t for t in (mean, std))
    device = (mean if isinstance(mean, Tensor) else std).device
    noise = FUNCTIONS["randn"](spec.shape, dtype=spec.dtype, device=device, generator=generator)
    return (noise * std + mean).to(spec.dtype)


def _define_normal(mean: str, std: str) -> Op:
    default = "=1." if std == "float" else ""
    schema = f"normal.{mean}_{std}({mean} mean, {std} std{default}, *, {GENERATOR}) -> Tensor"
    op = Op(schema, random=True)
    op.meta(_normal_spec)
    op.kernel(_normal_kernel)
    op.batch_same(_normal_alike, checks_values=std == "Tensor")
    zero_derivative(op, *[op._schema.names[n] for n in op.tensor_positions])
    batch_together(op)
    return op


#: By whether the mean and the standard deviation are tensors.
_normal = {
    (True, False): _define_normal("Tensor", "float"),
    (False, True): _define_normal("float", "Tensor"),
    (True, True): _define_normal("Tensor", "Tensor"),
}


@function()
def normal(
    mean: Tensor | float,
    std: Tensor | float = 1.0,
    size: Sequence[int] | None = None,
    **options: Any,
) -> Tensor:
    """Normal numbers, of the shape that `mean` and `std` broadcast to, or of the given `size`."""
    if size is not None:
        overwrite = partial(normal_, mean=mean, std=std)
        return create([normal_of_size], (mean, std, size), overwrite, **options)
    op = _normal.get((isinstance(mean, Tensor), isinstance(std, Tensor)))
    if op is None:
        raise TypeError("normal() needs `size` when neither `mean` nor `std` is a tensor")
    out = options.pop("out", None)
    result: Tensor = op(mean, std, **options)
    return result if out is None else write_out("normal", out, result)


_multinomial = Op(
    f"multinomial(Tensor self, SymInt num_samples, bool replacement=False, *, {GENERATOR}) "
    "-> Tensor",
    random=True,
)
_multinomial.no_derivative()


@_multinomial.meta
def _(weights: Tensor, count: int, replacement: bool, generator: Any) -> Spec:
    shape, dtype = weights._rl_shape, weights._rl_dtype
    if len(shape) not in (1, 2):
        raise RuntimeError(f"multinomial: prob_dist must be 1 or 2 dim, but is {list(shape)}")
    if not dtype.is_floating_point:
        raise RuntimeError(
            f"multinomial only supports floating-point dtypes for input, got: {dtype._label}"
        )
    check_floating("multinomial", dtype)
    if count <= 0:
        raise RuntimeError(f"multinomial: cannot sample n_sample <= 0 samples, got {count}")
    if not replacement and count > shape[-1]:
        raise RuntimeError(
            "multinomial: cannot sample n_sample > prob_dist.size(-1) samples without "
            f"replacement, got {count} > {shape[-1]}"
        )
    return Spec((*shape[:-1], count), dtypes.int64)


@_multinomial.kernel
def _(out: np.ndarray, weights: np.ndarray, count: int, replacement: bool, generator: Any) -> None:
    if not out.size:
        return
    out, weights = np.atleast_2d(out, weights)
    largest = weights.max(1, initial=0)
    if not (weights.min(initial=0) >= 0 and largest.max() < np.inf):
        raise RuntimeError(
            "multinomial: invalid multinomial distribution: probability tensor contains either "
            "`inf`, `nan` or element < 0"
        )
    if not largest.all():
        raise RuntimeError("invalid multinomial distribution (sum of probabilities <= 0)")
    repeats = replacement and count > 1
    choose = kernels.choose_with_replacement if repeats else kernels.choose_distinct
    draw(generator, choose, out, weights)


@_multinomial.batch_partial
def _(size: int, batched: Sequence[bool], weights: Tensor, count: int, *rest: Any) -> Any:
    weights = spread(size, batched[0], weights)
    rows = weights.flatten(0, -2)
    return _multinomial.apply(rows, count, *rest).view(*weights.shape[:-1], count)


def _multinomial_alike(weights: Tensor, count: int, replacement: bool, generator: Any) -> Tensor:
    """The kernel's two methods, on ops."""
    weights, options = (
        weights.detach().double(),
        {"dtype": dtypes.float64, "device": weights.device},
    )
    weights = weights / weights.amax(-1, True)
    if replacement and count > 1:
        fractions = FUNCTIONS["rand"](*weights.shape[:-1], count, 1, generator=generator, **options)
        bounds = weights.cumsum(-1).unsqueeze(-2)
        return (bounds / bounds[..., -1:] <= fractions).sum(-1)
    waits = _exponential(FUNCTIONS["empty"](weights.shape, **options), generator=generator)
    return (weights / waits).masked_fill(weights == 0, -1).topk(count).indices


_multinomial.batch_same(_multinomial_alike, checks_values=True)


@public()
def multinomial(
    input: Tensor,
    num_samples: int,
    replacement: bool = False,
    *,
    generator: Generator | None = None,
    out: Tensor | None = None,
) -> Tensor:
    """Positions in each row of `input`, drawn in proportion to the weights that it holds."""
    if isinstance(out, Tensor) and out.dtype is not dtypes.int64:
        raise RuntimeError(f"multinomial expects Long tensor out, got: {out.dtype._label}")
    result: Tensor = _multinomial(input, num_samples, replacement, generator)
    return result if out is None else write_out("multinomial", out, result)
