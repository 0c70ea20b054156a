"""Attention layers have one implementation. The choice of a fast path only keeps its value."""

from ._settings import switch

__all__ = ["get_fastpath_enabled", "set_fastpath_enabled"]

get_fastpath_enabled, set_fastpath_enabled = switch(True)
