"""The primitives of convolution and its gradients, in any number of dimensions.

A transposed convolution is the input's gradient of a plain one, so they share their kernels.
"""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np

from ..core import devices, dtypes, geometry
from ..core.execute import map_results
from ..core.geometry import Shape
from ..core.op import Op
from ..core.tensor import Spec, Tensor
from ..kernels import casts
from ..kernels.sums import sum_into

_SETTINGS = (
    "SymInt[] stride, SymInt[] padding, SymInt[] dilation, bool transposed, "
    "SymInt[] output_padding, SymInt groups"
)
_TRANSPOSED = 3  # its place among those
convolve = Op(f"convolution(Tensor input, Tensor weight, Tensor? bias, {_SETTINGS}) -> Tensor")
convolve_backward = Op(
    "convolution_backward(Tensor grad_output, Tensor input, Tensor weight, SymInt[]? bias_sizes, "
    f"{_SETTINGS}, bool[3] output_mask) -> (Tensor, Tensor, Tensor)"
)


def for_each_dim(name: str, values: Shape, count: int) -> Shape:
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
        for_each_dim("stride", stride, count),
        for_each_dim("padding", padding, count),
        for_each_dim("dilation", dilation, count),
        transposed,
        for_each_dim("output_padding", output_padding or (0,), count),
        groups,
    )


convolve.normalize(lambda x, w, bias, *settings: (x, w, bias, *_normalized(w, *settings)))
convolve_backward.normalize(
    lambda grad, x, w, sizes, *rest: (grad, x, w, sizes, *_normalized(w, *rest[:-1]), rest[-1])
)


def _check_settings(*settings: Any) -> None:
    stride, padding, dilation, transposed, output_padding, groups = settings
    if groups <= 0:
        raise RuntimeError(f"convolution: non-positive groups is not supported, got {groups}")
    if min(stride) <= 0:
        raise RuntimeError(f"convolution: non-positive stride is not supported, got {stride}")
    for name, values in (("padding", padding), ("output_padding", output_padding)):
        if min(values) < 0:
            raise RuntimeError(f"convolution: negative {name} is not supported, got {values}")
    if min(dilation) <= 0:
        raise RuntimeError(f"convolution: dilation should be greater than zero, got {dilation}")
    if transposed and any(n >= max(steps) for n, *steps in zip(output_padding, stride, dilation)):
        raise RuntimeError(
            "convolution: output padding must be smaller than either stride or dilation, but got "
            f"output_padding={output_padding}, stride={stride} and dilation={dilation}"
        )


def _channels(weight: Shape, transposed: bool, groups: int) -> tuple[int, int]:
    """How many channels go in, and how many come out."""
    return (weight[0], weight[1] * groups) if transposed else (weight[1] * groups, weight[0])


def _positions(sizes: Shape, spans: Sequence[int], *settings: Any) -> list[int]:
    stride, padding, _, transposed, output_padding, _ = settings
    if transposed:
        axes = zip(sizes, spans, stride, padding, output_padding)
        counts = [(size - 1) * step + span - 2 * pad + more for size, span, step, pad, more in axes]
        if any(count < 1 for count in (*counts, *sizes)):
            raise RuntimeError(
                f"Given input size per channel: ({' x '.join(map(str, sizes))}). Calculated output "
                f"size per channel: ({' x '.join(map(str, counts))}). Output size is too small"
            )
        return counts
    padded = [size + 2 * pad for size, pad in zip(sizes, padding)]
    if any(size < span for size, span in zip(padded, spans)):
        raise RuntimeError(
            f"Calculated padded input size per channel: ({' x '.join(map(str, padded))}). Kernel "
            f"size: ({' x '.join(map(str, spans))}). "
            "Kernel size can't be greater than actual input size"
        )
    return [(size - span) // step + 1 for size, span, step in zip(padded, spans, stride)]


def _output_shape(x: Tensor, w: Tensor, *settings: Any) -> Shape:
    _check_settings(*settings)
    _, _, dilation, transposed, _, groups = settings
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
    channels, filters = _channels(weight, transposed, groups)
    if input[1] != channels:
        given = "transposed=1" if transposed else f"groups={groups}"
        raise RuntimeError(
            f"Given {given}, weight of size {list(weight)}, expected input{list(input)} to "
            f"have {channels} channels, but got {input[1]} channels instead"
        )
    if min(weight[2:]) <= 0:
        raise RuntimeError(f"convolution: kernel size should be greater than zero: {list(weight)}")
    spans = [step * (taps - 1) + 1 for taps, step in zip(weight[2:], dilation)]
    positions = _positions(input[2:], spans, *settings)
    _check_same_dtype(x, w, "weight")
    if x._rl_dtype is dtypes.bool_:
        raise NotImplementedError("\"convolution\" not implemented for 'Bool'")
    return (input[0], filters, *positions)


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


@cache
def _paths() -> Any:
    from ..kernels.convolution import paths

    return paths


def _for_kernels(x: np.ndarray, settings: Sequence[Any]) -> tuple[Any, np.dtype]:
    stride, padding, dilation, _, _, groups = settings
    spacing = tuple(stride), tuple(padding), tuple(dilation), groups
    return spacing, dtypes.from_numpy(x.dtype)._compute._numpy


@convolve.meta
def _(x: Tensor, w: Tensor, bias: Tensor | None, *settings: Any) -> Spec:
    shape = _output_shape(x, w, *settings)
    if bias is not None:
        _check_same_dtype(x, bias, "bias")
        if bias._rl_shape != shape[1:2]:
            raise RuntimeError(
                f"Given weight of size {list(w.shape)}, expected bias to be 1-dimensional with "
                f"{shape[1]} elements, but got bias of size {list(bias.shape)} instead"
            )
    return Spec(shape, x._rl_dtype, geometry.format_strides(shape, _format(x, w)))


@convolve.kernel
def _(out: np.ndarray, x: np.ndarray, w: np.ndarray, bias: Any, *settings: Any) -> None:
    if not (x.size and w.size):
        casts.assign(np.moveaxis(out, 1, -1), np.zeros(()) if bias is None else bias)
    elif settings[_TRANSPOSED]:
        _paths().transposed(out, x, w, bias, *_for_kernels(x, settings))
    else:
        _paths().forward(out, x, w, bias, *_for_kernels(x, settings))


@convolve.launcher
def _(out: np.ndarray, x: np.ndarray, w: np.ndarray, _: Any, *settings: Any) -> Any:
    if settings[_TRANSPOSED] or not (x.size and w.size and out.size):
        return None
    return _paths().forward_launch(out, x, w, *_for_kernels(x, settings))


@convolve_backward.meta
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


@convolve_backward.kernel
def _(outs: Any, grad: np.ndarray, x: np.ndarray, w: np.ndarray, _: Any, *rest: Any) -> None:
    grad_x, grad_w, grad_bias = outs
    if grad_bias is not None:
        sum_into(grad_bias.reshape(1, -1, *[1] * (x.ndim - 2)), grad, (0, *range(2, x.ndim)))
    wanted = [result for result in (grad_x, grad_w) if result is not None]
    if not (x.size and w.size and wanted):
        for result in wanted:
            result.fill(0)
        return
    paths, settings, transposed = _paths(), _for_kernels(x, rest[:-1]), rest[_TRANSPOSED]
    if grad_w is not None:
        paths.weight_gradient(grad_w, *((x, grad) if transposed else (grad, x)), *settings)
    if grad_x is not None:
        (paths.forward if transposed else paths.transposed)(grad_x, grad, w, None, *settings)


def _conj(t: Any) -> Any:
    return t.conj() if t is not None and t._rl_dtype.is_complex else t


def _total(*terms: Any) -> Any:
    present = [term for term in terms if term is not None]
    return sum(present[1:], present[0]) if present else None


def _gradients(grad: Any, x: Tensor, w: Tensor, settings: Any, *mask: Any) -> Any:
    """`convolution_backward`. It is linear in `grad`, and conjugates nothing."""
    if grad is None or not any(mask):
        return None, None, None
    return convolve_backward.apply(
        grad, x, w, grad._rl_shape[1:2], *settings, tuple(map(bool, mask))
    )


def _crossed(grad: Tensor, x: Tensor, w: Tensor, dx: Any, dw: Any, settings: Any, mask: Any) -> Any:
    """The input's gradient with `dw` for the weight, and the weight's with `dx` for the input."""
    wanted = mask[0] and dw is not None, mask[1] and dx is not None, False
    return _gradients(grad, x if dx is None else dx, w if dw is None else dw, settings, *wanted)


def _tangent(tangents: Sequence[Any], out: Tensor, x: Tensor, w: Tensor, _: Any, *rest: Any) -> Any:
    dx, dw, dbias = tangents[:3]
    return _total(
        None if dx is None else convolve.apply(dx, w, None, *rest),
        None if dw is None else convolve.apply(x, dw, None, *rest),
        None if dbias is None else dbias.reshape(-1, *[1] * (x.ndim - 2)).expand(out.shape),
    )


convolve.jvp(_tangent)


@convolve.joint_vjp("input", "weight", "bias")
def _(
    grad: Tensor, needs: Any, input: Tensor, weight: Tensor, stride: Shape, padding: Shape,
    dilation: Shape, transposed: bool, output_padding: Shape, groups: int,
) -> Any:  # fmt: skip
    settings = stride, padding, dilation, transposed, output_padding, groups
    return _gradients(grad, _conj(input), _conj(weight), settings, *needs)


@convolve_backward.joint_vjp("grad_output", "input", "weight")
def _(
    grads: Any, needs: Any, grad_output: Tensor, input: Tensor, weight: Tensor, stride: Shape,
    padding: Shape, dilation: Shape, transposed: bool, output_padding: Shape, groups: int,
) -> Any:  # fmt: skip
    settings = stride, padding, dilation, transposed, output_padding, groups
    grad, x, w = map(_conj, (grad_output, input, weight))
    back = _tangent(grads, grad, x, w, None, *settings) if needs[0] else None
    return back, *_crossed(grad, x, w, grads[0], grads[1], settings, needs[1:])[:2]


@convolve_backward.jvp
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


@convolve.batch_partial
def _(size: int, batched: Any, x: Tensor, w: Tensor, bias: Any, *settings: Any) -> Any:
    if size == 0:
        return _for_no_members(convolve, batched, x, w, bias, *settings)
    if not (batched[1] or batched[2]):
        out = convolve.apply(x.flatten(0, 1), w, bias, *settings)
        return _split(out, size, 0, x.shape[1])
    # Each member of the batch becomes its own set of groups.
    operands = [
        _merged(t, flag, size, dim) for t, flag, dim in zip((x, w, bias), batched, (1, 0, 0))
    ]
    out = convolve.apply(*operands, *settings[:-1], settings[-1] * size)
    return _split(out, size, 1, out.shape[1] // size)


@convolve_backward.batch_partial
def _(size: int, batched: Any, grad: Tensor, x: Tensor, w: Tensor, _: Any, *rest: Any) -> Any:
    if size == 0:
        return _for_no_members(convolve_backward, batched, grad, x, w, _, *rest)
    *settings, mask = rest
    (images, channels), filters = x.shape[int(batched[1]) :][:2], w.shape[int(batched[2])]
    if not (batched[2] or mask[1] or mask[2]):
        grad, x = _merged(grad, batched[0], size, 0), _merged(x, batched[1], size, 0)
        return _split(_gradients(grad, x, w, settings, *mask)[0], size, 0, images), None, None
    grad, x, w = (_merged(t, flag, size, d) for t, flag, d in zip((grad, x, w), batched, (1, 1, 0)))
    results = _gradients(grad, x, w, (*settings[:-1], settings[-1] * size), *mask)
    counts = channels, filters, grad.shape[1] // size
    return tuple(map(_split, results, [size] * 3, (1, 0, 0), counts))
