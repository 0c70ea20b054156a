"""Forward-mode differentiation: a tangent travels beside each value.

A family of views shares one tangent, held for their root. A view finds its own by replaying its
chain on that, so a write through any of them reaches all.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from .tensor import Spec, Tensor, spec_of
from .views import Steps, copy_laid_out, replay

if TYPE_CHECKING:
    from .op import Op


class _Root:
    __slots__ = ("level", "spec", "tangent")

    def __init__(self, level: DualLevel, spec: Spec, tangent: Tensor | None = None) -> None:
        self.level, self.spec, self.tangent = level, spec, tangent


class _Link(NamedTuple):
    root: _Root
    steps: Steps


class DualLevel:
    """One round of forward mode. Tangents of other rounds are ignored."""

    def __init__(self) -> None:
        #: Off while tangents themselves are computed.
        self.enabled = True
        self._paused: list[bool] = []

    def __enter__(self) -> None:
        """Pause: `with level:` runs ops without giving them tangents."""
        self._paused.append(self.enabled)
        self.enabled = False

    def __exit__(self, *_: object) -> None:
        self.enabled = self._paused.pop()

    def _link(self, t: Tensor) -> _Link:
        extras = t._rl_more()
        link: _Link | None = extras.tangent
        if link is None or link.root.level is not self:
            view = t._rl_view
            if view is None:
                link = _Link(_Root(self, spec_of(t)), ())
            else:
                base = self._link(view.base)
                link = _Link(base.root, base.steps + view.steps)
            extras.tangent = link
        return link

    def tie(self, view: Tensor, source: Tensor, step: tuple[Op, Sequence[Any]]) -> None:
        root, steps = self._link(source)
        view._rl_more().tangent = _Link(root, (*steps, step))

    def share(self, other: Tensor, t: Tensor) -> None:
        """Make `other` have whatever tangent `t` has, now or later."""
        other._rl_more().tangent = self._link(t)

    def attach(self, t: Tensor, tangent: Tensor | None) -> None:
        """Make `t` the root of its own family, with this tangent."""
        t._rl_more().tangent = _Link(_Root(self, spec_of(t), tangent), ())

    def tangent_of(self, t: Tensor) -> Tensor | None:
        if t._rl_extras is None and t._rl_view is None:
            return None
        root, steps = self._link(t)
        if root.tangent is None or not steps:
            return root.tangent
        if not t._rl_dtype._differentiable:
            return None
        with self:
            spec, tangent = root.spec, root.tangent
            if (tangent.stride(), tangent._rl_offset) != (spec.stride(), spec.offset):
                root.tangent = copy_laid_out(tangent, spec)
            return replay(steps, root.tangent)

    def tangents(self, op: Op, args: Sequence[Any]) -> list[Any] | None:
        """The tangents in line with the arguments, or None if no argument has one."""
        if not op.differentiable:
            return None
        tangents: list[Any] = [None] * len(args)
        found = False
        for position in op.tensor_positions:
            if isinstance(args[position], Tensor):
                tangents[position] = self.tangent_of(args[position])
                found = found or tangents[position] is not None
        for position in op.list_positions:
            tangents[position] = [t if t is None else self.tangent_of(t) for t in args[position]]
            found = found or any(tangent is not None for tangent in tangents[position])
        return tangents if found else None

    def _push(self, op: Op, tangents: list[Any], out: Any, args: Sequence[Any]) -> list[Any]:
        """The tangent of each result, with that result's shape and dtype."""
        results = [out] if isinstance(out, Tensor) else out
        if not any(t is not None and t._rl_dtype._differentiable for t in results):
            return []
        if op.jvp_rule is None:
            raise NotImplementedError(f"forward-mode differentiation of {op} is not implemented")
        with self:
            pushed = op.jvp_rule(tangents, out, *args)
            return list(
                map(conform_tangent, [pushed] if isinstance(out, Tensor) else pushed, results)
            )

    def propagate(self, op: Op, args: Sequence[Any], out: Any) -> None:
        """Give the new results of an op their tangents."""
        tangents = self.tangents(op, args)
        if tangents is None or not isinstance(out, Tensor | tuple | list):
            return
        results = [out] if isinstance(out, Tensor) else out
        for t, tangent in zip(results, self._push(op, tangents, out, args)):
            if tangent is not None:
                self._link(t).root.tangent = tangent

    def overwrite(self, op: Op, tangents: list[Any], before: Sequence[Any], target: Tensor) -> None:
        """Update tangents after `target` was overwritten with `op` of the arguments `before`."""
        for tangent in self._push(op, tangents, target, before):
            self.write(target, tangent)

    def write(self, target: Tensor, tangent: Tensor | None) -> None:
        """Replace the tangent of `target`, and so that part of its family's."""
        root, steps = self._link(target)
        if not steps:
            root.tangent = tangent
            return
        with self:
            whole = root.tangent
            if tangent is None:
                tangent = target.new_zeros(())
            zero = tangent.new_zeros((), dtype=root.spec.dtype)  # batched if the tangent is
            whole = zero.expand(root.spec.shape) if whole is None else whole + zero
            root.tangent = copy_laid_out(whole, root.spec)
            window = replay(steps, root.tangent)
            tangent = tangent.expand(window.shape)
            for dim, stride in enumerate(window.stride()):
                if stride == 0 and window.shape[dim] > 1:  # `fill_` may write to an expanded view
                    window, tangent = window.narrow(dim, 0, 1), tangent.narrow(dim, 0, 1)
            window.copy_(tangent)


def conform_tangent(tangent: Tensor | None, t: Tensor | None) -> Tensor | None:
    if tangent is None or t is None or not t._rl_dtype._differentiable:
        return None
    if tangent._rl_dtype is not t._rl_dtype:
        keeps_imaginary = t._rl_dtype.is_complex or not tangent._rl_dtype.is_complex
        tangent = (tangent if keeps_imaginary else tangent.real).to(t._rl_dtype)
    return tangent if tangent._rl_shape == t._rl_shape else tangent.expand(t._rl_shape)
