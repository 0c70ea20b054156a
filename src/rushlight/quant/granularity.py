"""Which elements of a matrix share a scale."""

from __future__ import annotations

from dataclasses import dataclass

__all__ = ["Granularity", "PerAxis", "PerGroup", "PerRow", "PerTensor", "PerToken"]


@dataclass(frozen=True)
class Granularity:
    """The base of the others."""


@dataclass(frozen=True)
class PerTensor(Granularity):
    """One scale for everything."""


@dataclass(frozen=True)
class PerRow(Granularity):
    """One scale along the whole of `dim`, which must be the last."""

    dim: int = -1


@dataclass(frozen=True)
class PerAxis(Granularity):
    """One scale for each position of `axis`, which must be the first: the same as `PerRow()`."""

    axis: int


@dataclass(frozen=True)
class PerToken(Granularity):
    """The same as `PerRow()`."""


@dataclass(frozen=True)
class PerGroup(Granularity):
    """One scale for each `group_size` neighbours in a row."""

    group_size: int


_ROWS = (PerRow(), PerRow(1), PerAxis(0), PerAxis(-2), PerToken())


def _check(granularity: object) -> None:
    if isinstance(granularity, PerGroup):
        size = granularity.group_size
        if type(size) is not int or size < 1:
            raise ValueError(f"group_size must be a positive integer, not {size!r}")
    elif granularity not in (PerTensor(), *_ROWS):
        raise ValueError(
            f"granularity must be PerRow(), PerTensor() or PerGroup(size), not {granularity!r}"
        )


def _scale_shape(granularity: Granularity, rows: int, columns: int) -> tuple[int, int]:
    _check(granularity)
    if not isinstance(granularity, PerGroup):
        return rows if granularity in _ROWS else 1, 1
    if columns % granularity.group_size:
        raise ValueError(
            f"group_size {granularity.group_size} does not divide a row of {columns} weights"
        )
    return rows, max(columns // granularity.group_size, 1)
