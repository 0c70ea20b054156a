"""`torchao.core.config`: configs as the JSON that is saved beside a quantized model."""

from __future__ import annotations

import dataclasses
from enum import Enum
from typing import Any

from ..core import dtypes
from . import granularity
from ._checkpoints import MappingType
from ._configs import AOBaseConfig
from .safetensors import _descendants

__all__ = ["AOBaseConfig", "config_from_dict", "config_to_dict"]

# torchao's enumerations that our configs take as plain text.
_WORDS = (
    "Float8PackingFormat",
    "Int4ChooseQParamsAlgorithm",
    "Int4PackingFormat",
    "KernelPreference",
)


def config_to_dict(config: AOBaseConfig) -> dict[str, Any]:
    """`config` as JSON values."""
    if not (isinstance(config, AOBaseConfig) and dataclasses.is_dataclass(config)):
        raise TypeError(f"config_to_dict: expected a config that is a dataclass, not {config!r}")
    return _encoded(config)


def config_from_dict(data: dict[str, Any]) -> AOBaseConfig:
    """The config that `config_to_dict` described. Its class must be imported already."""
    config = _decoded(data)
    if not isinstance(config, AOBaseConfig):
        raise ValueError(f"config_from_dict: {data!r} describes no config")
    return config


def _encoded(value: Any) -> Any:
    kind = type(value).__name__
    if isinstance(value, dtypes.dtype):
        return {"_type": "torch.dtype", "_data": value._name}
    if isinstance(value, Enum):
        return {"_type": kind, "_data": value.name}
    if dataclasses.is_dataclass(value):
        fields = {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
        return {"_type": kind, "_version": fields.pop("version", 1), "_data": _encoded(fields)}
    if isinstance(value, dict):
        return {key: _encoded(item) for key, item in value.items()}
    return list(map(_encoded, value)) if isinstance(value, list | tuple) else value


def _decoded(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_decoded, value))
    if not isinstance(value, dict):
        return value
    if not {"_type", "_data"} <= value.keys():
        return {key: _decoded(item) for key, item in value.items()}
    kind, data = value["_type"], _decoded(value["_data"])
    try:
        return _built(kind, data, value.get("_version"))
    except (AttributeError, KeyError, TypeError) as error:
        raise ValueError(f"config_from_dict: cannot build {kind!r}: {error!r}") from error


def _built(kind: str, data: Any, version: int | None) -> Any:
    if kind == "torch.dtype":
        return dtypes.named(data)
    if kind == "MappingType":
        return MappingType[data]
    if kind in _WORDS:
        return data.lower()
    if kind == "Float8MMConfig":  # it only chooses a GPU kernel
        return None
    if kind in granularity.__all__:
        return getattr(granularity, kind)(**data)
    found = [cls for cls in _descendants(AOBaseConfig) if cls.__name__ == kind]
    if len(found) != 1:
        raise ValueError(f"config_from_dict: {len(found)} configs are named {kind!r}")
    versioned = version is not None and hasattr(found[0], "version")
    return found[0](**data, **({"version": version} if versioned else {}))
