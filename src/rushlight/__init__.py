"""rushlight runs PyTorch programs on the CPU. `import rushlight as torch` offers its namespace."""

from __future__ import annotations

import importlib as _importlib
import math as _math
from typing import TYPE_CHECKING, Any

from ._loading import without_collections as _without_collections

with _without_collections():
    from . import ops as ops
from . import ranks as _ranks
from .core import dtypes as _dtypes
from .core.devices import channels_last as channels_last
from .core.devices import channels_last_3d as channels_last_3d
from .core.devices import contiguous_format as contiguous_format
from .core.devices import device as device
from .core.devices import layout as layout
from .core.devices import memory_format as memory_format
from .core.devices import preserve_format as preserve_format
from .core.devices import strided as strided
from .core.dtypes import dtype as dtype
from .core.dtypes import finfo as finfo
from .core.dtypes import get_default_dtype as get_default_dtype
from .core.dtypes import iinfo as iinfo
from .core.dtypes import set_default_dtype as set_default_dtype
from .core.generator import Generator as Generator
from .core.generator import default_generator as default_generator
from .core.geometry import Size as Size
from .core.grad_mode import enable_grad as enable_grad
from .core.grad_mode import inference_mode as inference_mode
from .core.grad_mode import is_grad_enabled as is_grad_enabled
from .core.grad_mode import is_inference_mode_enabled as is_inference_mode_enabled
from .core.grad_mode import no_grad as no_grad
from .core.grad_mode import set_grad_enabled as set_grad_enabled
from .core.promotion import can_cast as can_cast
from .core.promotion import promote_types as promote_types
from .core.storage import UntypedStorage as UntypedStorage
from .core.symbolic import SymBool as SymBool
from .core.symbolic import SymInt as SymInt
from .core.tensor import Tensor as Tensor
from .ops.legacy import BFloat16Tensor as BFloat16Tensor
from .ops.legacy import BoolTensor as BoolTensor
from .ops.legacy import ByteTensor as ByteTensor
from .ops.legacy import CharTensor as CharTensor
from .ops.legacy import DoubleTensor as DoubleTensor
from .ops.legacy import FloatTensor as FloatTensor
from .ops.legacy import HalfTensor as HalfTensor
from .ops.legacy import IntTensor as IntTensor
from .ops.legacy import LongTensor as LongTensor
from .ops.legacy import ShortTensor as ShortTensor
from .ops.namespace import FUNCTIONS as _FUNCTIONS
from .random import get_rng_state as get_rng_state
from .random import initial_seed as initial_seed
from .random import manual_seed as manual_seed
from .random import seed as seed
from .random import set_rng_state as set_rng_state
from .runtime import OutOfMemoryError as OutOfMemoryError
from .runtime import are_deterministic_algorithms_enabled as are_deterministic_algorithms_enabled
from .runtime import get_default_device as get_default_device
from .runtime import get_deterministic_debug_mode as get_deterministic_debug_mode
from .runtime import get_device_module as get_device_module
from .runtime import get_float32_matmul_precision as get_float32_matmul_precision
from .runtime import get_num_interop_threads as get_num_interop_threads
from .runtime import get_num_threads as get_num_threads
from .runtime import (
    is_deterministic_algorithms_warn_only_enabled as is_deterministic_algorithms_warn_only_enabled,
)
from .runtime import is_warn_always_enabled as is_warn_always_enabled
from .runtime import set_default_device as set_default_device
from .runtime import set_default_tensor_type as set_default_tensor_type
from .runtime import set_deterministic_debug_mode as set_deterministic_debug_mode
from .runtime import set_float32_matmul_precision as set_float32_matmul_precision
from .runtime import set_flush_denormal as set_flush_denormal
from .runtime import set_num_interop_threads as set_num_interop_threads
from .runtime import set_num_threads as set_num_threads
from .runtime import set_warn_always as set_warn_always
from .runtime import use_deterministic_algorithms as use_deterministic_algorithms
from .torch_version import TorchVersion as _TorchVersion

#: The release of PyTorch whose API this is. The package's own version is in its metadata.
__version__ = _TorchVersion("2.13.0+rushlight")

e, inf, nan, pi = _math.e, _math.inf, _math.nan, _math.pi
newaxis = None
legacy_contiguous_format = contiguous_format
has_lapack = has_spectral = True
has_mkl = has_openmp = False

_DTYPE_ALIASES = {
    "short": "int16", "int": "int32", "long": "int64", "half": "float16", "float": "float32",
    "double": "float64", "chalf": "complex32", "cfloat": "complex64", "cdouble": "complex128",
}  # fmt: skip
_GENERATED = {
    **_dtypes.BY_NAME,
    **{alias: _dtypes.BY_NAME[name] for alias, name in _DTYPE_ALIASES.items()},
    **_FUNCTIONS,
}

# These, like the subpackages, load on first use.
_STORAGES = (
    "", "Typed", "BFloat16", "Bool", "Byte", "Char", "ComplexDouble", "ComplexFloat", "Double",
    "Float", "Half", "Int", "Long", "Short",
)  # fmt: skip
_AUTOCAST = """
    autocast_decrement_nesting autocast_increment_nesting clear_autocast_cache
    get_autocast_cpu_dtype get_autocast_dtype get_autocast_gpu_dtype is_autocast_cache_enabled
    is_autocast_cpu_enabled is_autocast_enabled set_autocast_cache_enabled set_autocast_cpu_dtype
    set_autocast_cpu_enabled set_autocast_dtype set_autocast_enabled set_autocast_gpu_dtype
"""
_ANOMALIES = "is_anomaly_check_nan_enabled is_anomaly_enabled set_anomaly_enabled"
_ASSERTIONS = """
    _assert _assert_async _check _check_index _check_is_size _check_not_implemented
    _check_tensor_all _check_type _check_value _check_with sym_float sym_int sym_ite sym_max sym_min
    sym_not sym_sqrt sym_sum typename
"""
_LAYOUTS = "jagged sparse_bsc sparse_bsr sparse_coo sparse_csc sparse_csr"
_ELSEWHERE = {
    **dict.fromkeys(_LAYOUTS.split(), "core.devices"),
    **dict.fromkeys(_AUTOCAST.split(), "amp._switches"),
    **dict.fromkeys(_ANOMALIES.split(), "autograd.anomaly_mode"),
    **dict.fromkeys(_ASSERTIONS.split(), "_assertions"),
    **dict.fromkeys(("PyTorchFileReader", "PyTorchFileWriter"), "_absent"),
    "compile": "compiler",
    "ScriptFunction": "scripting", "ScriptModule": "scripting",
    "Event": "accelerator", "Stream": "accelerator",
    "autocast": "amp", "load_ipython_extension": "compat",
    "GradScaler": "amp", "cond": "control", "install": "compat", "load": "serialization",
    "save": "serialization", "vmap": "func", "while_loop": "control",
    **{f"{kind}Storage": "storage" for kind in _STORAGES},
}  # fmt: skip

if TYPE_CHECKING:
    from . import accelerator as accelerator
    from . import amp as amp
    from . import autograd as autograd
    from . import backends as backends
    from . import compiler as compiler
    from . import cpu as cpu
    from . import cuda as cuda
    from . import distributions as distributions
    from . import fft as fft
    from . import func as func
    from . import linalg as linalg
    from . import mps as mps
    from . import nn as nn
    from . import optim as optim
    from . import special as special
    from . import testing as testing
    from . import utils as utils
    from . import version as version
    from . import xpu as xpu
    from .amp import GradScaler as GradScaler
    from .amp import autocast as autocast
    from .amp._switches import get_autocast_dtype as get_autocast_dtype
    from .amp._switches import is_autocast_enabled as is_autocast_enabled
    from .compiler import compile as compile
    from .functions import *  # noqa: F403
else:
    globals().update(_GENERATED)

    def __getattr__(name: str) -> Any:
        if name == "torch":  # PyTorch imports itself, and some programs write `torch.torch.Tensor`
            return _importlib.import_module(__name__)
        if name == "__config__":
            return _importlib.import_module(f"{__name__}.__config__")
        if name in _ELSEWHERE:
            module = _importlib.import_module(f"{__name__}.{_ELSEWHERE[name]}")
            return globals().setdefault(name, getattr(module, name))
        paths = _importlib.import_module(f"{__name__}.compat.paths")
        return paths.resolve_attribute(__name__, name)


_ranks.announce()
