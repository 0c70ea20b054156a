"""There is no oneDNN. Its settings keep their values, and have nothing to act on."""

from __future__ import annotations

from contextlib import AbstractContextManager

from ._absent import is_available
from ._settings import changed

__all__ = ["flags", "is_available"]

enabled = True
deterministic = False
allow_tf32 = False
fp32_precision = "none"


def flags(
    enabled: bool = False,
    deterministic: bool = False,
    allow_tf32: bool = True,
    fp32_precision: str = "none",
) -> AbstractContextManager[None]:
    """Change the settings for a `with` block. One that is given as None stays as it is."""
    return changed(globals(), **locals())
