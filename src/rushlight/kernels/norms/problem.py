"""The sizes of one normalization, and the arithmetic that its forms share."""

from __future__ import annotations

from typing import Any, NamedTuple

from ...jit import maths


class Problem(NamedTuple):
    kind: str
    samples: int
    channels: int
    positions: int
    groups: int  # of channels
    channels_last: bool

    @property
    def positional(self) -> bool:
        """Whether the weight and bias run along positions."""
        return self.kind in ("layer", "rms")

    @property
    def across_samples(self) -> bool:
        return self.kind in ("batch", "given")

    @property
    def units(self) -> tuple[int, int]:
        """The shape of the statistics."""
        return 1 if self.across_samples else self.samples, self.groups

    @property
    def size(self) -> int:
        return self.samples * self.channels * self.positions


def inverse_deviation(variance: Any, eps: Any) -> Any:
    """Zero where there is no spread at all, so that such a unit normalizes to zeros."""
    spread = variance + eps
    return maths.where(spread == 0, 0.0, 1 / maths.sqrt(spread))


def gradient_terms(invstd: Any, drift: Any, mean_g: Any, mean_gd: Any) -> tuple[Any, Any]:
    """b and c in: input gradient = invstd * g + b * d + c.

    g is the output's gradient times the weight, and d is the input less its saved mean. `drift` is
    the mean of d, which is what rounding that saved mean lost.
    """
    b = -invstd * invstd * invstd * (mean_gd - drift * mean_g)
    return b, -invstd * mean_g - b * drift
