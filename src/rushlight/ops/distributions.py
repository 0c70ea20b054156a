"""What each distribution accepts, and the families of ops that draw from one."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from ..core import dtypes
from ..core.generator import Generator, default_generator
from ..core.op import Op
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import casts
from ..kernels import distributions as kernels
from ..kernels.twister import LOCK
from .creation import OPTIONS, like_spec, new_spec
from .in_place import in_place
from .namespace import FUNCTIONS

Dtype = dtypes.dtype
GENERATOR = "Generator? generator=None"

#: By the name of a dtype, or of its parts: the bits of precision, and the largest value.
_FLOATS = {
    "float16": (11, 65504.0),
    "bfloat16": (8, (2 - 2.0**-7) * 2.0**127),
    "float32": (24, (2 - 2.0**-23) * 2.0**127),
    "float64": (53, (2 - 2.0**-52) * 2.0**1023),
}
_REAL = {dtypes.named(name): limits for name, limits in _FLOATS.items()}
_REAL_OR_COMPLEX = _REAL | {
    dtypes.named(f"complex{2 * bits}"): _FLOATS[f"float{bits}"] for bits in (16, 32, 64)
}
_INT64_MIN, _INT64_MAX = -(2**63), 2**63 - 1
_LONG_RANGE = 2**28  # a range of this many whole numbers takes two words for each


class Distribution(NamedTuple):
    """`check(name, dtype, *parameters)` returns the arguments of `draw(stream, out, ...)`."""

    check: Callable[..., tuple[Any, ...]]
    draw: Callable[..., None]


def draw(generator: Generator | None, sampler: Callable[..., None], *args: Any) -> None:
    """Run `sampler(stream, *args)` on one unbroken run of the generator's stream."""
    with LOCK:
        sampler((generator or default_generator)._stream, *args)


def _unsupported(name: str, dtype: Dtype) -> Exception:
    return NotImplementedError(f"\"{name}\" not implemented for '{dtype._label}'")


def check_floating(name: str, dtype: Dtype, complex: bool = False) -> None:
    """Refuse all but the floating-point dtypes that numbers are drawn in."""
    if dtype not in (_REAL_OR_COMPLEX if complex else _REAL):
        raise _unsupported(name, dtype)


def check_real(name: str, dtype: Dtype) -> None:
    if dtype.is_floating_point or dtype.is_complex:
        check_floating(name, dtype)


def _check_uniform(name: str, dtype: Dtype, low: float = 0.0, high: float = 1.0) -> Any:
    check_floating(name, dtype, complex=True)
    largest = _REAL_OR_COMPLEX[dtype][1]
    if not -largest <= low <= largest:
        raise RuntimeError(f"{name}: from is out of bounds for {dtype}: {low}")
    if not -largest <= high <= largest:
        raise RuntimeError(f"{name}: to is out of bounds for {dtype}: {high}")
    if low > high:
        raise RuntimeError(
            f"uniform_ expects to return a [from, to) range, but found from={low:g} > to={high:g}"
        )
    if high - low > largest:
        raise RuntimeError(
            f"uniform_ expects to-from <= the largest {dtype}, but found to={high:g} and "
            f"from={low:g} which result in to-from to exceed the limit"
        )
    return low, high


def _check_normal(name: str, dtype: Dtype, mean: float = 0.0, std: float = 1.0) -> Any:
    if not std >= 0:
        raise RuntimeError(f"normal expects std >= 0.0, but found std {std:g}")
    check_floating(name, dtype, complex=True)
    return mean, std


def _check_exponential(name: str, dtype: Dtype, rate: float) -> Any:
    if not rate > 0:
        raise RuntimeError(f"exponential_ expects lambda > 0.0, but found lambda={rate:g}")
    if not dtype.is_floating_point:
        raise RuntimeError(
            "Exponential distribution is a continuous probability distribution. "
            f"dtype must be a floating point but you specified {dtype._label}"
        )
    check_floating(name, dtype)
    return (rate,)


def _check_cauchy(name: str, dtype: Dtype, median: float, sigma: float) -> Any:
    if not sigma > 0:
        raise RuntimeError(f"cauchy_ expects sigma > 0.0, but found sigma={sigma:g}")
    if not dtype.is_floating_point:
        raise RuntimeError(
            "Cauchy distribution is a continuous probability distribution. "
            f"dtype must be a floating point but you specified {dtype._label}"
        )
    check_floating(name, dtype)
    return median, sigma


def _check_log_normal(name: str, dtype: Dtype, mean: float, std: float) -> Any:
    if not std > 0:
        raise RuntimeError(f"log_normal_ expects std > 0.0, but found std={std:g}")
    check_floating(name, dtype)
    return mean, std


def _check_geometric(name: str, dtype: Dtype, p: float) -> Any:
    if not 0 < p < 1:
        raise RuntimeError(f"geometric_ expects p to be in (0, 1), but got p={p:g}")
    check_real(name, dtype)
    if dtype is dtypes.bool_:
        raise _unsupported(name, dtype)
    return (p,)


def _check_bernoulli(name: str, dtype: Dtype, p: float) -> Any:
    if not 0 <= p <= 1:
        raise RuntimeError(f"bernoulli_ expects p to be in [0, 1], but got p={p:g}")
    check_real(name, dtype)
    return (p,)


def exact_limit(dtype: Dtype) -> int:
    """The end of the run of whole numbers, from zero, that a real dtype holds."""
    if dtype.is_floating_point:
        return 1 << _REAL[dtype][0]
    return 1 if dtype is dtypes.bool_ else min(int(np.iinfo(dtype._numpy).max), _INT64_MAX)


def _check_natural(name: str, dtype: Dtype) -> Any:
    check_real(name, dtype)
    return 0, exact_limit(dtype) + 1, dtype.itemsize == 8


def _inward(end: int, step: int, dtype: Dtype) -> int:
    """An end of a range, moved if its neighbour `step` away would round to beyond the range."""
    inner = end + step
    rounded = int(casts.from_number(inner, dtype._numpy).astype(np.float64))
    if end <= rounded <= _INT64_MAX if step < 0 else rounded < end:
        return rounded + step * (1 << abs(inner).bit_length() - _REAL[dtype][0])
    return end


def _check_range(name: str, dtype: Dtype, low: int, high: int | None) -> Any:
    check_real(name, dtype)
    for end in (low, high or 0):
        if not _INT64_MIN <= end <= _INT64_MAX:
            raise ValueError(f"{name}: Overflow when unpacking long: {end} does not fit in int64")
    if high is not None and low >= high:
        raise RuntimeError(
            f"random_ expects 'from' to be less than 'to', but got from={low} >= to={high}"
        )
    floating, limit = dtype.is_floating_point, exact_limit(dtype)
    if floating:
        least, most = -_REAL[dtype][1], _REAL[dtype][1]
    else:
        least, most = -limit - 1 if dtype.is_signed else 0, limit
    if not least <= low <= most:
        raise RuntimeError(f"{name}: from is out of bounds for {dtype}: {low}")
    if high is None and low == _INT64_MIN:
        return 0, 2**64, True
    if high is not None and high - 1 > most:
        raise RuntimeError(f"{name}: to - 1 is out of bounds for {dtype}: {high - 1}")
    if floating:
        low = _inward(low, 1, dtype) if abs(low) > limit else low
        high = _inward(high, -1, dtype) if high is not None and abs(high) > limit else high
    count = (limit + 1 if high is None else high) - low
    if count <= 0:
        raise RuntimeError(
            f"random_ expects 'from' casted to dtype to be less than 'to' casted to dtype, but "
            f"got from={low} >= to={low + count} in {dtype}"
        )
    return low, count, count >= _LONG_RANGE


UNIFORM = Distribution(_check_uniform, kernels.uniform)
NORMAL = Distribution(_check_normal, kernels.normal)
EXPONENTIAL = Distribution(_check_exponential, kernels.exponential)
CAUCHY = Distribution(_check_cauchy, kernels.cauchy)
LOG_NORMAL = Distribution(_check_log_normal, kernels.log_normal)
GEOMETRIC = Distribution(_check_geometric, kernels.geometric)
BERNOULLI = Distribution(_check_bernoulli, kernels.bernoulli)
NATURAL = Distribution(_check_natural, kernels.integers)
RANGE = Distribution(_check_range, kernels.integers)
BELOW = Distribution(lambda name, dtype, high: _check_range(name, dtype, 0, high), kernels.integers)


def spread(size: int, batched: bool, x: Tensor) -> Tensor:
    """`x` with a batch dimension, so that each member gets numbers of its own."""
    return x if batched else x.expand(size, *x.shape).contiguous()


def template(x: Tensor) -> Tensor:
    """A tensor laid out like `x`, which no transform ties to it."""
    spec = spec_like(x)
    return FUNCTIONS["empty_strided"](spec.shape, spec.stride(), dtype=x.dtype, device=x.device)


def zero_derivative(op: Op, *inputs: str) -> None:
    """Declare that a sample does not vary with these inputs."""
    op.vjp(**dict.fromkeys(inputs, lambda grad: grad.new_zeros(grad.shape)))
    op.jvp(lambda tangents, out, *args: out.new_zeros(out.shape))


def _sampling_op(schema: str, distribution: Distribution) -> Op:
    """An op whose shape rule hands the kernel a generator and the arguments of `draw`."""
    op = Op(f"{schema} -> Tensor", random=True)
    op.kernel(lambda out, *args: draw(args[-2], distribution.draw, out, *args[-1]))
    return op


def refill(
    name: str, parameters: str, distribution: Distribution, in_place_name: str | None = None
) -> tuple[Op, Op]:
    """The op that draws a tensor like its first argument, and the op that overwrites it."""
    op = _sampling_op(f"{name}(Tensor self, {parameters}*, {GENERATOR})", distribution)
    zero_derivative(op, "self")
    op.batch_partial(lambda size, batched, x, *rest: op.apply(spread(size, batched[0], x), *rest))
    op.batch_same(lambda x, *rest: op.apply(template(x), *rest))

    @op.meta
    def _(x: Tensor, *rest: Any) -> Spec:
        checked = distribution.check(op._opname, x._rl_dtype, *rest[:-1])
        if distribution is NORMAL:
            checked += (x.is_contiguous(),)  # so that both forms draw the same numbers
        spec = spec_like(x)
        spec.extra = (rest[-1], checked)
        return spec

    return op, in_place(op, in_place_name)


def factory(
    name: str, parameters: str, distribution: Distribution, generator: str = "", dtype: Any = None
) -> Op:
    """The op that draws a tensor of a given size, whose dtype defaults to `dtype`."""
    keywords = f"{generator}, {OPTIONS}" if generator else OPTIONS
    op = _sampling_op(f"{name}({parameters}SymInt[] size, *, {keywords})", distribution)
    op.no_derivative()
    at = op._schema.names.index("size")

    @op.meta
    def _(*args: Any) -> Spec:
        chosen, _, device, pin = args[-4:]
        spec = new_spec(op._opname, args[at], chosen or dtype, device, pin)
        checked = distribution.check(op._opname, spec.dtype, *args[:at])
        spec.extra = (args[at + 1] if generator else None, checked)
        return spec

    @op.batch_partial
    def _(size: int, batched: Any, *args: Any) -> Any:
        return op.apply(*args[:at], (size, *args[at]), *args[at + 1 :])

    return op


def factory_like(name: str, parameters: str, distribution: Distribution, generator: str = "") -> Op:
    """The op that draws a tensor that takes after another."""
    keywords = f"{generator}, {OPTIONS}" if generator else OPTIONS
    schema = f"{name}(Tensor self, {parameters}*, {keywords}, MemoryFormat? memory_format=None)"
    op = _sampling_op(schema, distribution)
    op.no_derivative()
    op.batch_same(lambda x, *rest: op.apply(template(x), *rest))
    count = parameters.count(",")

    @op.meta
    def _(x: Tensor, *rest: Any) -> Spec:
        dtype, _, device, pin, format = rest[-5:]
        spec = like_spec(op._opname, x, dtype, device, pin, format)
        checked = distribution.check(op._opname, spec.dtype, *rest[:count])
        spec.extra = (rest[count] if generator else None, checked)
        return spec

    @op.batch_partial
    def _(size: int, batched: Any, x: Tensor, *rest: Any) -> Any:
        return op.apply(spread(size, batched[0], x), *rest[:-1], None)

    return op
