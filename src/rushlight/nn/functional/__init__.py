"""The functions that layers are made of. They hold no state."""

from ...ops.namespace import publish_module as _publish_module
from .activations import *  # noqa: F403
from .attention import *  # noqa: F403
from .convolutions import *  # noqa: F403
from .distances import *  # noqa: F403
from .dropouts import *  # noqa: F403
from .likelihood_losses import *  # noqa: F403
from .linear_maps import *  # noqa: F403
from .losses import *  # noqa: F403
from .margin_losses import *  # noqa: F403
from .multi_head import *  # noqa: F403
from .multi_head import _canonical_mask, _none_or_dtype  # noqa: F401
from .normalization import *  # noqa: F403
from .padding import *  # noqa: F403
from .pooling import *  # noqa: F403
from .vision import *  # noqa: F403

# PyTorch has these in C++, and so shows `__torch_function__` their arguments as they were given.
_NATIVE = (
    "adaptive_avg_pool1d avg_pool1d avg_pool2d avg_pool3d bilinear celu_ channel_shuffle "
    "conv_transpose1d conv_transpose2d conv_transpose3d cosine_similarity elu_ gelu hardshrink "
    "hardtanh_ leaky_relu_ linear logsigmoid one_hot pairwise_distance pdist pixel_shuffle "
    "pixel_unshuffle prelu rrelu_ scaled_dot_product_attention selu_ softplus softshrink threshold_"
)
_publish_module(__name__, _NATIVE.split())
