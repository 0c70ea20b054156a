"""The ops of images and volumes. Their kernels load on first use."""

from . import (  # noqa: F401 (each registers its ops)
    convolutions,
    edges,
    grids,
    max_pooling,
    patches,
    pools,
    shuffles,
    upsampling,
)
