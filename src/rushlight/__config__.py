"""How this build is configured, as text for bug reports."""

import numpy as np

from .runtime import get_num_threads

__all__ = ["parallel_info", "show"]


def show() -> str:
    """What does the arithmetic, with settings in the words that libraries search for."""
    return (
        f"rushlight, on NumPy {np.__version__} and LLVM\n"
        "  - Build settings: USE_CUDA=OFF, USE_MKL=OFF, USE_MKLDNN=OFF, USE_OPENMP=OFF\n"
    )


def parallel_info() -> str:
    """How work is shared among threads."""
    return f"rushlight's own thread pool\n\tget_num_threads() : {get_num_threads()}\n"
