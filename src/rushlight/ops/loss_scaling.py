"""The two ops behind `amp.GradScaler`."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence

from ..core import dtypes
from ..core.grad_mode import no_grad
from ..core.tensor import Tensor
from .checks import check_tensor
from .foreach_reductions import largest_magnitudes
from .namespace import FUNCTIONS, function

_UNSCALE, _UPDATE = "_amp_foreach_non_finite_check_and_unscale_", "_amp_update_scale_"


def _check_number(op: str, name: str, given: object, dtype: dtypes.dtype = dtypes.float32) -> None:
    given = check_tensor(op, given, name)
    if given.numel() != 1:
        raise RuntimeError(f"{op}: {name} must be a 1-element tensor. Got {list(given.shape)}.")
    if given.dtype is not dtype:
        kind = "a float" if dtype is dtypes.float32 else "an int"
        raise RuntimeError(f"{op}: {name} must be {kind} tensor. Got {given.dtype}, not {dtype}.")


@function(_UNSCALE)
def unscale_gradients(self: Sequence[Tensor], found_inf: Tensor, inv_scale: Tensor) -> None:
    """Multiply each tensor by `inv_scale`, and set `found_inf` to 1 if any is not then finite."""
    _check_number(_UNSCALE, "found_inf", found_inf)
    _check_number(_UNSCALE, "inv_scale", inv_scale)
    if not isinstance(self, list | tuple) or not all(isinstance(grad, Tensor) for grad in self):
        raise TypeError(f"{_UNSCALE}(): argument 'self' must be a list or tuple of Tensors")
    by_dtype: dict[dtypes.dtype, list[Tensor]] = defaultdict(list)
    for grad in self:
        by_dtype[grad._rl_dtype].append(grad)
    for dtype in by_dtype:
        if not (dtype.is_floating_point or dtype.is_complex):
            raise NotImplementedError(f"{_UNSCALE} is not implemented for {dtype}")
    with no_grad():
        for grads in by_dtype.values():
            FUNCTIONS["_foreach_mul_"](grads, inv_scale.reshape(()))
            # Looking afterwards also catches what a scale below 1 makes overflow.
            found_inf.masked_fill_(~largest_magnitudes(grads).isfinite().all(), 1.0)


@function(_UPDATE)
def update_scale(
    self: Tensor,
    growth_tracker: Tensor,
    found_inf: Tensor,
    scale_growth_factor: float,
    scale_backoff_factor: float,
    growth_interval: int,
) -> Tensor:
    """Shrink the scale `self` if `found_inf`, or grow it after `growth_interval` calls without.

    `growth_tracker` counts those calls. The scale never grows to infinity.
    """
    _check_number(_UPDATE, "current_scale", self)
    _check_number(_UPDATE, "growth_tracker", growth_tracker, dtypes.int32)
    _check_number(_UPDATE, "found_inf", found_inf)
    with no_grad():
        scale, clean = self.reshape(()), found_inf.reshape(()) == 0
        streak = growth_tracker.reshape(()) + 1
        # Not `==`, which a streak would never meet once the interval is set below it.
        due = streak >= growth_interval
        grown = (scale.double() * scale_growth_factor).float()
        shrunk = (scale.double() * scale_backoff_factor).float()
        self.copy_(grown.where(due & grown.isfinite(), scale).where(clean, shrunk))
        growth_tracker.copy_(streak.where(clean & ~due, 0))
    return self
