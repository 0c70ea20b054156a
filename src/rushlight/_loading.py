"""Keeps the garbage collector out of the way while the package loads."""

from __future__ import annotations

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def without_collections() -> Iterator[None]:
    """For a block that makes many lasting objects, which each collection would walk in vain."""
    enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if enabled:
            if not gc.get_freeze_count():  # these two calls move them to the oldest generation
                gc.freeze()
                gc.unfreeze()
            gc.enable()
