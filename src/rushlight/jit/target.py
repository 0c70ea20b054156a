"""The machine that kernels are compiled for."""

from __future__ import annotations

import ctypes
import os
import sys
import warnings
from functools import cache
from typing import NamedTuple

from .. import settings
from . import cache as disk


class Target(NamedTuple):
    triple: str
    cpu: str
    features: frozenset[str]
    #: Whether memory is best read and written as on AMD's CPUs.
    is_zen: bool = False
    #: Whether the code has this CPU's tiles and vector widths, but must run on another.
    imitated: bool = False

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def is_windows(self) -> bool:
        return "windows" in self.triple

    @property
    def width(self) -> int:
        """How many float32 values a vector register holds."""
        return 16 if "avx512f" in self.features else 8 if "avx2" in self.features else 4

    @property
    def registers(self) -> int:
        """How many vector registers there are."""
        return 16 if self.is_x86 and self.width < 16 else 32

    def may_use(self, feature: str) -> bool:
        """Whether code may name that feature's own instructions."""
        return feature in self.features and not self.imitated

    @property
    def converts_half(self) -> bool:
        """Whether float16 converts in hardware; otherwise LLVM would call a support library."""
        return self.may_use("f16c") or self.may_use("neon")

    @property
    def rounds_vectors(self) -> bool:
        """Whether floor and its kin are instructions."""
        return self.may_use("sse4.1") or self.may_use("neon")


_AVX2 = "sse2 sse4.1 avx2 fma f16c bmi2"
_AVX512 = f"{_AVX2} avx512f avx512bw avx512dq avx512vl"
#: The CPUs that can be named, best first: the architecture, LLVM's name, and the features.
LEVELS = {
    "zen4": ("x86_64", "x86-64-v4", f"{_AVX512} avx512vnni avx512bf16"),
    "avx512-bf16": ("x86_64", "x86-64-v4", f"{_AVX512} avx512vnni avx512bf16"),
    "avx512-vnni": ("x86_64", "x86-64-v4", f"{_AVX512} avx512vnni"),
    "avx512": ("x86_64", "x86-64-v4", _AVX512),
    "zen2": ("x86_64", "x86-64-v3", _AVX2),
    "avx2": ("x86_64", "x86-64-v3", _AVX2),
    "baseline": ("x86_64", "x86-64", "sse2"),
    "neon-dotprod": ("aarch64", "generic", "neon dotprod"),
    "neon": ("aarch64", "generic", "neon"),
}


def _arm_has_dot_products() -> bool:
    """LLVM does not report this feature of the host."""
    if sys.platform == "linux":
        capabilities, asimddp = 16, 1 << 20  # AT_HWCAP, and one of its bits
        return bool(ctypes.CDLL(None).getauxval(ctypes.c_ulong(capabilities)) & asimddp)
    return sys.platform == "darwin"


@cache
def host() -> Target:
    """The CPU that this process runs on."""
    import llvmlite.binding as llvm

    try:
        features = {name for name, has in llvm.get_host_cpu_features().items() if has}
    except RuntimeError:  # LLVM cannot ask every system
        features = set()
    triple, cpu = llvm.get_process_triple(), llvm.get_host_cpu_name()
    if triple.startswith(("aarch64", "arm64")):
        features |= {"neon", "dotprod"} if _arm_has_dot_products() else {"neon"}
    return Target(triple, cpu, frozenset(features), cpu.startswith("znver"))


def check_level(setting: str, level: str) -> None:
    if level not in LEVELS:
        raise ValueError(
            f"{setting}: {level!r} is not a CPU target. Choose one of {', '.join(LEVELS)}"
        )


def named(level: str) -> Target:
    """One of the `LEVELS`, under this operating system."""
    architecture, cpu, features = LEVELS[level]
    triple = f"{architecture}-{host().triple.partition('-')[2]}"
    return Target(triple, cpu, frozenset(features.split()), level.startswith("zen"))


def runs_here(target: Target) -> bool:
    return target.features <= host().features


def _best_precompiled() -> str:
    if not settings.PRECOMPILED:
        return ""
    for level in LEVELS:
        suits = runs_here(named(level)) and (host().is_zen or not named(level).is_zen)
        if suits and any(disk.usable(os.path.join(settings.PRECOMPILED, level))):
            return level
    warnings.warn(
        f"RUSHLIGHT_PRECOMPILED: {settings.PRECOMPILED} has no kernels for this CPU that may be "
        "read. They must belong to you or to root, and no other user may be able to write them.",
        stacklevel=1,
    )
    return ""


@cache
def level() -> str:
    """The name of the CPU to compile for, or "" for the host as it is."""
    return settings.CPU or _best_precompiled()


@cache
def current() -> Target:
    """What RUSHLIGHT_CPU names, else the best that has precompiled kernels, else the host."""
    if not level():
        return host()
    check_level("RUSHLIGHT_CPU", level())
    chosen = named(level())
    if not (runs_here(chosen) or settings.PRECOMPILING):
        missing = ", ".join(sorted(chosen.features - host().features))
        raise ValueError(f"RUSHLIGHT_CPU={level()!r}: this CPU lacks {missing}")
    return chosen
