"""Runs products in a lower precision, and what needs accuracy in float32."""

from __future__ import annotations

import functools
import warnings
from collections.abc import Callable, Mapping
from typing import Any, Self, TypeVar, cast

from ..core import dtypes
from ..core.tensor import Tensor
from . import _switches
from ._switches import is_autocast_available

__all__ = ["autocast", "custom_bwd", "custom_fwd", "is_autocast_available"]

F = TypeVar("F", bound=Callable[..., Any])


class autocast:
    """In this block, or this decorated function, ops choose their own precision.

    Matrix products, convolutions and attention run in `dtype`, which on the CPU is bfloat16 unless
    float16 is given. Losses, factorisations and Fourier transforms run in float32.
    """

    def __init__(
        self,
        device_type: str,
        dtype: dtypes.dtype | None = None,
        enabled: bool = True,
        cache_enabled: bool | None = None,
    ) -> None:
        if not isinstance(device_type, str):
            raise ValueError(f"Expected `device_type` of type `str`, got: `{type(device_type)}`")
        self.device = _switches.checked(device_type)
        self.fast_dtype = _switches.get_autocast_dtype(self.device) if dtype is None else dtype
        if not isinstance(self.fast_dtype, dtypes.dtype):
            raise TypeError(f"autocast: dtype must be a torch.dtype, not {type(dtype).__name__}")
        reason = None
        if self.device != "cpu":
            reason = (
                f"User provided device_type of '{self.device}', but {self.device.upper()} is not "
                "available. Disabling autocast."
            )
        elif self.fast_dtype not in (dtypes.bfloat16, dtypes.float16):
            reason = (
                "In CPU autocast, but the target dtype is not supported. Disabling autocast. "
                f"It takes torch.bfloat16 or torch.float16, not {self.fast_dtype}."
            )
        if enabled and reason:
            warnings.warn(reason, stacklevel=2)
        self._enabled = bool(enabled) and not reason
        self._cache_enabled = cache_enabled
        self._outer: list[_switches.Settings] = []

    def _inside(self, outer: _switches.Settings) -> _switches.Settings:
        this = {self.device}
        return _switches.Settings(
            outer.enabled | this if self._enabled else outer.enabled - this,
            {**outer.dtype_of, self.device: self.fast_dtype},
            outer.caches if self._cache_enabled is None else self._cache_enabled,
        )

    def __enter__(self) -> Self:
        self._outer.append(_switches.current())
        _switches.autocast_increment_nesting()
        _switches.adopt(self._inside(self._outer[-1]))
        return self

    def __exit__(self, *_: object) -> None:
        _switches.autocast_decrement_nesting()
        _switches.adopt(self._outer.pop())

    def __call__(self, func: F) -> F:
        if not callable(func):
            raise TypeError(f"autocast decorates a function, not {type(func).__name__}")

        @functools.wraps(func)
        def wrapper(*args: Any, **kwargs: Any) -> Any:
            block = object.__new__(type(self))  # of its own, since threads share the function
            vars(block).update(vars(self), _outer=[])
            with block:
                return func(*args, **kwargs)

        return cast(F, wrapper)


def _converted(value: Any, device_type: str, dtype: dtypes.dtype) -> Any:
    if isinstance(value, Tensor):
        narrow = value.is_floating_point() and value.dtype is not dtypes.float64
        return value.to(dtype) if narrow and value.device.type == device_type else value
    if isinstance(value, Mapping):
        return {key: _converted(item, device_type, dtype) for key, item in value.items()}
    if isinstance(value, list | tuple):
        items = [_converted(item, device_type, dtype) for item in value]
        return getattr(value, "_make", type(value))(items)
    return value


def _check_device_type(device_type: Any) -> None:
    if not isinstance(device_type, str):
        raise ValueError(f"Expected `device_type` of type `str`, got: `{type(device_type)}`")


def custom_fwd(
    fwd: Callable[..., Any] | None = None,
    *,
    device_type: str,
    cast_inputs: dtypes.dtype | None = None,
) -> Any:
    """Decorate the `forward` of a Function whose `backward` has `custom_bwd`.

    With `cast_inputs`, a call under autocast has its tensors cast to that, and runs with it off.
    """
    _check_device_type(device_type)
    if fwd is None:
        return functools.partial(custom_fwd, device_type=device_type, cast_inputs=cast_inputs)

    @functools.wraps(fwd)
    def forward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        on = _switches.is_autocast_enabled(device_type)
        ctx._dtype = _switches.get_autocast_dtype(device_type)
        ctx._fwd_used_autocast = on and cast_inputs is None
        if not on or cast_inputs is None:
            return fwd(ctx, *args, **kwargs)
        args, kwargs = _converted((args, kwargs), device_type, cast_inputs)
        with autocast(device_type, enabled=False):
            return fwd(ctx, *args, **kwargs)

    return forward


def custom_bwd(bwd: Callable[..., Any] | None = None, *, device_type: str) -> Any:
    """Decorate a `backward`, so that it runs with the autocast settings that `forward` had."""
    _check_device_type(device_type)
    if bwd is None:
        return functools.partial(custom_bwd, device_type=device_type)

    @functools.wraps(bwd)
    def backward(ctx: Any, *args: Any, **kwargs: Any) -> Any:
        with autocast(device_type, ctx._dtype, ctx._fwd_used_autocast):
            return bwd(ctx, *args, **kwargs)

    return backward
