"""Automatic differentiation."""

from ..core.backward import backward, grad

__all__ = ["backward", "grad"]
