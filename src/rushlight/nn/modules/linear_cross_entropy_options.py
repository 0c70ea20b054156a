"""How `linear_cross_entropy` divides its batch."""

from __future__ import annotations

from dataclasses import dataclass

from ...core import dtypes

__all__ = ["LinearCrossEntropyOptions"]

_POLICIES = ("auto", "accurate", "balanced", "compact")
_CHUNK_LOGITS = 1 << 22  # 16 MiB in float32: enough rows for a product to run at full speed


@dataclass(frozen=True)
class LinearCrossEntropyOptions:
    """Asks for the logits to be made `batch_chunk_size` rows at a time, to save memory.

    Without that size, `chunking_method="aspect_ratio:n"` makes a chunk of logits an nth of the size
    of the input, "auto" bounds it by a fixed size, and None leaves the batch whole. Chunks are
    computed in float32 at least, or in `acc_dtype` if that is wider, which meets every
    `acc_policy`. The graph may always be retained.
    """

    allow_retain_graph: bool = False
    batch_chunk_size: int | None = None
    chunking_method: str | None = "auto"
    acc_policy: str = "auto"
    acc_dtype: dtypes.dtype | None = None

    def __post_init__(self) -> None:
        size, dtype = self.batch_chunk_size, self.acc_dtype
        if self.acc_policy not in _POLICIES:
            raise ValueError(f"invalid acc_policy: {self.acc_policy!r}. Use one of {_POLICIES}.")
        if self.chunking_method not in (None, "auto") and not self._rl_divisor():
            raise ValueError(f"invalid chunking_method: {self.chunking_method!r}")
        if size is not None and not (isinstance(size, int) and size > 0):
            raise ValueError(f"batch_chunk_size must be positive int or None, got {size!r}")
        if dtype not in (None, dtypes.float16, dtypes.bfloat16, dtypes.float32, dtypes.float64):
            raise ValueError(f"acc_dtype must be one of the floating dtypes or None, got {dtype!r}")

    def _rl_divisor(self) -> int:
        """The n of "aspect_ratio:n", or 0 for any other method."""
        if self.chunking_method == "aspect_ratio":
            return 1
        name, _, number = str(self.chunking_method).partition(":")
        return int(number) if name == "aspect_ratio" and number.isdecimal() else 0

    def _rl_chunk_size(self, batch: int, features: int, classes: int) -> int:
        if self.batch_chunk_size or self.chunking_method is None:
            return self.batch_chunk_size or max(batch, 1)
        divisor = self._rl_divisor()
        logits = batch * features // divisor if divisor else _CHUNK_LOGITS
        return max(logits // max(classes, 1), 1)
