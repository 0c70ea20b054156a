"""Making a module's tensor a function of others, which is computed whenever it is read."""

from __future__ import annotations

import copy
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, NoReturn, TypeVar

from ...core.grad_mode import no_grad
from ...core.tensor import Tensor
from ..modules.container import ModuleDict, ModuleList
from ..modules.module import Module
from ..parameter import Parameter, is_lazy

__all__ = [
    "ParametrizationList", "cached", "is_parametrized", "register_parametrization",
    "remove_parametrizations", "transfer_parametrizations_and_params",
    "type_before_parametrizations",
]  # fmt: skip

M = TypeVar("M", bound=Module)


class _Cache(threading.local):
    #: Inside `cached`, the value of each list that has been read.
    values: dict[ParametrizationList, Tensor] | None = None


_cache = _Cache()


@contextmanager
def cached() -> Iterator[None]:
    """Compute each parametrized tensor at most once in this thread's `with` block."""
    outer = _cache.values
    _cache.values = {} if outer is None else outer
    try:
        yield
    finally:
        _cache.values = outer


def _preimage(module: Module, value: Any) -> Any:
    """What `module` maps to `value`. Without a `right_inverse`, that is taken to be `value`."""
    if hasattr(module, "right_inverse"):
        with suppress(NotImplementedError), no_grad():
            return module.right_inverse(value)
    return value


def _as_tensors(value: Any) -> list[Tensor]:
    parts = list(value) if isinstance(value, Sequence) else [value]
    if not parts or not all(isinstance(part, Tensor) for part in parts):
        found = ", ".join(type(part).__name__ for part in parts)
        raise ValueError(
            f"'right_inverse' must return a Tensor or a Sequence of tensors. Got [{found}]"
        )
    return parts


def _check_alike(source: str, new: Any, old: Tensor, traits: Any = ("dtype", "shape")) -> None:
    if not isinstance(new, Tensor):
        raise ValueError(f"{source} must return a tensor. Got {type(new).__name__}.")
    for trait in traits:
        if getattr(new, trait) != getattr(old, trait):
            way_out = ", unless `unsafe` flag is enabled" if trait == "shape" else ""
            raise ValueError(
                f"{source} may not change the {trait} of the tensor{way_out}: "
                f"it turns {getattr(old, trait)} into {getattr(new, trait)}"
            )


def _hold(module: Module, name: str, t: Tensor) -> None:
    if isinstance(t, Parameter):
        module.register_parameter(name, t)
    else:
        module.register_buffer(name, t)


@no_grad()
def _refill(held: Tensor, value: Tensor) -> None:
    """Give `held` another value and perhaps shape, as the same object: optimisers hold it."""
    if value is held:
        return
    if value.shape == held.shape and value.dtype is held.dtype and not held._rl_plain:
        held.copy_(value)
    else:
        held.data = value.detach().clone()


class ParametrizationList(ModuleList):
    """A chain of parametrizations, and what the first one reads.

    That is `original`, or `original0`, `original1`, ... if its `right_inverse` returns several.
    """

    def __init__(self, modules: Sequence[Module], original: Tensor, unsafe: bool = False) -> None:
        if not len(modules):
            raise ValueError("ParametrizationList requires one or more modules.")
        super().__init__(modules)
        self.unsafe = unsafe
        source = self._rl_preimage(original)
        parts = _as_tensors(source)
        self.is_tensor, self.ntensors = isinstance(source, Tensor), len(parts)
        if self.is_tensor:
            _check_alike("`right_inverse`", source, original, ["dtype"])
        if not unsafe:
            _check_alike("Registering a parametrization", self._rl_chain(parts), original)

        if self.is_tensor:
            _refill(original, source)
            parts = [original]
        elif isinstance(original, Parameter):
            parts = [Parameter(part, original.requires_grad) for part in parts]
        for name, part in zip(self._rl_names(), parts):
            _hold(self, name, part)

    def _rl_names(self) -> list[str]:
        return ["original"] if self.is_tensor else [f"original{n}" for n in range(self.ntensors)]

    def _rl_originals(self) -> list[Tensor]:
        return [getattr(self, name) for name in self._rl_names()]

    def _rl_preimage(self, value: Any) -> Any:
        for module in reversed(list(self)):
            value = _preimage(module, value)
        return value

    def _rl_chain(self, values: Sequence[Tensor]) -> Any:
        for module in self:
            values = [module(*values)]
        return values[0]

    def forward(self) -> Tensor:
        return self._rl_chain(self._rl_originals())

    def right_inverse(self, value: Tensor) -> None:
        """Set the originals so that the chain gives `value`."""
        for module in self:
            if not hasattr(module, "right_inverse"):
                raise RuntimeError(
                    f"parametrization {type(module).__name__} does not implement right_inverse."
                )
        source: Any = value
        with no_grad():
            for module in reversed(list(self)):
                source = module.right_inverse(source)
        parts, originals = _as_tensors(source), self._rl_originals()
        if len(parts) != len(originals):
            raise ValueError(
                f"'right_inverse' must return {len(originals)} tensors, but returned {len(parts)}"
            )
        for part, original in zip(parts, originals):
            _check_alike("`right_inverse`", part, original, ["dtype"])
        for part, original in zip(parts, originals):
            _refill(original, part)
        if _cache.values is not None:
            _cache.values.pop(self, None)


class _Computed:
    """The attribute that stands where a parametrized tensor was."""

    def __init__(self, name: str) -> None:
        self.name = name

    def __get__(self, module: Any, cls: Any = None) -> Any:
        if module is None:
            return self
        chain, values = module.parametrizations[self.name], _cache.values
        if values is None:
            return chain()
        if chain not in values:
            values[chain] = chain()
        return values[chain]

    def __set__(self, module: Any, value: Tensor) -> None:
        module.parametrizations[self.name].right_inverse(value)


def _deep_copy(module: Any, memo: dict[int, Any]) -> Any:
    twin = memo[id(module)] = object.__new__(type(module))
    vars(twin).update(copy.deepcopy(vars(module), memo))
    return twin


def _refuse_pickling(module: Any) -> NoReturn:
    raise RuntimeError(
        "Serialization of parametrized modules is only supported through state_dict()"
    )


def _set_class(module: Any, base: type) -> None:
    """Give `module` a class with an attribute for each of its parametrized tensors.

    The class is never edited afterwards, since copies of the module share it.
    """
    if not module.parametrizations:
        del module.parametrizations
        module.__class__ = base
        return
    members: dict[str, Any] = {name: _Computed(name) for name in module.parametrizations}
    members["__getstate__"] = _refuse_pickling
    if not hasattr(base, "__deepcopy__"):
        members["__deepcopy__"] = _deep_copy
    module.__class__ = type(f"Parametrized{base.__name__}", (base,), members)


def _install(module: Any, name: str, chain: ParametrizationList) -> None:
    base = type_before_parametrizations(module)
    if not is_parametrized(module, name) and hasattr(module, name):
        if name in module._non_persistent_buffers_set:
            chain._non_persistent_buffers_set.update(chain._rl_names())
        delattr(module, name)
    if not is_parametrized(module):
        module.parametrizations = ModuleDict()
    module.parametrizations[name] = chain
    _set_class(module, base)


def register_parametrization(
    module: M, tensor_name: str, parametrization: Module, *, unsafe: bool = False
) -> M:
    """Make reading a parameter or buffer return `parametrization` of it, after any earlier ones.

    A `right_inverse` method, if there is one, sets the first value and serves assignments. Unless
    `unsafe`, the parametrization is tried once, to check that it keeps the shape and dtype.
    """
    parametrization.train(module.training)
    if is_parametrized(module, tensor_name):
        chain = module.parametrizations[tensor_name]
        if not unsafe:
            value = getattr(module, tensor_name)
            result = parametrization(value)
            _check_alike("Registering a parametrization", result, value)
            _check_alike("`right_inverse`", _preimage(parametrization, result), value)
        chain.append(parametrization)
        chain.unsafe = chain.unsafe or unsafe
        return module
    original = {**module._parameters, **module._buffers}.get(tensor_name)
    if original is None or is_lazy(original):
        raise ValueError(
            f"Module '{module}' does not have a parameter, a buffer, or a parametrized element "
            f"with name '{tensor_name}'" + ("" if original is None else " that is initialized")
        )
    _install(module, tensor_name, ParametrizationList([parametrization], original, unsafe))
    return module


def is_parametrized(module: Module, tensor_name: str | None = None) -> bool:
    """Whether the named tensor, or by default any, is parametrized."""
    chains = getattr(module, "parametrizations", None)
    if not isinstance(chains, ModuleDict):
        return False
    return len(chains) > 0 if tensor_name is None else tensor_name in chains


def type_before_parametrizations(module: Module) -> type:
    """The class that the module has without its parametrizations."""
    return type(module).__bases__[0] if is_parametrized(module) else type(module)


def remove_parametrizations(module: M, tensor_name: str, leave_parametrized: bool = True) -> M:
    """Make a tensor ordinary again: with its present value, or else with that of its original."""
    if not is_parametrized(module, tensor_name):
        raise ValueError(f"Module {module} does not have a parametrization on {tensor_name}")
    chain = module.parametrizations[tensor_name]
    if not (leave_parametrized or chain.is_tensor):
        raise ValueError(
            "Cannot leave unparametrized (`leave_parametrized=False`) a tensor that is "
            "parametrized in terms of a sequence of tensors."
        )
    restored = chain._rl_originals()[0]
    if leave_parametrized:
        with no_grad():
            value = getattr(module, tensor_name)
        if chain.is_tensor:
            _refill(restored, value)
        elif isinstance(restored, Parameter):
            restored = Parameter(value, any(t.requires_grad for t in chain._rl_originals()))
        else:
            restored = value
    base = type_before_parametrizations(module)
    del module.parametrizations[tensor_name]
    _set_class(module, base)
    _hold(module, tensor_name, restored)
    if chain._non_persistent_buffers_set:
        module._non_persistent_buffers_set.add(tensor_name)
    return module


def transfer_parametrizations_and_params(
    from_module: Module, to_module: M, tensor_name: str | None = None
) -> M:
    """Make `to_module` share the parametrizations and originals of the named tensor, or of all."""
    if is_parametrized(from_module):
        for name in list(from_module.parametrizations) if tensor_name is None else [tensor_name]:
            chain = from_module.parametrizations[name]
            # The same members in tables of its own, so that the two chains can grow apart.
            twin = copy.copy(chain)
            tables = {key: t for key, t in vars(chain).items() if isinstance(t, dict | set)}
            vars(twin).update({key: table.copy() for key, table in tables.items()})
            _install(to_module, name, twin)
    return to_module
