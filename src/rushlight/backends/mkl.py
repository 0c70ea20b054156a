"""rushlight does not call MKL."""

from ._absent import is_available

__all__ = ["is_available"]
