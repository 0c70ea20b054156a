"""The classes of `torch.ops`, under PyTorch's names."""

from __future__ import annotations

import importlib
from typing import Any

from ..core.op import Op as OpOverload
from ..core.table import Namespace as _OpNamespace  # noqa: F401
from ..core.table import Packet as OpOverloadPacket

__all__ = ["OpOverload", "OpOverloadPacket"]


def __getattr__(name: str) -> Any:
    if name != "HigherOrderOperator":
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module("..transforms.higher_order", __name__), name)
