"""rushlight does not call NNPACK."""

from ._absent import is_available

__all__ = ["is_available"]
