"""The kernel language, with its code cache, thread pool and call bridge."""

import importlib
from importlib.machinery import PathFinder
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from ..scripting import *  # noqa: F403
else:

    def __getattr__(name: str) -> Any:
        """After `import rushlight as torch`, programs look here for the names of `torch.jit`."""
        # `from . import x` asks here first, for a file that is not loaded yet.
        if name.startswith("__") or PathFinder.find_spec(name, __path__):  # noqa: F405
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(importlib.import_module("rushlight.compat.paths").load("torch.jit"), name)
