"""The names that build C++ extensions. They import, and refuse when used."""

from __future__ import annotations

import shutil
from collections.abc import Callable
from typing import Any, NoReturn

from ..ops.extensions import NO_CPP

__all__ = [
    "CUDA_HOME", "IS_HIP_EXTENSION", "ROCM_HOME", "BuildExtension", "CUDAExtension", "CppExtension",
    "SyclExtension", "include_paths", "is_ninja_available", "library_paths", "load", "load_inline",
]  # fmt: skip

CUDA_HOME = ROCM_HOME = None
IS_HIP_EXTENSION = False


def _refusing(name: str) -> Callable[..., NoReturn]:
    def refuse(*args: Any, **kwargs: Any) -> NoReturn:
        # A failed build raises RuntimeError, of which this is a kind, so fallbacks still run.
        raise NotImplementedError(f"cpp_extension.{name} {NO_CPP}")

    refuse.__name__ = refuse.__qualname__ = name
    return refuse


CppExtension = _refusing("CppExtension")
CUDAExtension = _refusing("CUDAExtension")
SyclExtension = _refusing("SyclExtension")
include_paths = _refusing("include_paths")
library_paths = _refusing("library_paths")
load = _refusing("load")
load_inline = _refusing("load_inline")


class BuildExtension:
    """A setuptools command, which a `setup.py` may name or subclass, but not run."""

    __init__ = _refusing("BuildExtension")

    @classmethod
    def with_options(cls, **options: Any) -> type[BuildExtension]:
        return cls


def is_ninja_available() -> bool:
    """Whether the build tool `ninja` is on the path."""
    return shutil.which("ninja") is not None
