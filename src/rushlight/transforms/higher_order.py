"""Ops that take functions. Each has a rule for whichever layers of dispatch it wants to meet whole.

The innermost layer that is on decides. If it has no rule, the op's eager rule runs with every layer
still on, and they see the ops inside it.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from enum import Enum, auto
from importlib import import_module
from typing import Any, TypeVar

from ..core.dispatch import release
from ..core.modes import TorchDispatchMode
from ..core.pytree import tree_flatten, tree_leaves, tree_map_only
from ..core.state import local, override
from ..core.tensor import Tensor
from .batching import Vmap
from .fake import FakeTensorMode
from .functionalize import functionalize
from .functionalize.base import Functional
from .levels import Level, TransformType, enters_dims
from .scopes import Scope, is_opaque_subclass
from .tracing import ProxyTorchDispatchMode

F = TypeVar("F", bound=Callable[..., Any])
Rule = Callable[..., Any]


class DispatchKey(Enum):
    """The layers that a rule with no context can be registered for."""

    CPU, Meta, CompositeExplicitAutograd, CompositeImplicitAutograd = auto(), auto(), auto(), auto()
    Autograd, AutogradCPU, Functionalize = auto(), auto(), auto()
    # These layers never call a higher-order op's rule, so all fall through.
    ADInplaceOrView, AutocastCPU, AutocastCUDA, BackendSelect = auto(), auto(), auto(), auto()
    CUDA, AutogradCUDA, PythonDispatcher, PythonTLSSnapshot = auto(), auto(), auto(), auto()
    AutocastMPS, AutocastXPU, MPS, XPU = auto(), auto(), auto(), auto()


_EAGER = (
    DispatchKey.CPU, DispatchKey.CompositeExplicitAutograd, DispatchKey.CompositeImplicitAutograd,
)  # fmt: skip
_AUTOGRAD = DispatchKey.AutogradCPU, DispatchKey.Autograd


class Operators:
    """`ops.higher_order`: every higher-order op, as an attribute."""

    def __getattr__(self, name: str) -> HigherOrderOperator:
        raise AttributeError(f"rushlight has no op 'higher_order.{name}'")


OPERATORS = Operators()


class Interpreter:
    """What a rule is told of the transform that it is called for."""

    def __init__(self, level: Level) -> None:
        self._level: Any = level
        self._below = local.state.levels[:-1]

    def key(self) -> TransformType:
        return TransformType(self._level.transform)

    def level(self) -> int:
        return 1 + sum(level.transform is not None for level in self._below)

    def lower(self) -> override:
        """For a `with` block in which this transform is off."""
        return override(levels=self._below)

    redispatch_to_next = lower

    def batch_size(self) -> Any:
        return self._level.size

    def randomness(self) -> str:
        return str(self._level.randomness)

    def is_wrapped(self, t: Any) -> bool:
        """Whether `t` belongs to this transform. Under `vmap`, whether it is batched."""
        return bool(self._level.owns(t))

    def unwrap_tensors(self, tree: Any) -> Any:
        """What the tensors are below. Under `vmap`, each has the batch as its first dimension."""
        level = self._level
        unwrap = level.batch_of if isinstance(level, Vmap) else level.unwrap
        with self.lower():
            return tree_map_only(Tensor, getattr(level, "value_of", unwrap), tree)

    def wrap_tensors(self, tree: Any) -> Any:
        """The inverse of `unwrap_tensors`, for new results."""
        level = self._level
        wrap = level.member_of if isinstance(level, Vmap) else level.wrap
        return tree_map_only(Tensor, getattr(level, "adopt", wrap), tree)

    def functionalize(self, function: Callable[..., Any]) -> Callable[..., Any]:
        level = self._level
        return (
            level.transformed(function)
            if isinstance(level, Functional)
            else functionalize(function)
        )


class HigherOrderOperator:
    """An op whose arguments may be functions. It is also `torch.ops.higher_order.<name>`."""

    namespace = "higher_order"

    def __init__(self, name: str, *, cacheable: bool = False) -> None:
        if not isinstance(name, str):
            raise TypeError(f"a higher-order op's name must be a string, not {name!r}")
        self.__name__ = self._name = name
        self._rules: dict[Any, Rule] = {}
        vars(OPERATORS)[name] = self

    def name(self) -> str:
        return self._name

    def __repr__(self) -> str:
        return self._name

    def __reduce__(self) -> tuple[Any, ...]:
        return _look_up, (self._name,)

    def __deepcopy__(self, memo: Any) -> HigherOrderOperator:
        return self

    # Registering

    def py_impl(self, k: Any) -> Callable[[F], F]:
        """Register the rule for a `DispatchKey`, a `TransformType`, a mode class or a subclass.

        A transform's rule takes an `Interpreter` before the op's arguments, and a mode's the mode.
        """
        classes = TorchDispatchMode, FakeTensorMode, ProxyTorchDispatchMode, Tensor
        if not (
            isinstance(k, DispatchKey | TransformType)
            or (isinstance(k, type) and issubclass(k, classes))
        ):
            raise TypeError(
                f"py_impl: expected a DispatchKey, a TransformType, or a class of mode or tensor, "
                f"not {k!r}"
            )

        def register(rule: F) -> F:
            if k in self._rules:
                raise RuntimeError(f"Trying to override a python impl for {k} on operator {self}")
            self._rules[k] = rule
            return rule

        return register

    def py_functionalize_impl(self, fn: F) -> F:
        return self.py_impl(TransformType.Functionalize)(fn)

    def py_autograd_impl(self, fn: F) -> F:
        """The rule for calls that are differentiated, in either mode and by any transform."""
        return self.py_impl(DispatchKey.Autograd)(fn)

    def fallthrough(self, dispatch_key: DispatchKey) -> None:
        """Leave a layer without a rule."""
        self._rules.pop(dispatch_key, None)

    # Calling

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        return enters_dims(self._dispatch)(*args, **kwargs)

    def _dispatch(self, /, *args: Any, **kwargs: Any) -> Any:
        tensors = [release(t) for t in tree_leaves((args, kwargs)) if isinstance(t, Tensor)]
        rule, levels = self._whole_rule(tensors), local.state.levels
        if rule is None:
            return self._eager_rule(tensors)(*args, **kwargs)
        if levels and isinstance(levels[-1], Scope):
            return levels[-1].pass_down(self._dispatch_packed, (args, kwargs))
        leaves, structure = tree_flatten((args, kwargs))
        args, kwargs = structure.unflatten(
            release(t) if isinstance(t, Tensor) else t for t in leaves
        )
        return rule(*args, **kwargs)

    def _dispatch_packed(self, args: Sequence[Any], kwargs: dict[str, Any]) -> Any:
        return self._dispatch(*args, **kwargs)

    def _first(self, *keys: Any) -> Rule | None:
        return next((self._rules[key] for key in keys if key in self._rules), None)

    def _eager_rule(self, tensors: list[Tensor]) -> Rule:
        on_meta = any(t.device.type == "meta" for t in tensors)
        rule = self._first(*[DispatchKey.Meta] * on_meta, *_EAGER)
        if rule is None:
            raise NotImplementedError(
                f"{self}: it has no rule for the layer of dispatch that is on, and none for "
                "DispatchKey.CompositeExplicitAutograd. Register one with `py_impl`."
            )
        return rule

    def _whole_rule(self, tensors: list[Tensor]) -> Rule | None:
        """The rule of the innermost layer that is on, bound to its context."""
        state = local.state
        if levels := [level for level in state.levels if level.transform is not None]:
            return self._transform_rule(levels[-1])
        if state.tracking and _is_differentiated(tensors):
            return self._first(*_AUTOGRAD)
        if state.modes:
            return self._mode_rule(state.modes[-1], modes=state.modes[:-1])
        if subclasses := [type(t) for t in tensors if is_opaque_subclass(t)]:
            return self._first(*(cls for each in subclasses for cls in each.__mro__))
        if state.tracer:
            return self._mode_rule(ProxyTorchDispatchMode(state.tracer), tracer=None)
        modes = [state.fake_mode, *(getattr(t, "fake_mode", None) for t in tensors)]
        if mode := next(filter(None, modes), None):
            return self._mode_rule(mode)
        return None

    def _transform_rule(self, level: Level) -> Rule | None:
        if rule := self._rules.get(level.transform):
            return lambda *args, **kwargs: rule(Interpreter(level), *args, **kwargs)
        if isinstance(level, Functional):
            return self._first(DispatchKey.Functionalize)
        return self._first(*_AUTOGRAD) if level.keeps_history else None

    def _mode_rule(self, mode: Any, **switched_off: Any) -> Rule | None:
        rule = self._first(*type(mode).__mro__)
        if rule is None:
            return None

        @functools.wraps(rule)
        def run(*args: Any, **kwargs: Any) -> Any:
            with override(**switched_off):
                return rule(mode, *args, **kwargs)

        return run


def _is_differentiated(tensors: list[Tensor]) -> bool:
    state = local.state
    if state.grad_enabled and any(t._rl_requires_grad for t in tensors):
        return True
    dual = state.dual
    return bool(dual and dual.enabled and any(dual.tangent_of(t) is not None for t in tensors))


def _look_up(name: str) -> HigherOrderOperator:
    import_module("rushlight.control")  # defines the built-in ones
    return getattr(OPERATORS, name)
