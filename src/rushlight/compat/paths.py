"""Says which of rushlight's modules each of PyTorch's import paths means.

`torch.x.y` means `rushlight.x.y`, unless that is internal. The other paths are rows of `PATHS`.
"""

import sys
from functools import cache
from importlib import import_module
from importlib.machinery import ModuleSpec, PathFinder
from types import ModuleType
from typing import Any

from rushlight.compat.finder import VERSIONS
from rushlight.compat.lacking import feature

# A row names one module, or chooses names from several: {module: (name, ...), ...}.
# Packages that only lead to a row, such as `torch.fx.experimental`, need none of their own.
Row = str | dict[str, tuple[str, ...]]

PATHS: dict[str, Row] = {
    "functorch": {
        "rushlight.func": (
            "functionalize", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev", "jvp", "vjp",
            "vmap",
        ),
        "rushlight.func._functorch": (
            "FunctionalModule", "FunctionalModuleWithBuffers", "combine_state_for_ensemble",
            "make_functional", "make_functional_with_buffers",
        ),
        "rushlight.fx.proxy_tensor": ("make_fx",),
    },
    "functorch.dim": "rushlight.transforms.dims",
    "functorch.experimental": {"rushlight.func": ("functionalize",)},
    "functorch.experimental.control_flow": {
        "rushlight.control": ("UnsupportedAliasMutationException", "cond", "map"),
    },
    "torch._higher_order_ops": {
        "rushlight.control": ("associative_scan", "cond", "map", "scan", "while_loop"),
    },
    "torch._higher_order_ops.associative_scan": {
        "rushlight.control": ("associative_scan", "associative_scan_op"),
    },
    "torch._higher_order_ops.cond": {"rushlight.control": ("cond", "cond_op")},
    "torch._higher_order_ops.map": {"rushlight.control": ("map", "map_impl")},
    "torch._higher_order_ops.scan": {"rushlight.control": ("scan", "scan_op")},
    "torch._higher_order_ops.utils": {
        "rushlight.control": ("UnsupportedAliasMutationException",),
        "rushlight.fx.proxy_tensor": ("reenter_make_fx",),
    },
    "torch._higher_order_ops.while_loop": {"rushlight.control": ("while_loop", "while_loop_op")},
    "torch._jit_internal": "rushlight.scripting",
    "torch._subclasses": "rushlight.transforms.fake",
    "torch._subclasses.fake_tensor": "rushlight.transforms.fake",
    "torch.autograd.profiler": {
        "rushlight.profiler": ("EventList", "emit_nvtx", "profile", "record_function"),
    },
    "torch.cuda.amp.autocast_mode": "rushlight.cuda.amp",
    "torch.cuda.amp.grad_scaler": "rushlight.cuda.amp",
    "torch._C._distributed_c10d": "rushlight.distributed._c10d",
    "torch.distributed._composable.fsdp": "rushlight.distributed.fsdp",
    "torch.distributed._functional_collectives": {
        "rushlight.distributed._absent": ("all_to_all_single_autograd", "wait_tensor"),
    },
    "torch.distributed._tensor": "rushlight.distributed.tensor",
    "torch.distributed.algorithms.ddp_comm_hooks.default_hooks": "rushlight.distributed._hooks",
    "torch.distributed.algorithms.ddp_comm_hooks.post_localSGD_hook": {
        "rushlight.distributed._absent": ("PostLocalSGDState", "post_localSGD_hook"),
    },
    "torch.distributed.algorithms.ddp_comm_hooks.powerSGD_hook": {
        "rushlight.distributed._absent": (
            "PowerSGDState", "batched_powerSGD_hook", "powerSGD_hook",
        ),
    },
    "torch.distributed.algorithms.join": {
        "rushlight.distributed._absent": ("Join", "JoinHook", "Joinable"),
    },
    "torch.distributed.constants": {"rushlight.distributed": ("default_pg_timeout",)},
    "torch.distributed.distributed_c10d": "rushlight.distributed._c10d",
    "torch.distributed.elastic.multiprocessing.errors": {
        "rushlight.distributed._absent": ("ChildFailedError", "record"),
    },
    "torch.distributed.fsdp.fully_sharded_data_parallel": "rushlight.distributed.fsdp",
    "torch.distributed.optim.zero_redundancy_optimizer": "rushlight.distributed.optim",
    "torch.distributed.tensor._utils": {
        "rushlight.distributed._absent": ("compute_local_shape_and_global_offset",),
    },
    "torch.distributed.tensor.placement_types": {
        "rushlight.distributed.tensor": ("Partial", "Placement", "Replicate", "Shard"),
        "rushlight.distributed._absent": ("_StridedShard",),
    },
    "torch.functional": {
        "rushlight": (
            "Tensor", "atleast_1d", "atleast_2d", "atleast_3d", "block_diag", "broadcast_shapes",
            "broadcast_tensors", "cartesian_prod", "cdist", "einsum", "istft", "meshgrid", "norm",
            "split", "stft", "tensordot", "unique", "unique_consecutive", "unravel_index",
        ),
    },
    "torch.fx.experimental.proxy_tensor": "rushlight.fx.proxy_tensor",
    "torch.fx.graph": "rushlight.transforms.graphs.graph",
    "torch.fx.node": "rushlight.transforms.graphs.node",
    "torch.jit": "rushlight.scripting",
    "torch.jit.annotations": {
        "typing": ("Any", "Dict", "List", "Optional", "Tuple", "Union"),
        "rushlight.scripting": ("BroadcastingList1", "BroadcastingList2", "BroadcastingList3"),
    },
    "torch.nn.modules.channelshuffle": {"rushlight.nn.modules.pixelshuffle": ("ChannelShuffle",)},
    "torch.return_types": "rushlight.ops.return_types",
    "torch.utils._mode_utils": {"rushlight.core.subclasses": ("no_dispatch",)},
    "torch.utils._python_dispatch": "rushlight.core.modes",
    "torchao": {"rushlight.quant": ("quantize_",)},
    "torchao.core.config": "rushlight.quant.config",
    "torchao.quantization": "rushlight.quant",
    "torchao.prototype.safetensors.safetensors_support": "rushlight.quant.safetensors",
    "torchao.prototype.safetensors.safetensors_utils": "rushlight.quant.safetensors",
    "torchao.quantization.granularity": "rushlight.quant.granularity",
    "torchao.quantization.quant_api": "rushlight.quant",
    "torchao.utils": "rushlight.quant.utils",
}  # fmt: skip

# PyTorch has a file for each distribution.
_DISTRIBUTIONS = """
    bernoulli beta binomial categorical cauchy chi2 continuous_bernoulli dirichlet exp_family
    exponential fishersnedecor gamma generalized_pareto geometric gumbel half_cauchy half_normal
    independent inverse_gamma kumaraswamy laplace lkj_cholesky log_normal logistic_normal
    lowrank_multivariate_normal mixture_same_family multinomial multivariate_normal
    negative_binomial normal one_hot_categorical pareto poisson relaxed_bernoulli
    relaxed_categorical studentT transformed_distribution uniform von_mises weibull wishart
"""
PATHS |= {f"torch.distributions.{f}": "rushlight.distributions" for f in _DISTRIBUTIONS.split()}

# Packages that PyTorch lacks, or means otherwise: its `jit` is TorchScript, not a kernel language.
INTERNAL = frozenset({
    "cli", "compat", "control", "core", "demo", "inspecting", "jit", "kernels", "launching",
    "ranks", "runtime", "scripting", "settings", "transforms",
})  # fmt: skip

_facades: dict[str, ModuleType] = {}


def resolve_attribute(package: str, name: str) -> ModuleType:
    """The submodule `name` of one of our packages, for that package's `__getattr__` to return.

    `package` is its `__name__`. This works with or without the alias, finds real submodules as
    well as rows, and raises AttributeError if there is neither.
    """
    parent = torch_path(package)
    if parent is None or not name.isidentifier() or not exists(f"{parent}.{name}"):
        missing = feature(f"{parent}.{name}") if name[:2] != "__" else None
        reason = f": rushlight lacks {missing}" if missing else ""
        raise AttributeError(f"module {package!r} has no attribute {name!r}{reason}")
    module = load(f"{parent}.{name}")
    setattr(sys.modules[package], name, module)
    return module


def torch_path(module: str) -> str | None:
    """PyTorch's path for one of our modules, or None if the module is internal or not ours."""
    root, *parts = module.split(".")
    if root != "rushlight" or any(part.startswith("__") for part in parts):
        return None
    # `ops` serves as `torch.ops`, but the files in it are internal.
    if parts and (parts[0] in INTERNAL or (parts[0] == "ops" and len(parts) > 1)):
        return None
    return ".".join(["torch", *parts])


def exists(path: str) -> bool:
    """Whether `load(path)` has something to load. Imports nothing."""
    if _namesake(path):
        return True
    if path in PATHS and all(map(_is_module, _sources(path))):
        return True
    return any(map(exists, _children(path)))


def load(path: str) -> ModuleType:
    """The module that one of PyTorch's import paths means."""
    if namesake := _namesake(path):
        return import_module(namesake)
    if not exists(path):
        raise lacking(path)
    row = PATHS.get(path)
    if isinstance(row, str) and not _children(path):
        return import_module(row)
    return _facades.setdefault(path, _Facade(path))


def lacking(path: str) -> ModuleNotFoundError:
    return ModuleNotFoundError(
        f"No module named {path!r}: `{path.partition('.')[0]}` is rushlight in this process, "
        f"and rushlight lacks {feature(path) or 'that module'}",
        name=path,
    )


class _Facade(ModuleType):
    """The module for a path that no single one of ours matches. It fetches names on demand."""

    def __init__(self, path: str) -> None:
        super().__init__(path, f"rushlight's stand-in for `{path}`.")
        self.__spec__ = ModuleSpec(path, None, is_package=True)
        self.__path__ = []
        self.__homes__: dict[str, ModuleType] = {}  # where each name was found
        if path in VERSIONS:
            self.__version__ = VERSIONS[path]

    def __getattr__(self, name: str) -> Any:
        path = self.__name__
        if name in (homes := vars(self).get("__homes__", {})):
            return getattr(homes[name], name)
        if name == "__all__":
            return [name for name in self.__dir__() if not name.startswith("_")]
        child = f"{path}.{name}"
        if not self._chooses(name) and child in _children(path) and exists(child):
            return load(child)
        if not name.startswith("__"):
            for source, chosen in _sources(path).items():
                if (chosen is None or name in chosen) and _is_module(source):
                    module = import_module(source)
                    if hasattr(module, name):
                        if chosen:  # a fixed function or class, so later reads can be plain ones
                            vars(self)[name] = getattr(module, name)
                        homes[name] = module
                        return getattr(module, name)
        raise AttributeError(f"module {path!r} has no attribute {name!r}: rushlight lacks it")

    def __setattr__(self, name: str, value: Any) -> None:
        # Importing the module `scan` must not hide the function `scan` of its package.
        if not (isinstance(value, ModuleType) and self._chooses(name)):
            super().__setattr__(name, value)

    def _chooses(self, name: str) -> bool:
        return any(name in (chosen or ()) for chosen in _sources(self.__name__).values())

    def __dir__(self) -> list[str]:
        path = self.__name__
        names = {*vars(self), *(c.rpartition(".")[2] for c in _children(path) if exists(c))}
        for source, chosen in _sources(path).items():
            if _is_module(source):
                module = import_module(source)
                names.update(getattr(module, "__all__", dir(module)) if chosen is None else chosen)
        return sorted(names)


def _sources(path: str) -> dict[str, tuple[str, ...] | None]:
    """The modules that a row draws on, each with its chosen names, or None for all."""
    row = PATHS.get(path, {})
    return {row: None} if isinstance(row, str) else dict(row)


@cache  # libraries read names such as `torch.jit.is_tracing` in every call of a layer
def _children(path: str) -> set[str]:
    """The paths one level below `path` that are rows, or lead to one."""
    depth = path.count(".") + 2
    return {".".join(row.split(".")[:depth]) for row in PATHS if row.startswith(path + ".")}


def _namesake(path: str) -> str | None:
    """`rushlight.x` for `torch.x`, if we have such a public module."""
    module = "rushlight" + path.removeprefix("torch")
    return module if torch_path(module) == path and _is_module(module) else None


def _is_module(name: str) -> bool:
    return name in sys.modules or _find(name) is not None


def _find(name: str) -> ModuleSpec | None:
    """Like `importlib.util.find_spec`, but without importing the parents."""
    parent = name.rpartition(".")[0]
    if not parent:
        return PathFinder.find_spec(name)
    if parent in sys.modules:
        folders = vars(sys.modules[parent]).get("__path__")
    else:
        folders = getattr(_find(parent), "submodule_search_locations", None)
    # Searching by the last part alone keeps Python from looking for the parent in `sys.modules`.
    spec = PathFinder.find_spec(name.rpartition(".")[2], folders) if folders else None
    return spec if spec and spec.origin else None  # a bare folder is no module of ours
