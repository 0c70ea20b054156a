"""`torchao.quantization`: models whose weights are int8, float8 or int4."""

from . import _layers  # noqa: F401 (it registers the handlers)
from ._by_name import FqnToConfig, ModuleFqnToConfig, fqn_matches_fqn_config
from ._checkpoints import Int8Activations as _Int8Activations
from ._checkpoints import KernelPreference as _KernelPreference
from ._checkpoints import MappingType
from ._configs import (
    AOBaseConfig,
    Float8DynamicActivationFloat8WeightConfig,
    Float8WeightOnlyConfig,
    Int4WeightOnlyConfig,
    Int8DynamicActivationInt8WeightConfig,
    Int8WeightOnlyConfig,
)
from ._quantize import quantize_, register_quantize_module_handler
from ._tensors import Float8Tensor, Int4Tensor, Int8Tensor
from .granularity import Granularity, PerAxis, PerGroup, PerRow, PerTensor, PerToken

__all__ = [
    "AOBaseConfig", "Float8DynamicActivationFloat8WeightConfig", "Float8Tensor",
    "Float8WeightOnlyConfig", "FqnToConfig", "Granularity", "Int4Tensor", "Int4WeightOnlyConfig",
    "Int8DynamicActivationInt8WeightConfig", "Int8Tensor", "Int8WeightOnlyConfig", "MappingType",
    "ModuleFqnToConfig", "PerAxis", "PerGroup", "PerRow", "PerTensor", "PerToken",
    "fqn_matches_fqn_config", "quantize_", "register_quantize_module_handler",
]  # fmt: skip

_TORCHAO = "torchao.quantization"
#: What a checkpoint may name under `weights_only=True`. `save` writes a class's first name.
_CHECKPOINT_NAMES = {
    "rushlight.quant.Int8Tensor": Int8Tensor,
    "rushlight.quant.Float8Tensor": Float8Tensor,
    "rushlight.quant.Int4Tensor": Int4Tensor,
    f"{_TORCHAO}.Int8Tensor": Int8Tensor,
    f"{_TORCHAO}.Float8Tensor": Float8Tensor,
    f"{_TORCHAO}.granularity.PerRow": PerRow,
    f"{_TORCHAO}.granularity.PerTensor": PerTensor,
    f"{_TORCHAO}.quant_primitives.MappingType": MappingType,
    f"{_TORCHAO}.quantize_.common.kernel_preference.KernelPreference": _KernelPreference,
    f"{_TORCHAO}.quantize_.workflows.int8.int8_tensor.QuantizeTensorToInt8Kwargs": _Int8Activations,
}
