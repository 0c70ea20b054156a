"""Traced graphs. `make_fx` is in `torch.fx.experimental.proxy_tensor`."""

import importlib
from typing import Any

from ..transforms.graph import Graph, Node
from .graph_module import GraphModule

__all__ = ["Graph", "GraphModule", "Node"]


def __getattr__(name: str) -> Any:
    return importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
