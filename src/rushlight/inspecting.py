"""`rushlight info` and `rushlight clear-cache`."""

import platform
import sys
from importlib import metadata

from . import settings
from .jit import cache, pool, target


def _cache_summary() -> str:
    sizes = [size for _, size, _ in cache.entries()]
    return f"{settings.cache_folder()} ({len(sizes)} kernels, {sum(sizes) / 2**20:.1f} MiB)"


def info() -> int:
    cpu = target.current()
    lines = {name: metadata.version(name) for name in ("rushlight", "numpy", "llvmlite")}
    lines["Python"] = f"{platform.python_version()} ({sys.executable})"
    lines["target"] = f"{cpu.triple}, {cpu.cpu}, {32 * cpu.width}-bit vectors"
    lines["kernels"] = "compiled" if settings.JIT else "off (RUSHLIGHT_JIT=0)"
    lines |= {"threads": str(pool.thread_count()), "cache": _cache_summary()}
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
