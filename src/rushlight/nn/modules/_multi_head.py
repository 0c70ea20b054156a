"""The multi-head attention layer. `activation` offers it, as in PyTorch."""

from __future__ import annotations

from typing import Any

from ...core.state import local
from ...core.tensor import Tensor
from .. import functional as F
from .. import init
from ..functional.multi_head import _attend_to_self
from .linear import NonDynamicallyQuantizableLinear
from .module import Module
from .utils import _empty_parameter


class MultiheadAttention(Module):
    """Attention by `num_heads` heads, each over its own share of the projected features.

    `add_bias_kv` and `add_zero_attn` each add a key and a value: learned ones, and zeros. `kdim`
    and `vdim` are the widths of keys and values, if they are not `embed_dim`.
    """

    __module__ = "rushlight.nn.modules.activation"

    def __init__(
        self,
        embed_dim: int,
        num_heads: int,
        dropout: float = 0.0,
        bias: bool = True,
        add_bias_kv: bool = False,
        add_zero_attn: bool = False,
        kdim: int | None = None,
        vdim: int | None = None,
        batch_first: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        if embed_dim <= 0 or num_heads <= 0:
            raise ValueError(
                f"embed_dim and num_heads must be greater than 0, got {embed_dim=} and {num_heads=}"
            )
        if embed_dim % num_heads:
            raise AssertionError(
                f"embed_dim must be divisible by num_heads, got {embed_dim=} and {num_heads=}"
            )
        super().__init__()
        self.embed_dim, self.num_heads, self.head_dim = embed_dim, num_heads, embed_dim // num_heads
        self.kdim, self.vdim = (embed_dim if width is None else width for width in (kdim, vdim))
        self.dropout, self.batch_first, self.add_zero_attn = dropout, batch_first, add_zero_attn
        packed = self._qkv_same_embed_dim = self.kdim == self.vdim == embed_dim

        def add(name: str, wanted: bool, *shape: int) -> None:
            self.register_parameter(
                name, _empty_parameter(shape, device, dtype) if wanted else None
            )

        add("in_proj_weight", packed, 3 * embed_dim, embed_dim)
        for role, width in zip("qkv", (embed_dim, self.kdim, self.vdim)):
            add(f"{role}_proj_weight", not packed, embed_dim, width)
        add("in_proj_bias", bias, 3 * embed_dim)
        self.out_proj = NonDynamicallyQuantizableLinear(embed_dim, embed_dim, bias, device, dtype)
        for role in "kv":
            add(f"bias_{role}", add_bias_kv, 1, 1, embed_dim)
        self._reset_parameters()

    def _reset_parameters(self) -> None:
        fills: dict[Any, tuple[Any, ...]] = {
            init.xavier_uniform_: (
                self.in_proj_weight, self.q_proj_weight, self.k_proj_weight, self.v_proj_weight,
            ),
            init.zeros_: (self.in_proj_bias, self.out_proj.bias),
            init.xavier_normal_: (self.bias_k, self.bias_v),
        }  # fmt: skip
        for fill, tensors in fills.items():
            for t in tensors:
                if t is not None:
                    fill(t)

    def _rl_is_plain(self, x: Tensor) -> bool:
        """Whether no option adds keys, and nobody expects to see the functional form called."""
        return (
            type(x) is Tensor
            and self._qkv_same_embed_dim
            and self.bias_k is self.bias_v is None
            and not (self.add_zero_attn or local.state.function_modes)
        )

    def forward(
        self,
        query: Tensor,
        key: Tensor,
        value: Tensor,
        key_padding_mask: Tensor | None = None,
        need_weights: bool = True,
        attn_mask: Tensor | None = None,
        average_attn_weights: bool = True,
        is_causal: bool = False,
    ) -> tuple[Tensor, Tensor | None]:
        """The result, and the attention weights if they are needed. True in a mask hides a key."""
        if query is key is value and not need_weights and self._rl_is_plain(query):
            # PyTorch's result lies length first in training, and so dropout draws for it that way.
            swaps = bool(self.batch_first and self.training)
            orders = bool(self.batch_first), bool(self.batch_first and not swaps)
            mixed = _attend_to_self(
                query, self.num_heads, orders, self.in_proj_weight, self.in_proj_bias,
                self.dropout if self.training else 0.0, attn_mask, key_padding_mask, is_causal,
            )  # fmt: skip
            if mixed is not None:
                out = F.linear(mixed, self.out_proj.weight, self.out_proj.bias)
                return out.transpose(0, 1) if swaps else out, None
        swaps = self.batch_first and query.ndim == key.ndim == value.ndim == 3
        if swaps:  # a tensor in several roles stays one object, to be projected in one product
            swapped = {id(t): t.transpose(0, 1) for t in (query, key, value)}
            query, key, value = (swapped[id(t)] for t in (query, key, value))
        out, weights = F.multi_head_attention_forward(
            query, key, value, self.embed_dim, self.num_heads, self.in_proj_weight,
            self.in_proj_bias, self.bias_k, self.bias_v, self.add_zero_attn, self.dropout,
            self.out_proj.weight, self.out_proj.bias, self.training, key_padding_mask, need_weights,
            attn_mask, not self._qkv_same_embed_dim, self.q_proj_weight, self.k_proj_weight,
            self.v_proj_weight, None, None, average_attn_weights, is_causal,
        )  # fmt: skip
        return out.transpose(0, 1) if swaps else out, weights
