"""Loss scaling for training in low precision."""

from .grad_scaler import GradScaler

__all__ = ["GradScaler"]
