"""The tests of `cond` and `while_loop`, which may differ from member to member of a batch."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes
from ..core.state import override
from ..core.symbolic import SymBool, SymInt
from ..core.tensor import Tensor
from ..transforms.levels import layers_of


def as_predicate(who: str, what: str, pred: Any) -> Any:
    """A bool, a symbolic one, or a 0-dim bool tensor."""
    if isinstance(pred, Tensor):
        if pred.numel() != 1:
            raise RuntimeError(
                f"{who}: {what} must have a single element, but has shape {list(pred.shape)}"
            )
        pred = pred.reshape(()) if pred._rl_shape else pred
        return pred if pred._rl_dtype is dtypes.bool_ else pred != 0
    if isinstance(pred, int | SymInt | np.bool_ | np.integer):
        return pred != 0 if isinstance(pred, SymInt) else bool(pred)
    if not isinstance(pred, SymBool):
        raise RuntimeError(f"{who}: {what} must be a bool or a tensor, not {type(pred).__name__}")
    return pred


def is_batched(t: Tensor) -> bool:
    if t._rl_level is None:
        return False
    return any(layer._rl_level.batches for layer in layers_of(t)[:-1])


def holds_anywhere(pred: Tensor) -> bool:
    """Whether a batched predicate holds for any member, at any level."""
    values = layers_of(pred.clone())[-1]  # a new result, so that it is no view of something larger
    with override(levels=(), dual=None):
        return bool(values.any())
