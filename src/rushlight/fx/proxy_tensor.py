"""`make_fx`, and what a higher-order op's rule for tracing is written with."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..core.state import local, override
from ..transforms.graphs.node import Node
from ..transforms.tracing import Decompositions, ProxyTorchDispatchMode, Tracer, trace
from .graph_module import GraphModule

__all__ = [
    "ProxyTorchDispatchMode", "disable_proxy_modes_tracing", "get_proxy_mode", "make_fx",
    "track_tensor_tree",
]  # fmt: skip


def make_fx(
    f: Callable[..., Any],
    decomposition_table: Decompositions | None = None,
    tracing_mode: str = "real",
    _allow_non_fake_inputs: bool = False,  # they always are
    *,
    pre_dispatch: bool = False,
) -> Callable[..., GraphModule]:
    """A function that runs `f` on example inputs, and returns the ATen ops that ran as a module.

    With "fake" tracing nothing is computed. With "symbolic" the sizes above 1 stay variable, and
    the module raises for inputs that break an assumption of the trace. An op in
    `decomposition_table` is traced as its function there.
    """
    if tracing_mode not in ("real", "fake", "symbolic"):
        raise ValueError(f"tracing_mode must be real, fake or symbolic, not {tracing_mode!r}")
    if pre_dispatch:
        raise NotImplementedError("make_fx: pre_dispatch=True is not supported")

    @functools.wraps(f, updated=())
    def traced(*args: Any) -> GraphModule:
        tracer = trace(f, args, tracing_mode, decomposition_table)
        return GraphModule(tracer.root, tracer.graph, getattr(f, "__name__", "GraphModule"))

    return traced


def reenter_make_fx(fn: Callable[..., Any]) -> Callable[..., GraphModule]:
    """`make_fx` for a function that a higher-order op was given. It computes nothing."""
    return make_fx(fn, tracing_mode="fake")


def get_proxy_mode() -> ProxyTorchDispatchMode | None:
    """The mode of the trace that is being made, if any."""
    tracer = local.state.tracer
    return tracer and ProxyTorchDispatchMode(tracer)


def disable_proxy_modes_tracing() -> override:
    """For a `with` block whose ops are not recorded."""
    return override(tracer=None)


def track_tensor_tree(inner_res: Any, proxy_res: Node, *, constant: Any, tracer: Tracer) -> Any:
    """Tell the tracer that a node gives these results, and return them."""
    tracer.track(inner_res, proxy_res)
    return inner_res
