"""`torch.jit`. Nothing is compiled: what is scripted or traced runs as the Python that it is."""

import builtins
import types
import typing
from collections.abc import Callable
from concurrent import futures
from contextlib import AbstractContextManager, nullcontext
from typing import Any, Final, Generic, NamedTuple, NoReturn, TypeVar

from .backends._settings import switch
from .nn.modules.module import Module

__all__ = [
    "Attribute", "Error", "Final", "Future", "RecursiveScriptModule", "ScriptFunction",
    "ScriptModule", "TopLevelTracedModule", "TracedModule", "TracerWarning", "annotate",
    "enable_onednn_fusion", "export", "fork", "freeze", "ignore", "interface", "is_scripting",
    "is_tracing", "isinstance", "load", "onednn_fusion_enabled", "optimize_for_inference",
    "optimized_execution", "save", "script", "script_if_tracing", "script_method",
    "set_fusion_strategy", "strict_fusion", "trace", "trace_module", "unused", "wait",
]  # fmt: skip

T = TypeVar("T")


class Error(Exception):
    """What compiled code would raise."""


class TracerWarning(Warning):
    """What tracing would warn of."""


class ScriptFunction:
    """The type of a compiled function. `script` gives the function itself, so nothing is one."""


class Attribute(NamedTuple):
    """A value and its type, to assign to an attribute of a `ScriptModule`."""

    value: Any
    type: Any


class ScriptModule(Module):
    """An ordinary module, for classes that derive from this one."""

    def __setattr__(self, name: str, value: Any) -> None:
        super().__setattr__(name, value.value if type(value) is Attribute else value)

    def save(self, *args: Any, **kwargs: Any) -> NoReturn:
        """Refuse, as `jit.save` does."""
        save(self, *args, **kwargs)


RecursiveScriptModule = TracedModule = TopLevelTracedModule = ScriptModule


def script(obj: T, *args: Any, **kwargs: Any) -> T:
    """The function, class or module itself."""
    if not (callable(obj) or builtins.isinstance(obj, dict | list)):
        raise TypeError(f"jit.script takes a function, class or module, not {type(obj).__name__}")
    return obj


def trace(func: T, example_inputs: Any = None, *args: Any, **kwargs: Any) -> T:
    """The function or module itself. It is not run, and keeps all its branches."""
    if not callable(func):
        raise TypeError(f"jit.trace takes a function or module, not {type(func).__name__}")
    return func


def trace_module(mod: T, inputs: dict[str, Any], *args: Any, **kwargs: Any) -> T:
    """The module itself, which must have the methods that `inputs` names."""
    if not builtins.isinstance(mod, Module):
        raise AttributeError("expected torch.nn.Module as the first argument")
    for name in inputs:
        getattr(mod, name)
    return mod


def freeze(mod: T, preserved_attrs: Any = None, optimize_numerics: bool = True) -> T:
    """The module itself, which must be in evaluation mode."""
    if getattr(mod, "training", False):
        raise RuntimeError("Freezing is only for modules in eval mode. Call .eval() first.")
    return mod


def optimize_for_inference(mod: Module, other_methods: Any = None) -> Module:
    """The module itself, in evaluation mode."""
    return mod.eval()


def export(fn: T) -> T:
    """A mark for the compiler, which leaves what it decorates as it is."""
    return fn


unused = interface = script_method = script_if_tracing = _script_if_tracing = _drop = export


def ignore(drop: Any = False, **kwargs: Any) -> Any:
    """A mark for the compiler, with or without arguments, which changes nothing."""
    return export if builtins.isinstance(drop, bool) else drop


# The definition that follows these replaces them, as with `typing.overload`.
_overload = _overload_method = export


def is_scripting() -> bool:
    """False: Python code always runs as it is written."""
    return False


is_tracing = is_scripting


def annotate(the_type: Any, the_value: T) -> T:
    """`the_value`."""
    return the_value


def isinstance(obj: Any, target_type: Any) -> bool:
    """Python's `isinstance`, which also looks inside `List[T]`, `Dict[K, V]`, tuples and unions."""
    origin, parts = typing.get_origin(target_type), typing.get_args(target_type)
    if type(target_type) is tuple or origin in (typing.Union, types.UnionType):
        return any(isinstance(obj, part) for part in parts or target_type)
    if target_type is Any:
        return True
    if not builtins.isinstance(obj, origin or target_type):
        return False
    if not parts:
        return True
    if origin is dict:
        return all(isinstance(k, parts[0]) and isinstance(v, parts[1]) for k, v in obj.items())
    if origin is tuple and parts[-1] is not ...:
        return len(obj) == len(parts) and all(map(isinstance, obj, parts))
    return all(isinstance(item, parts[0]) for item in obj)


class Future(futures.Future[T], Generic[T]):
    """The result of `fork`."""

    def wait(self) -> T:
        return self.result()

    value = wait


def fork(func: Callable[..., T], *args: Any, **kwargs: Any) -> Future[T]:
    """Call `func` at once, and keep its result for `wait`."""
    future: Future[T] = Future()
    future.set_result(func(*args, **kwargs))
    return future


def wait(future: Future[T]) -> T:
    """The result of a `fork`."""
    return future.wait()


_fork, _wait = fork, wait
onednn_fusion_enabled, enable_onednn_fusion = switch(False)
strict_fusion = nullcontext
_fusion_strategy = [("STATIC", 2), ("DYNAMIC", 10)]


def optimized_execution(should_optimize: bool) -> AbstractContextManager[None]:
    """A block in which the compiler would, or would not, optimise."""
    return nullcontext()


def set_fusion_strategy(strategy: list[tuple[str, int]]) -> list[tuple[str, int]]:
    """Keep a setting that has nothing to act on, and return the last."""
    global _fusion_strategy
    before, _fusion_strategy = _fusion_strategy, strategy
    return before


def save(m: Any, f: Any, _extra_files: Any = None) -> NoReturn:
    """Refuse: there is no TorchScript to write."""
    raise NotImplementedError(
        "jit.save: rushlight has no TorchScript, so it cannot write a TorchScript archive. "
        "Use torch.save(module.state_dict(), f)."
    )


def load(f: Any, map_location: Any = None, _extra_files: Any = None, **options: Any) -> NoReturn:
    """Refuse: there is no TorchScript to run."""
    raise NotImplementedError(
        "jit.load: rushlight has no TorchScript, so it cannot run a TorchScript archive. Save the "
        "module's state_dict() from PyTorch, and load that into the module's Python class."
    )


class _Sizes:
    """`BroadcastingList2[int]` and its kin, for annotations: a number, or a list of them."""

    def __class_getitem__(cls, item: Any) -> Any:
        return item | list[item]


BroadcastingList1 = BroadcastingList2 = BroadcastingList3 = _Sizes
