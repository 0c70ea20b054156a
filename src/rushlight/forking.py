"""What must happen around `fork`, on the systems that have it."""

from __future__ import annotations

import importlib
import os
import threading
from collections.abc import Callable

_LOADED_ON_FIRST_USE = {"rushlight", "ml_dtypes", "numpy", "optree", "scipy", "threadpoolctl"}


def at_fork(**hooks: Callable[[], object]) -> None:
    """`os.register_at_fork`, if there is one."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def lock_that_forks_wait_for() -> threading.RLock:
    """A lock that no child inherits from a thread that is half way through its work."""
    lock = threading.RLock()
    at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock


def _wait_for_imports() -> None:
    """A child would wait for ever for a module that another thread had begun to load.

    Python has no public way to ask which those are.
    """
    machinery, seen = vars(importlib)["_bootstrap"], set[str]()
    while loading := set(getattr(machinery, "_module_locks", ())) - seen:
        seen |= loading
        for name in loading:
            if name.partition(".")[0] in _LOADED_ON_FIRST_USE:
                machinery._lock_unlock_module(name)


at_fork(before=_wait_for_imports)  # registered first, it runs after the other hooks here
