"""`functionalize`: replaces every write with an op that returns new values."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ..core.dispatch import release
from ..core.execute import map_results
from ..core.op import Op
from ..core.pytree import tree_map_only
from ..core.tensor import Tensor
from ..core.views import Steps, replay
from ..ops.copies import copy
from .custom.call import (
    Call,
    Crossing,
    Needs,
    Notes,
    Outcome,
    as_results,
    like_output,
    run_function,
)
from .levels import Level, enters_dims


class _Memory:
    """The present values of what would be one stretch of memory, shared by a family of views."""

    def __init__(self, value: Tensor) -> None:
        self.value = self.original = value


class Functionalize(Level):
    """A wrapper is a chain of views on a `_Memory`, replayed whenever that has changed."""

    name = "functionalize"

    def adopt(self, value: Tensor, memory: _Memory | None = None, steps: Steps = ()) -> Any:
        wrapper = self.wrap(value)
        memory = memory or _Memory(value)
        wrapper.__dict__.update(_rl_memory=memory, _rl_steps=steps, _rl_seen=memory.value)
        return wrapper

    def unwrap(self, t: Any) -> Any:
        if not self.owns(t):
            return t
        if t._rl_seen is not t._rl_memory.value:
            t._rl_seen = t._rl_memory.value
            t._rl_inner = replay(t._rl_steps, t._rl_seen)
        return t._rl_inner

    def run(self, op: Op, args: Sequence[Any]) -> Any:
        with self.suspended():
            values = op.map_tensors(self.unwrap, args)
            if (op.is_view or op.mutates) and not self.owns(args[0]):
                return op.apply(*values)  # a tensor from outside the function is really written
            if op.is_view:
                return self._view(op, args, op.apply(*values))
            if op.mutates:
                assert op.functional is not None
                op.meta_rule(*args)
                self._write(args[0], op.functional.apply(*values))
                return args[0]
            return map_results(self.adopt, op.apply(*values))

    def call_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        def noting(ctx: Any, *values: Any) -> Any:
            output = call.forward(ctx, *values)
            if ctx._rl_dirty:
                raise NotImplementedError(
                    f"functionalize: {call.function.__name__} uses mark_dirty, which is not "
                    "supported yet"
                )
            return output

        def forward(ctx: Any, *values: Any) -> Any:
            output = functionalize(functools.partial(noting, ctx))(*values)
            Notes.of(ctx).map(release).write(ctx)
            return output

        with self.suspended():
            crossing = Crossing(args, self.unwrap)
            output, notes = run_function(call._replace(forward=forward), crossing.args, needs)
        results = [crossing.up(t, self.adopt) for t in as_results(output)]
        return like_output(output, results), notes and notes.map(crossing.up)

    def _view(self, op: Op, args: Sequence[Any], out: Any) -> Any:
        memory, steps = args[0]._rl_memory, args[0]._rl_steps
        if op.piece_rule is None:
            return self.adopt(out, memory, (*steps, (op, args[1:])))
        return [self.adopt(t, memory, (*steps, op.piece_rule(n, *args))) for n, t in enumerate(out)]

    def _write(self, target: Any, new: Tensor) -> None:
        memory, steps = target._rl_memory, target._rl_steps
        root, new = memory.value, new.to(target.dtype)
        if all(op.inverse_rule for op, _ in steps):
            sources = [root]
            for step in steps[:-1]:
                sources.append(replay((step,), sources[-1]))
            for (op, rest), source in zip(reversed(steps), reversed(sources)):
                new = op.inverse_rule(source, new, *rest)
        else:
            view = replay(steps, root)
            new = root.as_strided_scatter(new, view.shape, view.stride(), view.storage_offset())
        # Later views were chosen for the old strides.
        memory.value = new if new.stride() == root.stride() else copy(root, new)
        target._rl_counter[0] += 1


def functionalize(func: Callable[..., Any], *, remove: str = "mutations") -> Callable[..., Any]:
    """`func` without in-place ops, but for a last `copy_` to each input that it changed."""
    if remove != "mutations":
        raise NotImplementedError(f"functionalize: remove={remove!r} is not supported yet")

    @functools.wraps(func)
    @enters_dims
    def pure(*args: Any, **kwargs: Any) -> Any:
        level = Functionalize()
        wrappers: dict[Tensor, Any] = {}

        def adopt(t: Tensor) -> Any:
            if t not in wrappers:
                wrappers[t] = level.adopt(release(t))
            return wrappers[t]

        args, kwargs = tree_map_only(Tensor, adopt, (args, kwargs))
        with level.running():
            result = tree_map_only(Tensor, release, func(*args, **kwargs))
        result = tree_map_only(Tensor, level.unwrap, result)
        changed = [
            t for t, w in wrappers.items() if w._rl_memory.value is not w._rl_memory.original
        ]
        for t in changed:
            if sum(other.untyped_storage() is t.untyped_storage() for other in wrappers) > 1:
                raise NotImplementedError(
                    "functionalize: writing to inputs that share memory is not supported yet"
                )
        for t in changed:
            t.copy_(wrappers[t]._rl_memory.value)
        return result

    return pure
