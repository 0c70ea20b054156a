"""What a method of pruning is, and how one follows another."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any

from ....core.tensor import Tensor
from ...modules.module import Module


def method_on(module: Module, name: str) -> tuple[Any, BasePruningMethod | None]:
    """The hook that prunes the named tensor, after its key."""
    for key, hook in module._forward_pre_hooks.items():
        if isinstance(hook, BasePruningMethod) and hook._tensor_name == name:
            return key, hook
    return None, None


def _scores_for(t: Tensor, scores: Tensor | None) -> Tensor:
    if scores is not None and scores.shape != t.shape:
        raise AssertionError(
            f"importance_scores should have the same shape as the tensor to prune, "
            f"{list(t.shape)}, but have {list(scores.shape)}"
        )
    return t if scores is None else scores


class BasePruningMethod(ABC):
    """Subclasses define `compute_mask`, and `PRUNING_TYPE`: what a later pruning chooses from.

    That is "unstructured" (the elements left), "structured" (the slices left along its `dim`) or
    "global" (the whole tensor). An instance is the hook that applies its module's mask.
    """

    PRUNING_TYPE: str
    _tensor_name: str = None  # type: ignore[assignment]

    @abstractmethod
    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """`default_mask` with more zeros, chosen by the scores `t`."""

    def __call__(self, module: Module, inputs: Any) -> None:
        setattr(module, self._tensor_name, self.apply_mask(module))

    def _rl_parts(self, module: Module) -> tuple[Tensor, Tensor]:
        if self._tensor_name is None:
            raise AssertionError(f"Module {module} has to be pruned")
        name = self._tensor_name
        return getattr(module, f"{name}_orig"), getattr(module, f"{name}_mask")

    def apply_mask(self, module: Module) -> Tensor:
        """The pruned tensor."""
        original, mask = self._rl_parts(module)
        return original * mask.to(original.dtype)

    @classmethod
    def apply(
        cls, module: Module, name: str, *args: Any, importance_scores: Any = None, **kwargs: Any
    ) -> BasePruningMethod:
        """Prune the named parameter with `cls(*args, **kwargs)`, after any earlier pruning."""
        method: BasePruningMethod = cls(*args, **kwargs)
        method._tensor_name = name
        current, (key, earlier) = getattr(module, name), method_on(module, name)
        if earlier is None:
            if name not in module._parameters:
                raise TypeError(f"only a parameter can be pruned, and '{name}' is not one")
            before = current.new_ones(current.shape)
        else:
            steps = earlier if isinstance(earlier, PruningContainer) else [earlier]
            method, before = PruningContainer(*steps, method), earlier._rl_parts(module)[1].clone()
        mask = method.compute_mask(_scores_for(current, importance_scores), default_mask=before)

        # Nothing has changed until here, so a refusal leaves the module as it was.
        if earlier is None:
            module.register_parameter(f"{name}_orig", current)
            del module._parameters[name]
        module.register_buffer(f"{name}_mask", mask)
        module._forward_pre_hooks.pop(key, None)
        module.register_forward_pre_hook(method)
        method(module, ())
        return method

    def prune(
        self, t: Tensor, default_mask: Tensor | None = None, importance_scores: Tensor | None = None
    ) -> Tensor:
        """A pruned copy of a tensor."""
        before = t.new_ones(t.shape) if default_mask is None else default_mask
        return t * self.compute_mask(_scores_for(t, importance_scores), default_mask=before)

    def remove(self, module: Module) -> None:
        """Fold the mask into the parameter, and give that its name back."""
        name, (original, _) = self._tensor_name, self._rl_parts(module)
        original.data = self.apply_mask(module).detach()
        del module._parameters[f"{name}_orig"], module._buffers[f"{name}_mask"]
        setattr(module, name, original)


class PruningContainer(BasePruningMethod):
    """The methods that have pruned one tensor, in order."""

    def __init__(self, *args: BasePruningMethod) -> None:
        self._pruning_methods: tuple[BasePruningMethod, ...] = ()
        for method in args:
            self.add_pruning_method(method)

    def add_pruning_method(self, method: BasePruningMethod) -> None:
        """Append a method, which must act on the same tensor."""
        if not isinstance(method, BasePruningMethod):
            raise TypeError(f"{type(method)} is not a BasePruningMethod subclass")
        if self._tensor_name not in (None, method._tensor_name):
            raise ValueError(
                f"Can only add pruning methods acting on the parameter named '{self._tensor_name}' "
                f"to this PruningContainer. Found '{method._tensor_name}'"
            )
        self._tensor_name = method._tensor_name
        self._pruning_methods += (method,)

    def __len__(self) -> int:
        return len(self._pruning_methods)

    def __iter__(self) -> Iterator[BasePruningMethod]:
        return iter(self._pruning_methods)

    def __getitem__(self, idx: int) -> BasePruningMethod:
        return self._pruning_methods[idx]

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        """Apply the last method to whatever `default_mask` has left."""
        method: Any = self._pruning_methods[-1]
        mask = default_mask.to(t.dtype, copy=True)
        left: Any
        if method.PRUNING_TYPE == "unstructured":
            left = mask == 1
        elif method.PRUNING_TYPE == "structured":
            slices = mask.movedim(method.dim, 0).unsqueeze(-1).flatten(1)
            left = (*[slice(None)] * (method.dim % t.ndim), (slices != 0).any(1))
        elif method.PRUNING_TYPE == "global":
            left = ...
        else:
            raise ValueError(f"Unrecognized PRUNING_TYPE {method.PRUNING_TYPE}")
        mask[left] = method.compute_mask(t[left], default_mask=mask[left]).to(mask.dtype)
        return mask
