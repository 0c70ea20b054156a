"""Transforms of functions, which nest in any order."""

from ..transforms.batching import vmap
from ..transforms.differentiate import grad, grad_and_value, jvp, vjp
from ..transforms.functionalize import functionalize
from ..transforms.jacobians import hessian, jacfwd, jacrev, linearize
from ._modules import functional_call, replace_all_batch_norm_modules_, stack_module_state

__all__ = [
    "functional_call", "functionalize", "grad", "grad_and_value", "hessian", "jacfwd", "jacrev",
    "jvp", "linearize", "replace_all_batch_norm_modules_", "stack_module_state", "vjp", "vmap",
]  # fmt: skip
