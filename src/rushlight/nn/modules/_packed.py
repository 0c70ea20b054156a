"""The class of packed sequences. `nn.utils.rnn` offers it, with the functions that make one."""

from __future__ import annotations

from collections import namedtuple
from itertools import pairwise
from typing import Any, Self

from ...core.tensor import Tensor


def invert_permutation(permutation: Tensor | None) -> Tensor | None:
    """The order that undoes `permutation`."""
    return None if permutation is None else permutation.argsort()


class PackedSequence(
    namedtuple("PackedSequence", ["data", "batch_sizes", "sorted_indices", "unsorted_indices"])
):
    """Sequences of several lengths, longest first, with no padding.

    `data` holds the first item of each, then the second of each that has one, and so on.
    `batch_sizes` counts them at each step. The indices map to and from the caller's order.
    """

    __slots__ = ()
    __module__ = "rushlight.nn.utils.rnn"

    def __new__(
        cls,
        data: Any,
        batch_sizes: Tensor | None = None,
        sorted_indices: Tensor | None = None,
        unsorted_indices: Tensor | None = None,
    ) -> Self:
        if batch_sizes is None:  # code that rebuilds any tuple passes all the fields as one
            fields = tuple(data) if not isinstance(data, Tensor) else ()
            if len(fields) < 2 or fields[1] is None:
                raise AssertionError("PackedSequence needs both data and batch_sizes")
            return cls(*fields)
        if unsorted_indices is None:
            unsorted_indices = invert_permutation(sorted_indices)
        return super().__new__(cls, data, batch_sizes, sorted_indices, unsorted_indices)

    def _rl_sizes(self) -> list[int]:
        """`batch_sizes`, checked against the data."""
        sizes = self.batch_sizes.tolist()
        shrinking = sizes and sizes[-1] > 0 and all(a >= b for a, b in pairwise(sizes))
        if not shrinking or sum(sizes) != self.data.shape[0]:
            raise RuntimeError(
                "a PackedSequence's batch_sizes must be positive, never grow, and add up to its "
                f"{self.data.shape[0]} items, but they are {sizes}"
            )
        return sizes

    def to(self, *args: Any, **kwargs: Any) -> Self:
        """The same sequences, with `data.to(...)`."""
        data = self.data.to(*args, **kwargs)
        if data is self.data:
            return self
        orders = (t if t is None else t.to(data.device) for t in self[2:])
        return type(self)(data, self.batch_sizes, *orders)

    @property
    def is_cuda(self) -> bool:
        """False: there is no CUDA device."""
        return self.data.is_cuda

    def is_pinned(self) -> bool:
        """Whether `data` is pinned."""
        return self.data.is_pinned()


def _add_conversion(name: str) -> None:
    def convert(self: PackedSequence, *args: Any, **kwargs: Any) -> PackedSequence:
        return self._replace(data=getattr(self.data, name)(*args, **kwargs))

    convert.__name__, convert.__doc__ = name, f"The same sequences, with `data.{name}()`."
    setattr(PackedSequence, name, convert)


for _name in "byte char cpu cuda double float half int long pin_memory short".split():  # noqa: SIM905
    _add_conversion(_name)
