"""Quantized state dicts as safetensors holds them: plain tensors, and text that describes them."""

from __future__ import annotations

import json
from collections.abc import Collection, Mapping
from typing import Any

from ..core import dtypes
from ..core.tensor import Tensor
from ._checkpoints import from_torchao, option_from_json
from ._tensors import Float8Tensor, Int4Tensor, Int8Tensor
from .utils import TorchAOBaseTensor

__all__ = ["flatten_tensor_state_dict", "is_metadata_torchao", "unflatten_tensor_state_dict"]

_NAMES = "tensor_names"
_BUILT_IN = (Int8Tensor, Float8Tensor, Int4Tensor)


def _part_name(name: str, field: str) -> str:
    module, dot, own = name.rpartition(".")
    return f"{module}{dot}_{own}_{field}"


def _encoded(value: Any) -> Any:
    if not isinstance(value, dtypes.dtype):
        raise TypeError(f"safetensors can hold JSON values and dtypes, but not {value!r}")
    return {"_type": "torch.dtype", "_data": value._name}


def _decoded(value: dict[str, Any]) -> Any:
    option = option_from_json(value.get("_type", ""), value.get("_data"))
    return value if option is None else option


def flatten_tensor_state_dict(
    tensors_dict: Mapping[str, Tensor],
) -> tuple[dict[str, Tensor], dict[str, str]]:
    """The `tensors` and `metadata` arguments of `safetensors.torch.save_file`.

    The codes of `layer.weight` are named `layer._weight_qdata`, and so on.
    """
    tensors: dict[str, Tensor] = {}
    metadata, storages = {_NAMES: json.dumps(list(tensors_dict))}, set()
    for name, t in tensors_dict.items():
        parts, description = {name: t}, dict[str, Any](_type="Tensor")
        if isinstance(t, TorchAOBaseTensor):
            fields, attributes = t.__tensor_flatten__()
            parts = {_part_name(name, field): getattr(t, field) for field in fields}
            description.update(_type=type(t).__name__, _data=attributes, _tensor_data_names=fields)
        if name == _NAMES or not tensors.keys().isdisjoint(parts):
            raise ValueError(f"the name {name!r} clashes with another in the flattened state dict")
        for key, part in parts.items():
            # safetensors refuses tensors that share memory, as tied weights do.
            shared = part.untyped_storage() in storages
            storages.add(part.untyped_storage())
            tensors[key] = (part.detach().clone() if shared else part.detach()).contiguous()
        metadata[name] = json.dumps(description, default=_encoded)
    return tensors, metadata


def _descendants(cls: type) -> set[Any]:
    return {cls}.union(*map(_descendants, cls.__subclasses__()))


def _class_named(name: str, trusted: Collection[Any] | None) -> Any:
    """Only classes that the program has defined already: a file never causes an import."""
    found = [cls for cls in _BUILT_IN if cls.__name__ == name]
    found = found or [cls for cls in _descendants(TorchAOBaseTensor) if cls.__name__ == name]
    if len(found) != 1:
        raise ValueError(f"{len(found)} subclasses of TorchAOBaseTensor are named {name!r}")
    if trusted is not None and found[0] not in (*_BUILT_IN, *trusted):
        raise ValueError(f"if you trust {name}, allow it with `torch.serialization.safe_globals`")
    return found[0]


def _names(metadata: Mapping[str, str] | None) -> list[str] | None:
    """The keys of the state dict that was flattened, if one was."""
    try:
        names = json.loads((metadata or {})[_NAMES])
    except (KeyError, RecursionError, ValueError):
        return None
    described = type(names) is list and all(type(n) is str and n in (metadata or ()) for n in names)
    return list(dict.fromkeys(names)) if described else None


def _unflatten(
    tensors: Mapping[str, Tensor], metadata: Mapping[str, str], trusted: Collection[Any] | None
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """Given `trusted`, it builds no class of the user's but those."""
    state, left = dict[str, Tensor](), dict(tensors)
    for name in _names(metadata) or ():
        try:
            description = json.loads(metadata[name], object_hook=_decoded)
            if description["_type"] == "Tensor":
                state |= {name: left.pop(name)} if name in left else {}
                continue
            cls = _class_named(description["_type"], trusted)
            keys = {field: _part_name(name, field) for field in description["_tensor_data_names"]}
            if all(key in left for key in keys.values()):
                parts = {field: left.pop(key) for field, key in keys.items()}
                attributes = description["_data"]
                if cls in _BUILT_IN and "block_size" in attributes:
                    fields = from_torchao(attributes | parts)
                    parts = attributes = fields | {"dtype": attributes["dtype"]}
                state[name] = cls.__tensor_unflatten__(parts, attributes, None, None)
        except (AttributeError, KeyError, RuntimeError, TypeError, ValueError) as error:
            raise ValueError(f"cannot rebuild {name!r} from its metadata: {error!r}") from error
    return state, left


def is_metadata_torchao(metadata: Mapping[str, str] | None) -> bool:
    """Whether a file's metadata is from `flatten_tensor_state_dict`."""
    return _names(metadata or {}) is not None


def unflatten_tensor_state_dict(
    tensors_data_dict: Mapping[str, Tensor], metadata: Mapping[str, str]
) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
    """The state dict, and what is left over: the parts of tensors that another shard completes."""
    if _names(metadata) is None:
        raise ValueError(
            f"this metadata is not from flatten_tensor_state_dict: it lacks {_NAMES!r}, or a "
            "description of each"
        )
    return _unflatten(tensors_data_dict, metadata, None)
