"""The rarer ops that build, rearrange, index, search and summarize tensors."""

from . import (  # noqa: F401 (each registers its ops)
    copying,
    differences,
    grids,
    histograms,
    placing,
    ranks,
    scans,
    searching,
    spacing,
    stacking,
    summaries,
)
