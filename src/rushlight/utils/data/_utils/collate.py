"""Turns a list of samples into a batch: the same structure, with tensors at its leaves."""

from __future__ import annotations

import contextlib
import copy
import re
from collections.abc import Callable, Mapping, MutableMapping, MutableSequence, Sequence
from typing import Any

import numpy as np

from ....core import dtypes
from ....core.state import local
from ....core.tensor import Tensor, wrap
from ....kernels import buffers
from ....ops.namespace import FUNCTIONS

Rules = dict[Any, Callable[..., Any]]

#: Finds, in a NumPy dtype's `str`, the kinds that no tensor can hold.
np_str_obj_array_pattern = re.compile("[SaUO]")
default_collate_err_msg_format = (
    "default_collate: batch must contain tensors, numpy arrays, numbers, dicts or lists; found {}"
)


def _mapping_like(model: Mapping[Any, Any], values: dict[Any, Any]) -> Any:
    """`values` in the class of `model`, with its other attributes, if that class allows."""
    if type(model) is not dict:
        with contextlib.suppress(TypeError):
            if not isinstance(model, MutableMapping):
                return type(model)(values)  # type: ignore[call-arg]
            twin = copy.copy(model)
            twin.update(values)
            return twin
    return values


def _sequence_like(model: Sequence[Any], values: list[Any]) -> Any:
    """As `_mapping_like`, except that a tuple without field names becomes a list."""
    if isinstance(model, tuple):
        return type(model)(*values) if hasattr(model, "_fields") else values
    if type(model) is not list:
        with contextlib.suppress(TypeError):
            if not isinstance(model, MutableSequence):
                return type(model)(values)  # type: ignore[call-arg]
            twin = copy.copy(model)
            for position, value in enumerate(values):
                twin[position] = value
            return twin
    return values


def default_convert(data: Any) -> Any:
    """One sample, with its numeric NumPy arrays and scalars made tensors."""
    if isinstance(data, Tensor | str | bytes):
        return data
    if isinstance(data, np.ndarray | np.generic):
        numeric = not np_str_obj_array_pattern.search(data.dtype.str)
        return FUNCTIONS["as_tensor"](data) if numeric else data
    if isinstance(data, Mapping):
        return _mapping_like(data, {key: default_convert(data[key]) for key in data})
    if isinstance(data, Sequence):
        return _sequence_like(data, [default_convert(item) for item in data])
    return data


def collate(batch: Any, *, collate_fn_map: Rules | None = None) -> Any:
    """Collate by the rule for the first sample's type, or else field by field."""
    first = batch[0]
    if collate_fn_map:
        rule = collate_fn_map.get(type(first))
        rule = rule or next((r for t, r in collate_fn_map.items() if isinstance(first, t)), None)
        if rule is not None:
            return rule(batch, collate_fn_map=collate_fn_map)
    if isinstance(first, Mapping):
        fields = {
            key: collate([sample[key] for sample in batch], collate_fn_map=collate_fn_map)
            for key in first
        }
        return _mapping_like(first, fields)
    if isinstance(first, Sequence) and not isinstance(first, str):
        if len(lengths := set(map(len, batch))) > 1:
            raise RuntimeError(
                "each element in list of batch should be of equal size, but their lengths are "
                f"{sorted(lengths)}"
            )
        columns = [collate(column, collate_fn_map=collate_fn_map) for column in zip(*batch)]
        return _sequence_like(first, columns)
    raise TypeError(default_collate_err_msg_format.format(type(first)))


def is_unwatched() -> bool:
    """Whether nothing in this thread needs to see each op."""
    state = local.state
    return state.plain and not state.function_modes


def is_inert(t: Any) -> bool:
    """Whether `t` is a tensor whose array says all there is to say."""
    return type(t) is Tensor and t._rl_array is not None and not t._rl_requires_grad


def _stacked(arrays: list[np.ndarray], dtype: dtypes.dtype) -> Tensor:
    """Arrays of one shape and dtype, joined in one call. `stack` spends microseconds on each."""
    shape = (len(arrays), *arrays[0].shape)
    out = buffers.empty(shape, dtype._numpy)
    if len(shape) == 1:
        out[:] = np.array(arrays, out.dtype)
    elif out.size:
        np.concatenate(arrays, out=out.reshape(-1, *shape[2:]))
    return wrap(out, shape, dtype)


def collate_tensor_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Tensor:
    if is_unwatched() and all(map(is_inert, batch)):
        kinds = {(t._rl_shape, t._rl_dtype) for t in batch}
        if len(kinds) == 1:
            return _stacked([t._rl_array for t in batch], batch[0]._rl_dtype)
    return FUNCTIONS["stack"](list(batch))


def collate_numpy_array_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Any:
    first = batch[0]
    if np_str_obj_array_pattern.search(first.dtype.str):
        raise TypeError(default_collate_err_msg_format.format(first.dtype))
    usual = collate_fn_map is not None and collate_fn_map.get(Tensor) is collate_tensor_fn
    if usual and is_unwatched() and not local.state.devices and first.dtype.isnative:
        kinds = {type(a) is np.ndarray and (a.shape, a.dtype) for a in batch}
        if kinds == {(first.shape, first.dtype)}:
            return _stacked(list(batch), dtypes.from_numpy(first.dtype))
    # A flipped image has negative strides, which no tensor can share.
    arrays = [np.asarray(a, order="C") if isinstance(a, np.ndarray) else a for a in batch]
    return collate(list(map(FUNCTIONS["as_tensor"], arrays)), collate_fn_map=collate_fn_map)


def collate_numpy_scalar_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Tensor:
    return FUNCTIONS["as_tensor"](batch)


def collate_float_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Tensor:
    return FUNCTIONS["tensor"](batch, dtype=dtypes.float64)


def collate_int_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Tensor:
    return FUNCTIONS["tensor"](batch)


def collate_str_fn(batch: Any, *, collate_fn_map: Rules | None = None) -> Any:
    return batch


#: The rules of `default_collate`. Add to it to have your own types collated.
default_collate_fn_map: Rules = {
    Tensor: collate_tensor_fn,
    np.ndarray: collate_numpy_array_fn,
    (np.bool_, np.number, np.object_): collate_numpy_scalar_fn,
    float: collate_float_fn,
    int: collate_int_fn,
    str: collate_str_fn,
    bytes: collate_str_fn,
}


def default_collate(batch: Any) -> Any:
    """Stack the samples' tensors, arrays and numbers along a new first dimension."""
    return collate(batch, collate_fn_map=default_collate_fn_map)
