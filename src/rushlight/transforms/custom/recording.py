"""Gives the results of a custom Function their history and tangents."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any

from ...core.forward import DualLevel, conform_tangent
from ...core.grad_mode import no_grad
from ...core.history import rebase, set_edge, twin
from ...core.saved import Packed
from ...core.state import local
from ...core.tensor import Tensor, spec_of
from ...core.views import Origin, check_in_place, share_requires_grad
from ...ops.views import alias
from .context import FunctionCtx, Saved, one_each


def among(t: Any, values: Sequence[Any]) -> bool:
    return any(t is value for value in values)


def _is_differentiable(ctx: FunctionCtx, result: Any) -> bool:
    if not isinstance(result, Tensor) or not result._rl_dtype._differentiable:
        return False
    return not among(result, ctx._rl_constant)


def adopt_results(
    ctx: FunctionCtx, args: Sequence[Any], results: Sequence[Any], recording: bool
) -> list[Any]:
    """The results as the caller gets them: if `recording`, with `ctx` as their `grad_fn`."""
    name = ctx._forward_cls.__name__
    for t in ctx._rl_dirty:
        t._rl_counter[0] += 1  # it may have been written behind our back, as through NumPy
        if recording and not (among(t, args) and among(t, results)):
            raise RuntimeError(
                f"{name}: Some elements marked as dirty during the forward method were not "
                "returned as output, or were not inputs. A dirty tensor must be both."
            )
        if recording:
            check_in_place(name, t)
    adopted = []
    for index, t in enumerate(results):
        if recording and _is_differentiable(ctx, t):
            t = _with_history(ctx, index, t, among(t, args))
        elif isinstance(t, Tensor) and not among(t, ctx._rl_dirty):
            t = t.detach() if t._rl_requires_grad else _view_of(t) if among(t, args) else t
        elif recording and isinstance(t, Tensor) and t._rl_requires_grad:
            t.detach_()
        adopted.append(t)
    if recording:
        ctx._count = len(adopted)
        ctx._rl_results = [spec_of(t) if isinstance(t, Tensor) else None for t in adopted]
    return adopted


def _view_of(t: Tensor) -> Tensor:
    with no_grad():
        return alias.apply(t)


def _with_history(ctx: FunctionCtx, index: int, t: Tensor, is_input: bool) -> Tensor:
    edge = (ctx, index, t._rl_shape, t._rl_dtype)
    if among(t, ctx._rl_dirty):
        rebase(t, edge)
        return t
    # A tensor that was differentiable before this call keeps its own history.
    is_older = t._rl_edge is not None and t._rl_edge[0]._priority > ctx._priority
    is_leaf = t._rl_requires_grad and t._rl_edge is None and t._rl_view is None
    if is_input or is_older or is_leaf:
        t = _view_of(t)
    set_edge(t, edge)
    if t._rl_view is None:
        share_requires_grad(t)
    else:
        t._rl_view.origin, t._rl_view.version = Origin.CUSTOM, t._rl_counter[0]
    return t


def save(ctx: FunctionCtx, args: Sequence[Any], results: Sequence[Any]) -> None:
    """Keep what `save_for_backward` was given, holding nothing that leads back to `ctx`."""
    saved, hooks = [], local.state.saved_hooks
    for t in ctx._rl_to_save:
        if t is None:
            saved.append(Saved(None, 0, None))
            continue
        places = (n for n, result in enumerate(results) if result is t and t._rl_requires_grad)
        result = max(places, default=None)
        views_result = t._rl_view is not None and among(t._rl_view.base, results)
        if result is not None or (views_result and not among(t, args)):
            t = twin(t)
        kept = Packed(t, hooks) if hooks is not None and hooks._applies() else t
        saved.append(Saved(kept, t._rl_counter[0], result))
    ctx._rl_saved = saved


def push_tangents(
    ctx: FunctionCtx,
    dual: DualLevel,
    args: Sequence[Any],
    tangents: list[Tensor | None],
    returned: Sequence[Any],
    results: Sequence[Any],
) -> None:
    """Run the Function's `jvp`. `results` are what `adopt_results` made of `returned`."""
    function = ctx._forward_cls
    with dual:
        for position, (t, tangent) in enumerate(zip(args, tangents)):
            if tangent is not None and among(t, ctx._rl_dirty):
                tangents[position] = tangent.clone()  # `jvp` writes to it, and it may be shared
            elif tangent is None and ctx._rl_materialize and isinstance(t, Tensor):
                tangents[position] = t.new_zeros(t.shape) if t.dtype._differentiable else None
        who = f"{function.__name__}.jvp"
        pushed = one_each(who, "tangents", ctx._rl_call.jvp(ctx, *tangents), len(results))
        for original, t, tangent in zip(returned, results, pushed):
            if not _is_differentiable(ctx, original):
                tangent = None
            elif tangent is not None and tangent.shape != t.shape:
                raise RuntimeError(
                    f"{who} returned a tangent of shape {list(tangent.shape)} for a result of "
                    f"shape {list(t.shape)}"
                )
            if among(t, ctx._rl_dirty):
                dual.write(t, conform_tangent(tangent, t))
            elif isinstance(t, Tensor) and not _joins_input(dual, t, tangent, args):
                dual.attach(t, conform_tangent(tangent, t))


def _joins_input(dual: DualLevel, t: Tensor, tangent: Tensor | None, args: Sequence[Any]) -> bool:
    """Tie a view of an input to that input's tangent, if `tangent` is the same view of it.

    A later write to either then reaches the other's tangent, as it reaches its values.
    """
    if t._rl_view is None or tangent is None:
        return False
    for source in args:
        if isinstance(source, Tensor) and source._rl_counter is t._rl_counter:
            known = () if source._rl_view is None else source._rl_view.steps
            if not all(a is b for a, b in zip(known, t._rl_view.steps)):
                continue
            dual.share(t, source)
            for step in t._rl_view.steps[len(known) :]:
                dual.tie(t, t, step)
            own = dual.tangent_of(t)
            if own is not None and _place(own) == _place(tangent):
                return True
    return False


def _place(t: Tensor) -> tuple[Any, ...]:
    return id(t._rl_counter), t._rl_shape, t.stride(), t._rl_offset
