"""Traced graphs. `make_fx` is in `torch.fx.experimental.proxy_tensor`."""

import importlib
from typing import Any

from ..transforms.graphs.graph import Graph
from ..transforms.graphs.node import Node, map_arg
from ._symbolic_trace import Tracer, symbolic_trace, wrap
from .graph_module import GraphModule
from .interpreter import Interpreter
from .proxy import Proxy

__all__ = [
    "Graph", "GraphModule", "Interpreter", "Node", "Proxy", "Tracer", "map_arg", "symbolic_trace",
    "wrap",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    return importlib.import_module("rushlight.compat.paths").resolve_attribute(__name__, name)
