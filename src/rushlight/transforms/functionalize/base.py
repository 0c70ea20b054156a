"""What the two levels of `functionalize` share."""

from __future__ import annotations

import functools
from collections.abc import Callable, Sequence
from typing import Any

from ...core.dispatch import release
from ...core.op import Op
from ...core.pytree import tree_map_only
from ...core.tensor import Tensor
from ..custom.call import (
    Call,
    Crossing,
    Needs,
    Notes,
    Outcome,
    as_results,
    like_output,
    run_function,
)
from ..levels import Level, TransformType


class Functional(Level):
    name, transform = "functionalize", TransformType.Functionalize

    def value_of(self, t: Tensor) -> Tensor:
        """The present values of any tensor, for the levels below. Call it with this one off."""
        value: Tensor = self.unwrap(t)
        return value

    def adopt(self, value: Tensor) -> Tensor:
        """What a new result of the levels below is here."""
        return value

    def takes_whole(self, op: Op) -> bool:
        return True

    def finish(self) -> None:
        """Runs after the function has returned, with this level off."""

    @classmethod
    def transformed(cls, function: Callable[..., Any]) -> Callable[..., Any]:
        def run(*args: Any, **kwargs: Any) -> Any:
            level = cls()
            with level.running():
                result = tree_map_only(Tensor, release, function(*args, **kwargs))
            result = tree_map_only(Tensor, level.unwrap, result)
            level.finish()
            return result

        return run

    def call_function(self, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
        def noting(ctx: Any, *values: Any) -> Any:
            output = call.forward(ctx, *values)
            if ctx._rl_dirty:
                raise NotImplementedError(
                    f"functionalize: {call.function.__name__} uses mark_dirty, which is not "
                    "supported"
                )
            return output

        def forward(ctx: Any, *values: Any) -> Any:
            output = self.transformed(functools.partial(noting, ctx))(*values)
            Notes.of(ctx).map(release).write(ctx)
            return output

        with self.suspended():
            crossing = Crossing(args, self.value_of)
            output, notes = run_function(call._replace(forward=forward), crossing.args, needs)
        results = [crossing.up(t, self.adopt) for t in as_results(output)]
        return like_output(output, results), notes and notes.map(crossing.up)
