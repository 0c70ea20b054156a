"""How many threads this process should compute with."""

from __future__ import annotations

import math
import os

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


def default_count() -> int:
    """OMP_NUM_THREADS, or else the cores that affinity and the cgroup's quota allow."""
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    if requested.isdigit() and int(requested) > 0:
        return min(int(requested), MOST_THREADS)
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, math.ceil(min(cores or 1, _cgroup_quota(), MOST_THREADS)))
