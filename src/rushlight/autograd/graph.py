"""The backward graph."""

from ..core.graph import Node

__all__ = ["Node"]
