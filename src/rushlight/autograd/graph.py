"""The backward graph."""

from ..core.graph import Node
from ..core.saved import saved_tensors_hooks

__all__ = ["Node", "saved_tensors_hooks"]
