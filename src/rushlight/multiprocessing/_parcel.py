"""Carries a new process's arguments in shared memory.

`Process.start` writes them to a pipe, and waits for ever if the child dies before it has read them
all, as it does when a script lacks its `__main__` guard. A parcel keeps that message small.
"""

from __future__ import annotations

import pickle
from multiprocessing.reduction import ForkingPickler
from typing import Any

from ..core import handover, segments


class Parcel:
    """Pickled only as the process starts, which is when locks and queues allow it."""

    def __init__(self, *contents: Any) -> None:
        self.contents = contents

    def __reduce__(self) -> tuple[Any, ...]:
        data = ForkingPickler.dumps(self.contents)
        segment = segments.create(len(data))
        segment.window(0, len(data)).data[:] = data
        return _unpack, (segment, handover.strategy)


def _unpack(segment: segments.Segment, strategy: str) -> Parcel:
    handover.strategy = strategy  # as a forked process would have it
    return Parcel(*pickle.loads(segment.window(0, segment.size).data))


def start(process: Any) -> None:
    """Start a process, then let go of the segments that it has inherited."""
    process.start()
    vars(process._popen).pop("_rl_segments", None)
