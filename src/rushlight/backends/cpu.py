"""What the kernels are compiled for."""

from ..jit import loader, target

__all__ = ["get_cpu_capability"]


def get_cpu_capability() -> str:
    """The widest vector instructions in use: "AVX512", "AVX2" or "DEFAULT"."""
    features = target.current().features if loader.available() else ()
    return "AVX512" if "avx512f" in features else "AVX2" if "avx2" in features else "DEFAULT"
