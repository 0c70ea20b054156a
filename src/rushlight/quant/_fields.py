"""What a tensor class gets by declaring its fields.

Its constructor takes `tensor_data_names`, then `tensor_attribute_names`, then by name any
`optional_tensor_data_names` and `optional_tensor_attribute_names`.
"""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any

from ..core import devices, dtypes
from ..core.op import TABLE
from ..core.tensor import Tensor, place, spec_of, without_data
from ..ops.copies import parse_to
from ._handlers import OPS

aten = TABLE["aten"]


def _declared(cls: Any) -> tuple[list[str], list[str], list[str], list[str]]:
    if not hasattr(cls, "tensor_data_names"):
        raise NotImplementedError(
            f"{cls.__name__} must declare `tensor_data_names` and `tensor_attribute_names`, or "
            "define __tensor_flatten__ and __tensor_unflatten__"
        )
    return (
        cls.tensor_data_names,
        getattr(cls, "tensor_attribute_names", []),
        getattr(cls, "optional_tensor_data_names", []),
        getattr(cls, "optional_tensor_attribute_names", []),
    )


def _tensor_flatten(self: Tensor) -> tuple[list[str], dict[str, Any]]:
    """The names of the inner tensors that are present, and the plain attributes."""
    data, attributes, optional_data, optional_attributes = _declared(type(self))
    present = [name for name in optional_data if getattr(self, name) is not None]
    names = (*attributes, *optional_attributes)
    return [*data, *present], {name: getattr(self, name) for name in names}


def _tensor_unflatten(
    cls: Any,
    tensor_data_dict: Mapping[str, Tensor],
    tensor_attributes: Mapping[str, Any],
    outer_size: Any = None,
    outer_stride: Any = None,
) -> Any:
    """The inverse of `_tensor_flatten`."""
    data, attributes, optional_data, optional_attributes = _declared(cls)
    return cls(
        *(tensor_data_dict[name] for name in data),
        *(tensor_attributes[name] for name in attributes),
        **{name: tensor_data_dict.get(name) for name in optional_data},
        **{name: tensor_attributes[name] for name in optional_attributes},
    )


def _rebuilt(t: Tensor, fn: Callable[[Tensor], Tensor], **changes: Any) -> Any:
    names, attributes = _tensor_flatten(t)
    tensors = {name: fn(getattr(t, name)) for name in names}
    return _tensor_unflatten(type(t), tensors, attributes | changes)


def _apply_fn_to_data(self: Tensor, fn: Callable[[Tensor], Tensor]) -> Any:
    """A tensor like this one, with `fn` of each inner tensor in its place."""
    return _rebuilt(self, fn)


def _tensor_repr(self: Tensor) -> str:
    """The class's name and its fields."""
    if not hasattr(self, "tensor_data_names"):
        return f"{type(self).__name__}(shape={list(self._rl_shape)}, dtype={self._rl_dtype})"
    fields = (f"{name}={getattr(self, name)}" for names in _declared(type(self)) for name in names)
    return f"{type(self).__name__}({', '.join(fields)})"


def _tensor_setstate(self: Tensor, state: Any) -> None:
    """Restore pickled fields. An optional one that an older file lacks becomes None."""
    attributes, slots = state if isinstance(state, tuple) else (state, {})
    vars(self).update(attributes or {})
    for name, value in slots.items():
        setattr(self, name, value)
    for declaration in ("optional_tensor_data_names", "optional_tensor_attribute_names"):
        for name in getattr(self, declaration, ()):
            if not hasattr(self, name):
                setattr(self, name, None)


def _metadata(t: Tensor) -> dict[str, Any]:
    found: dict[str, Any] = {"class": type(t).__name__, "shape": list(t._rl_shape)}
    if hasattr(t, "tensor_data_names"):
        names, attributes = _tensor_flatten(t)
        found |= {f"{name}.shape": list(getattr(t, name).shape) for name in names} | attributes
    return found


def _same_metadata(self: Tensor, src: Tensor) -> bool:
    """Whether two tensors differ at most in the values of their inner tensors."""
    return type(self) is type(src) and _metadata(self) == _metadata(src)


def _get_to_kwargs(self: Tensor, *args: Any, **kwargs: Any) -> dict[str, Any]:
    """The `device`, `dtype` and `non_blocking` that `self.to(...)` or `aten._to_copy` asks for."""
    args = tuple(arg for arg in args if not isinstance(arg, devices.layout))
    kwargs = {k: v for k, v in kwargs.items() if k not in ("layout", "pin_memory")}
    device, dtype, _, _ = parse_to(*args, **kwargs)
    flags = (arg for arg in args if isinstance(arg, bool))
    return {
        "device": device or self.device,
        "dtype": dtype or self._rl_dtype,
        "non_blocking": kwargs.get("non_blocking", next(flags, False)),
    }


def _with_dtype(t: Tensor, dtype: dtypes.dtype) -> Tensor:
    """A new wrapper `t`, made to report `dtype` even if its constructor cannot be told of one."""
    if t._rl_dtype is not dtype and t._rl_array is None:
        spec = spec_of(t)
        spec.dtype = dtype
        place(t, without_data(spec, t.device).untyped_storage(), spec)
    return t


def _each_field(func: Any, types: Any, args: Any, kwargs: Any) -> Tensor:
    # A memory format is for the wrapper's rank, which inner tensors need not have.
    apply = getattr(type(args[0]), "_apply_fn_to_data", _apply_fn_to_data)
    return _with_dtype(apply(args[0], func), args[0]._rl_dtype)


def _convert(func: Any, types: Any, args: Any, kwargs: Any) -> Tensor:
    """Inner tensors follow a change of dtype only if they had the wrapper's floating one."""
    t, wanted = args[0], _get_to_kwargs(*args, **kwargs)
    device, dtype = wanted["device"], wanted["dtype"]

    def convert(inner: Tensor) -> Tensor:
        follows = inner.dtype is t._rl_dtype and inner.is_floating_point()
        return inner.to(device, dtype if follows else None, copy=True)

    return _with_dtype(_rebuilt(t, convert, dtype=dtype, device=device), dtype)


def _copy_fields(func: Any, types: Any, args: Any, kwargs: Any) -> Any:
    target, source = args[:2]
    if not _same_metadata(target, source):
        raise ValueError(f"copy_: metadata mismatch: {_metadata(target)} and {_metadata(source)}")
    for name in _tensor_flatten(target)[0]:
        getattr(target, name).copy_(getattr(source, name))
    return target


def _implements_common_tensor_ops(cls: type) -> None:
    """Give a class that declares its fields `detach`, `clone`, `to` and `copy_`."""
    for op in (aten.detach, aten.alias, aten.clone):
        OPS.add(cls, op.default, _each_field, default=True)
    OPS.add(cls, aten._to_copy.default, _convert, default=True)
    OPS.add(cls, aten.copy_.default, _copy_fields, default=True)
