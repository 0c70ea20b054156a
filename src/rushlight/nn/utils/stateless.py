"""The old home of `func.functional_call`."""

from __future__ import annotations

import warnings
from typing import Any

from ... import func
from ...core.tensor import Tensor
from ..modules.module import Module

__all__ = ["functional_call"]


def functional_call(
    module: Module, parameters_and_buffers: dict[str, Tensor], *args: Any, **kwargs: Any
) -> Any:
    """The deprecated name of `func.functional_call`."""
    warnings.warn(
        "`nn.utils.stateless.functional_call` is deprecated: use `torch.func.functional_call`.",
        FutureWarning,
        stacklevel=2,
    )
    return func.functional_call(module, parameters_and_buffers, *args, **kwargs)
