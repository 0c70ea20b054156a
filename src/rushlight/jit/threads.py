"""How many threads this process should compute with."""

from __future__ import annotations

import contextlib
import math
import os
from itertools import accumulate

from .. import ranks

MOST_THREADS = 256


def _read(*path: str) -> str:
    with open(os.path.join(*path)) as file:
        return file.read()


def _quota_of(group: str) -> float:
    for names in (["cpu.max"], ["cpu.cfs_quota_us", "cpu.cfs_period_us"]):  # versions 2 and 1
        with contextlib.suppress(OSError, ValueError):
            quota, period = " ".join(_read(group, name) for name in names).split()
            return int(quota) / int(period) if quota.isdigit() else math.inf
    return math.inf


def cgroup_quota(root: str = "/") -> float:
    """How many cores' worth of time this process's cgroup and all those above it grant."""
    unified = os.path.join(root, "sys/fs/cgroup")
    older = os.path.join(unified, "cpu")
    groups = {unified, older}
    with contextlib.suppress(OSError, ValueError):
        for line in _read(root, "proc/self/cgroup").splitlines():
            _, controllers, path = line.split(":", 2)
            if not controllers or "cpu" in controllers.split(","):
                mount = older if controllers else unified
                groups.update(accumulate(path.split("/"), os.path.join, initial=mount))
    return min(map(_quota_of, groups))


def available_cores() -> int:
    """This process's share of the cores that affinity and the cgroup's quota allow."""
    every = os.cpu_count() or 1
    own = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else every
    quota = cgroup_quota()
    if (place := ranks.place()) is not None:  # the ranks of a host share it
        own = min(own, (every if place.bound else own) // place.local_size)
        quota /= place.local_size
    return max(1, math.ceil(min(own, quota)))


def default_count() -> int:
    """OMP_NUM_THREADS, or else the available cores."""
    requested = os.environ.get("OMP_NUM_THREADS", "").split(",")[0].strip()
    count = int(requested) if requested.isdigit() else 0
    return min(count or available_cores(), MOST_THREADS)
