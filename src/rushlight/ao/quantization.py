"""PyTorch's older quantization is not supported. These names exist for those who import them."""

from .._refusals import refuse

_NAMES = """
    DeQuantStub FakeQuantize FakeQuantizeBase HistogramObserver MinMaxObserver
    MovingAverageMinMaxObserver ObserverBase PerChannelMinMaxObserver QConfig QConfigMapping
    QuantStub QuantWrapper convert fuse_modules fuse_modules_qat get_default_qat_qconfig
    get_default_qconfig get_default_qconfig_mapping prepare prepare_qat quantize quantize_dynamic
    quantize_qat
"""
__all__ = _NAMES.split()

refuse(
    globals(),
    "PyTorch's older quantization",
    _NAMES,
    "Use `torchao.quantization.quantize_`, which it has.",
)
