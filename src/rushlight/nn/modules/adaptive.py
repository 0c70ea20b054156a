"""A softmax for very many classes, most of them rare (Grave et al., 2017)."""

from __future__ import annotations

from collections import namedtuple
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

from ...core.tensor import Tensor
from ...ops.layers.defining import in_range
from ...ops.namespace import FUNCTIONS
from .container import ModuleList, Sequential
from .linear import Linear
from .module import Module

__all__ = ["AdaptiveLogSoftmaxWithLoss"]

_ASMoutput = namedtuple("_ASMoutput", ["output", "loss"])


def _picked(logits: Tensor, labels: Tensor) -> Tensor:
    return logits.log_softmax(1).gather(1, labels.unsqueeze(1)).squeeze(1)


class AdaptiveLogSoftmaxWithLoss(Module):
    """Classes are sorted from the commonest, and `cutoffs` divides them into a head and clusters.

    The head scores its own classes and each cluster as a whole. A cluster scores its classes from
    `div_value` times fewer features than the one before, and only where it holds the target.
    """

    def __init__(
        self,
        in_features: int,
        n_classes: int,
        cutoffs: Sequence[int],
        div_value: float = 4.0,
        head_bias: bool = False,
        device: Any = None,
        dtype: Any = None,
    ) -> None:
        super().__init__()
        self.cutoffs = [*cutoffs, n_classes]
        if len(self.cutoffs) == 1:
            raise ValueError("cutoffs should be a sequence of length larger than 0")
        if not all(a < b and b == int(b) for a, b in pairwise([0, *self.cutoffs])):
            raise ValueError(
                "cutoffs should be a sequence of unique, positive integers sorted in an increasing "
                f"order, where each value is between 1 and n_classes-1, but got {self.cutoffs[:-1]}"
            )
        self.in_features, self.n_classes = in_features, n_classes
        self.div_value, self.head_bias = div_value, head_bias
        self.shortlist_size, self.n_clusters = self.cutoffs[0], len(self.cutoffs) - 1
        self.head_size = self.shortlist_size + self.n_clusters
        self.head = Linear(in_features, self.head_size, head_bias, device, dtype)
        self.tail = ModuleList()
        for depth, (start, stop) in enumerate(pairwise(self.cutoffs), 1):
            widths = in_features, int(in_features // div_value**depth), stop - start
            layers = (Linear(a, b, False, device, dtype) for a, b in pairwise(widths))
            self.tail.append(Sequential(*layers))

    def reset_parameters(self) -> None:
        """Draw new initial values."""
        for layer in self.modules():
            if isinstance(layer, Linear):
                layer.reset_parameters()

    def forward(self, input_: Tensor, target_: Tensor) -> _ASMoutput:
        """The log-probability of each target, and minus their mean."""
        if target_.ndim > 1:
            raise RuntimeError("0D or 1D target tensor expected, multi-target not supported")
        if input_.ndim != target_.ndim + 1 or input_.shape[:-1] != target_.shape:
            raise RuntimeError(
                "Input and target should have the same size in the batch dimension, but got "
                f"{list(input_.shape)} and {list(target_.shape)}"
            )
        x, complaint = input_.reshape(-1, input_.shape[-1]), "Target values should be in range"
        labels = in_range.apply(target_.reshape(-1).long(), 0, self.n_classes - 1, complaint)
        in_head, output = labels, x.new_zeros(x.shape[0])
        for number, (start, stop) in enumerate(pairwise(self.cutoffs)):
            inside = (labels >= start) & (labels < stop)
            rows = inside.nonzero().squeeze(1)
            if rows.numel():
                in_head = in_head.masked_fill(inside, self.shortlist_size + number)
                within = _picked(self.tail[number](x[rows]), labels[rows] - start)
                output = output.index_copy(0, rows, within.to(output.dtype))
        output = output + _picked(self.head(x), in_head)
        return _ASMoutput(output.view(target_.shape), -output.mean())

    def _rl_all_classes(self, input: Tensor, head_logits: Tensor) -> Tensor:
        own, *clusters = head_logits.log_softmax(-1).split(
            [self.shortlist_size, *[1] * self.n_clusters], -1
        )
        rest = [tail(input).log_softmax(-1) + whole for tail, whole in zip(self.tail, clusters)]
        return FUNCTIONS["cat"]([own, *rest], -1)

    def log_prob(self, input: Tensor) -> Tensor:
        """The log-probability of every class."""
        return self._rl_all_classes(input, self.head(input))

    def predict(self, input: Tensor) -> Tensor:
        """The likeliest class. Clusters are scored only for samples where one of them leads."""
        logits = self.head(input)
        best = logits.argmax(-1)
        rare = best >= self.shortlist_size
        if rare.any():
            best[rare] = self._rl_all_classes(input[rare], logits[rare]).argmax(-1)
        return best
