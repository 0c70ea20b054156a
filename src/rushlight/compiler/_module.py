"""A compiled module."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from ..nn.modules.module import Module


class OptimizedModule(Module):
    """Calls `_orig_mod` compiled, and stands for it in all else.

    As in PyTorch, the keys of its `state_dict` start with `_orig_mod.`. It loads either form.
    """

    _orig_mod: Module

    def __init__(self, module: Module, fullgraph: bool = False) -> None:
        from ._function import Compiled

        super().__init__()
        del self.__dict__["training"]
        self._modules["_orig_mod"] = module
        self.__dict__["_compiled"] = Compiled(module, fullgraph)

    def forward(self, *args: Any, **kwargs: Any) -> Any:
        return self._compiled(*args, **kwargs)

    def __getattr__(self, name: str) -> Any:
        module = self.__dict__.get("_modules", {}).get("_orig_mod")
        if module is None or name.startswith("__"):
            raise AttributeError(name)
        return module if name == "_orig_mod" else getattr(module, name)

    def __setattr__(self, name: str, value: Any) -> None:
        if name == "_orig_mod":
            self.__init__(value, self._compiled._fullgraph)  # type: ignore[misc]
        elif name == "forward" or name in self.__dict__:
            super().__setattr__(name, value)
        else:
            setattr(self._orig_mod, name, value)

    def __delattr__(self, name: str) -> None:
        super().__delattr__(name) if name in self.__dict__ else delattr(self._orig_mod, name)

    def __setstate__(self, state: dict[str, Any]) -> None:
        super().__setstate__(state)
        del self.__dict__["training"]

    def __dir__(self) -> list[str]:
        return sorted({*super().__dir__(), *dir(self._orig_mod)})

    def __len__(self) -> int:
        return len(self._orig_mod)

    def __bool__(self) -> bool:
        return True

    def __getitem__(self, key: Any) -> Any:
        return self._orig_mod[key]  # type: ignore[index]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._orig_mod)

    def load_state_dict(self, state_dict: Any, *args: Any, **kwargs: Any) -> Any:
        if any(key.startswith("_orig_mod.") for key in state_dict):
            return super().load_state_dict(state_dict, *args, **kwargs)
        return self._orig_mod.load_state_dict(state_dict, *args, **kwargs)
