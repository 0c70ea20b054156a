"""Python's `multiprocessing`, where tensors travel as handles to shared memory."""

import multiprocessing as _multiprocessing
import os as _os
from multiprocessing import *  # noqa: F403
from multiprocessing import resource_tracker as _resource_tracker

from ..core import handover as _handover
from ..core import segments as _segments
from . import reductions as reductions
from .spawn import (
    ProcessContext,
    ProcessExitedException,
    ProcessRaisedException,
    spawn,
    start_processes,
)

__all__ = [
    "ProcessContext", "ProcessExitedException", "ProcessRaisedException",
    "get_all_sharing_strategies", "get_sharing_strategy", "set_sharing_strategy", "spawn",
    "start_processes",
]  # fmt: skip
__all__ += _multiprocessing.__all__


def get_all_sharing_strategies() -> set[str]:
    """The ways of holding shared memory that this system offers."""
    return {"file_descriptor", *(["file_system"] if _os.path.isdir(_segments.FOLDER) else [])}


def get_sharing_strategy() -> str:
    """How this process holds the memory that it shares."""
    return _handover.strategy


def set_sharing_strategy(new_strategy: str) -> None:
    """Choose how to hold the memory shared from now on: by open descriptors, or by file names."""
    if new_strategy not in (known := get_all_sharing_strategies()):
        raise AssertionError(
            f"invalid sharing strategy {new_strategy!r}, expected one of {sorted(known)}"
        )
    if new_strategy == "file_system":
        # Forked children then use this tracker. Their own would remove their files as they exit.
        _resource_tracker.ensure_running()
    _handover.strategy = new_strategy
