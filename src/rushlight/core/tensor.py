"""`Tensor`: its fields, and the ways to make one. The ops layer attaches its other methods."""

from __future__ import annotations

import math
import weakref
from typing import TYPE_CHECKING, Any, ClassVar

import numpy as np

from ..kernels import buffers
from . import devices, dtypes, geometry
from .geometry import Shape, Size, contiguous_strides
from .storage import PRUNE_AT, UntypedStorage, storage_on

if TYPE_CHECKING:
    from .graph import Edge
    from .tensor_methods import TensorMethods
    from .views import View
else:
    TensorMethods = object


class Extras:
    """The fields that few tensors need."""

    __slots__ = ("accumulated_hooks", "accumulator", "hooks", "retains_grad", "tangent")

    def __init__(self) -> None:
        self.accumulator: Any = None  # a weak reference to a leaf's AccumulateGrad node
        self.hooks: dict[int, Any] | None = None
        self.accumulated_hooks: dict[int, Any] | None = None
        self.retains_grad = False
        self.tangent: Any = None


class Tensor(TensorMethods):
    """An array of numbers that can record how it was computed."""

    # Users name their own attributes `_data` or `_shape`, hence the prefix.
    __slots__ = (
        "__dict__", "__weakref__", "_rl_array", "_rl_counter", "_rl_dtype", "_rl_edge",
        "_rl_extras", "_rl_grad", "_rl_offset", "_rl_requires_grad", "_rl_shape", "_rl_storage",
        "_rl_strides", "_rl_view",
    )  # fmt: skip

    _rl_array: Any  # an ndarray; None for meta, fake and wrapper tensors
    _rl_shape: Shape
    _rl_strides: Shape | None  # None stands for exactly the contiguous strides
    _rl_offset: int
    _rl_dtype: dtypes.dtype
    _rl_storage: UntypedStorage | None  # None until asked for: the C-ordered array is all of it
    _rl_counter: list[int]  # the version, shared by the alias family
    _rl_requires_grad: bool
    _rl_edge: Edge | None  # where gradients go; None for a leaf
    _rl_grad: Tensor | None
    _rl_view: View | None
    _rl_extras: Extras | None

    #: False for classes that intercept ops.
    _rl_plain: ClassVar[bool] = True
    #: True for the classes of `compile`'s plain tensors, which have no values yet.
    _rl_pending: ClassVar[bool] = False
    #: For a class that goes before every layer of dispatch: `_rl_intercept(op, args)` runs the op.
    _rl_intercept: ClassVar[Any] = None
    #: The transform that a wrapper belongs to.
    _rl_level: Any = None

    # core/subclasses.py supplies these.
    __torch_function__: ClassVar[Any]
    __torch_dispatch__: ClassVar[Any]

    __array_priority__ = 1000
    __hash__ = object.__hash__

    @property
    def shape(self) -> Size:
        """The size of each dimension."""
        return Size(self._rl_shape)

    @property
    def dtype(self) -> dtypes.dtype:
        """The type of the elements."""
        return self._rl_dtype

    @property
    def device(self) -> devices.device:
        """Where the elements live."""
        storage = self._rl_storage
        return devices.CPU if storage is None else storage.device

    @property
    def ndim(self) -> int:
        """The number of dimensions."""
        return len(self._rl_shape)

    @property
    def _version(self) -> int:
        return self._rl_counter[0]

    def dim(self) -> int:
        """The number of dimensions."""
        return len(self._rl_shape)

    def numel(self) -> int:
        """The number of elements."""
        return math.prod(self._rl_shape)

    def size(self, dim: int | None = None) -> Any:
        """The shape, or the size of one dimension."""
        shape = self._rl_shape
        if type(dim) is int and -len(shape) <= dim < len(shape):
            return shape[dim]
        return Size(shape) if dim is None else shape[self._rl_axis(dim)]

    def stride(self, dim: int | None = None) -> Any:
        """How many elements apart neighbours are in storage, in each dimension or in one."""
        strides = self._rl_strides or contiguous_strides(self._rl_shape)
        return strides if dim is None else strides[self._rl_axis(dim)]

    def storage_offset(self) -> int:
        """The position of the first element in storage."""
        return self._rl_offset

    def is_contiguous(
        self, memory_format: devices.memory_format = devices.contiguous_format
    ) -> bool:
        """Whether the elements lie in memory without gaps, in the order of `memory_format`."""
        if self._rl_strides is None and memory_format is devices.contiguous_format:
            return True
        return geometry.has_format(self._rl_shape, self.stride(), memory_format)

    def untyped_storage(self) -> UntypedStorage:
        """The memory that this tensor views."""
        storage = self._rl_storage
        return own_storage(self) if storage is None else storage

    def _rl_is_concrete(self) -> bool:
        """Whether it is plain, and has values or is to get them. Asking computes none."""
        return self._rl_plain and (self._rl_pending or self._rl_array is not None)

    def _rl_axis(self, dim: int) -> int:
        if not self._rl_shape:
            raise IndexError(f"Dimension specified as {dim} but tensor has no dimensions")
        return geometry.wrap_dim(dim, len(self._rl_shape))

    def _rl_bytes_needed(self) -> int:
        return spec_of(self).bytes_needed()

    def _rl_more(self) -> Extras:
        extras = self._rl_extras
        if extras is None:
            extras = self._rl_extras = Extras()
        return extras


class Spec:
    """What a shape rule says of a result. A view's has an `offset`.

    `device` is given only by ops that choose it. `extra` is appended to the kernel's arguments,
    to hand over what the shape rule has worked out.
    """

    __slots__ = ("device", "dtype", "extra", "offset", "shape", "strides")

    def __init__(
        self,
        shape: Shape,
        dtype: dtypes.dtype,
        strides: Shape | None = None,
        offset: int = 0,
        device: devices.device | None = None,
        extra: tuple[Any, ...] = (),
    ) -> None:
        self.shape, self.dtype, self.strides, self.offset = shape, dtype, strides, offset
        self.device, self.extra = device, extra

    def stride(self) -> Shape:
        return self.strides or contiguous_strides(self.shape)

    def bytes_needed(self) -> int:
        """The size of the smallest storage that holds it."""
        elements = geometry.span(self.shape, self.stride())
        return elements and (self.offset + elements) * self.dtype.itemsize


def spec_of(t: Tensor) -> Spec:
    """Exactly the geometry of `t`."""
    storage = t._rl_storage
    device = devices.CPU if storage is None else storage.device
    return Spec(t._rl_shape, t._rl_dtype, t._rl_strides, t._rl_offset, device)


def spec_like(t: Tensor, dtype: dtypes.dtype | None = None) -> Spec:
    """A dense result with the shape and order of `t`."""
    strides = t._rl_strides and geometry.dense_strides_like(t._rl_shape, t._rl_strides)
    return Spec(t._rl_shape, dtype or t._rl_dtype, strides)


_new = object.__new__


def wrap(array: Any, shape: Shape, dtype: dtypes.dtype, cls: type[Tensor] = Tensor) -> Tensor:
    """A tensor on a C-contiguous array that nothing else uses."""
    t = _new(cls)
    t._rl_array = array
    t._rl_shape = shape
    t._rl_dtype = dtype
    t._rl_counter = [0]
    t._rl_offset = 0
    t._rl_requires_grad = False
    t._rl_strides = t._rl_storage = t._rl_edge = t._rl_grad = t._rl_view = t._rl_extras = None
    return t


def own_storage(t: Tensor) -> UntypedStorage:
    """Make the storage of a tensor that has none yet."""
    storage, array = _new(UntypedStorage), t._rl_array
    storage._buffer, storage._nbytes, storage.device = array, array.nbytes, devices.CPU
    storage._resizable, storage._views, storage._prune_at = True, [weakref.ref(t)], PRUNE_AT
    t._rl_storage = storage
    return storage


def from_array(array: np.ndarray) -> Tensor:
    """A tensor that takes over a fresh array."""
    return wrap(np.asarray(array, order="C"), array.shape, dtypes.from_numpy(array.dtype))


def place(t: Tensor, storage: UntypedStorage, spec: Spec) -> Tensor:
    """Make `t` view `storage` as `spec` says."""
    shape, strides = spec.shape, spec.strides
    if strides is not None and strides == contiguous_strides(shape):
        strides = None
    array = None
    if storage._buffer is not None:
        array = storage._array(shape, strides, spec.offset, spec.dtype)
    t._rl_array, t._rl_shape, t._rl_strides = array, shape, strides
    t._rl_offset, t._rl_dtype = spec.offset, spec.dtype
    if t._rl_storage is not storage:
        t._rl_storage = storage
        storage._register(t)
    return t


def on_storage(storage: UntypedStorage, spec: Spec, cls: type[Tensor] = Tensor) -> Tensor:
    """A new tensor, with no history, that views `storage`."""
    return place(wrap(None, spec.shape, spec.dtype, cls), storage, spec)


def without_data(spec: Spec, device: devices.device, cls: type[Tensor] = Tensor) -> Tensor:
    """A meta, fake or wrapper tensor."""
    return on_storage(storage_on(None, spec.bytes_needed(), device), spec, cls)


def lies_in_rows(spec: Spec) -> bool:
    """Whether its strides are the contiguous ones, but for those of dimensions of size 1."""
    return spec.strides is None or (not spec.offset and geometry.in_rows(spec.shape, spec.strides))


def allocate(spec: Spec) -> Tensor:
    """An uninitialised CPU tensor."""
    shape, dtype, strides = spec.shape, spec.dtype, spec.strides
    if strides is None:
        return wrap(buffers.empty(shape, dtype._numpy), shape, dtype)
    if lies_in_rows(spec):
        out = wrap(buffers.empty(shape, dtype._numpy), shape, dtype)
        out._rl_strides = None if strides == contiguous_strides(shape) else strides
        return out
    buffer = buffers.empty((spec.bytes_needed() // dtype.itemsize,), dtype._numpy)
    return on_storage(storage_on(buffer, buffer.nbytes), spec)


def check_in_storage(name: str, spec: Spec, storage: UntypedStorage) -> None:
    """Refuse a geometry that is malformed or reaches outside the storage."""
    shape, strides = spec.shape, spec.strides
    geometry.check_size(name, shape)
    if strides is not None and len(strides) != len(shape):
        raise RuntimeError(
            f"{name}: mismatch in length of strides {list(strides)} and shape {list(shape)}"
        )
    if strides is not None and any(stride < 0 for stride in strides):
        raise RuntimeError(
            f"{name}: Negative strides are not supported at the moment, got strides: "
            f"{list(strides)}"
        )
    if spec.offset < 0:
        raise RuntimeError(f"{name}: Tensor: invalid storage offset {spec.offset}")
    if (needed := spec.bytes_needed()) > storage._nbytes:
        raise RuntimeError(
            f"{name}: setStorage: sizes {list(shape)}, strides {list(spec.stride())}, storage "
            "offset "
            f"{spec.offset}, and itemsize {spec.dtype.itemsize} requiring a storage size of "
            f"{needed} "
            f"are out of bounds for storage of size {storage._nbytes}"
        )
