"""`rushlight info` and `rushlight clear-cache`."""

import os
import platform
import sys
from importlib import metadata

from . import settings
from .jit import cache, loader, pool, target


def _cache_summary() -> str:
    sizes = [size for _, size, _ in cache.entries()]
    return f"{settings.cache_folder()} ({len(sizes)} kernels, {sum(sizes) / 2**20:.1f} MiB)"


def _version(package: str) -> str:
    try:
        return metadata.version(package)
    except metadata.PackageNotFoundError:
        return "not installed"


def _about_kernels() -> dict[str, str]:
    if reason := loader.obstacle():
        return {"kernels": f"off ({reason})"}
    cpu, level = target.current(), target.level()
    lines = {"target": f"{cpu.triple}, {level or cpu.cpu}, {32 * cpu.width}-bit vectors"}
    lines["kernels"] = "compiled"
    if settings.PRECOMPILED:
        count = len([*cache.usable(os.path.join(settings.PRECOMPILED, level))]) if level else 0
        lines["kernels"] += f"; {settings.PRECOMPILED} has {count} ready for this CPU"
    return lines


def info() -> int:
    lines = {name: _version(name) for name in ("rushlight", "numpy", "llvmlite")}
    lines["Python"] = f"{platform.python_version()} ({sys.executable})"
    kept = _cache_summary()  # before trying the compiler adds to it
    try:
        lines |= _about_kernels()
    except ValueError as error:  # RUSHLIGHT_CPU is wrong
        print(f"rushlight info: {error}", file=sys.stderr)
        return 1
    lines |= {"threads": str(pool.thread_count()), "cache": kept}
    print("\n".join(f"{name:10}{value}" for name, value in lines.items()))
    return 0


def clear_cache() -> int:
    before = _cache_summary()
    cache.trim(0)
    if cache.entries():
        print(f"rushlight: cannot delete all of {_cache_summary()}", file=sys.stderr)
        return 1
    print(f"cleared {before}")
    return 0
