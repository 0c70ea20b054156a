"""The names of PyTorch's native module that the authors of tensor subclasses use."""

from __future__ import annotations

import importlib
from typing import Any

from ..core import overriding as _overriding
from ..core.generator import Generator as Generator
from ..core.geometry import Size as Size
from ..core.modes import pop_function_mode as _pop_torch_function_stack  # noqa: F401
from ..core.modes import push_function_mode as _push_on_torch_function_stack  # noqa: F401
from ..core.overriding import NO_FUNCTION as _disabled_torch_function_impl  # noqa: F401
from ..core.overriding import DisableTorchFunction as DisableTorchFunction
from ..core.overriding import DisableTorchFunctionSubclass as DisableTorchFunctionSubclass
from ..core.schema import Argument as Argument
from ..core.schema import Schema as FunctionSchema  # noqa: F401
from ..core.state import local as _local
from ..core.state import override as _override
from ..core.subclasses import NO_DISPATCH as _disabled_torch_dispatch_impl  # noqa: F401
from ..core.subclasses import no_dispatch as _DisableTorchDispatch  # noqa: F401
from ..core.tensor import Tensor as TensorBase
from ..ops.copies import parse_to as _parse_to
from ..overrides import has_torch_function as _has_torch_function  # noqa: F401
from ..overrides import has_torch_function_unary as _has_torch_function_unary  # noqa: F401
from ..overrides import has_torch_function_variadic as _has_torch_function_variadic  # noqa: F401

_TensorBase, _TensorMeta = TensorBase, type(TensorBase)


def _EnableTorchFunction() -> _override:
    """Inside its `with` block, every `__torch_function__` is called again."""
    return _override(overriding=_overriding.ENABLED)


def _is_torch_function_enabled() -> bool:
    return _local.state.overriding == _overriding.ENABLED


def _is_torch_function_all_disabled() -> bool:
    return _local.state.overriding == _overriding.ALL_DISABLED


def _is_torch_function_mode_enabled() -> bool:
    return bool(_overriding.active_modes())


def _len_torch_function_stack() -> int:
    return len(_local.state.function_modes)


def _len_torch_dispatch_stack() -> int:
    return len(_local.state.modes)


def _are_functorch_transforms_active() -> bool:
    return any(level.transform for level in _local.state.levels)


def _get_tracing_state() -> None:
    """None: `jit.trace` records nothing."""


def _log_api_usage_once(event: str) -> None:
    """Libraries report their use here. rushlight keeps no such log."""


class _nn:
    @staticmethod
    def _parse_to(*args: Any, **kwargs: Any) -> tuple[Any, Any, bool, Any]:
        """The device, dtype, `non_blocking` and memory format of a call of `to`."""
        device, dtype, copy, format = _parse_to(*args, **kwargs)
        if copy:
            raise RuntimeError(".to() does not accept the copy argument here")
        flags = (value for value in args if isinstance(value, bool))
        return device, dtype, kwargs.get("non_blocking", next(flags, False)), format


def __getattr__(name: str) -> Any:
    if name == "_functorch":
        return importlib.import_module(f"{__name__}._functorch")
    if name == "_distributed_c10d":
        return importlib.import_module("..distributed._c10d", __name__)
    if name == "_LinAlgError":
        failures = importlib.import_module("..kernels.linear_algebra.failures", __name__)
        return failures.LinAlgError
    if name in ("DispatchKeySet", "_ExcludeDispatchKeyGuard"):
        return getattr(importlib.import_module(f"{__name__}._dispatch_keys"), name)
    if name != "DispatchKey":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}: rushlight lacks it")
    return getattr(importlib.import_module("..transforms.higher_order", __name__), name)
