"""What must happen around `fork`, on the systems that have it."""

from __future__ import annotations

import os
import threading
from collections.abc import Callable


def at_fork(**hooks: Callable[[], object]) -> None:
    """`os.register_at_fork`, if there is one."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def lock_that_forks_wait_for() -> threading.RLock:
    """A lock that no child inherits from a thread that is half way through its work."""
    lock = threading.RLock()
    at_fork(before=lock.acquire, after_in_parent=lock.release, after_in_child=lock.release)
    return lock
