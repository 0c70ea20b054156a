"""What all transforms share: each is an interpreter on a stack, with wrappers of its own.

A level handles an op by unwrapping its own tensors, running ops with itself off the stack, and
wrapping the results. None knows about the others, so they nest in any order.
"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..core.dispatch import release
from ..core.op import Op
from ..core.state import local, override
from ..core.tensor import Spec, Tensor, spec_of, without_data


class Wrapper(Tensor):
    """A tensor as one level sees it. It has no data: `_rl_inner` does, or wraps what does."""

    _rl_plain = False
    _rl_inner: Tensor


class Level:
    """One running transform."""

    name = "transform"
    active = False

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        """Handle an op, while this level is the innermost."""
        raise NotImplementedError

    @contextmanager
    def running(self, **settings: Any) -> Iterator[None]:
        try:
            self.active = True
            with override(levels=(*local.state.levels, self), **settings):
                yield
        finally:
            self.active = False

    def suspended(self, **settings: Any) -> override:
        return override(levels=local.state.levels[:-1], **settings)

    def owns(self, t: Any) -> bool:
        return isinstance(t, Wrapper) and t._rl_level is self

    def wrap(self, inner: Tensor, spec: Spec | None = None) -> Any:
        wrapper = without_data(spec or spec_of(inner), inner.device, Wrapper)
        wrapper.__dict__.update(_rl_level=self, _rl_inner=inner)
        return wrapper

    def unwrap(self, t: Any) -> Any:
        return t._rl_inner if self.owns(t) else t

    def release(self, wrapper: Wrapper) -> Tensor:
        """What a wrapper stands for after this level has finished."""
        return self.unwrap(wrapper)

    def twin(self, wrapper: Wrapper) -> Tensor:
        """Another wrapper of the same tensor, for autograd to save."""
        return self.wrap(wrapper._rl_inner, spec_of(wrapper))


def check_tensors(name: str, role: str, leaves: Sequence[Any]) -> list[Tensor]:
    """The leaves of a transform's inputs or outputs, which must all be tensors."""
    for leaf in leaves:
        if not isinstance(leaf, Tensor):
            raise ValueError(f"{name}: expected only Tensors as {role}, got {type(leaf).__name__}")
    return list(map(release, leaves))
