"""`quantize_`: replacing the weights of a model's layers."""

from __future__ import annotations

import ctypes
import sys
from collections.abc import Callable
from typing import Any, TypeVar

from ..core import devices
from ..kernels import buffers
from ..nn import Linear, Module, Parameter
from ..nn.parameter import is_lazy
from ._by_name import FqnToConfig
from ._configs import AOBaseConfig, BuiltInConfig, Scheme
from ._tensors import check_weight
from .utils import TorchAOBaseTensor

H = TypeVar("H", bound=Callable[[Any, Any], Module])
_HANDLERS: dict[type, Callable[[Any, Any], Module]] = {}


def register_quantize_module_handler(config_type: type) -> Callable[[H], H]:
    """A decorator that makes `handler(module, config)` what `quantize_` does for a config class.

    The handler returns the module, or another to take its place.
    """

    def register(handler: H) -> H:
        _HANDLERS[config_type] = handler
        return handler

    return register


def _is_linear(module: Module, name: str = "") -> bool:
    return isinstance(module, Linear)


def _is_quantized(module: Module) -> bool:
    return isinstance(module._parameters.get("weight"), TorchAOBaseTensor)


def _check_layer(name: str, module: Module, scheme: Scheme) -> None:
    weight = module._parameters.get("weight")
    try:
        if weight is None or is_lazy(weight):
            raise ValueError("it needs a parameter `weight` that is neither lazy nor parametrized")
        check_weight(weight, scheme.granularity, scheme.codes)
    except (TypeError, ValueError) as refusal:
        layer = f"layer {name!r}" if name else "the model"
        raise type(refusal)(
            f"quantize_: cannot quantize {layer} ({type(module).__name__}): {refusal}. No layer "
            "has changed; `filter_fn` can leave this one out."
        ) from None


def _handler_of(config: Any) -> Callable[[Any, Any], Module] | None:
    return next((_HANDLERS[cls] for cls in type(config).__mro__ if cls in _HANDLERS), None)


def _check_step(config: Any, layers: dict[str, Module]) -> None:
    if _handler_of(config):
        return
    if not isinstance(config, BuiltInConfig):
        known = [cls.__name__ for cls in (*BuiltInConfig.__subclasses__(), *_HANDLERS)]
        raise TypeError(
            f"quantize_: unknown config {config!r}. Pass an instance of one of {known}."
        )
    for name, module in layers.items():
        _check_layer(name, module, config._scheme())


def _quantize_weights(layers: dict[str, Module], scheme: Scheme) -> None:
    sharers: dict[int, list[Module]] = {}
    for module in layers.values():
        sharers.setdefault(id(module.weight), []).append(module)
    for modules in sharers.values():
        quantized = scheme.kind._quantized(
            modules[0].weight,
            scheme.granularity,
            scheme.codes,
            activation_dtype=scheme.activation_dtype,
            activations_per_row=scheme.activations_per_row,
        )
        weight = Parameter(quantized, requires_grad=False)
        for module in modules:
            module.weight = weight
        buffers.pool.trim(0)  # or the floats would stay resident, waiting to be recycled
    # glibc keeps freed blocks of up to 32 MiB too.
    if sys.platform == "linux" and (trim := getattr(ctypes.CDLL(None), "malloc_trim", None)):
        trim(ctypes.c_size_t(0))


def _apply_handler(model: Module, layers: dict[str, Module], handler: Any, config: Any) -> None:
    replacements = {id(module): handler(module, config) for module in layers.values()}
    if replacements.get(id(model)) not in (None, model):
        raise ValueError(
            f"quantize_: the handler of {type(config).__name__} replaces layers, and so cannot "
            "replace the model itself. Put it in an `nn.Sequential`."
        )
    for parent in list(model.modules()):
        for name, child in list(parent._modules.items()):
            if replacements.get(id(child)) not in (None, child):
                setattr(parent, name, replacements[id(child)])


def quantize_(
    model: Module,
    config: AOBaseConfig,
    filter_fn: Callable[[Module, str], bool] | None = _is_linear,
    device: Any = None,
) -> None:
    """Quantize, in place, the weight of each layer for which `filter_fn(layer, name)` is true.

    By default those are the linear layers. A layer that is quantized already stays as it is. If
    any layer cannot be quantized, none is. The model then moves to `device`, if one is given.
    """
    if not isinstance(model, Module):
        raise TypeError(f"quantize_: the model must be an nn.Module, not {type(model).__name__}")
    device = None if device is None else devices.resolve(device)
    if isinstance(config, FqnToConfig):
        if filter_fn not in (None, _is_linear):
            raise ValueError("quantize_: FqnToConfig chooses the layers, so give no `filter_fn`")
        plan = config._plan(model)
    else:
        chosen = filter_fn or _is_linear
        plan = [(config, {name: m for name, m in model.named_modules() if chosen(m, name)})]
    plan = [
        (step, {name: module for name, module in layers.items() if not _is_quantized(module)})
        for step, layers in plan
    ]
    for step, layers in plan:
        _check_step(step, layers)
    for step, layers in plan:
        if handler := _handler_of(step):
            _apply_handler(model, layers, handler, step)
        else:
            _quantize_weights(layers, step._scheme())
    if device is not None:
        model.to(device)
