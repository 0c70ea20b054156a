"""Every op with its rules, one file a subject. It is also `torch.ops`, as in `ops.aten.add`."""

from ..core.op import TABLE
from . import (  # noqa: F401 (each registers its ops)
    activations,
    advanced_indexing,
    aliasing,
    arithmetic,
    comparison,
    complex_numbers,
    constants,
    copies,
    creation,
    elementary,
    exchange,
    extrema,
    gradients,
    joining,
    legacy,
    logic,
    matmul,
    pickling,
    powers,
    properties,
    protocols,
    signs,
    slices,
    strided,
    subscripts,
    sums,
    views,
)

aten, rushlight = TABLE["aten"], TABLE["rushlight"]
