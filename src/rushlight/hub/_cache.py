"""Where downloads are kept. It is PyTorch's folder, so neither fetches what the other has."""

from __future__ import annotations

import os

_chosen: str | None = None


def _get_torch_home() -> str:
    caches = os.environ.get("XDG_CACHE_HOME") or os.path.join("~", ".cache")
    return os.path.expanduser(os.environ.get("TORCH_HOME") or os.path.join(caches, "torch"))


def get_dir() -> str:
    """The cache: what `set_dir` chose, else `hub` in `$TORCH_HOME` or in `~/.cache/torch`."""
    return os.path.join(_get_torch_home(), "hub") if _chosen is None else _chosen


def set_dir(d: str | os.PathLike[str]) -> None:
    """Keep downloads in the folder `d`."""
    global _chosen
    _chosen = os.path.expanduser(d)
