"""Refuses options that are out of range, in the words that PyTorch's messages use."""

from __future__ import annotations

from typing import Any

from ..core.tensor import Tensor

_LABELS = {"lr": "learning rate", "eps": "epsilon value"}


def check_at_least(least: int, label: str, value: Any) -> None:
    _check_single("lr" if label == "Learning rate" else label, value)
    if not value >= least:
        raise ValueError(f"{label} should be >= {least} but is: {value}")


def check_at_least_zero(**values: Any) -> None:
    for name, value in values.items():
        _check_single(name, value)
        if not value >= 0:
            raise ValueError(f"Invalid {_LABELS.get(name, f'{name} value')}: {value}")


def check_betas(betas: Any) -> None:
    check_pair("betas", betas)
    for index, beta in enumerate(betas):
        if not 0 <= beta < 1:
            raise ValueError(f"Invalid beta parameter at index {index}: {beta}")


def check_pair(name: str, pair: Any) -> None:
    if len(pair) != 2:
        raise ValueError(f"{name} must be a pair, not {pair}")
    for index, value in enumerate(pair):
        _check_single(f"{name}[{index}]", value)


def _check_single(name: str, value: Any) -> None:
    if isinstance(value, Tensor) and value.numel() != 1:
        raise ValueError(f"Tensor {name} must be 1-element, not of shape {list(value.shape)}")
