"""The older path to `ao.quantization`."""

from .ao.quantization import *  # noqa: F403
