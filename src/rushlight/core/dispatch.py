"""The order in which every op passes through the layers.

    first-class dims -> transforms, innermost first -> autograd, views and versions
    -> users' dispatch modes -> __torch_dispatch__ subclasses -> tracing -> fake tensors
    -> kernel or shape rule

Each layer switches itself off and calls the op again, or calls the next function here.
"""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import TYPE_CHECKING, Any

from .. import settings
from .devices import META
from .execute import run_on_arrays, run_without_data
from .state import local, override
from .tensor import Tensor
from .tracking import track

if TYPE_CHECKING:
    from .op import Composite, Op

_DEBUG = "ops" in settings.DEBUG
_is_plain = attrgetter("_rl_plain")


def _report(op: Op, handler: object) -> None:
    settings.debug(f"{op}: {handler if isinstance(handler, str) else type(handler).__name__}")


def run(op: Op, args: Sequence[Any]) -> Any:
    """Run a primitive on normalised arguments."""
    state, finished = local.state, False
    for t in op.tensors(args):
        if t._rl_level is not None:
            finished = finished or not t._rl_level.active
        elif t._rl_intercept is not None:
            return t._rl_intercept(op, args)
    if finished:
        args = op.map_tensors(release, args)
    if state.levels:
        if _DEBUG:
            _report(op, state.levels[-1])
        return state.levels[-1].run(op, args)
    if op.shown_as is not None and _is_observed(op, args):
        op.meta_rule(*args)
        return op.shown_as(*args)
    if not state.tracking:
        return below_autograd(op, args)
    return track(op, args, below_autograd, state.grad_enabled, state.dual)


def release(t: Tensor) -> Tensor:
    """What a wrapper stands for once its transform has returned."""
    while t._rl_level is not None and not t._rl_level.active:
        t = t._rl_level.release(t)
    return t


def below_autograd(op: Op, args: Sequence[Any]) -> Any:
    state, tensors = local.state, op.tensors(args)
    plain = all(map(_is_plain, tensors))
    classes = () if plain else _intercepting_classes(op, tensors)
    if state.modes or classes:
        with override(tracking=False):
            return _offer(op, args, classes)
    if state.tracer:
        return state.tracer.run(op, args)
    return below_tracing(op, args)


def below_tracing(op: Op, args: Sequence[Any]) -> Any:
    state, tensors = local.state, op.tensors(args)
    fake_mode, has_data = state.fake_mode, True
    recorded = state.recorder is not None and not fake_mode
    if recorded and (result := state.recorder.run(op, args, tensors)) is not NotImplemented:
        return result
    for t in tensors:
        if t._rl_array is None:
            has_data = False
            fake_mode = fake_mode or getattr(t, "fake_mode", None)
            if t.__torch_dispatch__ and not fake_mode and t.device is not META:
                raise RuntimeError(
                    f"{op._opname}: a {type(t).__name__} has no data of its own, and its "
                    "__torch_dispatch__ is switched off"
                )
    if _DEBUG:
        _report(op, fake_mode or ("kernel" if has_data else "shape rule"))
    if fake_mode:
        return fake_mode.run(op, args)
    if not has_data:
        return run_without_data(op, args)
    return run_on_arrays(op, args) if op.implementation is None else op.implementation(*args)


def _intercepting_classes(op: Op, tensors: Sequence[Tensor]) -> tuple[type, ...]:
    """The classes with a `__torch_dispatch__`, each before its bases."""
    classes: list[type] = []
    for t in tensors:
        cls = type(t)
        if t._rl_level is not None:
            raise RuntimeError(
                f"{op._opname}: a tensor that belongs to a running {t._rl_level.name} was used "
                "outside it, such as in another thread"
            )
        if cls.__torch_dispatch__ and cls not in classes and local.state.dispatching:
            bases = (n for n, other in enumerate(classes) if issubclass(cls, other))
            classes.insert(next(bases, len(classes)), cls)
    return tuple(classes)


def _offer(op: Op, bound: Sequence[Any], classes: tuple[Any, ...]) -> Any:
    """Hand the op to the innermost mode, or else to the first class that takes it.

    A composite that all decline decomposes, and they are offered its parts.
    """
    modes = local.state.modes
    args, kwargs = op._schema.unbind(bound)
    if modes:
        if _DEBUG:
            _report(op, modes[-1])
        with override(modes=modes[:-1]):
            result = modes[-1].__torch_dispatch__(op, classes, args, kwargs)
        if result is not NotImplemented:
            return _checked(op, type(modes[-1]), result)
    for cls in classes:
        if _DEBUG:
            _report(op, cls.__name__)
        result = cls.__torch_dispatch__(op, classes, args, kwargs)
        if result is not NotImplemented:
            return _checked(op, cls, result)
    if body := getattr(op, "body", None):
        return body(*bound)
    names = [type(mode).__name__ for mode in modes[-1:]] + [cls.__name__ for cls in classes]
    raise TypeError(
        f"Multiple dispatch failed for 'torch.ops.{op}'; all __torch_dispatch__ handlers "
        f"returned NotImplemented: {', '.join(names)}"
    )


def _checked(op: Op, handler: type, result: Any) -> Any:
    if op._schema.result_text in ("Tensor", "Tensor(a)") and not isinstance(result, Tensor):
        raise RuntimeError(
            f"{handler.__name__}.__torch_dispatch__ returned {type(result).__name__} for {op}, "
            "whose result is a Tensor"
        )
    return result


def _is_observed(op: Op, args: Sequence[Any]) -> bool:
    return bool(local.state.modes or _intercepting_classes(op, op.tensors(args)))


def run_composite(op: Composite, args: Sequence[Any]) -> Any:
    """Offer a composite whole to a mode or a subclass; otherwise decompose it."""
    state, tensors = local.state, op.tensors(args)
    if state.levels:
        return op.body(*args)
    if not state.modes and all(map(_is_plain, tensors)):
        return state.tracer.run_composite(op, args) if state.tracer else op.body(*args)
    if any(t._rl_level is not None or t._rl_intercept is not None for t in tensors):
        return op.body(*args)
    classes = _intercepting_classes(op, tensors)
    if not (state.modes or classes):
        return op.body(*args)
    if op.shown_as is not None:
        return op.shown_as(*args)
    recording = state.grad_enabled and any(t._rl_requires_grad for t in tensors)
    if state.tracking and recording and op.derivative is not None and not state.dual:
        return track(op, args, below_autograd, True, None)
    # With no derivative of its own, it needs autograd to see its parts. Those of a mode's call
    # are seen, but a wrapper's handler makes new tensors, which have no history.
    if state.modes or not state.tracking:
        return _offer(op, args, classes)
    if recording or state.dual or op.is_view:
        return op.body(*args)
    result = below_autograd(op, args)
    for t in op.written(args):
        t._rl_counter[0] += 1
    return result
