"""What a tensor says about itself."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from ..core import devices, dtypes
from ..core.promotion import common_dtype
from ..core.schema import number
from ..core.tensor import Tensor
from .checks import check_tensor
from .namespace import attribute, function, method, public


def is_opaque(t: Tensor) -> bool:
    """Whether the tensor's class, not its storage, knows its values: it is fake or a wrapper."""
    if t._rl_pending or t._rl_array is not None:
        return False
    only_overrides = t.__torch_function__ and not t.__torch_dispatch__
    return not (t._rl_plain or only_overrides) or hasattr(t, "fake_mode")


@function()
def is_tensor(obj: Any, /) -> bool:
    """Whether `obj` is a tensor."""
    return isinstance(obj, Tensor)


@public()
def is_complex(input: Tensor) -> bool:
    """Whether the dtype is complex."""
    return check_tensor("is_complex", input)._rl_dtype.is_complex


@public()
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating one."""
    return check_tensor("is_floating_point", input)._rl_dtype.is_floating_point


@public()
def is_signed(input: Tensor) -> bool:
    """Whether the dtype has negative values."""
    return check_tensor("is_signed", input)._rl_dtype.is_signed


@public()
def get_device(input: Tensor) -> int:
    """The index of the tensor's accelerator: -1, since there is none."""
    check_tensor("get_device", input)
    return -1


@function()
def numel(input: Tensor) -> int:
    """The number of elements."""
    return check_tensor("numel", input).numel()


method("nelement")(Tensor.numel)
method("ndimension")(Tensor.dim)


@function()
def result_type(tensor: Any, other: Any) -> dtypes.dtype:
    """The dtype of arithmetic on two tensors or numbers."""
    return common_dtype([x if isinstance(x, Tensor) else number(x) for x in (tensor, other)])


@method()
def element_size(input: Tensor) -> int:
    """The size of one element, in bytes."""
    return input._rl_dtype.itemsize


method("itemsize")(property(element_size))


@attribute
def nbytes(input: Tensor) -> int:
    """The size of all the elements, in bytes."""
    return input.numel() * input._rl_dtype.itemsize


@attribute
def layout(input: Tensor) -> devices.layout:
    """How the elements are stored: always `strided`."""
    return devices.strided


@attribute
def is_cpu(input: Tensor) -> bool:
    """Whether the device is the CPU."""
    return input.device.type == "cpu"


@attribute
def is_meta(input: Tensor) -> bool:
    """Whether the device is `meta`, where tensors have no data."""
    return input.device.type == "meta"


def _never(input: Tensor) -> bool:
    """False: every tensor is dense and unquantised, on `cpu` or `meta`."""
    return False


method("is_cuda", "is_sparse", "is_quantized", "is_nested")(property(_never))
method("is_mps", "is_xpu", "is_xla", "is_ipu", "is_mtia", "is_maia", "is_vulkan")(property(_never))
method("is_mkldnn", "is_sparse_csr")(property(_never))
public("is_distributed")(_never)


@public()
def is_inference(input: Tensor) -> bool:
    """False: `inference_mode` makes ordinary tensors."""
    return False


@method()
def is_pinned(input: Tensor, device: Any = None) -> bool:
    """Whether the memory is locked for an accelerator to read: False."""
    return False


@method()
def pin_memory(input: Tensor, device: Any = None) -> Tensor:
    """Refuse: there is no accelerator to lock memory for."""
    raise RuntimeError("pin_memory: pinned memory needs an accelerator, and rushlight has none")


@method()
def xpu(input: Tensor, *args: Any, **kwargs: Any) -> Tensor:
    """Refuse: there is no such device."""
    return input.to("xpu")


@public()
def is_same_size(input: Tensor, other: Tensor) -> bool:
    """Whether the shapes are equal."""
    first, second = check_tensor("is_same_size", input), check_tensor("is_same_size", other)
    return first._rl_shape == second._rl_shape


@method()
def is_set_to(input: Tensor, tensor: Tensor) -> bool:
    """Whether both view the same elements of one storage, in the same way."""
    if input.untyped_storage() is not check_tensor("is_set_to", tensor).untyped_storage():
        return False
    ours, theirs = ((t._rl_shape, t.stride(), t._rl_offset) for t in (input, tensor))
    return ours == theirs


@method()
def dim_order(
    input: Tensor, *, ambiguity_check: bool | list[devices.memory_format] = False
) -> tuple[int, ...]:
    """The dimensions, from the outermost in memory to the innermost.

    `ambiguity_check` refuses a tensor that fits several orders, or several of the listed formats.
    """
    shape, strides, rank = input._rl_shape, input.stride(), input.ndim
    orders = {
        devices.contiguous_format: tuple(range(rank)),
        devices.channels_last: (0, 2, 3, 1),
        devices.channels_last_3d: (0, 2, 3, 4, 1),
    }
    fitting = [f for f, order in orders.items() if len(order) == rank and input.is_contiguous(f)]
    unclear = len(set(strides)) < rank or 1 in shape
    if isinstance(ambiguity_check, list):
        allowed = [f for f in fitting if f in ambiguity_check]
        fitting, unclear = allowed or fitting, len(allowed) > 1 or (unclear and not allowed)
    elif not isinstance(ambiguity_check, bool):
        raise TypeError("The ambiguity_check argument must be a bool or a list of memory formats.")
    if unclear and ambiguity_check is not False:
        raise RuntimeError(
            "The tensor does not have unique dim order, or cannot map to exact one of the given "
            "memory formats."
        )
    if fitting:
        return orders[fitting[0]]
    return tuple(sorted(range(rank), key=lambda d: (-strides[d], -shape[d])))


@method()
def dense_dim(input: Tensor) -> int:
    """The number of dense dimensions: all of them."""
    return input.ndim


@method()
def sparse_dim(input: Tensor) -> int:
    """The number of sparse dimensions: 0."""
    return 0


@method()
def to_dense(
    input: Tensor, dtype: dtypes.dtype | None = None, *, masked_grad: bool | None = None
) -> Tensor:
    """This tensor, which is dense already, in `dtype` if that is given."""
    return input if dtype is None else input.to(dtype)


@method()
def module_load(input: Tensor, other: Tensor, assign: bool = False) -> Tensor:
    """What this parameter or buffer becomes when `other` is loaded into it."""
    return (other if assign else input.copy_(other)).detach()


def _overwrite_each(name: str, callable: Callable[..., Any], *tensors: Tensor) -> Tensor:
    target = tensors[0]
    if any(check_tensor(name, t)._rl_requires_grad for t in tensors):
        raise RuntimeError(
            f"Can't call {name}() on Variable that requires grad. Call it on `detach()` instead."
        )
    if target.is_meta:
        return target
    columns = [t.expand(target.shape).reshape(-1).tolist() for t in tensors]
    return target.copy_(target.new_tensor(list(map(callable, *columns))).view(target.shape))


@method()
def apply_(input: Tensor, callable: Callable[[Any], Any]) -> Tensor:
    """Overwrite each element with `callable(element)`, one Python call at a time."""
    return _overwrite_each("apply_", callable, input)


@method()
def map_(input: Tensor, other: Tensor, callable: Callable[[Any, Any], Any]) -> Tensor:
    """`apply_`, with the matching element of `other` as a second argument."""
    return _overwrite_each("map_", callable, input, other)


@method()
def map2_(input: Tensor, x: Tensor, y: Tensor, callable: Callable[..., Any]) -> Tensor:
    """`apply_`, with the matching elements of `x` and `y` as further arguments."""
    return _overwrite_each("map2_", callable, input, x, y)


class _Lacking:
    """A method of PyTorch's that `hasattr` does not find on a tensor, and whose error says why.

    The class itself gives it, for libraries that fetch every name in `dir(Tensor)`.
    """

    def __init__(self, name: str, feature: str) -> None:
        self._message = f"'Tensor' object has no attribute {name!r}: rushlight lacks {feature}"

    def __get__(self, instance: Any, owner: Any = None) -> Any:
        return self if instance is None else self()

    def __call__(self, *args: Any, **kwargs: Any) -> Any:
        raise AttributeError(self._message)


for _name in ("to_sparse", "to_sparse_coo", "to_sparse_csr", "to_sparse_csc", "coalesce"):
    setattr(Tensor, _name, _Lacking(_name, "sparse tensors"))
