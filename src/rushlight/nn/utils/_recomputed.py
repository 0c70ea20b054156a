"""Weights that a hook computes from other parameters before each call."""

from __future__ import annotations

from typing import Any, ClassVar

from ...core.tensor import Tensor
from ..modules.module import Module
from ..parameter import Parameter, is_lazy


def weight_of(module: Module, name: str, purpose: str) -> Any:
    """The tensor that `purpose` is about to replace."""
    weight = getattr(module, name, None)
    if not isinstance(weight, Tensor):
        raise ValueError(f"Module '{module}' has no parameter or buffer with name '{name}'")
    if is_lazy(weight):
        raise ValueError(
            f"The module passed to `{purpose}` can't have uninitialized parameters. "
            "Call it on an input first."
        )
    return weight


class Recomputed:
    """The forward pre-hook that sets the attribute `name`."""

    #: The public function that adds it.
    label: ClassVar[str]
    #: What it appends to `name` for the tensors that it registers, the trained one first.
    suffixes: ClassVar[tuple[str, ...]]
    name: str

    def compute_weight(self, module: Module) -> Tensor:
        raise NotImplementedError

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self.name, self.compute_weight(module))

    def sources(self, module: Module) -> list[Any]:
        return [getattr(module, self.name + suffix) for suffix in self.suffixes]

    @classmethod
    def _keys(cls, module: Module, name: str) -> list[int]:
        hooks = module._forward_pre_hooks.items()
        return [key for key, hook in hooks if isinstance(hook, cls) and hook.name == name]

    @classmethod
    def replaceable(cls, module: Module, name: str) -> Any:
        """The parameter to replace, once it is sure that adding the hook will succeed."""
        if cls._keys(module, name):
            raise RuntimeError(
                f"Cannot register two {cls.label} hooks on the same parameter {name}"
            )
        weight = weight_of(module, name, cls.__name__)
        if name not in module._parameters:
            raise ValueError(f"{cls.label}: '{name}' is not a parameter of {module._get_name()}")
        for suffix in cls.suffixes:
            if hasattr(module, name + suffix):
                raise KeyError(f"attribute '{name}{suffix}' already exists")
        return weight

    @classmethod
    def remove_from(cls, module: Module, name: str) -> None:
        """Make the weight a parameter again, with its present value."""
        keys = cls._keys(module, name)
        if not keys:
            raise ValueError(f"{cls.label} of '{name}' not found in {module}")
        hook = module._forward_pre_hooks[keys[0]]
        weight = Parameter(hook.compute_weight(module), hook.sources(module)[0].requires_grad)
        del module._forward_pre_hooks[keys[0]]
        for suffix in cls.suffixes:
            delattr(module, name + suffix)
        setattr(module, name, weight)
