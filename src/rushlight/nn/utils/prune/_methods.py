"""The usual methods of pruning. The package's functions of like names describe them."""

from __future__ import annotations

from numbers import Integral, Real
from typing import Any

from ....core.geometry import wrap_dim
from ....core.tensor import Tensor
from ....ops.namespace import FUNCTIONS
from ._base import BasePruningMethod


class Identity(BasePruningMethod):
    """Prunes nothing."""

    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        return default_mask


class CustomFromMask(BasePruningMethod):
    """Prunes wherever `mask` is zero."""

    PRUNING_TYPE = "global"

    def __init__(self, mask: Tensor) -> None:
        self.mask = mask

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        if self.mask.shape != default_mask.shape:
            raise AssertionError(
                f"a mask of shape {list(self.mask.shape)} cannot prune a tensor of shape "
                f"{list(default_mask.shape)}"
            )
        return default_mask * self.mask.to(default_mask.dtype)


class _ByAmount(BasePruningMethod):
    def __init__(self, amount: float) -> None:
        if not isinstance(amount, Real):
            raise TypeError(f"Invalid type for amount: {amount}. Must be int or float.")
        if not (amount >= 0 and (isinstance(amount, Integral) or amount <= 1)):
            raise ValueError(
                f"amount={amount} should either be a float in the range [0, 1] or a non-negative "
                "integer"
            )
        self.amount: Any = amount

    def _rl_count(self, total: int) -> int:
        count = (
            int(self.amount) if isinstance(self.amount, Integral) else round(self.amount * total)
        )
        if count > total:
            raise ValueError(
                f"amount={count} should be smaller than the number of parameters to prune={total}"
            )
        return count


class _Unstructured(_ByAmount):
    PRUNING_TYPE = "unstructured"

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        count, mask = self._rl_count(t.numel()), default_mask.flatten().clone()
        if count:
            mask[self._rl_worth(t.detach()).flatten().topk(count, largest=False).indices] = 0
        return mask.view(default_mask.shape)

    def _rl_worth(self, t: Tensor) -> Tensor:
        return t.abs()


class L1Unstructured(_Unstructured):
    """Prunes the elements nearest to zero."""


class RandomUnstructured(_Unstructured):
    """Prunes elements at random."""

    def _rl_worth(self, t: Tensor) -> Tensor:
        return -FUNCTIONS["rand_like"](t)


class _Structured(_ByAmount):
    PRUNING_TYPE = "structured"

    def __init__(self, amount: float, dim: int = -1) -> None:
        super().__init__(amount)
        self.dim = dim

    def compute_mask(self, t: Tensor, default_mask: Tensor) -> Tensor:
        if t.ndim < 2:
            raise ValueError(
                "Structured pruning can only be applied to multidimensional tensors. Found tensor "
                f"of shape {list(t.shape)}"
            )
        dim = wrap_dim(self.dim, t.ndim)
        count = self._rl_count(t.shape[dim])
        if not count:
            return default_mask
        weakest = self._rl_worth(t.detach(), dim).topk(count, largest=False).indices
        return default_mask.index_fill(dim, weakest, 0)

    def _rl_worth(self, t: Tensor, dim: int) -> Tensor:
        return FUNCTIONS["rand"](t.shape[dim], device=t.device)


class RandomStructured(_Structured):
    """Prunes slices along `dim` at random."""


class LnStructured(_Structured):
    """Prunes the slices along `dim` that have the least `n`-norm."""

    def __init__(self, amount: float, n: Any, dim: int = -1) -> None:
        super().__init__(amount, dim)
        self.n = n

    def _rl_worth(self, t: Tensor, dim: int) -> Tensor:
        return t.norm(self.n, [other for other in range(t.ndim) if other != dim])
