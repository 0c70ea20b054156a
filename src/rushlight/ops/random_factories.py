"""New tensors of random numbers."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import dtypes
from ..core.generator import Generator
from ..core.op import Op
from ..core.state import local
from ..core.tensor import Spec, Tensor
from ..kernels import distributions as kernels
from .checks import check_tensor
from .creation import OPTIONS, leaf, new_spec
from .distributions import (
    GENERATOR,
    NORMAL,
    RANGE,
    UNIFORM,
    Distribution,
    check_real,
    draw,
    exact_limit,
    factory,
    factory_like,
)
from .namespace import function, sizes

_REQUIRED = "Generator? generator"
_ENDS = "SymInt low, SymInt high, "


def create(
    ops: Sequence[Op],
    args: tuple[Any, ...],
    overwrite: Callable[..., Tensor] | None = None,
    /,
    generator: Generator | None = None,
    out: Tensor | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """Call the first of a factory's overloads, or the last if there is a generator.

    `overwrite(out, generator=...)` draws the same distribution in place. Whatever could refuse the
    call is checked before the draw, which cannot be taken back.
    """
    op = ops[0]
    if generator is not None:
        op, options["generator"] = ops[-1], generator
    if out is None and not requires_grad:
        return op(*args, **options)
    name = op._opname
    if out is not None:
        check_tensor(name, out, "out")
        if out._rl_requires_grad and local.state.grad_enabled:
            raise RuntimeError(f"{name}(): `out` must not require grad")
        options["dtype"] = options.get("dtype") or out.dtype
    bound = op._schema.bind(args, options)
    spec = op.meta_rule(*bound)
    if requires_grad and not (spec.dtype.is_floating_point or spec.dtype.is_complex):
        raise RuntimeError(
            f"{name}: Only Tensors of floating point and complex dtype can require gradients"
        )
    if out is None:
        return op.apply(*bound).requires_grad_()
    if spec.dtype is not out.dtype:
        raise RuntimeError(
            f"{name}: dtype {spec.dtype} does not match dtype of out parameter ({out.dtype})"
        )
    if out._rl_shape != spec.shape:
        out.resize_(spec.shape)
    written = overwrite(out, generator=generator) if overwrite else out.copy_(op.apply(*bound))
    return leaf(written, requires_grad)


def _overloads(name: str, distribution: Distribution) -> tuple[list[Op], list[Op]]:
    return (
        [
            factory(name, "", distribution),
            factory(f"{name}.generator", "", distribution, _REQUIRED),
        ],
        [
            factory_like(f"{name}_like", "", distribution),
            factory_like(f"{name}_like.generator", "", distribution, _REQUIRED),
        ],
    )


_rand, _rand_like = _overloads("rand", UNIFORM)
_randn, _randn_like = _overloads("randn", NORMAL)
_randint = [
    factory("randint.low", _ENDS, RANGE, dtype=dtypes.int64),
    factory("randint.low_generator", _ENDS, RANGE, _REQUIRED, dtypes.int64),
]
_randint_like = [
    factory_like("randint_like.low_dtype", _ENDS, RANGE),
    factory_like("randint_like.low_generator_dtype", _ENDS, RANGE, _REQUIRED),
]
normal_of_size = factory("normal.float_float", "float mean, float std, ", NORMAL, GENERATOR)


def _size(name: str, shape: tuple[Any, ...], size: Any) -> tuple[Any]:
    if not shape and size is None:
        raise TypeError(f"{name}() missing required argument 'size'")
    return (sizes(shape, size),)


@function()
def rand(*shape: Any, size: Sequence[int] | None = None, **options: Any) -> Tensor:
    """Numbers drawn uniformly from [0, 1)."""
    return create(_rand, _size("rand", shape, size), Tensor.uniform_, **options)


@function()
def randn(*shape: Any, size: Sequence[int] | None = None, **options: Any) -> Tensor:
    """Normal numbers with mean 0 and variance 1."""
    return create(_randn, _size("randn", shape, size), Tensor.normal_, **options)


@function()
def rand_like(input: Tensor, **options: Any) -> Tensor:
    """`rand`, with the shape, layout and dtype of `input`."""
    return create(_rand_like, (input,), **options)


@function()
def randn_like(input: Tensor, **options: Any) -> Tensor:
    """`randn`, with the shape, layout and dtype of `input`."""
    return create(_randn_like, (input,), **options)


def _from_zero(name: str, names: Sequence[str], args: Any, options: dict[str, Any]) -> Any:
    """The arguments `low, *names`, where `low` may be left out. Keywords leave `options`."""
    unnamed = [key for key in ("low", *names) if key not in options]
    if len(args) < len(unnamed) and "low" in unnamed:
        args = (0, *args)
    if len(args) != len(unnamed):
        raise TypeError(f"{name}() takes the arguments ([low,] {', '.join(names)})")
    options.update(zip(unnamed, args))
    return [options.pop(key) for key in ("low", *names)]


@function()
def randint(*args: Any, **options: Any) -> Tensor:
    """`randint(low=0, high, size)`: whole numbers drawn uniformly from [low, high)."""
    low, high, size = _from_zero("randint", ("high", "size"), args, options)

    def overwrite(out: Tensor, generator: Generator | None) -> Tensor:
        return out.random_(low, high, generator=generator)

    return create(_randint, (low, high, size), overwrite, **options)


@function()
def randint_like(input: Tensor, *args: Any, **options: Any) -> Tensor:
    """`randint_like(input, low=0, high)`: `randint`, taking after `input`."""
    low, high = _from_zero("randint_like", ("high",), args, options)
    return create(_randint_like, (input, low, high), **options)


def _define_randperm(name: str, keywords: str) -> Op:
    op = Op(f"{name}(SymInt n, *, {keywords}) -> Tensor", random=True)
    op.no_derivative()
    op.kernel(lambda out, *args: draw(args[-1], kernels.permutation, out))

    @op.meta
    def _(n: int, *rest: Any) -> Spec:
        *generator, dtype, _, device, pin = rest
        if n < 0:
            raise RuntimeError(f"randperm: n must be non-negative, got {n}")
        spec = new_spec("randperm", (n,), dtype or dtypes.int64, device, pin)
        check_real("randperm", spec.dtype)
        if spec.dtype is not dtypes.int64 and n > (most := exact_limit(spec.dtype) + 1):
            raise RuntimeError(
                f"randperm: n cannot be greater than {most} for {spec.dtype._label} type, got {n}"
            )
        spec.extra = (generator[0] if generator else None,)
        return spec

    @op.batch_partial
    def _(size: int, batched: Any, n: int, *rest: Any) -> Any:
        *generator, dtype, _, device, _ = rest
        chosen = generator[0] if generator else None
        keys = rand(size, n, dtype=dtypes.float64, device=device, generator=chosen)
        return keys.argsort(1).to(dtype or dtypes.int64)

    return op


_randperm = [
    _define_randperm("randperm", OPTIONS),
    _define_randperm("randperm.generator", f"{_REQUIRED}, {OPTIONS}"),
]


@function()
def randperm(n: int, **options: Any) -> Tensor:
    """The numbers from 0 to `n - 1` in a random order."""
    return create(_randperm, (n,), **options)
