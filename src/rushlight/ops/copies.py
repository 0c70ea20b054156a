"""Copying, filling and converting."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.execute import check_no_partial_overlap, check_no_repeats
from ..core.op import Op
from ..core.plans import planned
from ..core.promotion import check_fits
from ..core.schema import as_dtype, number
from ..core.tensor import Spec, Tensor, spec_like
from ..kernels import pointwise as kernels
from ..kernels import transposing
from .creation import OPTIONS, like_spec
from .in_place import in_place
from .namespace import method, public


def _copy_first(out: np.ndarray, x: np.ndarray, *rest: Any) -> None:
    transposing.copy(out, x)


def _launch_first(out: np.ndarray, x: np.ndarray, *rest: Any) -> Any:
    return transposing.copy_launch(out, x)


def _batched_format(x: Tensor, format: Any) -> Tensor:
    """A batch laid out so that each member has a channels-last `format`."""
    order = geometry.format_order(format, x.ndim - 1)
    geometry.format_strides(x.shape[1:], format)  # checks the rank
    assert order is not None
    outermost_first = [0, *(dim + 1 for dim in reversed(order))]
    back = [outermost_first.index(dim) for dim in range(x.ndim)]
    return x.permute(outermost_first).contiguous().permute(back)


def _copy_batch(op: Op) -> None:
    @op.batch
    def _(x: Tensor, *rest: Any) -> Any:
        if rest[-1] in (devices.channels_last, devices.channels_last_3d):
            return op.apply(_batched_format(x, rest[-1]), *rest[:-1], None)
        return op.apply(x, *rest)


_clone = Op("clone(Tensor self, *, MemoryFormat? memory_format=None) -> Tensor")
_clone.meta(lambda x, format: like_spec("clone", x, None, None, None, format))
_clone.kernel(_copy_first)
_clone.launcher(_launch_first)
_clone.vjp(self=lambda grad: grad)
_clone.linear()
_copy_batch(_clone)
_cloned = planned(_clone)


@public()
def clone(input: Tensor, *, memory_format: devices.memory_format | None = None) -> Tensor:
    """A copy that gradients flow through."""
    return _cloned(input, memory_format)


@method()
def contiguous(
    input: Tensor, memory_format: devices.memory_format = devices.contiguous_format
) -> Tensor:
    """This tensor if it is dense in `memory_format`, and otherwise a copy that is."""
    if memory_format is devices.contiguous_format:
        strides = input._rl_strides
        if strides is None or geometry.in_rows(input._rl_shape, strides):
            return input
    if memory_format is devices.preserve_format and not input.is_contiguous():
        raise RuntimeError("preserve memory format is unsupported by the contiguous operator")
    if memory_format is devices.preserve_format or input.is_contiguous(memory_format):
        return input
    return _cloned(input, memory_format)


_to_copy = Op(
    f"_to_copy(Tensor self, *, {OPTIONS}, bool non_blocking=False, "
    "MemoryFormat? memory_format=None) -> Tensor"
)
_to_copy.kernel(_copy_first)
_to_copy.launcher(_launch_first)
_to_copy.vjp(self=lambda grad, self_spec: grad.to(self_spec.device))
_to_copy.linear()
_copy_batch(_to_copy)
_converted = planned(_to_copy)


def _check_has_data(source: Tensor, target: devices.device) -> None:
    if source.device is devices.META and target is not devices.META:
        raise NotImplementedError("Cannot copy out of meta tensor; no data!")


@_to_copy.meta
def _(x: Tensor, dtype: Any, layout: Any, device: Any, pin: Any, _: bool, format: Any) -> Spec:
    _check_has_data(x, device or x.device)
    return like_spec("to", x, dtype, device, pin, format)


_PLACE_AND_TYPE = frozenset({"device", "dtype", "memory_format"})


def parse_to(*args: Any, **kwargs: Any) -> tuple[Any, Any, bool, Any]:
    """The device, dtype, `copy` flag and memory format that the arguments of `to` ask for."""
    if not kwargs and len(args) == 1 and type(args[0]) is dtypes.dtype:
        return None, args[0], False, None
    if not args and _PLACE_AND_TYPE.issuperset(kwargs):
        device, dtype = kwargs.get("device"), kwargs.get("dtype")
        return (
            None if device is None else devices.resolve(device),
            None if dtype is None else as_dtype(dtype),
            False,
            kwargs.get("memory_format"),
        )
    names = ["non_blocking", "copy"]
    first = args[0] if args else None
    if isinstance(first, Tensor):
        names.insert(0, "other")
    elif isinstance(first, dtypes.dtype | type):
        names.insert(0, "dtype")
    else:
        names[:0] = ["device", "dtype"]
    given = dict(zip(names, args), **kwargs)
    unknown = given.keys() - {*names, "other", "tensor", "memory_format", "device"}
    if unknown or len(args) > len(names):
        raise TypeError(f"to() received an invalid combination of arguments: {args}, {kwargs}")
    other = given.get("other", given.get("tensor"))
    device, dtype = given.get("device"), given.get("dtype")
    if other is not None:
        device, dtype = other.device, other.dtype
    return (
        None if device is None else devices.resolve(device),
        None if dtype is None else as_dtype(dtype),
        given.get("copy", False),
        given.get("memory_format"),
    )


@method()
def to(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """This tensor with another dtype, device or memory format; itself if nothing changes."""
    if len(args) == 1 and not kwargs:
        (wanted,) = args
        if wanted is input._rl_dtype or (type(wanted) is devices.device and wanted is input.device):
            return input
    device, dtype, copy, format = parse_to(*args, **kwargs)
    device = None if device is input.device else device
    dtype = None if dtype is input._rl_dtype else dtype
    if not (device or dtype or copy):
        if format is None or format is devices.preserve_format:
            return input
        if format is geometry.suggest_format(input._rl_shape, input._rl_strides):
            return input
    return _converted(input, dtype, None, device, None, False, format)


def _add_converter(name: str, **target: Any) -> None:
    dtype = target.get("dtype")

    def convert(input: Tensor, memory_format: devices.memory_format | None = None) -> Tensor:
        if input._rl_dtype is dtype and memory_format is None:
            return input
        return to(input, memory_format=memory_format, **target)

    convert.__name__, convert.__doc__ = name, f"`to({next(iter(target.values()))!r})`."
    method()(convert)


for _name, _dtype in {
    "bool": "bool", "byte": "uint8", "char": "int8", "short": "int16", "int": "int32",
    "long": "int64", "half": "float16", "bfloat16": "bfloat16", "float": "float32",
    "double": "float64", "chalf": "complex32", "cfloat": "complex64", "cdouble": "complex128",
}.items():  # fmt: skip
    _add_converter(_name, dtype=dtypes.named(_dtype))
_add_converter("cpu", device="cpu")


@method()
def cuda(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Raises: there is no CUDA device."""
    return to(input, "cuda")


@method()
def type_as(input: Tensor, other: Tensor) -> Tensor:
    """`to(other)`."""
    return to(input, other)


copy = Op("copy(Tensor self, Tensor src, bool non_blocking=False) -> Tensor", any_device=True)
copy.vjp(self=lambda grad: grad.new_zeros(grad.shape), src=lambda grad: grad)


@copy.meta
def _(x: Tensor, source: Tensor, _: bool) -> Spec:
    _check_has_data(source, x.device)
    if (shape := geometry.broadcast(x._rl_shape, source._rl_shape)) != x._rl_shape:
        raise RuntimeError(
            f"copy_: output with shape {list(x.shape)} doesn't match the broadcast shape "
            f"{list(shape)}"
        )
    spec = spec_like(x)
    spec.device = x.device
    return spec


@copy.kernel
def _(out: np.ndarray, x: np.ndarray, source: np.ndarray, _: bool) -> None:
    transposing.copy(out, source)


@copy.jvp
def _(tangents: list[Any], out: Tensor, x: Tensor, source: Tensor, _: bool) -> Tensor:
    return out.new_zeros(out.shape) if tangents[1] is None else tangents[1]


@copy.batch
def _(x: Tensor, source: Tensor, non_blocking: bool) -> Any:
    aligned = source.shape[:1] + (1,) * (x.ndim - source.ndim) + source.shape[1:]
    return copy.apply(x, source.view(aligned), non_blocking)


def _check_copy_overlap(x: Tensor, source: Tensor, _: bool) -> None:
    same_place = x._rl_storage is source._rl_storage and x._rl_offset == source._rl_offset
    same_layout = (x.shape, x.stride(), x.dtype) == (source.shape, source.stride(), source.dtype)
    if x is not source and not (x._rl_storage is not None and same_place and same_layout):
        check_no_repeats("copy_", x)
        check_no_partial_overlap("copy_", x, source)


_copy_ = in_place(copy, overlap=False, check=_check_copy_overlap)


@method()
def copy_(input: Tensor, src: Any, non_blocking: bool = False) -> Tensor:
    """Overwrite this tensor with `src`, broadcast and converted."""
    if not isinstance(src, Tensor) and isinstance(src, int | float | complex):
        return fill_(input, src)
    return _copy_(input, src, non_blocking)


_fill = Op("fill.Scalar(Tensor self, Scalar value) -> Tensor")
_fill.kernel(lambda out, x, value: kernels.fill(out, value))
_fill.vjp(self=lambda grad: grad.new_zeros(grad.shape))
_fill.jvp(lambda tangents, out, x, value: out.new_zeros(out.shape))
_fill.batch(_fill.apply)


@_fill.meta
def _(x: Tensor, value: Any) -> Spec:
    check_fits(value, x._rl_dtype)
    return spec_like(x)


_fill_ = in_place(_fill, overlap=False)


@public()
def fill_(input: Tensor, value: Any) -> Tensor:
    """Set every element to `value`, a number or a 0-dim tensor."""
    if not isinstance(value, Tensor):
        return _fill_(input, number(value))
    if value.ndim:
        raise RuntimeError(
            f"fill_ only supports 0-dimension value tensor but got tensor with {value.ndim} "
            "dimensions."
        )
    if value._rl_counter is input._rl_counter:
        value = value.clone()  # it may be one of the elements
    return _copy_(input, value)


_zero = Op("zero(Tensor self) -> Tensor")
_zero.meta(spec_like)
_zero.kernel(lambda out, x: kernels.fill(out, 0))
_zero.vjp(self=lambda grad: grad.new_zeros(grad.shape))
_zero.linear()
_zero.batch(_zero.apply)
_zero_ = in_place(_zero, overlap=False)


@public()
def zero_(input: Tensor) -> Tensor:
    """Set every element to zero."""
    return _zero_(input)
