"""How tensors are pickled for other processes."""

from multiprocessing.reduction import ForkingPickler

from ..core.handover import reduce_storage, reduce_tensor

__all__ = ["ForkingPickler", "reduce_storage", "reduce_tensor"]
