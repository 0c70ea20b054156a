"""The top-level functions of the files that load on first use."""

from __future__ import annotations

from typing import Any

from ...core.tensor import Tensor
from ..namespace import function
from .embedding import warn_of_dense_gradient


@function()
def ctc_loss(
    log_probs: Tensor,
    targets: Tensor,
    input_lengths: Any,
    target_lengths: Any,
    blank: int = 0,
    reduction: int = 1,
    zero_infinity: bool = False,
) -> Tensor:
    """`nn.functional.ctc_loss`, with `reduction` as 0 (none), 1 (mean) or 2 (sum)."""
    from . import alignment

    lengths = input_lengths, target_lengths
    return alignment.ctc_loss(log_probs, targets, *lengths, blank, reduction, zero_infinity)


@function()
def embedding_bag(
    weight: Tensor,
    indices: Tensor,
    offsets: Tensor,
    scale_grad_by_freq: bool = False,
    mode: int = 0,
    sparse: bool = False,
    per_sample_weights: Tensor | None = None,
    include_last_offset: bool = False,
    padding_idx: int | None = None,
) -> tuple[Tensor, ...]:
    """Each bag's sum (mode 0), mean (1) or maximum (2); each index's bag; sizes; winning rows."""
    from . import bags

    if sparse:
        warn_of_dense_gradient("embedding_bag", weight)
    options = scale_grad_by_freq, mode, per_sample_weights, include_last_offset, padding_idx
    pooled, details = bags.embedding_bag(weight, indices, offsets, *options)
    return pooled, *details()


def _publish_recurrence(mode: str) -> None:
    def cell(
        input: Tensor,
        hx: Any,
        w_ih: Tensor,
        w_hh: Tensor,
        b_ih: Tensor | None = None,
        b_hh: Tensor | None = None,
    ) -> Any:
        """One step of a recurrent layer: the next state."""
        from . import recurrence

        return recurrence.cell(mode, input, hx, w_ih, w_hh, b_ih, b_hh)

    def layers(input: Tensor, *args: Any) -> tuple[Tensor, ...]:
        """Recurrent layers, given their parameters in one list: the outputs and final states."""
        from . import recurrence

        return recurrence.from_flat_weights(mode, input, *args)

    function(f"{mode.lower()}_cell")(cell)
    function(mode.lower())(layers)


for _mode in ("RNN_TANH", "RNN_RELU", "GRU", "LSTM"):
    _publish_recurrence(_mode)
