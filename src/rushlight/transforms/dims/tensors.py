"""Tensors with first-class dims.

Note [Tensors with dims]
Such a tensor has no array. It holds an ordinary tensor, `_rl_data`, whose leading axes are its
`_rl_dims`, and it shows only the other, positional, axes. Autograd sees just the ordinary tensor.
`==` on dims gives a tensor, so they are looked up in dicts and sets, never in lists or tuples.
"""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Any, NoReturn

from ...core import devices, dtypes
from ...core.geometry import Shape, contiguous_strides
from ...core.tensor import Tensor

if TYPE_CHECKING:
    from .dim import Dim


def _of_data(name: str) -> Any:
    return property(lambda self: getattr(self._rl_data, name))


def _refused(what: str) -> Any:
    def refuse(self: HasDims, *args: Any, **kwargs: Any) -> NoReturn:
        raise RuntimeError(
            f"{what} needs an ordinary tensor, but this one has the dims {self._rl_dims}. "
            "Make them positional with `order`, or reduce them."
        )

    return refuse


class HasDims(Tensor):
    """What a dim and a tensor with dims share. `install` adds the methods that take dims."""

    _rl_plain = False
    _rl_data: Tensor
    _rl_dims: tuple[Dim, ...]
    _rl_device: devices.device

    _rl_counter = _of_data("_rl_counter")
    _rl_offset = _of_data("_rl_offset")
    _rl_storage = _of_data("_rl_storage")
    _rl_requires_grad = _of_data("_rl_requires_grad")
    _rl_edge: Any = property(_refused("autograd"), _refused("autograd"))

    grad_fn = _of_data("grad_fn")
    output_nr = _of_data("output_nr")
    retains_grad = _of_data("retains_grad")
    untyped_storage = _of_data("untyped_storage")
    data_ptr = _of_data("data_ptr")
    retain_grad = _of_data("retain_grad")

    backward = _refused("backward()")
    register_hook = register_post_accumulate_grad_hook = _refused("a gradient hook")
    detach_ = _refused("detach_()")
    numpy = __array__ = __dlpack__ = _refused("exporting memory")
    __reduce_ex__ = __deepcopy__ = _refused("pickling or copying")

    def _rl_describe(self, shape: Shape, dtype: dtypes.dtype, device: devices.device) -> None:
        self._rl_shape, self._rl_dtype, self._rl_device = shape, dtype, device
        self._rl_array = self._rl_strides = self._rl_grad = self._rl_view = self._rl_extras = None

    @property
    def dims(self) -> tuple[Dim, ...]:
        """The first-class dims."""
        return self._rl_dims

    @property
    def device(self) -> devices.device:
        return self._rl_device

    def _get_data(self) -> Any:
        return with_dims(self._rl_data.data, self._rl_dims)

    def _get_grad(self) -> Any:
        grad = self._rl_data.grad
        return None if grad is None else with_dims(grad, self._rl_dims)

    def _set_requires_grad(self, value: bool) -> None:
        self._rl_data.requires_grad = value

    data: Any = property(_get_data, _refused("assigning to `.data`"))
    grad: Any = property(_get_grad, _refused("assigning to `.grad`"))
    requires_grad: Any = property(lambda self: self._rl_requires_grad, _set_requires_grad)

    def requires_grad_(self, requires_grad: bool = True) -> Tensor:
        self._rl_data.requires_grad_(requires_grad)
        return self

    def __format__(self, format_spec: str) -> str:
        return object.__format__(self, format_spec)


class DimTensor(HasDims):
    """A tensor with first-class dims, made by indexing with them. See Note [Tensors with dims]."""

    def __new__(cls, *args: Any, **kwargs: Any) -> Any:
        raise TypeError("make a tensor with dims by indexing an ordinary one, as in `x[i, j]`")

    def size(self, dim: Any = None) -> Any:
        """The positional shape, or the size of a positional or first-class dimension."""
        if isinstance(dim, HasDims):
            return self._rl_data._rl_shape[axis_of(self, dim)]
        return super().size(dim)

    def __repr__(self) -> str:  # type: ignore[override]
        data, axes = self._rl_data, (*self._rl_dims, *range(self.ndim))
        return f"{data!r}\nwith dims={axes} sizes={data._rl_shape}"


def with_dims(data: Tensor, dims: Iterable[Dim]) -> Any:
    """`data` with its leading axes named by `dims`, which are distinct and of those sizes."""
    dims = tuple(dims)
    if not dims:
        return data
    t, shape = object.__new__(DimTensor), data._rl_shape[len(dims) :]
    t._rl_describe(shape, data._rl_dtype, data.device)
    t._rl_data, t._rl_dims = data, dims
    if data._rl_strides and (strides := data._rl_strides[len(dims) :]) != contiguous_strides(shape):
        t._rl_strides = strides
    return t


def dims_of(t: Any) -> tuple[Dim, ...]:
    return t._rl_dims if isinstance(t, HasDims) else ()


def data_of(t: Tensor) -> Tensor:
    return t._rl_data if isinstance(t, HasDims) else t


def union_of_dims(values: Iterable[Any]) -> dict[Dim, None]:
    """Every dim of the values, in order of first appearance."""
    return {dim: None for value in values for dim in dims_of(value)}


def axis_of(t: Tensor, dim: Any) -> int:
    """Where a first-class or positional dimension of `t` lies in its data."""
    dims = dims_of(t)
    if type(dim) is int:
        return len(dims) + t._rl_axis(dim)
    for axis, own in enumerate(dims):
        if own is dim:
            return axis
    if not (isinstance(dim, HasDims) and dim._rl_dims[0] is dim):
        raise TypeError(f"expected a Dim or an int as a dimension, not {type(dim).__name__}")
    raise ValueError(f"Tensor with dimensions {list(dims)} does not contain {dim!r}")


def arranged(t: Tensor, dims: Sequence[Dim]) -> Tensor:
    """The data of `t`, with its dims in the given order."""
    data, axes = data_of(t), [axis_of(t, dim) for dim in dims]
    if axes == sorted(axes):
        return data
    return data.permute(*axes, *range(len(axes), data.ndim))
