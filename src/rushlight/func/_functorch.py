"""The names that only `functorch` has: modules that take their state as arguments."""

from __future__ import annotations

import copy
from collections.abc import Sequence
from typing import Any

from ..core.tensor import Tensor
from ..nn.modules.module import Module
from ..nn.parameter import Parameter
from ._modules import functional_call, stack_module_state

_Tensors = tuple[Tensor, ...]


class _Stateless(Module):
    """Holds a copy of a model whose parameters and buffers have no data."""

    def __init__(self, model: Module) -> None:
        super().__init__()
        self.param_names = tuple(name for name, _ in model.named_parameters())
        self.buffer_names = tuple(name for name, _ in model.named_buffers())
        blanks = {id(t): t.detach().to("meta") for t in model.buffers()}
        blanks |= {id(t): Parameter(t.to("meta"), t.requires_grad) for t in model.parameters()}
        self.stateless_model = copy.deepcopy(model, blanks)

    def _call_with(self, params: Any, buffers: Any, args: Any, kwargs: Any) -> Any:
        state: dict[str, Any] = {}
        for names, given in ((self.param_names, params), (self.buffer_names, buffers)):
            tensors = list(given)
            if len(tensors) != len(names):
                raise ValueError(f"expected a tensor for each of {names}, but got {len(tensors)}")
            state.update(zip(names, tensors))
        return functional_call(self.stateless_model, state, args, kwargs)


class FunctionalModule(_Stateless):
    """A model that is called as `model(params, *args, **kwargs)`."""

    def forward(self, params: Sequence[Tensor], *args: Any, **kwargs: Any) -> Any:
        return self._call_with(params, (), args, kwargs)


class FunctionalModuleWithBuffers(_Stateless):
    """A model that is called as `model(params, buffers, *args, **kwargs)`."""

    def forward(
        self, params: Sequence[Tensor], buffers: Sequence[Tensor], *args: Any, **kwargs: Any
    ) -> Any:
        return self._call_with(params, buffers, args, kwargs)


def _copied_state(model: Module, frozen: bool) -> tuple[_Tensors, _Tensors]:
    params, buffers = copy.deepcopy((tuple(model.parameters()), tuple(model.buffers())))
    return tuple(t.requires_grad_(t.requires_grad and not frozen) for t in params), buffers


def make_functional(
    model: Module, disable_autograd_tracking: bool = False
) -> tuple[FunctionalModule, _Tensors]:
    """`model` as a function of its parameters, and copies of those."""
    if list(model.buffers()):
        raise RuntimeError(
            "make_functional(model): `model` has buffers. Use make_functional_with_buffers instead."
        )
    return FunctionalModule(model), _copied_state(model, disable_autograd_tracking)[0]


def make_functional_with_buffers(
    model: Module, disable_autograd_tracking: bool = False
) -> tuple[FunctionalModuleWithBuffers, _Tensors, _Tensors]:
    """`model` as a function of its parameters and buffers, and copies of those."""
    return FunctionalModuleWithBuffers(model), *_copied_state(model, disable_autograd_tracking)


def combine_state_for_ensemble(
    models: Sequence[Module],
) -> tuple[FunctionalModuleWithBuffers, _Tensors, _Tensors]:
    """The first model as a function, and the parameters and buffers of all, stacked for `vmap`."""
    params, buffers = stack_module_state(models)
    return FunctionalModuleWithBuffers(models[0]), tuple(params.values()), tuple(buffers.values())
