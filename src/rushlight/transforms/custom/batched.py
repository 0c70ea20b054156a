"""A custom Function under `vmap`: by its own rule, or by batching its other rules."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

from ...core.grad_mode import no_grad
from ...core.tensor import Tensor
from .call import Call, Crossing, Needs, Notes, Outcome, as_results, like_output, run_function
from .context import FunctionCtx, one_each
from .recording import among


class VmapInfo(NamedTuple):
    """What a Function's `vmap` staticmethod is told."""

    batch_size: int
    randomness: str


def call_batched(level: Any, call: Call, args: Sequence[Any], needs: Needs) -> Outcome:
    function = call.function
    if function._has("vmap") and function.generate_vmap_rule:
        raise RuntimeError(
            f"{function.__name__} has both generate_vmap_rule=True and a vmap staticmethod. "
            "Keep one of them."
        )
    with level.suspended():
        crossing = Crossing(args, level.unwrap)
    # Without `setup_context`, only `forward` can fill the `ctx` that a level above needs.
    usable = function._has("vmap") and (needs is None or function._has("setup_context"))
    if not (usable and any(map(level.owns, crossing.leaves))):
        return _Batched(level, call, args, crossing).run(crossing, needs)
    output = _by_own_rule(level, function, crossing)
    if needs is None:
        return output, None
    ctx = call.new_context()
    ctx.needs_input_grad = needs
    with no_grad():
        function.setup_context(ctx, tuple(args), output)
    return output, Notes.of(ctx)


def _member(level: Any, crossing: Crossing, batch: Tensor) -> Any:
    member = crossing.up(batch, level.member_of)
    return member if level.owns(member) else level.member_of(batch)


def _by_own_rule(level: Any, function: Any, crossing: Crossing) -> Any:
    who = f"{function.__name__}.vmap"
    in_dims = crossing.structure.unflatten(0 if level.owns(t) else None for t in crossing.leaves)
    with level.suspended():
        returned = function.vmap(VmapInfo(level.size, level.randomness), in_dims, *crossing.args)
        if not isinstance(returned, tuple) or len(returned) != 2:
            raise RuntimeError(f"Expected {who} to have two returns, an output and out_dims")
        output, dims = returned
        results = list(as_results(output))
        dims = dims if isinstance(dims, tuple) else (dims,) * len(results)
        if len(dims) != len(results) or not all(d is None or type(d) is int for d in dims):
            raise RuntimeError(
                f"{who} returned an incompatible (output, out_dims): {len(results)} results, and "
                f"out_dims={dims!r}"
            )
        for index, (t, dim) in enumerate(zip(results, dims)):
            if dim is not None and isinstance(t, Tensor):
                if t.size(dim) != level.size:
                    raise RuntimeError(
                        f"{who} returned a result of shape {list(t.shape)} with out_dim={dim}, "
                        f"but the batch size is {level.size}"
                    )
                results[index] = _member(level, crossing, t.movedim(dim, 0) if dim else t)
    return like_output(output, results)


class _Batched:
    """The rules of one call, as rules on whole batches. Each enters the level again."""

    def __init__(self, level: Any, call: Call, args: Sequence[Any], crossing: Crossing) -> None:
        self.level, self.call, self.structure = level, call, crossing.structure
        self.inputs = list(map(level.owns, args))
        self.shapes = [t._rl_shape if isinstance(t, Tensor) else () for t in args]
        #: Which leaves of the arguments, which results and which tensors of the notes are batches.
        self.leaves = list(map(level.owns, crossing.leaves))
        self.results: list[bool] = []
        self.noted: Any = None
        self.batched = False

    def run(self, crossing: Crossing, needs: Needs) -> Outcome:
        level = self.level  # the history keeps this object, which must not keep the arguments
        rules = Call(self.call.function, self.forward, self.backward, self.jvp)
        with level.suspended():
            output, notes = run_function(rules, crossing.args, needs)

        def up(t: Any, is_batch: bool) -> Any:
            return _member(level, crossing, t) if is_batch else crossing.up(t)

        results = list(map(up, as_results(output), self.results))
        return like_output(output, results), notes and notes.map(up, self.noted)

    def _members(self, values: Sequence[Any], batched: Sequence[bool]) -> list[Any]:
        member_of = self.level.member_of
        return [member_of(t) if flag and t is not None else t for t, flag in zip(values, batched)]

    def _context(self, outer: FunctionCtx) -> FunctionCtx:
        ctx = self.call.new_context()
        ctx.needs_input_grad, ctx._rl_transformed = outer.needs_input_grad, True
        return ctx

    def forward(self, outer: FunctionCtx, *values: Any) -> Any:
        level, ctx, structure = self.level, self._context(outer), self.structure
        leaves = self._members(structure.flatten_up_to(values), self.leaves)
        with level.running():
            output = self.call.forward(ctx, *structure.unflatten(leaves))
        returned, notes = as_results(output), Notes.of(ctx)
        involved = [*leaves, *returned, *notes.saved, *notes.for_jvp, *notes.attributes]
        self.batched = any(map(level.owns, involved))
        results = [self._spread(t, notes) for t in returned]
        notes = notes.about(leaves, returned, results)
        self.results, self.noted = list(map(level.owns, results)), notes.map(level.owns)
        notes.map(level.unwrap).write(outer)
        return like_output(output, list(map(level.unwrap, results)))

    def _spread(self, t: Any, notes: Notes) -> Any:
        """A result that all members share still has a gradient and a tangent for each."""
        level = self.level
        shared = self.batched and isinstance(t, Tensor) and not level.owns(t)
        if not shared or not t.dtype._differentiable or among(t, notes.constant):
            return t
        if among(t, notes.dirty):
            raise RuntimeError(
                f"vmap: {self.call.function.__name__} has batched arguments, and cannot mark one "
                "dirty that is not batched"
            )
        return level.member_of(level.batch_of(t).clone())

    def _restored(self, outer: FunctionCtx, saved_is_batch: Sequence[bool]) -> FunctionCtx:
        ctx, notes = self._context(outer), Notes.of(outer)
        pairs = zip(notes.attributes, self.noted.attributes)
        flags = [isinstance(t, Tensor) and is_batch for t, is_batch in pairs]
        saved = self._members(outer.saved_tensors, saved_is_batch)
        Notes((), saved, (), (), self._members(notes.attributes, flags), notes.structure).write(ctx)
        return ctx

    def backward(self, outer: FunctionCtx, *grads: Any) -> Any:
        if not self.batched:
            return self.call.backward(outer, *grads)
        level, ctx = self.level, self._restored(outer, self.noted.saved)
        with level.running():
            returned = self.call.backward(ctx, *self._members(grads, self.results))
            found = one_each(f"function {ctx.name()}", "gradients", returned, len(self.inputs))
            found = [t if t is None else t.sum_to_size(s) for t, s in zip(found, self.shapes)]
        return tuple(
            t if t is None else level.batch_of(t) if batched else level.batch_of(t).sum(0)
            for t, batched in zip(found, self.inputs)
        )

    def jvp(self, outer: FunctionCtx, *tangents: Any) -> Any:
        if not self.batched:
            return self.call.jvp(outer, *tangents)
        level, ctx = self.level, self._restored(outer, self.noted.for_jvp)
        with level.running():
            returned = self.call.jvp(ctx, *self._members(tangents, self.inputs))
        who = f"{self.call.function.__name__}.jvp"
        found = one_each(who, "tangents", returned, len(self.results))
        return tuple(
            level.batch_of(t) if batched and t is not None else None
            for t, batched in zip(found, self.results)
        )
