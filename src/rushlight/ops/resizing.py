"""In-place changes of a tensor's shape, strides or storage.

These change the `Tensor` object rather than its elements, so they are not ops, and transforms and
traces cannot follow them.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import Any

from ..core import devices, geometry
from ..core.graph import Edge, Grads, Node
from ..core.history import edge_of, set_edge
from ..core.schema import converter
from ..core.state import local, override
from ..core.storage import UntypedStorage
from ..core.tensor import Spec, Tensor, check_in_storage, place, spec_of
from ..core.views import check_in_place, views_of
from .aliasing import _leave_views_behind
from .namespace import method, public, sizes
from .strided import as_strided_op, check_addressable
from .typed_storage import TypedStorage

_shape, _integer = converter("SymInt[]"), converter("SymInt")


def _check_changeable(name: str, x: Tensor) -> None:
    state = local.state
    if state.levels or x._rl_level is not None:
        reason = "under vmap, grad, jvp or functionalize"
    elif state.tracer or (state.fake_mode and x._rl_array is not None):
        reason = "while tracing"
    elif x._rl_array is None and not x._rl_plain and not hasattr(x, "fake_mode"):
        reason = f"for the wrapper subclass {type(x).__name__}"
    elif state.dual is not None and state.dual.tangent_of(x) is not None:
        reason = "for a tensor with a forward-mode tangent"
    else:
        return
    raise NotImplementedError(
        f"{name}: changing a tensor's shape, strides or storage in place is not supported "
        f"{reason}. Make a new tensor or a view instead."
    )


def _strided_step(spec: Spec) -> tuple[Any, ...]:
    return as_strided_op, (spec.shape, spec.stride(), spec.offset)


def _move(x: Tensor, storage: UntypedStorage, spec: Spec) -> None:
    """Give `x` another geometry. Its views keep theirs: their chains first restore the old one."""
    views, restore = views_of(x), _strided_step(spec_of(x))
    place(x, storage, spec)
    x._rl_counter[0] += 1
    for t in views:
        assert t._rl_view
        op, rest = t._rl_view.steps[0]
        if op is not as_strided_op or rest[-1] is None:
            t._rl_view.steps = (restore, *t._rl_view.steps)
    for t in (x, *views):
        if t._rl_extras is not None:
            t._rl_extras.tangent = None  # it holds no tangent, but it records the old geometry


def _become(name: str, x: Tensor, make_view: Callable[[], Tensor]) -> Tensor:
    """Turn `x` into a view of what it was."""
    _check_changeable(name, x)
    if local.state.grad_enabled and x._rl_requires_grad:
        check_in_place(name, x)
    # A history must match its tensor's shape, so it follows the change even under no_grad.
    with override(grad_enabled=x._rl_edge is not None):
        new = make_view()
    _move(x, x.untyped_storage(), spec_of(new))
    if new._rl_edge is not None:
        set_edge(x, new._rl_edge)
    if x._rl_view is not None:
        assert new._rl_view
        x._rl_view.steps, x._rl_view.version = new._rl_view.steps, x._rl_counter[0]
    return x


@public()
def as_strided_(
    input: Tensor, size: Sequence[int], stride: Sequence[int], storage_offset: int | None = None
) -> Tensor:
    """`as_strided` in place."""
    return _become("as_strided_", input, lambda: input.as_strided(size, stride, storage_offset))


@method()
def t_(input: Tensor) -> Tensor:
    """`t` in place."""
    return _become("t_", input, input.t)


@method("transpose_", "swapdims_", "swapaxes_")
def transpose_(input: Tensor, dim0: int, dim1: int) -> Tensor:
    """`transpose` in place."""
    return _become("transpose_", input, lambda: input.transpose(dim0, dim1))


@method()
def squeeze_(input: Tensor, *dims: Any, dim: int | Sequence[int] | None = None) -> Tensor:
    """`squeeze` in place."""
    return _become("squeeze_", input, lambda: input.squeeze(*dims, dim=dim))


@method()
def unsqueeze_(input: Tensor, dim: int) -> Tensor:
    """`unsqueeze` in place."""
    return _become("unsqueeze_", input, lambda: input.unsqueeze(dim))


def _make_room(name: str, storage: UntypedStorage, spec: Spec) -> None:
    """Check a geometry, and grow the storage if it is too small for it."""
    check_addressable(name, spec)
    needed = max(spec.bytes_needed(), 0) if len(spec.stride()) == len(spec.shape) else 0
    check_in_storage(name, spec, UntypedStorage(needed, device="meta"))
    if needed > storage.nbytes():
        storage.resize_(needed)


def _check_resizable(name: str, x: Tensor) -> None:
    if x._rl_requires_grad:
        raise RuntimeError(f"{name}: cannot resize variables that require grad")


@method()
def resize_(
    input: Tensor,
    *shape: Any,
    size: Sequence[int] | None = None,
    memory_format: devices.memory_format | None = None,
) -> Tensor:
    """Lay a new shape densely over the storage, which grows if it must. New elements are unset."""
    target = _shape(sizes(shape, size))
    _check_resizable("resize_", input)
    if target == input._rl_shape and (memory_format is None or input.is_contiguous(memory_format)):
        return input
    _check_changeable("resize_", input)
    strides = geometry.format_strides(target, memory_format)
    spec, storage = Spec(target, input.dtype, strides, input._rl_offset), input.untyped_storage()
    _make_room("resize_", storage, spec)
    _move(input, storage, spec)
    if input._rl_view is not None:
        input._rl_view.steps += (_strided_step(spec),)
    return input


@public()
def resize_as_(
    input: Tensor, the_template: Tensor, *, memory_format: devices.memory_format | None = None
) -> Tensor:
    """`resize_` to the shape of another tensor."""
    if memory_format is devices.preserve_format:
        memory_format = geometry.suggest_format(the_template._rl_shape, the_template._rl_strides)
    return resize_(input, the_template._rl_shape, memory_format=memory_format)


class _Severed(Node):
    """The history of a tensor after `set_`, which gradients cannot pass."""

    __slots__ = ()

    def __init__(self, edges: Sequence[Edge | None]) -> None:
        self._connect(edges)

    def _backward(self, grads: Grads, edges: Sequence[Edge | None]) -> Sequence[Tensor | None]:
        raise NotImplementedError("the derivative for set_ is not implemented")


def _destination(
    x: Tensor, source: Any, offset: int, size: Any, stride: Any
) -> tuple[UntypedStorage, Spec]:
    """The storage and the geometry that the arguments of `set_` ask for."""
    if size is None and (offset or stride is not None):
        raise TypeError("set_(): a storage offset or strides need a size too")
    if source is None:
        return UntypedStorage(device=x.device), Spec((0,), x.dtype)
    if isinstance(source, Tensor):
        _check_changeable("set_", source)
        if source.dtype is not x.dtype:
            raise RuntimeError(
                f"Could not set tensor of type {source.dtype} to a tensor of type {x.dtype}"
            )
        if size is None:
            return source.untyped_storage(), spec_of(source)
        if not source.is_contiguous():
            raise RuntimeError("set_: passed in tensor to be used as storage must be contiguous")
        source, offset = source.untyped_storage(), source._rl_offset + offset
    if isinstance(source, TypedStorage):
        source = source._untyped_for(x.dtype)
    if not isinstance(source, UntypedStorage):
        raise TypeError(f"set_(): the source must be a Tensor or a storage, not {type(source)}")
    if size is None:
        return source, Spec((source.nbytes() // x.dtype.itemsize,), x.dtype)
    return source, Spec(_shape(size), x.dtype, _shape(stride) if stride else None, offset)


@method()
def set_(
    input: Tensor,
    source: Tensor | UntypedStorage | None = None,
    storage_offset: int = 0,
    size: Sequence[int] | None = None,
    stride: Sequence[int] | None = None,
) -> Tensor:
    """Make this tensor view other memory. Its existing views stay on the old."""
    _check_changeable("set_", input)
    storage, spec = _destination(input, source, _integer(storage_offset), size, stride)
    if storage.device is not input.device or (storage._buffer is None) != (input._rl_array is None):
        raise RuntimeError(
            f'Attempted to set the storage of a tensor on device "{input.device}" to a storage on '
            f'different device "{storage.device}", or only one of them has data'
        )
    varying = [t for t in (input, source) if isinstance(t, Tensor) and t._rl_requires_grad]
    if local.state.grad_enabled and varying:
        check_in_place("set_", input)
    else:
        varying = [] if input._rl_edge is None else [input]
    edges = list(map(edge_of, varying))
    _make_room("set_", storage, spec)
    _leave_views_behind(input)
    place(input, storage, spec)
    if input._rl_extras is not None:
        input._rl_extras.tangent = None
    input._rl_counter[0] += 1
    if edges:
        set_edge(input, (_Severed(edges), 0, spec.shape, spec.dtype))
    return input
