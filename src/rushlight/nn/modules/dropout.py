"""Dropout as a layer."""

from __future__ import annotations

from ...core.tensor import Tensor
from .. import functional as F
from ..functional.activations import check_dropout_probability
from .module import Module
from .utils import _settings

__all__ = ["Dropout"]


class Dropout(Module):
    """In training, zeroes each element with probability `p` and scales up the rest."""

    def __init__(self, p: float = 0.5, inplace: bool = False) -> None:
        super().__init__()
        check_dropout_probability(p)
        self.p, self.inplace = p, inplace

    def forward(self, input: Tensor) -> Tensor:
        return F.dropout(input, self.p, self.training, self.inplace)

    def extra_repr(self) -> str:
        return _settings(self, "p", "inplace")
