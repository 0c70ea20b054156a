"""What libraries use, on import, to write their rules for ONNX export."""

from collections.abc import Callable
from typing import Any


def parse_args(*kinds: str) -> Callable[[Any], Any]:
    """A decorator for a rule. It returns the rule, which only `onnx.export` would call."""
    return lambda rule: rule
