"""The functions of convolution, plain and transposed, in one to three dimensions."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.plans import planned
from ...core.schema import converter
from ...core.tensor import Tensor
from ..checks import check_tensor
from ..convolution import convolve, for_each_dim
from ..namespace import function
from ..padding import constant_pad_nd

Sizes = int | Sequence[int]

_convolve = planned(convolve)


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
    return convolve(input, weight, bias, *settings)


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
    steps = for_each_dim("dilation", converter("int[]")(dilation), w.ndim - 2)
    totals = [step * (taps - 1) for step, taps in zip(steps, w._rl_shape[2:])]
    if any(total % 2 for total in totals):
        x = constant_pad_nd(x, [n for total in totals[::-1] for n in (0, total % 2)])
    return x, [total // 2 for total in totals]


def _as_batch(name: str, count: int, input: Tensor, weight: Tensor) -> Tensor:
    check_tensor(name, input)
    check_tensor(name, weight, "weight")
    if input.ndim not in (count + 1, count + 2):
        raise RuntimeError(
            f"Expected {count + 1}D (unbatched) or {count + 2}D (batched) input to {name}, "
            f"but got input of size: {list(input.shape)}"
        )
    return input if input.ndim == count + 2 else input.unsqueeze(0)


def _published(compute: Any, name: str) -> Any:
    compute.__name__ = compute.__qualname__ = name
    return function()(compute)


def _define(count: int) -> Any:
    name = f"conv{count}d"

    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes | str = 0,
        dilation: Sizes = 1,
        groups: int = 1,
    ) -> Tensor:
        """The cross-correlation of a batch, or of one sample, with `weight`."""
        batch = _as_batch(name, count, input, weight)
        stride, dilation = _listed(stride), _listed(dilation)
        if isinstance(padding, str):
            batch, padding = _pad_by_name(batch, weight, padding, stride, dilation)
        out = _convolve(
            batch, weight, bias, stride, _listed(padding), dilation, False, (0,), groups
        )
        return out if input.ndim == batch.ndim else out.squeeze(0)

    return _published(conv, name)


def _define_transposed(count: int) -> Any:
    name = f"conv_transpose{count}d"

    def conv(
        input: Tensor,
        weight: Tensor,
        bias: Tensor | None = None,
        stride: Sizes = 1,
        padding: Sizes = 0,
        output_padding: Sizes = 0,
        groups: int = 1,
        dilation: Sizes = 1,
    ) -> Tensor:
        """Add a scaled copy of `weight` to the output for each element of the input."""
        batch = _as_batch(name, count, input, weight)
        spacing = map(_listed, (stride, padding, dilation))
        out = _convolve(batch, weight, bias, *spacing, True, _listed(output_padding), groups)
        return out if input.ndim == batch.ndim else out.squeeze(0)

    return _published(conv, name)


conv1d, conv2d, conv3d = map(_define, (1, 2, 3))
conv_transpose1d, conv_transpose2d, conv_transpose3d = map(_define_transposed, (1, 2, 3))


@function()
def conv_tbc(input: Tensor, weight: Tensor, bias: Tensor, pad: int = 0) -> Tensor:
    """`conv1d` of a (time, batch, channel) input with a (tap, channel, filter) weight."""
    for role, t in (("input", input), ("weight", weight)):
        check_tensor("conv_tbc", t, role)
        if t.ndim != 3:
            raise RuntimeError(f"conv_tbc: {role} must have 3 dims, but has shape {list(t.shape)}")
    out = conv1d(input.permute(1, 2, 0), weight.permute(2, 1, 0), bias, padding=pad)
    return out.permute(2, 0, 1).contiguous()
