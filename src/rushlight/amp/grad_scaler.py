"""Scales the loss, so that small gradients survive a backward pass in low precision."""

from __future__ import annotations

import warnings
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import rushlight

from ..core import dtypes
from ..core.grad_mode import no_grad
from ..core.tensor import Tensor
from ..ops.loss_scaling import unscale_gradients, update_scale

if TYPE_CHECKING:
    from ..optim import Optimizer

__all__ = ["GradScaler"]


@dataclass
class _Unscaled:
    """What is known of an optimizer whose gradients were unscaled since the last `update`."""

    optimizer: Optimizer  # held, so that no other takes its id
    found_inf: Tensor | None  # None if it had no gradients
    stepped: bool = False


class GradScaler:
    """Keeps the loss scale about as large as it can be without the gradients overflowing.

    Each iteration calls `scale(loss).backward()`, `step(optimizer)` for each optimizer, and then
    `update()`. An overflow skips that optimizer's step and multiplies the scale by
    `backoff_factor`. After `growth_interval` iterations without one, it grows by `growth_factor`.

    Pass `device="cpu"`. With "cuda", as with `enabled=False`, the calls scale nothing.
    """

    def __init__(
        self,
        device: str = "cuda",
        init_scale: float = 2.0**16,
        growth_factor: float = 2.0,
        backoff_factor: float = 0.5,
        growth_interval: int = 2000,
        enabled: bool = True,
    ) -> None:
        if enabled and str(device).partition(":")[0] == "cuda":
            warnings.warn(
                "torch.cuda.amp.GradScaler is enabled, but CUDA is not available.  Disabling. "
                "Pass device='cpu' to scale gradients on the CPU.",
                stacklevel=2,
            )
            enabled = False
        if enabled and not growth_factor > 1:
            raise AssertionError(f"The growth factor must be > 1.0. Got {growth_factor}.")
        if enabled and not backoff_factor < 1:
            raise AssertionError(f"The backoff factor must be < 1.0. Got {backoff_factor}.")
        self._device, self._enabled = device, enabled
        self._growth_factor, self._backoff_factor = growth_factor, backoff_factor
        self._growth_interval = growth_interval
        # The first `scale` makes tensors of these two, so their absence shows that it was missed.
        self._init_scale, self._init_growth_tracker = init_scale, 0
        self._scale: Tensor | None = None
        self._growth_tracker: Tensor | None = None
        self._unscaled: dict[int, _Unscaled] = {}

    def scale(self, outputs: Any) -> Any:
        """Multiply a tensor, or each tensor in nested iterables, by the scale."""
        if not self._enabled:
            return outputs
        if isinstance(outputs, Tensor):
            if self._scale is None:
                self._start(self._init_scale, self._init_growth_tracker)
            return outputs * self._started("scale")[0]
        if isinstance(outputs, str) or not isinstance(outputs, Iterable):
            raise ValueError(
                f"outputs must be a Tensor or an iterable of Tensors, not {type(outputs).__name__}"
            )
        scaled = map(self.scale, outputs)
        if isinstance(outputs, list | tuple):
            return getattr(outputs, "_make", type(outputs))(scaled)
        return scaled

    def unscale_(self, optimizer: Optimizer) -> None:
        """Divide the optimizer's gradients by the scale now, say to clip them before `step`."""
        if not self._enabled:
            return
        scale, _ = self._started("unscale_")
        if record := self._unscaled.get(id(optimizer)):
            raise RuntimeError(
                "unscale_() is being called after step()."
                if record.stepped
                else "unscale_() has already been called on this optimizer since the last update()."
            )
        # Parameters may share a gradient, which must be divided once.
        grads = {
            id(grad): grad
            for group in optimizer.param_groups
            for param in group["params"]
            if (grad := param.grad) is not None
        }.values()
        if dtypes.float16 in {grad._rl_dtype for grad in grads}:
            raise ValueError(
                "Attempting to unscale FP16 gradients. The small ones would be lost again: "
                "keep the optimizer's parameters in float32."
            )
        found_inf = rushlight.zeros_like(scale)
        unscale_gradients(list(grads), found_inf, scale.double().reciprocal().float())
        self._unscaled[id(optimizer)] = _Unscaled(optimizer, found_inf if grads else None)

    def step(self, optimizer: Optimizer, *args: Any, **kwargs: Any) -> Any:
        """Unscale the gradients if need be, and if all are finite, return `optimizer.step(...)`."""
        if not self._enabled:
            return optimizer.step(*args, **kwargs)
        if "closure" in kwargs:
            raise RuntimeError("Closure use is not currently supported if GradScaler is enabled.")
        self._started("step")
        if id(optimizer) not in self._unscaled:
            self.unscale_(optimizer)
        record = self._unscaled[id(optimizer)]
        if record.stepped:
            raise RuntimeError("step() has already been called since the last update().")
        if record.found_inf is None:
            raise AssertionError(
                "No inf checks were recorded for this optimizer. None of its parameters has a "
                "gradient: call backward() on the scaled loss first."
            )
        result = None if record.found_inf else optimizer.step(*args, **kwargs)
        record.stepped = True
        return result

    @no_grad()
    def update(self, new_scale: float | Tensor | None = None) -> None:
        """End the iteration: adjust the scale to what its steps found, or set it to `new_scale`."""
        if not self._enabled:
            return
        scale, tracker = self._started("update")
        if isinstance(new_scale, Tensor):
            if new_scale.numel() != 1 or new_scale.requires_grad:
                raise AssertionError(
                    "new_scale should be a float or a 1-element tensor with requires_grad=False, "
                    f"but has shape {list(new_scale.shape)} and "
                    f"requires_grad={new_scale.requires_grad}"
                )
            scale.copy_(new_scale.reshape(()))
        elif new_scale is not None:
            scale.fill_(new_scale)
        else:
            found = [r.found_inf for r in self._unscaled.values() if r.found_inf is not None]
            if not found:
                raise AssertionError(
                    "No inf checks were recorded prior to update. Call step() or unscale_() first."
                )
            factors = self._growth_factor, self._backoff_factor
            update_scale(scale, tracker, sum(found[1:], found[0]), *factors, self._growth_interval)
        self._unscaled = {}

    def is_enabled(self) -> bool:
        """Whether this scaler scales."""
        return self._enabled

    def get_scale(self) -> float:
        """The present scale, which is 1 if scaling is disabled."""
        if not self._enabled:
            return 1.0
        return self._init_scale if self._scale is None else float(self._scale)

    def get_growth_factor(self) -> float:
        """What the scale is multiplied by when it grows."""
        return self._growth_factor

    def set_growth_factor(self, new_factor: float) -> None:
        """Set what the scale is multiplied by when it grows."""
        self._growth_factor = new_factor

    def get_backoff_factor(self) -> float:
        """What the scale is multiplied by after an overflow."""
        return self._backoff_factor

    def set_backoff_factor(self, new_factor: float) -> None:
        """Set what the scale is multiplied by after an overflow."""
        self._backoff_factor = new_factor

    def get_growth_interval(self) -> int:
        """How many iterations without an overflow make the scale grow."""
        return self._growth_interval

    def set_growth_interval(self, new_interval: int) -> None:
        """Set how many iterations without an overflow make the scale grow."""
        self._growth_interval = new_interval

    def state_dict(self) -> dict[str, Any]:
        """The scale and its settings as plain numbers, or nothing if scaling is disabled."""
        if not self._enabled:
            return {}
        return {
            "scale": self.get_scale(),
            "growth_factor": self._growth_factor,
            "backoff_factor": self._backoff_factor,
            "growth_interval": self._growth_interval,
            "_growth_tracker": self._get_growth_tracker(),
        }

    def load_state_dict(self, state_dict: dict[str, Any]) -> None:
        """Restore a `state_dict`, unless scaling is disabled."""
        if not self._enabled:
            return
        if not state_dict:
            raise RuntimeError(
                "The source state dict is empty, possibly because it was saved from a disabled "
                "instance of GradScaler."
            )
        scale, growth, backoff, interval, tracker = (state_dict[key] for key in self.state_dict())
        if self._scale is not None:
            self._start(scale, tracker)
        self._init_scale, self._init_growth_tracker = scale, tracker
        self._growth_factor, self._backoff_factor, self._growth_interval = growth, backoff, interval

    def __getstate__(self) -> dict[str, Any]:
        if self._unscaled:
            raise AssertionError(
                "A GradScaler instance may only be pickled at the beginning of an iteration, or "
                "at the end after scaler.update()."
            )
        return {
            **vars(self),
            "_init_scale": self.get_scale(),
            "_init_growth_tracker": self._get_growth_tracker(),
            "_scale": None,
            "_growth_tracker": None,
            "_unscaled": {},
        }

    def _get_growth_tracker(self) -> int:
        """How many iterations have passed since the scale last changed."""
        tracker = self._growth_tracker
        return self._init_growth_tracker if tracker is None else int(tracker)

    def _start(self, scale: float, tracker: int) -> None:
        self._scale = rushlight.full((), scale, dtype=dtypes.float32, device="cpu")
        self._growth_tracker = rushlight.full((), tracker, dtype=dtypes.int32, device="cpu")

    def _started(self, call: str) -> tuple[Tensor, Tensor]:
        if self._scale is None or self._growth_tracker is None:
            raise AssertionError(
                f"Attempted {call} but _scale is None. Call scaler.scale(loss).backward() first."
            )
        return self._scale, self._growth_tracker
