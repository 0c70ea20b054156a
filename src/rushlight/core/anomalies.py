"""Anomaly detection: each node notes where it was made, and its gradients are checked for NaN."""

from __future__ import annotations

import os
import sys
import warnings
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any

from .state import HOOKS_IN_USE, override
from .tensor import Tensor

if TYPE_CHECKING:
    from .graph import Node

#: Not empty while detection is on.
WATCHING: list[None] = []
_PACKAGE = os.path.dirname(os.path.dirname(__file__))
_INTERNAL = tuple(os.path.join(_PACKAGE, layer, "") for layer in ("core", "ops", "transforms"))


class Settings:
    check_nan = True


def switch(enabled: bool, check_nan: bool) -> None:
    Settings.check_nan = check_nan
    if enabled != bool(WATCHING):
        # Making a node tests the second list anyway, so this costs nothing while it is off.
        for flags in (WATCHING, HOOKS_IN_USE):
            flags.append(None) if enabled else flags.pop()


def note_origin(node: Node) -> None:
    import traceback

    frames = traceback.walk_stack(sys._getframe(1))
    outer = [(f, line) for f, line in frames if not f.f_code.co_filename.startswith(_INTERNAL)]
    node.metadata["traceback_"] = traceback.StackSummary.extract(outer[::-1]).format()


def _has_nan(grad: Tensor | None) -> bool:
    while grad is not None and grad._rl_level is not None:
        grad = getattr(grad, "_rl_inner", None)
    if grad is None or grad._rl_array is None:
        return False
    with override(levels=(), modes=(), tracer=None, fake_mode=None, grad_enabled=False):
        return bool(grad.isnan().any())


def watched(node: Node, backward: Callable[..., Sequence[Any]], grads: Any, edges: Any) -> Any:
    """`backward(node, grads, edges)`, with a warning of where `node` was made if it fails."""
    try:
        results = backward(node, grads, edges)
        for index, (grad, edge) in enumerate(zip(results, edges)):
            if Settings.check_nan and edge is not None and _has_nan(grad):
                raise RuntimeError(
                    f"Function '{node.name()}' returned nan values in its {index}th output."
                )
        return results
    except Exception:
        if origin := node.metadata.get("traceback_"):
            found = f"Traceback of forward call that caused the error:\n{''.join(origin)}"
        else:
            found = "No forward pass information available: detection was off during that pass."
        warnings.warn(f"Error detected in {node.name()}. {found}", stacklevel=2)
        raise
