"""Launches a formula over surveyed lists of tensors."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import numpy as np

from ..core import dtypes, events
from ..core.state import before_exposing, local
from ..core.tensor import Tensor
from ..core.tensor_lists import Survey
from ..jit.complex_values import PARTS
from ..kernels import casts
from ..kernels.multi_tensor import Recipe, multi_tensor_apply_kernel

#: The name of a launch in a profile.
EVENT = "multi_tensor_apply_kernel"


def kernel_dtype(first: Any, allow_complex: bool = False) -> dtypes.dtype | None:
    """The dtype of a list's first tensor, if a kernel takes it and nothing needs to see each op."""
    state = local.state
    unobserved = state.plain or (state.tracking and not state.intercepted)
    if not (unobserved and isinstance(first, Tensor)):
        return None
    dtype = first._rl_dtype
    stored = dtype.to_real() if allow_complex and dtype._name in PARTS else dtype
    return dtype if casts.compiled(stored._numpy) else None


@lru_cache(maxsize=1024)
def compiled(recipe: Recipe, each: np.dtype | None, numbers: tuple[type, ...], seeded: bool) -> Any:
    """The kernel for a recipe, given the dtype of the numbers that vary and the others' types."""
    table = np.zeros((2, 2), np.int64)
    varying = None if each is None else table.astype(each)
    fixed = tuple(kind() for kind in numbers)
    return multi_tensor_apply_kernel.specialise(
        recipe, table, varying, fixed, 0 if seeded else None, 0
    )


def launch(native: Any, survey: Survey, *scalars: Any) -> None:
    """Run a `compiled` kernel wherever the survey did not skip.

    `scalars` are those that it has of: the array of varying numbers, the others, and the seed.
    """
    before_exposing("a multi-tensor kernel")  # ops may have been put off since the survey
    if survey.elements:
        work = survey.elements * (len(survey.types) + 1) // 2
        events.timed(EVENT, native, survey.table, *scalars, work)
