"""The machine that kernels are compiled for."""

from __future__ import annotations

import ctypes
import sys
from functools import cache
from typing import NamedTuple

from .. import settings

# RUSHLIGHT_CPU's values on x86-64: LLVM's name for the level, and features that it implies.
_X86_LEVELS = {
    "baseline": ("x86-64", ()),
    "avx2": ("x86-64-v3", ("avx2", "fma", "f16c", "bmi2")),
    "avx512": ("x86-64-v4", ("avx2", "fma", "f16c", "avx512f", "avx512bw", "avx512vl")),
}


class Target(NamedTuple):
    triple: str
    cpu: str
    features: frozenset[str]

    @property
    def is_x86(self) -> bool:
        return self.triple.startswith("x86_64")

    @property
    def width(self) -> int:
        """How many float32 values a vector register holds."""
        return 16 if "avx512f" in self.features else 8 if "avx2" in self.features else 4

    @property
    def registers(self) -> int:
        """How many vector registers there are."""
        return 16 if self.is_x86 and self.width < 16 else 32

    @property
    def converts_half(self) -> bool:
        """Whether float16 converts in hardware; otherwise LLVM would call a support library."""
        return not self.is_x86 or "f16c" in self.features

    @property
    def rounds_vectors(self) -> bool:
        """Whether floor and its kin are instructions."""
        return not self.is_x86 or bool({"sse4.1", "avx2"} & self.features)


def _arm_has_dot_products() -> bool:
    """LLVM does not report this feature of the host."""
    if sys.platform == "linux":
        capabilities, asimddp = 16, 1 << 20  # AT_HWCAP, and one of its bits
        return bool(ctypes.CDLL(None).getauxval(ctypes.c_ulong(capabilities)) & asimddp)
    return sys.platform == "darwin"


@cache
def current() -> Target:
    """The host, or the lesser CPU that RUSHLIGHT_CPU names."""
    import llvmlite.binding as llvm

    features = frozenset(name for name, has in llvm.get_host_cpu_features().items() if has)
    triple = llvm.get_process_triple()
    if triple.startswith(("aarch64", "arm64")) and _arm_has_dot_products():
        features |= {"dotprod"}
    host = Target(triple, llvm.get_host_cpu_name(), features)
    if not settings.CPU:
        return host
    if not host.is_x86 or settings.CPU not in _X86_LEVELS:
        raise ValueError(
            f"RUSHLIGHT_CPU={settings.CPU!r}: on x86-64 choose one of {list(_X86_LEVELS)}; "
            "other machines use their own CPU"
        )
    cpu, needed = _X86_LEVELS[settings.CPU]
    if missing := set(needed) - features:
        raise ValueError(f"RUSHLIGHT_CPU={settings.CPU!r}: this CPU lacks {sorted(missing)}")
    return Target(host.triple, cpu, frozenset(needed))


@cache
def is_zen() -> bool:
    """Whether the host is one of AMD's, whatever instructions we compile for."""
    import llvmlite.binding as llvm

    return bool(llvm.get_host_cpu_name().startswith("znver"))
