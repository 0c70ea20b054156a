"""The functions that an `update_rule` formula may call, besides arithmetic, comparisons and `abs`.

Each takes numbers, tensors, or the values that stand for them while a kernel is compiled.
"""

from __future__ import annotations

from typing import Any

from ..core import dtypes
from ..core.tensor import Tensor
from ..jit import maths
from ..jit.maths import exp, log, maximum, minimum, sign, sqrt, tanh
from ..ops.namespace import FUNCTIONS

__all__ = ["exp", "log", "maximum", "minimum", "sign", "sqrt", "tanh", "where"]


def where(condition: Any, chosen: Any, otherwise: Any) -> Any:
    """`chosen` where the condition holds, and `otherwise` elsewhere."""
    if isinstance(condition, bool):
        return chosen if condition else otherwise
    if isinstance(condition, Tensor) and not any(
        isinstance(value, Tensor) for value in (chosen, otherwise)
    ):
        # Two numbers would give the default dtype, which loses digits beside float64 parameters.
        chosen = FUNCTIONS["full"]((), chosen, dtype=dtypes.float64, device=condition.device)
    return maths.where(condition, chosen, otherwise)
