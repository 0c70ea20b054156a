"""Sorts tensors into lists that the multi-tensor ops can take in one launch."""

from __future__ import annotations

from collections.abc import Sequence
from operator import attrgetter
from typing import Any

from ..core import devices, dtypes
from ..core.tensor import Tensor

Groups = dict[tuple[devices.device, dtypes.dtype], tuple[list[list[Any]], list[int]]]
_key = attrgetter("device", "_rl_dtype")


def _group_tensors_by_device_and_dtype(
    tensorlistlist: Sequence[Sequence[Tensor | None]], with_indices: bool = False
) -> Groups:
    """Split parallel lists by the device and dtype of the first list's tensors.

    Each group has its part of every list, and with `with_indices` the positions that those came
    from. The other lists may hold None, or be empty.
    """
    if not tensorlistlist or not tensorlistlist[0]:
        raise RuntimeError("Expected the first nested list of tensors to be non-empty")
    first = tensorlistlist[0]
    if any(len(tensors) not in (0, len(first)) for tensors in tensorlistlist):
        raise RuntimeError(
            "Expected each nested list of tensors to be empty or as long as the first, but got "
            f"lengths {[len(tensors) for tensors in tensorlistlist]}"
        )
    positions: dict[Any, list[int]] = {}
    for position, t in enumerate(first):
        if t is None:
            raise RuntimeError(f"Tensors of the first list must be defined, but {position} is None")
        positions.setdefault(_key(t), []).append(position)
    return {
        key: (
            [[tensors[n] for n in chosen] if tensors else [] for tensors in tensorlistlist],
            chosen if with_indices else [],
        )
        for key, chosen in positions.items()
    }


def _device_has_foreach_support(device: devices.device) -> bool:
    return device.type == "cpu"


def _has_foreach_support(tensors: Sequence[Tensor | None], device: devices.device) -> bool:
    """Whether a list could take the fast path, as far as its device and classes go."""
    return _device_has_foreach_support(device) and all(t is None or t._rl_plain for t in tensors)
