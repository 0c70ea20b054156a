"""Translates between our objects and the names that PyTorch gives them in a pickle.

Files hold PyTorch's names, so that it can read them. Nothing here imports `torch`.
"""

from __future__ import annotations

import sys
from functools import reduce
from importlib import import_module
from typing import Any

from .. import _tensor, _utils
from ..core import devices, dtypes
from ..core.generator import Generator
from ..core.geometry import Size
from ..core.storage import UntypedStorage
from ..core.tensor import Tensor
from ..ops import legacy
from ..ops.typed_storage import STORAGE_TYPES, TypedStorage
from ._source import quoted

Name = tuple[str, str]  # a module, and a name in it


def _get_layout(name: str) -> devices.layout:
    if name != "torch.strided":
        raise NotImplementedError("only dense tensors are supported, and not sparse ones")
    return devices.strided


REBUILDERS = [value for name, value in vars(_utils).items() if name.startswith("_rebuild_")]
_FORMATS = [value for value in vars(devices).values() if isinstance(value, devices.memory_format)]
_TENSOR_TYPES = [value for value in vars(legacy).values() if isinstance(value, legacy._TensorType)]

#: What tensors and their like are made of.
ESSENTIALS: dict[Name, Any] = {
    **{("torch", name): dtype for name, dtype in dtypes.BY_NAME.items()},
    **{("torch", format._name): format for format in _FORMATS},
    **{("torch", cls.__name__): cls for cls in (*STORAGE_TYPES.values(), *_TENSOR_TYPES)},
    **{("torch", cls.__name__): cls for cls in (Size, Tensor, devices.device)},
    **{("torch._utils", function.__name__): function for function in REBUILDERS},
    ("torch._tensor", "_rebuild_from_type_v2"): _tensor._rebuild_from_type_v2,
    ("torch._C", "Generator"): Generator,
    ("torch.serialization", "_get_layout"): _get_layout,
    ("torch.storage", "TypedStorage"): TypedStorage,
    ("torch.storage", "UntypedStorage"): UntypedStorage,
}
_ESSENTIAL_NAMES = {id(value): name for name, value in ESSENTIALS.items()}
ESSENTIALS |= {("torch.cuda", cls.__name__): cls for cls in STORAGE_TYPES.values()}

#: The features that rushlight lacks, by the names that give them away.
_LACKING = {
    "_rebuild_sparse_tensor": "sparse tensors",
    "_rebuild_nested_tensor": "nested tensors",
    "_rebuild_qtensor": "the quantized tensors of `torch.ao`",
    **{name: f"the dtype {name}" for name in ("float4_e2m1fn_x2", "bits8", "bits16")},
}
#: Our files and classes that PyTorch keeps in a module of another name. `make parity` checks it.
_MOVED = {
    "rushlight.nn.modules._rarer_losses": "torch.nn.modules.loss",
    "rushlight.nn.modules.pixelshuffle.ChannelShuffle": "torch.nn.modules.channelshuffle",
    "rushlight.nn.modules.rnn_cells": "torch.nn.modules.rnn",
    "rushlight.nn.parallel.DataParallel": "torch.nn.parallel.data_parallel",
}
#: Where else to look for what PyTorch keeps in a module.
_ALSO_IN = {
    "torch._C": "torch",
    "torch._C._nn": "torch.nn.functional",
    "torch.nn.parallel.data_parallel": "torch.nn.parallel",
    "torch.tensor": "torch",
}
_ROOTS = ("torch", "torchao", "functorch")


def is_pytorchs(module: str) -> bool:
    return module.partition(".")[0] in _ROOTS


def check_supported(module: str, name: str) -> None:
    if module in ("torch", "torch._utils") and name in _LACKING:
        raise NotImplementedError(f"the checkpoint needs {_LACKING[name]}, which rushlight lacks")


def quantized(module: str) -> dict[Name, Any]:
    """The parts of quantized tensors, if `module` may hold any. They load on first use."""
    if not f"{module}.".startswith(("torchao.", "rushlight.quant.")):
        return {}
    table = import_module("rushlight.quant")._CHECKPOINT_NAMES
    return {split(dotted): value for dotted, value in table.items()}


def split(dotted: str) -> Name:
    module, _, name = dotted.rpartition(".")
    return module, name


def find(module: str, name: str) -> Any:
    """Our counterpart of one of PyTorch's globals."""
    check_supported(module, name)
    if (found := quantized(module).get((module, name))) is not None:
        return found
    paths, package = import_module("rushlight.compat.paths"), split(module)[0]
    if (module, name) == ("torch._C", "_VariableFunctionsClass"):
        return paths.load("torch")
    # We divide these two packages into other files than PyTorch does.
    other = package if package in ("torch.nn.modules", "torch.optim") else _ALSO_IN.get(module)
    for path in (module, other):
        if path and paths.exists(path):
            try:
                return reduce(getattr, name.split("."), paths.load(path))
            except AttributeError:
                continue
    raise AttributeError(
        f"the checkpoint needs {quoted(f'{module}.{name}')}, which rushlight lacks"
    )


def name_in_files(value: Any) -> Name | None:
    """The name to write for a global of ours. None if `pickle` is to name it as usual."""
    if id(value) in _ESSENTIAL_NAMES:
        return _ESSENTIAL_NAMES[id(value)]
    home, name = getattr(value, "__module__", None), getattr(value, "__name__", None)
    if not (isinstance(home, str) and isinstance(name, str) and home.split(".")[0] == "rushlight"):
        return None
    for known, part in quantized(home).items():
        if part is value:
            return known
    public = [part for part in home.split(".")[1:] if not part.startswith("_")]
    namesake = ".".join(["torch", *public])
    candidates = [_MOVED.get(f"{home}.{name}") or _MOVED.get(home, namesake)]
    if not isinstance(value, type):
        candidates = ["torch.nn.functional", "torch", *candidates]
    for module in candidates:
        try:
            if find(module, name) is value:
                return module, name
        except AttributeError:
            continue
    return None


def alias_is_on() -> bool:
    return sys.modules.get("torch") is sys.modules["rushlight"]
