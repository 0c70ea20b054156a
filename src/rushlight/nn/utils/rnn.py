"""Sequences of several lengths: as a list, padded to one length, or packed."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import Any

from ...core import dtypes
from ...core.tensor import Tensor
from ...ops.layers.defining import positions
from ...ops.namespace import FUNCTIONS
from ..modules._packed import PackedSequence, invert_permutation

__all__ = [
    "PackedSequence", "invert_permutation", "pack_padded_sequence", "pack_sequence",
    "pad_packed_sequence", "pad_sequence", "unpack_sequence", "unpad_sequence",
]  # fmt: skip


def _checked_lengths(lengths: Tensor, steps: int, batch: int) -> list[int]:
    if lengths.ndim != 1:
        raise RuntimeError(
            f"'lengths' argument should be a 1D CPU int64 tensor, but got {lengths.ndim}D"
        )
    listed = lengths.tolist()
    if len(listed) != batch:
        raise RuntimeError(
            f"Expected `len(lengths)` to be equal to batch_size, but got {len(listed)} "
            f"(batch_size={batch})"
        )
    if min(listed) <= 0:
        raise RuntimeError(
            f"Length of all samples has to be greater than 0, but one of them is {min(listed)}"
        )
    if max(listed) > steps:
        raise RuntimeError(f"a length of {max(listed)} is more than the input's {steps} steps")
    return listed


def pack_padded_sequence(
    input: Tensor,
    lengths: Tensor | Sequence[int],
    batch_first: bool = False,
    enforce_sorted: bool = True,
) -> PackedSequence:
    """Pack (steps, batch, ...). Unless `enforce_sorted` is False, the longest must come first."""
    if input.numel() == 0 or input.ndim < 2:
        raise RuntimeError(f"Cannot pack empty tensors, or a shape such as {list(input.shape)}.")
    input = input.transpose(0, 1) if batch_first else input
    counts = FUNCTIONS["as_tensor"](lengths, device="cpu").long()
    listed, order = _checked_lengths(counts, *input.shape[:2]), None
    if not enforce_sorted:
        counts, order = counts.sort(descending=True, stable=True)
    elif any(a < b for a, b in pairwise(listed)):
        raise RuntimeError(
            "`lengths` array must be sorted in decreasing order when `enforce_sorted` is True. "
            "Pass `enforce_sorted=False` to have the sequences sorted for you."
        )
    present = positions(counts, max(listed)).unsqueeze(1) < counts
    steps, ranks = present.nonzero().unbind(1)
    data = input[steps, ranks if order is None else order[ranks]]
    return PackedSequence(data, present.sum(1), order if order is None else order.to(input.device))


def pad_packed_sequence(
    sequence: PackedSequence,
    batch_first: bool = False,
    padding_value: float = 0.0,
    total_length: int | None = None,
) -> tuple[Tensor, Tensor]:
    """The sequences padded to one length, in their first order, and the length of each."""
    sizes, data = sequence._rl_sizes(), sequence.data
    if total_length is None:
        total_length = len(sizes)
    elif total_length < len(sizes):
        raise ValueError(
            "Expected total_length to be at least the length of the longest sequence in input, "
            f"but got total_length={total_length} and max sequence length being {len(sizes)}"
        )
    present = positions(sequence.batch_sizes, sizes[0]) < sequence.batch_sizes.unsqueeze(1)
    (steps, members), lengths = present.nonzero().unbind(1), present.sum(0)
    if sequence.unsorted_indices is not None:
        order = sequence.unsorted_indices.cpu()
        members, lengths = order.argsort()[members], lengths[order]
    shape, places = (total_length, sizes[0]), (steps, members)
    if batch_first:
        shape, places = shape[::-1], places[::-1]
    padded = data.new_full((*shape, *data.shape[1:]), padding_value)
    return padded.index_put(places, data), lengths


def pad_sequence(
    sequences: Iterable[Tensor],
    batch_first: bool = False,
    padding_value: float = 0.0,
    padding_side: str = "right",
) -> Tensor:
    """Stack tensors whose first sizes differ, by padding them on the "left" or the "right"."""
    if not isinstance(sequences, Iterable):
        raise RuntimeError(
            f"pad_sequence: Expected iterable for input sequences, but got {type(sequences)}"
        )
    listed: Any = list(sequences)
    if not listed:
        raise RuntimeError("pad_sequence: received an empty list of sequences")
    if not all(isinstance(t, Tensor) for t in listed):
        raise TypeError("pad_sequence(): every sequence must be a Tensor")
    if padding_side not in ("left", "right"):
        raise RuntimeError(
            f"Expected padding_side to be one of left or right, but got {padding_side}."
        )
    first, longest = listed[0], max(t.size(0) for t in listed)
    filler = first.new_full((), padding_value).expand(longest, *first.shape[1:])
    pieces: list[Tensor] = []
    for t in listed:
        pair = t.to(first.dtype), filler[t.shape[0] :]
        pieces += pair if padding_side == "right" else pair[::-1]
    padded = FUNCTIONS["cat"](pieces).unflatten(0, (len(listed), longest))
    return padded if batch_first else padded.transpose(0, 1).contiguous()


def unpad_sequence(
    padded_sequences: Tensor, lengths: Tensor, batch_first: bool = False
) -> list[Tensor]:
    """Each sequence of a padded batch, cut to its length."""
    rows = padded_sequences.unbind(0 if batch_first else 1)
    counts = FUNCTIONS["as_tensor"](lengths).tolist()
    return [row[: max(count, 0)].clone() for row, count in zip(rows, counts, strict=True)]


def pack_sequence(sequences: Sequence[Tensor], enforce_sorted: bool = True) -> PackedSequence:
    """Pack a list of tensors whose first sizes differ."""
    lengths = FUNCTIONS["tensor"]([t.size(0) for t in sequences], dtype=dtypes.int64, device="cpu")
    return pack_padded_sequence(pad_sequence(sequences, True), lengths, True, enforce_sorted)


def unpack_sequence(packed_sequences: PackedSequence) -> list[Tensor]:
    """The list of sequences that were packed."""
    return unpad_sequence(*pad_packed_sequence(packed_sequences, True), True)
