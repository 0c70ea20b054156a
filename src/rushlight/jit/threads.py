"""How many threads this process should compute with."""

from __future__ import annotations

import math
import os

from .. import ranks

MOST_THREADS = 256


def _read(path: str) -> list[str]:
    with open(path) as file:
        return file.read().split()


def _cgroup_quota() -> float:
    """The number of cores' worth of time that the container grants."""
    try:
        quota, period = _read("/sys/fs/cgroup/cpu.max")
    except (OSError, ValueError):
        try:
            (quota,) = _read("/sys/fs/cgroup/cpu/cpu.cfs_quota_us")
            (period,) = _read("/sys/fs/cgroup/cpu/cpu.cfs_period_us")
        except (OSError, ValueError):
            return math.inf
    return int(quota) / int(period) if quota.isdigit() else math.inf


def available_cores() -> int:
    """This process's share of the cores that affinity and the cgroup's quota allow."""
    every = os.cpu_count() or 1
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else every
    quota = _cgroup_quota()
    if (place := ranks.place()) is not None:  # the ranks of a host share it
        own = min(own, (every if place.bound else own) // place.local_size)
        quota /= place.local_size
    return max(1, math.ceil(min(own, quota)))


def default_count() -> int:
    """OMP_NUM_THREADS, or else the available cores."""
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    count = int(requested) if requested.isdigit() else 0
    return min(count or available_cores(), MOST_THREADS)
