"""`torchao.quantization`: models whose weights are int8, float8 or int4."""

from . import _layers  # noqa: F401 (it registers the handlers)
from ._configs import (
    AOBaseConfig,
    Float8DynamicActivationFloat8WeightConfig,
    Float8WeightOnlyConfig,
    Int4WeightOnlyConfig,
    Int8DynamicActivationInt8WeightConfig,
    Int8WeightOnlyConfig,
    MappingType,
)
from ._quantize import quantize_, register_quantize_module_handler
from ._tensors import Float8Tensor, Int4Tensor, Int8Tensor
from .granularity import Granularity, PerAxis, PerGroup, PerRow, PerTensor, PerToken

__all__ = [
    "AOBaseConfig", "Float8DynamicActivationFloat8WeightConfig", "Float8Tensor",
    "Float8WeightOnlyConfig", "Granularity", "Int4Tensor", "Int4WeightOnlyConfig",
    "Int8DynamicActivationInt8WeightConfig", "Int8Tensor", "Int8WeightOnlyConfig", "MappingType",
    "PerAxis", "PerGroup", "PerRow", "PerTensor", "PerToken", "quantize_",
    "register_quantize_module_handler",
]  # fmt: skip

#: What a checkpoint may name under `weights_only=True`.
_CHECKPOINT_NAMES = {
    f"rushlight.quant.{cls.__name__}": cls for cls in (Int8Tensor, Float8Tensor, Int4Tensor)
}
