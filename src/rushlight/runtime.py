"""Process-wide settings: threads, defaults and numerical switches."""

from __future__ import annotations

import importlib
import operator
import warnings
from types import ModuleType
from typing import Any

from .core import devices, dtypes
from .core.state import local
from .jit import pool


def get_num_threads() -> int:
    """How many threads one op may use."""
    return pool.thread_count()


def set_num_threads(num: int, /) -> None:
    """Choose how many threads one op may use, in our kernels and in BLAS."""
    import threadpoolctl

    if (count := operator.index(num)) < 1:
        raise RuntimeError(f"set_num_threads expects a positive integer, not {count}")
    pool.set_thread_count(count)
    threadpoolctl.threadpool_limits(pool.thread_count(), user_api="blas")


def get_default_device() -> devices.device:
    """The device of new tensors that are given none."""
    return devices.resolve(None)


def set_default_device(device: Any) -> None:
    """Choose this thread's device for new tensors. None restores the CPU."""
    local.state.devices = () if device is None else (devices.resolve(device),)


def set_default_tensor_type(t: Any, /) -> None:
    """The older form of `set_default_dtype`. It takes a type such as `FloatTensor`, or its name."""
    name = (
        t if isinstance(t, str) else f"{getattr(t, '__module__', '')}.{getattr(t, '__name__', t)}"
    )
    root, _, kind = name.partition(".")
    for dtype in dtypes.BY_NAME.values():
        if root in ("torch", "rushlight") and kind == f"{dtype._label}Tensor":
            return dtypes.set_default_dtype(dtype)
    raise TypeError(f"invalid type object: {name} is not a type of dense CPU tensors")


def get_device_module(device: Any = None) -> ModuleType:
    """The module, such as `cpu` or `cuda`, for a type of device."""
    kind = "cpu" if device is None else devices.device(device).type
    if kind not in ("cpu", "cuda", "mps", "xpu"):
        raise RuntimeError(f"Device '{kind}' does not have a corresponding module")
    return importlib.import_module(f"rushlight.{kind}")


class _Chosen:
    interop_threads: int | None = None
    deterministic = warn_only = warn_always = False
    matmul_precision = "highest"


def _flag(name: str, value: Any) -> bool:
    if not isinstance(value, bool):
        raise TypeError(f"{name} expects a bool, but got {type(value).__name__}")
    return value


def get_num_interop_threads() -> int:
    """What `set_num_interop_threads` chose, or else 1."""
    return _Chosen.interop_threads or 1


def set_num_interop_threads(num: int, /) -> None:
    """Limit how many ops run at once. Each runs on its caller's thread, so any limit is met."""
    if (count := operator.index(num)) < 1:
        raise RuntimeError(f"set_num_interop_threads expects a positive integer, not {count}")
    _Chosen.interop_threads = count


def use_deterministic_algorithms(mode: bool, *, warn_only: bool = False) -> None:
    """Ask that every op repeat its results. With one number of threads, each always does."""
    name = "use_deterministic_algorithms"
    _Chosen.deterministic, _Chosen.warn_only = _flag(name, mode), _flag(name, warn_only)


def are_deterministic_algorithms_enabled() -> bool:
    """The `mode` that `use_deterministic_algorithms` was given."""
    return _Chosen.deterministic


def is_deterministic_algorithms_warn_only_enabled() -> bool:
    """The `warn_only` that `use_deterministic_algorithms` was given."""
    return _Chosen.warn_only


def set_deterministic_debug_mode(debug_mode: int | str) -> None:
    """`use_deterministic_algorithms`, as 0 or "default", 1 or "warn", and 2 or "error"."""
    if not isinstance(debug_mode, int | str):
        raise TypeError(f"debug_mode must be str or int, but got {type(debug_mode)}")
    level = {"default": 0, "warn": 1, "error": 2}.get(str(debug_mode), debug_mode)
    if level not in (0, 1, 2):
        raise RuntimeError(
            "invalid value of debug_mode, expected 0, 1, 2, `default`, `warn` or `error`, but "
            f"got {debug_mode}"
        )
    use_deterministic_algorithms(level != 0, warn_only=level == 1)


def get_deterministic_debug_mode() -> int:
    """The number that `set_deterministic_debug_mode` takes for the present settings."""
    return (1 if _Chosen.warn_only else 2) if _Chosen.deterministic else 0


def set_float32_matmul_precision(precision: str) -> None:
    """Allow float32 products to be less exact. They keep full precision all the same."""
    if precision in ("highest", "high", "medium"):
        _Chosen.matmul_precision = precision
    else:
        warnings.warn(
            f"{precision!r} is not one of 'highest', 'high', or 'medium'; the setting is unchanged",
            stacklevel=2,
        )


def get_float32_matmul_precision() -> str:
    """What `set_float32_matmul_precision` chose."""
    return _Chosen.matmul_precision


def set_flush_denormal(mode: bool) -> bool:
    """Ask that subnormal numbers be treated as zero. False says that this is not supported."""
    _flag("set_flush_denormal", mode)
    return False


def set_warn_always(b: bool, /) -> None:
    """Ask that warnings repeat. Only Python's own filters ever hold one back."""
    _Chosen.warn_always = _flag("set_warn_always", b)


def is_warn_always_enabled() -> bool:
    """What `set_warn_always` chose."""
    return _Chosen.warn_always


class OutOfMemoryError(RuntimeError):
    """What an accelerator raises when it is full. The CPU raises `MemoryError`."""
