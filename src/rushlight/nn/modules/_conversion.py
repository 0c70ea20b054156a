"""Changing the dtype, device or layout of a module's tensors."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, Self

from ...core import dtypes
from ...core.devices import channels_last, channels_last_3d
from ...core.grad_mode import no_grad
from ...core.tensor import Tensor
from ...ops.aliasing import is_opaque
from ...ops.copies import parse_to
from ...ops.namespace import FUNCTIONS
from ..parameter import Parameter
from ._members import Members


def _converted(parameter: Tensor, convert: Callable[[Tensor], Tensor]) -> Tensor:
    """The parameter with new contents: the same object if it can be, since optimisers hold it."""
    grad = parameter.grad if parameter.is_leaf else None
    with no_grad():
        new = convert(parameter)
        if new is parameter:
            return parameter
        new_grad = None if grad is None else convert(grad).requires_grad_(grad.requires_grad)
    if type(new) is type(parameter) or not (is_opaque(new) or is_opaque(parameter)):
        parameter.data = new
    else:
        parameter = Parameter(new, parameter.requires_grad)
    if grad is not None:
        parameter.grad = new_grad
    return parameter


class Conversion(Members):
    """The part of `Module` that converts it. Each method works in place, and returns it."""

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        """Replace the contents of each parameter, gradient and buffer with `fn` of them."""
        for child in self.children() if recurse else ():
            child._apply(fn)
        for name, parameter in self._parameters.items():
            if parameter is not None:
                self._parameters[name] = _converted(parameter, fn)
        for name, buffer in self._buffers.items():
            if buffer is not None:
                self._buffers[name] = fn(buffer)
        return self

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """Like `Tensor.to`. A dtype skips integer tensors, and a format those of other ranks."""
        device, dtype, copy, format = parse_to(*args, **kwargs)
        if copy:
            raise RuntimeError("nn.Module.to does not accept the copy argument")
        if dtype is not None and not dtype._differentiable:
            raise TypeError(
                "nn.Module.to only accepts floating point or complex dtypes, "
                f"but got desired dtype={dtype}"
            )
        ranks = {channels_last: (4,), channels_last_3d: (5,)}.get(format, (4, 5))

        def convert(t: Tensor) -> Tensor:
            if t.device.type == "meta" and device is not None and device.type != "meta":
                raise NotImplementedError(
                    "Cannot copy out of meta tensor; no data! Use `to_empty()` to move a module "
                    "off the meta device."
                )
            own_dtype = dtype if t.dtype._differentiable else None
            if format is not None and t.ndim in ranks:
                return t.to(device, own_dtype, memory_format=format)
            return t.to(device, own_dtype)

        return self._apply(convert)

    def to_empty(self, *, device: Any, recurse: bool = True) -> Self:
        """Move to `device` with uninitialised values."""
        return self._apply(lambda t: FUNCTIONS["empty_like"](t, device=device), recurse=recurse)

    def type(self, dst_type: Any) -> Self:
        """Cast every tensor, the integer ones included."""
        return self._apply(lambda t: t.type(dst_type))

    def cpu(self) -> Self:
        """Move to the CPU."""
        return self._apply(lambda t: t.cpu())

    def cuda(self, device: Any = None) -> Self:
        """Raises: there is no CUDA device."""
        return self.to("cuda")

    def xpu(self, device: Any = None) -> Self:
        """Raises: there is no XPU device."""
        return self.to("xpu")

    def _rl_cast_floats(self, name: str) -> Self:
        dtype = dtypes.named(name)
        return self._apply(lambda t: t.to(dtype) if t.is_floating_point() else t)

    def float(self) -> Self:
        """Cast the floating tensors to float32."""
        return self._rl_cast_floats("float32")

    def double(self) -> Self:
        """Cast the floating tensors to float64."""
        return self._rl_cast_floats("float64")

    def half(self) -> Self:
        """Cast the floating tensors to float16."""
        return self._rl_cast_floats("float16")

    def bfloat16(self) -> Self:
        """Cast the floating tensors to bfloat16."""
        return self._rl_cast_floats("bfloat16")
