"""rushlight does not call OpenMP."""

from ._absent import is_available

__all__ = ["is_available"]
