"""The environment variables that configure rushlight, read once at import."""

from __future__ import annotations

import os
import sys

#: Whether compiled kernels are wanted. `jit.loader.available` says whether they can run.
JIT = os.environ.get("RUSHLIGHT_JIT", "1") != "0"

#: Whether plain tensors may skip the general dispatcher. Tests run both ways.
SHORTCUTS = os.environ.get("RUSHLIGHT_SHORTCUTS", "1") != "0"

#: A CPU to generate code for in place of the host's.
CPU = os.environ.get("RUSHLIGHT_CPU", "")

#: A folder that `rushlight precompile` filled. It is only read.
PRECOMPILED = os.environ.get("RUSHLIGHT_PRECOMPILED", "")
PRECOMPILED = PRECOMPILED and os.path.abspath(PRECOMPILED)

#: Where that command has the program that it runs put its kernels.
PRECOMPILING = os.environ.get("_RUSHLIGHT_PRECOMPILING", "")

DEBUG = frozenset(filter(None, os.environ.get("RUSHLIGHT_DEBUG", "").split(",")))
if _unknown := DEBUG - {"ops", "kernels", "ir"}:
    raise ValueError(f"RUSHLIGHT_DEBUG takes ops, kernels and ir, not {sorted(_unknown)}")


def debug(message: str) -> None:
    """Write one line of diagnostics."""
    print(f"[rushlight] {message}", file=sys.stderr)


def cache_folder() -> str:
    """Where compiled kernels are kept."""
    if chosen := os.environ.get("RUSHLIGHT_CACHE_DIR"):
        return chosen
    if sys.platform == "win32":
        root = os.environ.get("LOCALAPPDATA") or os.path.expanduser("~")
    elif sys.platform == "darwin":
        root = os.path.expanduser("~/Library/Caches")
    else:
        root = os.environ.get("XDG_CACHE_HOME") or os.path.expanduser("~/.cache")
    return os.path.join(root, "rushlight")
