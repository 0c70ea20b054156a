"""Finds the forward op whose backward fails, or first gives NaN."""

from __future__ import annotations

import warnings
from typing import Any

from ..core import anomalies

__all__ = ["detect_anomaly", "set_detect_anomaly"]


def is_anomaly_enabled() -> bool:
    """Whether anomaly detection is on."""
    return bool(anomalies.WATCHING)


def is_anomaly_check_nan_enabled() -> bool:
    """Whether anomaly detection, when on, refuses NaN gradients."""
    return anomalies.Settings.check_nan


def set_anomaly_enabled(enabled: bool, check_nan: bool = True) -> None:
    """Switch anomaly detection, for all threads."""
    if not (isinstance(enabled, bool) and isinstance(check_nan, bool)):
        raise TypeError(f"set_anomaly_enabled takes bools, not {enabled!r} and {check_nan!r}")
    anomalies.switch(enabled, check_nan)


class set_detect_anomaly:
    """Switch anomaly detection: at once, and until the end of the block if used with `with`."""

    def __init__(self, mode: bool, check_nan: bool = True) -> None:
        self._before = is_anomaly_enabled(), is_anomaly_check_nan_enabled()
        set_anomaly_enabled(mode, check_nan)

    def __enter__(self) -> None:
        pass

    def __exit__(self, *_: Any) -> None:
        set_anomaly_enabled(*self._before)


class detect_anomaly:
    """In this block, a backward pass that fails shows the forward call that it failed for.

    With `check_nan`, a gradient that holds NaN is a failure.
    """

    def __init__(self, check_nan: bool = True) -> None:
        self.check_nan = check_nan
        self._outer: list[set_detect_anomaly] = []
        warnings.warn(
            "Anomaly Detection has been enabled. It slows every op, so use it only to debug.",
            stacklevel=2,
        )

    def __enter__(self) -> None:
        self._outer.append(set_detect_anomaly(True, self.check_nan))

    def __exit__(self, *_: Any) -> None:
        self._outer.pop().__exit__()
