"""FlexAttention is not supported. These names exist for the libraries that import them."""

from ..._refusals import refuse

_DEFAULT_SPARSE_BLOCK_SIZE = 128

refuse(
    globals(),
    "FlexAttention",
    """
    AuxOutput AuxRequest BlockMask and_masks create_block_mask create_mask flex_attention noop_mask
    or_masks
    """,
    "Use `scaled_dot_product_attention` with an `attn_mask`.",
)
