"""Libraries of ops that were compiled against PyTorch, which cannot run here."""

from __future__ import annotations

import os
from typing import NoReturn

NO_CPP = (
    "needs PyTorch's C++ interface (libtorch), which rushlight does not have. Use the package's "
    "Python fallback if it has one, or define the op in Python with `torch.library.custom_op`."
)


def load_library(path: str | os.PathLike[str]) -> NoReturn:
    """Raise OSError, as for any library that fails to load. The file is never opened."""
    raise OSError(f"Could not load this library: {os.fspath(path)}. It {NO_CPP}")
