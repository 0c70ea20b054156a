"""Reading the int8 and float8 tensors in torchao's own checkpoints, whose fields are not ours."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum
from typing import Any

from ..core import dtypes
from .granularity import Granularity, PerRow, PerTensor

_UNSUPPORTED = ("act_quant_scale", "act_quant_zero_point", "act_pre_scale", "reduce_range")


class MappingType(Enum):
    """How floats map to integers. Int8 tensors are all `SYMMETRIC`."""

    SYMMETRIC = 1
    SYMMETRIC_NO_CLIPPING_ERR = 2
    ASYMMETRIC = 3


class KernelPreference(Enum):
    """Stands in for the choice of a GPU kernel, which does not matter here."""

    AUTO = "auto"

    @classmethod
    def _missing_(cls, value: object) -> KernelPreference:
        return cls.AUTO


@dataclass
class Int8Activations:
    """Stands in for the settings of dynamic int8 inputs."""

    granularity: Granularity
    mapping_type: MappingType


def option_from_json(kind: str, data: Any) -> Any:
    """An option as safetensors' metadata describes it, or None if it is of no kind known here."""
    if kind == "torch.dtype":
        return dtypes.named(data)
    if kind == "MappingType":
        return MappingType[data]
    if kind in ("PerRow", "PerTensor"):
        return PerRow(**data) if kind == "PerRow" else PerTensor()
    if kind == "QuantizeTensorToInt8Kwargs" and not data.get("reduce_range"):
        return Int8Activations(data["granularity"], data["mapping_type"])
    return None


def from_torchao(state: dict[str, Any]) -> dict[str, Any]:
    """Our fields, from those of one of torchao's tensors."""
    inputs, zero_point = state.get("act_quant_kwargs"), state.get("zero_point")
    if zero_point is not None and zero_point.nbytes > zero_point.untyped_storage().nbytes():
        raise ValueError("a torchao tensor's zero points are expanded")  # reading could take years
    refused = [name for name in _UNSUPPORTED if state.get(name) is not None]
    refused = [name for name in refused if state[name] is not False]
    if zero_point is not None and not zero_point.is_meta and zero_point.any():
        refused.append("zero_point")
    if inputs is not None and not (
        isinstance(inputs, Int8Activations)
        and inputs.mapping_type is MappingType.SYMMETRIC
        and inputs.granularity in (PerRow(), PerTensor())
    ):
        refused.append("act_quant_kwargs")
    if refused:
        raise NotImplementedError(f"this torchao tensor's {', '.join(refused)} is not supported")
    return {
        **{name: state[name] for name in ("qdata", "scale", "_is_param") if name in state},
        "activation_dtype": None if inputs is None else dtypes.int8,
        "activations_per_row": inputs is None or inputs.granularity == PerRow(),
        "transposed": False,
        "shares_scale": False,
    }
