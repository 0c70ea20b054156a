"""Every op with its rules, one file a subject. It is also `torch.ops`, as in `ops.aten.add`."""

from ..core.op import TABLE
from . import (  # noqa: F401 (each registers its ops)
    activations,
    arithmetic,
    comparison,
    copies,
    creation,
    elementary,
    exchange,
    gradients,
    joining,
    matmul,
    properties,
    slices,
    sums,
    views,
)

aten, rushlight = TABLE["aten"], TABLE["rushlight"]
