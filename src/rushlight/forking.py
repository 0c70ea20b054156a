"""What must happen around `fork`, on the systems that have it."""

from __future__ import annotations

import importlib
import os
import threading
from collections.abc import Callable
from contextlib import ExitStack

_LOADED_ON_FIRST_USE = {"rushlight", "ml_dtypes", "numpy", "optree", "scipy", "threadpoolctl"}
# Python has no public way to ask which modules are being loaded.
_machinery = vars(importlib)["_bootstrap"]
_awaited: list[threading.RLock] = []
_forking = threading.local()


def at_fork(**hooks: Callable[[], object]) -> None:
    """`os.register_at_fork`, if there is one."""
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(**hooks)


def lock_that_forks_wait_for() -> threading.RLock:
    """A lock that no child inherits from a thread that is half way through its work."""
    _awaited.append(lock := threading.RLock())
    return lock


def lock_that_forks_break() -> threading.RLock:
    """A lock that is held while users' code runs, which a fork might wait for in vain."""
    lock = threading.RLock()

    def free() -> None:
        if lock.acquire(blocking=False):
            lock.release()
        else:
            lock._at_fork_reinit()  # type: ignore[attr-defined]

    at_fork(after_in_child=free)
    return lock


def _loading() -> set[str]:
    names = list(getattr(_machinery, "_module_locks", ()))
    return {name for name in names if name.partition(".")[0] in _LOADED_ON_FIRST_USE}


def _wait_for_other_threads() -> None:
    """Take every lock, at a moment when no module is half loaded: a child would wait for ever.

    Threads nest these in several orders, so this never waits while it holds one.
    """
    loaded: set[str] = set()
    busy: threading.RLock | None = None
    while True:
        with ExitStack() as held:
            if busy is not None:
                held.enter_context(busy)
            busy = None
            for lock in _awaited:
                if lock.acquire(blocking=False):
                    held.callback(lock.release)
                else:
                    busy = lock
            loading = _loading() - loaded
            if busy is None and not loading:
                _forking.held = held.pop_all()
                return
        for name in loading:
            _machinery._lock_unlock_module(name)
        loaded |= loading


def _let_go() -> None:
    vars(_forking).pop("held", ExitStack()).close()


at_fork(before=_wait_for_other_threads, after_in_parent=_let_go, after_in_child=_let_go)
