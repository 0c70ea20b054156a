"""Convolution in one to three dimensions, and its gradients."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.execute import map_results
from ..core.geometry import Shape
from ..core.op import Op
from ..core.schema import converter
from ..core.tensor import Spec, Tensor
from ..kernels import casts
from ..kernels.convolution import Convolution
from ..kernels.sums import sum_into
from .namespace import function
from .padding import constant_pad_nd

Sizes = int | Sequence[int]
_SETTINGS = (
    "SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, "
    "SymInt[] output_padding, SymInt groups"
)
_convolution = Op(f"convolution(Tensor input, Tensor weight, Tensor? bias, {_SETTINGS}) -> Tensor")
_backward = Op(
    "convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, "
    f"{_SETTINGS}, bool[3] output_mask) -> (Tensor, Tensor, Tensor)"
)


def _for_each_dim(name: str, values: Shape, count: int) -> Shape:
    if len(values) not in (1, count):
        raise RuntimeError(
            f"convolution: expected {name} to be a single integer value or a list of {count} "
            f"values to match the convolution dimensions, but got {name}={list(values)}"
        )
    return values * count if len(values) == 1 else values


def _normalized(weight: Tensor, *settings: Any) -> tuple[Any, ...]:
    stride, padding, dilation, transposed, output_padding, groups = settings
    count = weight.ndim - 2
    if count < 1:
        raise RuntimeError(
            f"convolution: weight should have at least three dimensions, but has {weight.ndim}"
        )
    return (
        _for_each_dim("stride", stride, count),
        _for_each_dim("padding", padding, count),
        _for_each_dim("dilation", dilation, count),
        transposed,
        _for_each_dim("output_padding", output_padding or (0,), count),
        groups,
    )


_convolution.normalize(lambda x, w, bias, *settings: (x, w, bias, *_normalized(w, *settings)))
_backward.normalize(
    lambda grad, x, w, sizes, *rest: (grad, x, w, sizes, *_normalized(w, *rest[:-1]), rest[-1])
)


def _check_settings(*settings: Any) -> None:
    stride, padding, dilation, transposed, output_padding, groups = settings
    if transposed:
        raise NotImplementedError("convolution: transposed convolution is not supported")
    if groups <= 0:
        raise RuntimeError(f"convolution: non-positive groups is not supported, got {groups}")
    if min(stride) <= 0:
        raise RuntimeError(f"convolution: non-positive stride is not supported, got {stride}")
    if min(padding + output_padding) < 0:
        raise RuntimeError(f"convolution: negative padding is not supported, got {padding}")
    if min(dilation) <= 0:
        raise RuntimeError(f"convolution: dilation should be greater than zero, got {dilation}")


def _output_shape(x: Tensor, w: Tensor, *settings: Any) -> Shape:
    _check_settings(*settings)
    stride, padding, dilation, _, _, groups = settings
    input, weight = x._rl_shape, w._rl_shape
    if len(input) != len(weight):
        raise RuntimeError(
            f"Expected {len(weight)}-dimensional input for {len(weight)}-dimensional weight "
            f"{list(weight)}, but got {len(input)}-dimensional input of size {list(input)} instead"
        )
    if weight[0] < groups or weight[0] % groups:
        wanted = "at least" if weight[0] < groups else "divisible by"
        raise RuntimeError(
            f"Given groups={groups}, expected weight to be {wanted} {groups} at dimension 0, "
            f"but got weight of size {list(weight)} instead"
        )
    if input[1] != weight[1] * groups:
        raise RuntimeError(
            f"Given groups={groups}, weight of size {list(weight)}, expected input{list(input)} to "
            f"have {weight[1] * groups} channels, but got {input[1]} channels instead"
        )
    if min(weight[2:]) <= 0:
        raise RuntimeError(f"convolution: kernel size should be greater than zero: {list(weight)}")
    padded = [size + 2 * pad for size, pad in zip(input[2:], padding)]
    spans = [step * (taps - 1) + 1 for taps, step in zip(weight[2:], dilation)]
    if any(size < span for size, span in zip(padded, spans)):
        raise RuntimeError(
            f"Calculated padded input size per channel: ({' x '.join(map(str, padded))}). Kernel "
            f"size: ({' x '.join(map(str, spans))}). "
            "Kernel size can't be greater than actual input size"
        )
    _check_same_dtype(x, w, "weight")
    if x._rl_dtype is dtypes.bool_:
        raise NotImplementedError("\"convolution\" not implemented for 'Bool'")
    positions = [(size - span) // step + 1 for size, span, step in zip(padded, spans, stride)]
    return (input[0], weight[0], *positions)


def _check_same_dtype(x: Tensor, other: Tensor, role: str) -> None:
    if other._rl_dtype is not x._rl_dtype:
        raise RuntimeError(
            f"Input type ({x.dtype}) and {role} type ({other.dtype}) should be the same"
        )


def _format(x: Tensor, w: Tensor) -> devices.memory_format:
    """Channels last, if either operand is."""
    for t in (x, w):
        format = geometry.suggest_format(t._rl_shape, t._rl_strides)
        if format is not devices.contiguous_format:
            return format
    return devices.contiguous_format


def _plan(x: np.ndarray, w: np.ndarray, output: Shape, settings: Sequence[Any]) -> Convolution:
    stride, padding, dilation, _, _, groups = settings
    compute = dtypes.from_numpy(x.dtype)._compute._numpy
    return Convolution(x.shape, w.shape, output, stride, padding, dilation, groups, compute)


@_convolution.meta
def _(x: Tensor, w: Tensor, bias: Tensor | None, *settings: Any) -> Spec:
    shape = _output_shape(x, w, *settings)
    if bias is not None:
        _check_same_dtype(x, bias, "bias")
        if bias._rl_shape != w._rl_shape[:1]:
            raise RuntimeError(
                f"Given weight of size {list(w.shape)}, expected bias to be 1-dimensional with "
                f"{w.shape[0]} elements, but got bias of size {list(bias.shape)} instead"
            )
    return Spec(shape, x._rl_dtype, geometry.format_strides(shape, _format(x, w)))


@_convolution.kernel
def _(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: Any, *settings: Any) -> None:
    if x.size:
        _plan(x, w, out.shape, settings).forward(out, x, w, bias)
    else:
        casts.assign(np.moveaxis(out, 1, -1), np.zeros(()) if bias is None else bias)


@_backward.meta
def _(grad: Tensor, x: Tensor, w: Tensor, bias_sizes: Any, *rest: Any) -> tuple[Spec | None, ...]:
    *settings, mask = rest
    if len(mask) != 3:
        raise RuntimeError(f"convolution_backward: output_mask needs 3 flags, but got {list(mask)}")
    if grad._rl_shape != (shape := _output_shape(x, w, *settings)):
        raise RuntimeError(
            f"convolution_backward: expected grad_output of size {list(shape)}, "
            f"but got {list(grad.shape)}"
        )
    _check_same_dtype(x, grad, "grad_output")
    format, dtype = _format(x, w), x._rl_dtype
    specs = [Spec(t._rl_shape, dtype, geometry.format_strides(t._rl_shape, format)) for t in (x, w)]
    specs.append(Spec(shape[1:2], dtype))
    return tuple([spec if wanted else None for spec, wanted in zip(specs, mask)])


@_backward.kernel
def _(outs: Any, grad: np.ndarray, x: np.ndarray, w: np.ndarray, _: Any, *rest: Any) -> None:
    grad_x, grad_w, grad_bias = outs
    if grad_bias is not None:
        sum_into(grad_bias.reshape(1, -1, *[1] * (x.ndim - 2)), grad, (0, *range(2, x.ndim)))
    if x.size and (grad_x is not None or grad_w is not None):
        _plan(x, w, grad.shape, rest[:-1]).backward(grad_x, grad_w, grad, x, w)
    elif grad_w is not None:
        grad_w.fill(0)


def _conj(t: Any) -> Any:
    return t.conj() if t is not None and t._rl_dtype.is_complex else t


def _total(*terms: Any) -> Any:
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


def _gradients(grad: Any, x: Tensor, w: Tensor, settings: Any, *mask: Any) -> Any:
    """`convolution_backward`. It is linear in `grad`, and conjugates nothing."""
    if grad is None or not any(mask):
        return None, None, None
    return _backward.apply(grad, x, w, w._rl_shape[:1], *settings, tuple(map(bool, mask)))


def _crossed(grad: Tensor, x: Tensor, w: Tensor, dx: Any, dw: Any, settings: Any, mask: Any) -> Any:
    """The input's gradient with `dw` for the weight, and the weight's with `dx` for the input."""
    wanted = mask[0] and dw is not None, mask[1] and dx is not None, False
    return _gradients(grad, x if dx is None else dx, w if dw is None else dw, settings, *wanted)


def _tangent(tangents: Sequence[Any], out: Tensor, x: Tensor, w: Tensor, _: Any, *rest: Any) -> Any:
    dx, dw, dbias = tangents[:3]
    return _total(
        None if dx is None else _convolution.apply(dx, w, None, *rest),
        None if dw is None else _convolution.apply(x, dw, None, *rest),
        None if dbias is None else dbias.reshape(-1, *[1] * (x.ndim - 2)).expand(out.shape),
    )


_convolution.jvp(_tangent)


@_convolution.joint_vjp("input", "weight", "bias")
def _(
    grad: Tensor, needs: Any, input: Tensor, weight: Tensor, stride: Shape, padding: Shape,
    dilation: Shape, output_padding: Shape, groups: int,
) -> Any:  # fmt: skip
    settings = stride, padding, dilation, False, output_padding, groups
    return _gradients(grad, _conj(input), _conj(weight), settings, *needs)


@_backward.joint_vjp("grad_output", "input", "weight")
def _(
    grads: Any, needs: Any, grad_output: Tensor, input: Tensor, weight: Tensor, stride: Shape,
    padding: Shape, dilation: Shape, output_padding: Shape, groups: int,
) -> Any:  # fmt: skip
    settings = stride, padding, dilation, False, output_padding, groups
    grad, x, w = map(_conj, (grad_output, input, weight))
    back = _tangent(grads, grad, x, w, None, *settings) if needs[0] else None
    return back, *_crossed(grad, x, w, grads[0], grads[1], settings, needs[1:])[:2]


@_backward.jvp
def _(tangents: Any, outs: Any, grad: Tensor, x: Tensor, w: Tensor, _: Any, *rest: Any) -> Any:
    *settings, mask = rest
    direct = _gradients(tangents[0], x, w, settings, *mask)
    crossed = _crossed(grad, x, w, tangents[1], tangents[2], settings, mask)
    zeros = [None if out is None else out.new_zeros(()).expand(out.shape) for out in outs]
    totals = map(_total, direct, crossed)
    return tuple([zero if total is None else total for total, zero in zip(totals, zeros)])


def _merged(t: Any, is_batched: bool, size: int, dim: int) -> Any:
    """`t` with the batch, or that many repeats of it, as the outer part of `dim`."""
    if t is None:
        return None
    batch = t if is_batched else t.expand(size, *t.shape)
    return batch.movedim(0, dim).flatten(dim, dim + 1)


def _split(t: Any, size: int, dim: int, each: int) -> Any:
    return None if t is None else t.unflatten(dim, (size, each)).movedim(dim, 0)


def _for_no_members(op: Op, batched: Any, *args: Any) -> Any:
    """An empty batch would make no groups, so one member of zeros stands in, and is dropped."""
    assert op.batch_rule
    one = [t.sum(0, True) if flag is True else t for t, flag in zip(args, batched)]
    return map_results(lambda t: t.narrow(0, 0, 0), op.batch_rule(1, batched, *one))


@_convolution.batch_partial
def _(size: int, batched: Any, x: Tensor, w: Tensor, bias: Any, *settings: Any) -> Any:
    if size == 0:
        return _for_no_members(_convolution, batched, x, w, bias, *settings)
    if not (batched[1] or batched[2]):
        out = _convolution.apply(x.flatten(0, 1), w, bias, *settings)
        return _split(out, size, 0, x.shape[1])
    # Each member of the batch becomes its own set of groups.
    operands = [
        _merged(t, flag, size, dim) for t, flag, dim in zip((x, w, bias), batched, (1, 0, 0))
    ]
    out = _convolution.apply(*operands, *settings[:-1], settings[-1] * size)
    return _split(out, size, 1, w.shape[int(batched[1])])


@_backward.batch_partial
def _(size: int, batched: Any, grad: Tensor, x: Tensor, w: Tensor, _: Any, *rest: Any) -> Any:
    if size == 0:
        return _for_no_members(_backward, batched, grad, x, w, _, *rest)
    *settings, mask = rest
    (images, channels), filters = x.shape[int(batched[1]) :][:2], w.shape[int(batched[2])]
    if not (batched[2] or mask[1] or mask[2]):
        grad, x = _merged(grad, batched[0], size, 0), _merged(x, batched[1], size, 0)
        return _split(_gradients(grad, x, w, settings, *mask)[0], size, 0, images), None, None
    grad, x, w = (_merged(t, flag, size, d) for t, flag, d in zip((grad, x, w), batched, (1, 1, 0)))
    results = _gradients(grad, x, w, (*settings[:-1], settings[-1] * size), *mask)
    return tuple(map(_split, results, [size] * 3, (1, 0, 0), (channels, filters, filters)))


@function()
def convolution(
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None,
    stride: Sequence[int],
    padding: Sequence[int],
    dilation: Sequence[int],
    transposed: bool,
    output_padding: Sequence[int],
    groups: int,
) -> Tensor:
    """The cross-correlation of a batch with `weight`, in as many dimensions as that has."""
    settings = stride, padding, dilation, transposed, output_padding, groups
    return _convolution(input, weight, bias, *settings)


def _listed(sizes: Any) -> Any:
    return sizes if isinstance(sizes, tuple | list) else (sizes,)


def _pad_by_name(x: Tensor, w: Tensor, name: str, stride: Any, dilation: Any) -> tuple[Tensor, Any]:
    """The padding that a name means, and the input with any odd remainder added after it."""
    if name == "valid":
        return x, 0
    if name != "same":
        raise RuntimeError(f"Invalid padding string: '{name}'. Use 'same' or 'valid'.")
    if any(step != 1 for step in stride):
        raise RuntimeError("padding='same' is not supported for strided convolutions")
    steps = _for_each_dim("dilation", converter("int[]")(dilation), w.ndim - 2)
    totals = [step * (taps - 1) for step, taps in zip(steps, w._rl_shape[2:])]
    if any(total % 2 for total in totals):
        x = constant_pad_nd(x, [n for total in totals[::-1] for n in (0, total % 2)])
    return x, [total // 2 for total in totals]


def _define(count: int) -> Any:
    name = f"conv{count}d"

    def convolve(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        if not (isinstance(input, Tensor) and isinstance(weight, Tensor)):
            raise TypeError(
                f"{name}() takes tensors, not {type(input).__name__}, {type(weight).__name__}"
            )
        if input.ndim == count + 1:
            batch = input.unsqueeze(0)
            return convolve(batch, weight, bias, stride, padding, dilation, groups).squeeze(0)
        if input.ndim != count + 2:
            raise RuntimeError(
                f"Expected {count + 1}D (unbatched) or {count + 2}D (batched) input to {name}, "
                f"but got input of size: {list(input.shape)}"
            )
        stride, dilation = _listed(stride), _listed(dilation)
        if isinstance(padding, str):
            input, padding = _pad_by_name(input, weight, padding, stride, dilation)
        settings = stride, _listed(padding), dilation, False, (0,), groups
        return _convolution(input, weight, bias, *settings)

    convolve.__name__ = convolve.__qualname__ = name
    convolve.__doc__ = (
        f"The {count}-D cross-correlation of a batch, or of one sample, with `weight`."
    )
    return function()(convolve)


conv1d, conv2d, conv3d = map(_define, (1, 2, 3))
