"""There is no CUDA. Its settings keep their values, and have nothing to act on."""

from __future__ import annotations

from contextlib import AbstractContextManager, nullcontext
from types import SimpleNamespace

from ._absent import is_available as is_built
from ._settings import switch

__all__ = ["is_built", "is_flash_attention_available", "matmul", "sdp_kernel"]

is_flash_attention_available = is_built
matmul = SimpleNamespace(
    allow_tf32=False,
    allow_fp16_reduced_precision_reduction=True,
    allow_bf16_reduced_precision_reduction=True,
    allow_fp16_accumulation=False,
    fp32_precision="none",
)
flash_sdp_enabled, enable_flash_sdp = switch(True)
mem_efficient_sdp_enabled, enable_mem_efficient_sdp = switch(True)
math_sdp_enabled, enable_math_sdp = switch(True)
cudnn_sdp_enabled, enable_cudnn_sdp = switch(True)
fp16_bf16_reduction_math_sdp_allowed, allow_fp16_bf16_reduction_math_sdp = switch(False)


def sdp_kernel(
    enable_flash: bool = True,
    enable_math: bool = True,
    enable_mem_efficient: bool = True,
    enable_cudnn: bool = True,
) -> AbstractContextManager[None]:
    """Choose among CUDA's kernels for attention. The CPU has one, whatever is chosen."""
    return nullcontext()
