"""The older home of `torch.compiler`'s advice, and the names that libraries take from it."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from .._refusals import refuse
from ..compiler import allow_in_graph as allow_in_graph
from ..compiler import assume_constant_result as assume_constant_result
from ..compiler import disable as disable
from ..compiler import is_compiling as is_compiling
from ..compiler import list_backends as list_backends
from ..compiler import reset as reset
from . import eval_frame as eval_frame
from . import exc as exc
from . import utils as utils
from .eval_frame import OptimizedModule as OptimizedModule

#: Programs set these, and others, as they start. Nothing reads them.
config = SimpleNamespace(
    accumulated_cache_size_limit=256,
    cache_size_limit=8,
    capture_dynamic_output_shape_ops=False,
    capture_scalar_outputs=False,
    disable=False,
    recompile_limit=8,
    suppress_errors=False,
    verbose=False,
)

disallow_in_graph = forbid_in_graph = allow_in_graph


def graph_break(msg: str = "") -> None:
    """Advise a compiler to end its graph here."""


def mark_dynamic(t: Any, index: Any = None, **options: Any) -> None:
    """Advise a compiler on whether the size of a dimension will vary."""


maybe_mark_dynamic = mark_static = mark_dynamic


def mark_static_address(t: Any, guard: bool = False) -> None:
    """Advise a compiler that a tensor's memory will not move."""


refuse(globals(), "TorchDynamo", "explain export optimize register_backend")
