"""The switches for recording history."""

from ..core.grad_mode import _GradMode, enable_grad, inference_mode, no_grad, set_grad_enabled
from ..core.state import State

__all__ = [
    "enable_grad",
    "inference_mode",
    "no_grad",
    "set_grad_enabled",
    "set_multithreading_enabled",
]


class set_multithreading_enabled(_GradMode):
    """Allow or forbid a backward pass to use other threads. It runs on its caller's regardless."""

    def __init__(self, mode: bool) -> None:
        self.mode = mode

    def _apply(self, state: State) -> None:
        pass
