"""Every op with its rules, one file a subject. It is also `torch.ops`, as in `ops.aten.add`."""

from ..core.op import TABLE
from . import (  # noqa: F401 (each registers its ops)
    activations,
    advanced_indexing,
    arithmetic,
    comparison,
    complex_numbers,
    copies,
    creation,
    elementary,
    exchange,
    extrema,
    gradients,
    joining,
    logic,
    matmul,
    powers,
    properties,
    signs,
    slices,
    strided,
    subscripts,
    sums,
    views,
)

aten, rushlight = TABLE["aten"], TABLE["rushlight"]
