"""The ops, besides those with plans, whose hot calls are replayed. See Note [Replay].

The layers of most models come to these, and their rules read nothing but layouts and arguments.
"""

from ..core.op import TABLE
from ..core.plans import keep_recipes

_ATEN = (
    "addmm", "bmm", "embedding", "gather", "index_select", "mm", "_softmax", "_log_softmax",
    "_softmax_backward_data", "_log_softmax_backward_data", "convolution_backward", "avg_pool2d",
    "avg_pool2d_backward", "_adaptive_avg_pool2d", "_adaptive_avg_pool2d_backward",
    "max_pool2d_with_indices", "max_pool2d_with_indices_backward",
)  # fmt: skip
_OURS = (
    "affine", "affine_activation", "affine_backward", "normalize", "normalize_backward",
    "class_loss", "class_loss_backward", "scale_kept", "tiled_attention",
    "tiled_attention_backward", "packed_attention", "packed_attention_backward",
)  # fmt: skip

for _space, _names in (("aten", _ATEN), ("rushlight", _OURS)):
    for _name in _names:
        keep_recipes(getattr(TABLE[_space], _name).default)
