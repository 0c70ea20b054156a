"""New tensors of a given shape."""

from __future__ import annotations

import math
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.op import Op
from ..core.plans import planned
from ..core.promotion import check_fits, common_dtype, dtype_of_number
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import ramps
from ..kernels.pointwise import fill
from .namespace import function, method, sizes, write_out

#: The arguments that end the schema of every factory.
OPTIONS = "ScalarType? dtype=None, Layout? layout=None, Device? device=None, bool? pin_memory=None"
Dtype = dtypes.dtype
Device = devices.device | str | int


def new_spec(
    name: str, shape: geometry.Shape, dtype: Dtype | None, device: Any, pin_memory: bool | None
) -> Spec:
    """The checked `Spec` of a factory's result."""
    geometry.check_size(name, shape)
    if pin_memory:
        raise RuntimeError(f"{name}: pin_memory=True needs an accelerator, and there is none")
    return Spec(shape, dtype or dtypes.defaults.floating, device=devices.resolve(device))


def like_spec(
    name: str, x: Tensor, dtype: Dtype | None, device: Any, pin_memory: bool | None, format: Any
) -> Spec:
    """The `Spec` of a result that takes after `x` in whatever is not given."""
    spec = new_spec(name, x._rl_shape, dtype or x._rl_dtype, device or x.device, pin_memory)
    if format is None or format is devices.preserve_format:
        spec.strides = spec_like(x).strides
    else:
        spec.strides = geometry.format_strides(spec.shape, format)
    return spec


def leaf(t: Tensor, requires_grad: bool) -> Tensor:
    return t.requires_grad_() if requires_grad else t


def made(name: str, t: Tensor, out: Tensor | None, requires_grad: bool) -> Tensor:
    """A factory's result, in `out` if there is one."""
    return leaf(t if out is None else write_out(name, out, t), requires_grad)


def _define(base: str, value: Any) -> tuple[Op, Op, Op]:
    """The ops that make a tensor full of `value` from sizes, like a tensor, and beside one.

    None leaves the tensor uninitialised, and `...` takes the value as an argument.
    """
    given = ", Scalar fill_value" if value is ... else ""
    formats = ", MemoryFormat? memory_format=None"
    plain_name, plain_end = ("empty.memory_format", formats) if value is None else (base, "")
    plain = Op(f"{plain_name}(SymInt[] size{given}, *, {OPTIONS}{plain_end}) -> Tensor")
    like = Op(f"{base}_like(Tensor self{given}, *, {OPTIONS}{formats}) -> Tensor")
    beside = Op(f"new_{base}(Tensor self, SymInt[] size{given}, *, {OPTIONS}) -> Tensor")

    def finish(spec: Spec, number: Sequence[Any]) -> Spec:
        spec.extra = (number[0] if number else value,)
        if number:
            check_fits(number[0], spec.dtype)
        return spec

    @plain.meta
    def _(shape: geometry.Shape, *rest: Any) -> Spec:
        number, (dtype, _, device, pin, *format) = rest[: bool(given)], rest[bool(given) :]
        dtype = dtype or (dtype_of_number(number[0]) if number else None)
        spec = new_spec(base, shape, dtype, device, pin)
        spec.strides = geometry.format_strides(shape, format[0] if format else None)
        return finish(spec, number)

    @like.meta
    def _(x: Tensor, *rest: Any) -> Spec:
        *number, dtype, _, device, pin, format = rest
        return finish(like_spec(like._opname, x, dtype, device, pin, format), number)

    @beside.meta
    def _(x: Tensor, shape: geometry.Shape, *rest: Any) -> Spec:
        *number, dtype, _, device, pin = rest
        spec = new_spec(beside._opname, shape, dtype or x._rl_dtype, device or x.device, pin)
        return finish(spec, number)

    like.batch(lambda x, *rest: like.apply(x, *rest[:-1], None))
    beside.batch(lambda x, shape, *rest: beside.apply(x, (x.shape[0], *shape), *rest))
    for op in (plain, like, beside):
        op.no_derivative()
        op.kernel(lambda out, *args: None if value is None else fill(out, args[-1]))
    return plain, like, beside


def _publish(base: str, value: Any, doc: str) -> None:
    plain, like, beside = _define(base, value)
    quick, quick_like, quick_beside = planned(plain), planned(like), planned(beside)

    def make(
        *shape: Any,
        size: Sequence[int] | None = None,
        out: Tensor | None = None,
        dtype: Dtype | None = None,
        layout: devices.layout | None = None,
        device: Device | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
        **options: Any,
    ) -> Tensor:
        if not shape and size is None:
            raise TypeError(f"{base}() missing required argument 'size'")
        dtype = dtype or (None if out is None else out.dtype)
        t = (plain if options else quick)(
            sizes(shape, size), dtype, layout, device, pin_memory, **options
        )
        return leaf(t if out is None else out.resize_(t.shape).copy_(t), requires_grad)

    def make_like(
        input: Tensor,
        *,
        dtype: Dtype | None = None,
        layout: devices.layout | None = None,
        device: Device | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
        memory_format: devices.memory_format | None = None,
    ) -> Tensor:
        t = quick_like(input, dtype, layout, device, pin_memory, memory_format)
        return leaf(t, requires_grad)

    def make_beside(
        input: Tensor,
        *shape: Any,
        size: Sequence[int] | None = None,
        dtype: Dtype | None = None,
        layout: devices.layout | None = None,
        device: Device | None = None,
        requires_grad: bool = False,
        pin_memory: bool = False,
    ) -> Tensor:
        t = quick_beside(input, sizes(shape, size), dtype, layout, device, pin_memory)
        return leaf(t, requires_grad)

    forms: list[tuple[Callable[..., Any], str, str, Any]] = [
        (make, base, "", function()),
        (make_like, f"{base}_like", ", with the shape, layout and dtype of `input`", function()),
        (make_beside, f"new_{base}", ", with the dtype and device of this one", method()),
    ]
    for form, name, detail, publish in forms:
        form.__name__ = form.__qualname__ = name
        form.__doc__ = f"{doc}{detail}."
        publish(form)


_publish("empty", None, "An uninitialised tensor")
_publish("zeros", 0, "A tensor of zeros")
_publish("ones", 1, "A tensor of ones")
_full, _full_like, _new_full = _define("full", ...)


@function(out=True)
def full(
    size: Sequence[int], fill_value: Any, *, requires_grad: bool = False, **options: Any
) -> Tensor:
    """A tensor that holds `fill_value` everywhere."""
    return leaf(_full(size, fill_value, **options), requires_grad)


@function()
def full_like(
    input: Tensor, fill_value: Any, *, requires_grad: bool = False, **options: Any
) -> Tensor:
    """`full`, with the shape, layout and dtype of `input`."""
    return leaf(_full_like(input, fill_value, **options), requires_grad)


@method()
def new_full(
    input: Tensor,
    size: Sequence[int],
    fill_value: Any,
    *,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """`full`, with the dtype and device of this tensor."""
    return leaf(_new_full(input, size, fill_value, **options), requires_grad)


_empty_strided = Op(f"empty_strided(SymInt[] size, SymInt[] stride, *, {OPTIONS}) -> Tensor")
_new_empty_strided = Op(
    f"new_empty_strided(Tensor self, SymInt[] size, SymInt[] stride, *, {OPTIONS}) -> Tensor"
)
for _op in (_empty_strided, _new_empty_strided):
    _op.no_derivative()
    _op.kernel(lambda out, *args: None)


@_empty_strided.meta
def _strided_spec(shape: Any, strides: Any, dtype: Any, layout: Any, device: Any, pin: Any) -> Spec:
    spec = new_spec("empty_strided", shape, dtype, device, pin)
    if len(strides) != len(shape) or any(stride < 0 for stride in strides):
        raise RuntimeError(
            f"empty_strided: sizes {list(shape)} need one non-negative stride each, "
            f"but got {list(strides)}"
        )
    spec.strides = None if strides == geometry.contiguous_strides(shape) else strides
    return spec


@_new_empty_strided.meta
def _(x: Tensor, shape: Any, strides: Any, dtype: Any, layout: Any, device: Any, pin: Any) -> Spec:
    return _strided_spec(shape, strides, dtype or x._rl_dtype, layout, device or x.device, pin)


@_new_empty_strided.batch
def _(x: Tensor, shape: Any, strides: Any, *options: Any) -> Any:
    step = geometry.span(shape, strides)
    return _new_empty_strided.apply(x, (x.shape[0], *shape), (step, *strides), *options)


@function()
def empty_strided(
    size: Sequence[int], stride: Sequence[int], *, requires_grad: bool = False, **options: Any
) -> Tensor:
    """An uninitialised tensor with the given strides."""
    return leaf(_empty_strided(size, stride, **options), requires_grad)


@method()
def new_empty_strided(
    input: Tensor,
    size: Sequence[int],
    stride: Sequence[int],
    *,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """`empty_strided`, with the dtype and device of this tensor."""
    return leaf(_new_empty_strided(input, size, stride, **options), requires_grad)


_arange = Op(f"arange.start_step(Scalar start, Scalar end, Scalar step=1, *, {OPTIONS}) -> Tensor")
_arange.no_derivative()


@_arange.meta
def _(start: Any, end: Any, step: Any, dtype: Any, layout: Any, device: Any, pin: Any) -> Spec:
    natural = common_dtype([start, end, step, 0])
    dtype = dtype or natural
    if natural.is_complex or dtype.is_complex or dtype is dtypes.bool_:
        raise NotImplementedError(f"\"arange_cpu\" not implemented for '{dtype._label}'")
    if step == 0:
        raise RuntimeError("arange: step must be nonzero")
    if natural.is_floating_point and not all(map(math.isfinite, (start, end, step))):
        raise RuntimeError(f"arange: unsupported range: {start} -> {end}")
    if dtype._category == dtypes.INTEGER and -1 < step < 1:
        raise ValueError(f"arange: step must be nonzero as an integer, but it is {step}")
    if (end < start) if step > 0 else (end > start):
        raise RuntimeError(
            f"arange: upper bound and lower bound inconsistent with step sign: {start}, {end}, "
            f"{step}"
        )
    if natural.is_floating_point and dtype is not dtypes.int64:
        return new_spec("arange", (math.ceil((end - start) / step),), dtype, device, pin)
    if natural.is_floating_point:
        start, end, step = int(start), int(end), int(step)
    count = -((start - end) // step)
    return new_spec("arange", (count,), dtype, device, pin)


@_arange.kernel
def _(out: np.ndarray, start: Any, end: Any, step: Any, *options: Any) -> None:
    if out.dtype.kind in "iu":
        start, step = int(start), int(step)
    ramps.fill(out, ramps.stepping, start, step)


@function()
def arange(
    start: Any = 0,
    end: Any = None,
    step: Any = 1,
    *,
    out: Tensor | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """The values from `start`, `step` apart, that come before `end`."""
    if end is None:
        start, end = 0, start
    options["dtype"] = options.get("dtype") or getattr(out, "dtype", None)
    return made("arange", _arange(start, end, step, **options), out, requires_grad)


_eye = Op(f"eye.m(SymInt n, SymInt m, *, {OPTIONS}) -> Tensor")
_eye.meta(lambda n, m, dtype, layout, device, pin: new_spec("eye", (n, m), dtype, device, pin))
_eye.no_derivative()


@_eye.kernel
def _(out: np.ndarray, *args: Any) -> None:
    fill(out, 0)
    np.fill_diagonal(out, 1)


@function()
def eye(
    n: int,
    m: int | None = None,
    *,
    dtype: Dtype | None = None,
    out: Tensor | None = None,
    requires_grad: bool = False,
    **options: Any,
) -> Tensor:
    """An `n` by `m` matrix with ones on its diagonal."""
    m = n if m is None else m
    for name, size in (("n", n), ("m", m)):
        if size < 0:
            raise RuntimeError(f"eye: {name} must be greater or equal to 0, got {size}")
    dtype = dtype or getattr(out, "dtype", None)
    return made("eye", _eye(n, m, dtype, **options), out, requires_grad)
