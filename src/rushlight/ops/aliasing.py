"""Tensors that take over another's memory: `.data`, and instances of subclasses."""

from __future__ import annotations

import operator
from collections.abc import Sequence
from types import MemberDescriptorType
from typing import Any

from ..core import devices, dtypes, geometry
from ..core.dispatch import release
from ..core.history import edge_of, refresh
from ..core.schema import as_dtype
from ..core.state import local
from ..core.subclasses import enrol, has_slots
from ..core.symbolic import SymInt
from ..core.tensor import Spec, Tensor, check_in_storage, on_storage, place, spec_of, without_data
from ..core.tracking import track
from ..core.views import views_of
from .creation import Device, leaf, new_spec
from .namespace import method
from .properties import is_opaque
from .views import alias


def _get_data(input: Tensor) -> Tensor:
    """The same memory with no history, and a version of its own: autograd misses its writes."""
    if local.state.plain and input._rl_plain and input._rl_array is not None:
        return on_storage(input.untyped_storage(), spec_of(input))
    t = input.detach()
    if t._rl_level is None and t is not input:
        t._rl_counter = [0]
    return t


def _leave_views_behind(t: Tensor) -> None:
    """Before `t` moves to other memory, cut it from its base, and give its views a stand-in."""
    view = t._rl_view
    if view is not None:
        refresh(t)
        t._rl_requires_grad = view.own_requires_grad or t._rl_edge is not None
        t._rl_view, t._rl_counter = None, [t._version]
    elif views := views_of(t):
        former = on_storage(t.untyped_storage(), spec_of(t))
        former._rl_counter, t._rl_counter = t._rl_counter, [t._version]
        if t._rl_requires_grad:
            former._rl_edge, former._rl_requires_grad = edge_of(t), True
        for other in views:
            assert other._rl_view
            other._rl_view.base = former


def _set_data(input: Tensor, new: Tensor) -> None:
    if not isinstance(new, Tensor):
        raise TypeError(f"Variable data has to be a tensor, but got {type(new).__name__}")
    new = release(new)
    if input._rl_level is not None or new._rl_level is not None or local.state.tracer:
        raise RuntimeError(
            "mutating directly with `.data` inside a transform or a trace is not allowed. "
            "Use `copy_` under `torch.no_grad()`."
        )
    for level in local.state.levels:
        level.before_rebinding(input)
    opaque = is_opaque(input) or is_opaque(new)
    if opaque and type(input) is not type(new):
        raise RuntimeError(
            f"cannot set the data of a {type(input).__name__} to a {type(new).__name__}: "
            "they have incompatible tensor type"
        )
    if input._rl_requires_grad and not new._rl_dtype._differentiable:
        raise RuntimeError(
            "data set to a tensor that requires gradients must be floating point or complex dtype, "
            f"not {new.dtype}"
        )
    storage = new.untyped_storage()
    old, wanted = ((t._rl_shape, t.stride(), t._rl_offset, t.dtype) for t in (input, new))
    if storage is not input._rl_storage or old != wanted:
        _leave_views_behind(input)
        place(input, storage, spec_of(new))
    if opaque:
        vars(input).update(vars(new))
        for cls in type(new).__mro__[: type(new).__mro__.index(Tensor)]:
            for name, member in vars(cls).items():
                if isinstance(member, MemberDescriptorType) and hasattr(new, name):
                    setattr(input, name, getattr(new, name))


method("data")(property(_get_data, _set_data))


def _check_class(cls: Any) -> None:
    if not (isinstance(cls, type) and issubclass(cls, Tensor)):
        raise TypeError(f"cls must be a subclass of Tensor, not {cls!r}")
    if cls is not Tensor:
        enrol(cls)  # its handlers may have been assigned after the class statement


def _check_recastable(t: Any, cls: type) -> None:
    if not isinstance(t, Tensor):
        raise TypeError(f"the data of a {cls.__name__} must be Tensor, not {type(t).__name__}")
    if is_opaque(t) and type(t) is not cls:
        raise RuntimeError(
            f"cannot make a {cls.__name__} of a {type(t).__name__}, which has no data of its own"
        )


@method()  # type: ignore[misc]
@staticmethod
def _make_subclass(cls: type[Tensor], data: Tensor, require_grad: bool = False) -> Any:
    """A leaf of class `cls` with the memory and version of `data`."""
    _check_class(cls)
    data = release(data) if isinstance(data, Tensor) else data
    _check_recastable(data, cls)
    if is_opaque(data):
        return leaf(data.detach(), require_grad)
    t = on_storage(data.untyped_storage(), spec_of(data), cls)
    t._rl_counter = data._rl_counter
    if tracer := local.state.tracer:  # or it would take `t` for a constant
        tracer.share_node(t, data.detach())
    return leaf(t, require_grad)


@method()
def as_subclass(input: Tensor, cls: type[Tensor]) -> Any:
    """A view of this tensor, with its history, whose class is `cls`."""
    _check_class(cls)
    view = alias(input)
    if view._rl_level is None or cls is not Tensor:
        _check_recastable(view, cls)
        if has_slots(cls) and type(view) is not cls:  # no object can change to such a class
            twin, state = on_storage(view.untyped_storage(), spec_of(view), cls), local.state
            if state.tracer:
                state.tracer.share_node(twin, view)
            return track(alias, (view,), lambda *_: twin, state.grad_enabled, state.dual)
        view.__class__ = cls
    return view


@method()  # type: ignore[misc]
@staticmethod
def _make_wrapper_subclass(
    cls: type[Tensor],
    size: Sequence[int],
    strides: Sequence[int] | None = None,
    storage_offset: int | None = None,
    memory_format: devices.memory_format | None = None,
    dtype: dtypes.dtype | None = None,
    layout: devices.layout = devices.strided,
    device: Device | None = None,
    pin_memory: bool = False,
    requires_grad: bool = False,
) -> Any:
    """A tensor of class `cls` with no data, whose `__torch_dispatch__` gives ops their meaning."""
    name = "_make_wrapper_subclass"
    _check_class(cls)
    if not cls.__torch_dispatch__:
        raise TypeError(f"{cls.__name__} must define __torch_dispatch__")
    if layout not in (None, devices.strided):
        raise NotImplementedError(f"{name}: only the strided layout is supported, not {layout}")
    shape = tuple(map(_index, size))
    spec: Spec = new_spec(name, shape, dtype and as_dtype(dtype), device, pin_memory)
    if strides is None:
        spec.strides = geometry.format_strides(shape, memory_format)
    else:
        spec.strides = tuple(map(_index, strides))
    spec.offset = _index(storage_offset or 0)
    assert spec.device
    t = without_data(spec, spec.device, cls)
    check_in_storage(name, spec, t.untyped_storage())
    return leaf(t, requires_grad)


def _index(value: Any) -> Any:
    return value if isinstance(value, SymInt) else operator.index(value)
