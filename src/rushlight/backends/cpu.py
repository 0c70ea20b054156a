"""What the kernels are compiled for."""

from ..jit import target

__all__ = ["get_cpu_capability"]


def get_cpu_capability() -> str:
    """The widest vector instructions in use: "AVX512", "AVX2" or "DEFAULT"."""
    features = target.current().features
    return "AVX512" if "avx512f" in features else "AVX2" if "avx2" in features else "DEFAULT"
