"""What a tensor says about itself."""

from __future__ import annotations

from ..core.tensor import Tensor
from .namespace import public


@public()
def is_complex(input: Tensor) -> bool:
    """Whether the dtype is complex."""
    return input._rl_dtype.is_complex


@public()
def is_floating_point(input: Tensor) -> bool:
    """Whether the dtype is a real floating one."""
    return input._rl_dtype.is_floating_point
