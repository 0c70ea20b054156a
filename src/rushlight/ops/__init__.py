"""Every op with its rules, one file a subject. It is also `torch.ops`, as in `ops.aten.add`."""

import importlib as _importlib
from importlib.machinery import PathFinder as _PathFinder
from typing import Any

from ..core.op import TABLE
from . import (  # noqa: F401 (each registers its ops)
    activations,
    advanced_indexing,
    aliasing,
    arithmetic,
    attention,
    comparison,
    complex_numbers,
    constants,
    convolution,
    copies,
    creation,
    cross_entropy,
    division,
    dlpack,
    dropout,
    elementary,
    exchange,
    extrema,
    gathering,
    gradients,
    joining,
    legacy,
    likelihood,
    linear,
    logic,
    lookups,
    matmul,
    norms,
    observed_norms,
    padding,
    peaks,
    pickling,
    pooling,
    powers,
    printing,
    properties,
    protocols,
    random_factories,
    rearranging,
    rejection,
    resizing,
    rounding,
    sampling,
    sharing,
    signs,
    slices,
    softmax,
    sorting,
    special,
    strided,
    subscripts,
    sums,
    totals,
    variance,
    vector_norms,
    views,
    weight_norm,
)

# isort: split
from . import arrays, layers, linear_algebra, mathematical, spatial  # noqa: F401

# isort: split
# These build on the ops above.
from . import foreach, foreach_reductions, loss_scaling, recipes  # noqa: F401
from .extensions import load_library as load_library

loaded_libraries: set[str] = set()
aten, rushlight = TABLE["aten"], TABLE["rushlight"]


def __getattr__(name: str) -> Any:
    """Any other namespace, which a user may be about to define ops in."""
    if name == "higher_order":
        return _importlib.import_module("..control", __name__).OPERATORS
    # `from . import x` asks here first, for a file that is not loaded yet.
    if name.startswith("__") or (name not in TABLE and _PathFinder.find_spec(name, __path__)):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return TABLE[name]
