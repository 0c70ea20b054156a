"""Tools that work on modules and their parameters."""

from importlib import import_module as _import_module
from typing import Any as _Any

from . import fusion as fusion
from . import parametrizations as parametrizations
from . import parametrize as parametrize
from .clip_grad import *  # noqa: F403
from .convert_parameters import *  # noqa: F403
from .fusion import fuse_conv_bn_eval as fuse_conv_bn_eval
from .fusion import fuse_conv_bn_weights as fuse_conv_bn_weights
from .fusion import fuse_linear_bn_eval as fuse_linear_bn_eval
from .fusion import fuse_linear_bn_weights as fuse_linear_bn_weights
from .init import *  # noqa: F403
from .memory_format import *  # noqa: F403
from .spectral_norm import remove_spectral_norm as remove_spectral_norm
from .spectral_norm import spectral_norm as spectral_norm
from .weight_norm import remove_weight_norm as remove_weight_norm
from .weight_norm import weight_norm as weight_norm


def __getattr__(name: str) -> _Any:
    if name in ("prune", "rnn", "stateless"):  # these load on first use
        return _import_module(f"{__name__}.{name}")
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
