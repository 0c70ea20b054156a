"""The names under which libraries find PyTorch's codes for a loss's `reduction`."""

from __future__ import annotations

from .functional.losses import chosen_reduction, reduction_code


def get_enum(reduction: str) -> int:
    return reduction_code(reduction)


def legacy_get_string(size_average: bool | None, reduce: bool | None) -> str:
    return chosen_reduction(size_average, reduce, "mean")


def legacy_get_enum(size_average: bool | None, reduce: bool | None) -> int:
    return reduction_code("mean", size_average, reduce)
