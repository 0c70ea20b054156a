"""Launches a formula over surveyed lists of tensors."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..core import dtypes, events
from ..core.state import local
from ..core.tensor import Tensor
from ..core.tensor_lists import Survey
from ..kernels import casts
from ..kernels.multi_tensor import Recipe, multi_tensor_apply_kernel

#: The name of a launch in a profile.
EVENT = "multi_tensor_apply_kernel"


def kernel_dtype(first: Any) -> dtypes.dtype | None:
    """The dtype of a list's first tensor, if a kernel could serve it and nothing needs to see ops."""
    state = local.state
    if not isinstance(first, Tensor) or state.intercepted or not state.tracking:
        return None
    return first._rl_dtype if casts.compiled(first._rl_dtype._numpy) else None


def launch(
    recipe: Recipe,
    survey: Survey,
    each: np.ndarray | None = None,
    numbers: tuple[Any, ...] = (),
    seed: int | None = None,
) -> None:
    """Run the formula at every position that the survey did not skip."""
    if survey.elements:
        work = survey.elements * (len(survey.types) + 1) // 2
        events.timed(
            EVENT, multi_tensor_apply_kernel, recipe, survey.table, each, numbers, seed, work
        )
