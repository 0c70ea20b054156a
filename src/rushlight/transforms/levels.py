"""What all transforms share: each is an interpreter on a stack, with wrappers of its own.

A level handles an op by unwrapping its own tensors, running ops with itself off the stack, and
wrapping the results. None knows about the others, so they nest in any order.
"""

from __future__ import annotations

import functools
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from enum import Enum
from typing import Any, TypeVar, cast

from ..core.devices import CPU
from ..core.dispatch import release
from ..core.geometry import contiguous_strides
from ..core.op import Op
from ..core.state import local, override
from ..core.storage import UntypedStorage, storage_on
from ..core.tensor import Spec, Tensor, spec_of, without_data, wrap

F = TypeVar("F", bound=Callable[..., Any])

#: Empty until first-class dims are imported. Then it holds `run(function, args, kwargs)`.
DIMS_HOOK: list[Callable[..., Any]] = []


class TransformType(Enum):
    """The kinds of level that a higher-order op can have a rule for."""

    Torch, Grad, Jvp, Functionalize, Vmap = range(5)


class Wrapper(Tensor):
    """A tensor as one level sees it. It has no data: `_rl_inner` does, or wraps what does."""

    _rl_plain = False
    _rl_inner: Tensor

    def untyped_storage(self) -> UntypedStorage:
        # Made on demand: few wrappers need one, and it costs as much as the rest of the wrapper.
        if self._rl_storage is None:
            self._rl_storage = storage_on(None, spec_of(self).bytes_needed())
            self._rl_storage._register(self)
        return self._rl_storage


class Level:
    """One running transform."""

    name = "transform"
    #: None for a level that only watches.
    transform: TransformType | None = None
    active = False
    #: Whether each of its wrappers stands for many values.
    batches = False
    #: Whether its wrappers record a history, which `autograd.grad` can follow.
    keeps_history = False

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        """Handle an op, while this level is the innermost."""
        raise NotImplementedError

    def call_function(self, call: Any, args: Sequence[Any], needs: Any) -> Any:
        """Handle a custom Function likewise. See Note [Functions under transforms]."""
        raise NotImplementedError(f"{self.name}: autograd.Function is not supported")

    def takes_whole(self, op: Op) -> bool:
        """Whether `run` can handle a fused op, which otherwise decomposes."""
        return False

    def before_exposing(self, t: Tensor) -> None:
        """Told that the memory of `t` is about to be reached without an op."""

    def before_rebinding(self, t: Tensor) -> None:
        """Told that `t` is about to be given other memory."""

    @contextmanager
    def running(self, **settings: Any) -> Iterator[None]:
        was_active = self.active  # a custom Function's rules enter their level again
        try:
            self.active = True
            with override(levels=(*local.state.levels, self), **settings):
                yield
        finally:
            self.active = was_active

    def suspended(self, **settings: Any) -> override:
        return override(levels=local.state.levels[:-1], **settings)

    def owns(self, t: Any) -> bool:
        return isinstance(t, Wrapper) and t._rl_level is self

    def wrap(self, inner: Tensor, spec: Spec | None = None) -> Any:
        storage = inner._rl_storage
        if storage is not None and storage.device is not CPU:
            wrapper: Any = without_data(spec or spec_of(inner), storage.device, Wrapper)
        elif spec is None:
            wrapper = wrap(None, inner._rl_shape, inner._rl_dtype, Wrapper)
            wrapper._rl_strides, wrapper._rl_offset = inner._rl_strides, inner._rl_offset
        else:
            wrapper = wrap(None, spec.shape, spec.dtype, Wrapper)
            wrapper._rl_offset = spec.offset
            if spec.strides and spec.strides != contiguous_strides(spec.shape):
                wrapper._rl_strides = spec.strides
        wrapper._rl_level, wrapper._rl_inner = self, inner
        return wrapper

    def unwrap(self, t: Any) -> Any:
        return t._rl_inner if self.owns(t) else t

    def beneath(self, wrapper: Wrapper) -> Tensor:
        """The tensor that the values of a wrapper now come from. Unlike `unwrap`, it runs no op."""
        return wrapper._rl_inner

    def release(self, wrapper: Wrapper) -> Tensor:
        """What a wrapper stands for after this level has finished."""
        return self.unwrap(wrapper)

    def twin(self, wrapper: Wrapper) -> Tensor:
        """Another wrapper of the same tensor, for autograd to save."""
        return self.wrap(wrapper._rl_inner, spec_of(wrapper))


def layers_of(t: Tensor) -> list[Tensor]:
    """`t`, and what each wrapper wraps, down to a tensor that is none."""
    layers = [t]
    while (level := layers[-1]._rl_level) is not None:
        layers.append(level.beneath(layers[-1]))
    return layers


def enters_dims(transformed: F) -> F:
    """Make a transform run inside the first-class dims of its arguments."""

    @functools.wraps(transformed)
    def call(*args: Any, **kwargs: Any) -> Any:
        if DIMS_HOOK:
            return DIMS_HOOK[0](transformed, args, kwargs)
        return transformed(*args, **kwargs)

    return cast(F, call)


def check_tensors(name: str, role: str, leaves: Sequence[Any]) -> list[Tensor]:
    """The leaves of a transform's inputs or outputs, which must all be tensors."""
    for leaf in leaves:
        if not isinstance(leaf, Tensor):
            raise ValueError(f"{name}: expected only Tensors as {role}, got {type(leaf).__name__}")
        if leaf._rl_intercept is not None:
            raise ValueError(
                f"{name}: one of the {role} has first-class dims that did not come from an "
                "argument. Pass the tensor with those dims as an argument, or `order` them first."
            )
    return list(map(release, leaves))
