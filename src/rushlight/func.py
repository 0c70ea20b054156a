"""Transforms of functions, which nest in any order."""

from .transforms.batching import vmap
from .transforms.differentiate import grad, grad_and_value, jvp, vjp
from .transforms.functionalize import functionalize

__all__ = ["functionalize", "grad", "grad_and_value", "jvp", "vjp", "vmap"]
