"""PyTorch's older quantization, which is not supported. rushlight has torchao's."""

from . import quantization as quantization
