"""Users' own ops, which work under every transform and in traces. See docs/subclasses.md."""

from ._checks import opcheck
from ._definitions import (
    CustomOpDef,
    Library,
    custom_op,
    define,
    get_ctx,
    impl,
    register_autograd,
    register_fake,
    register_kernel,
    register_vmap,
)
from ._schemas import infer_schema

impl_abstract = register_fake

__all__ = [
    "CustomOpDef", "Library", "custom_op", "define", "get_ctx", "impl", "impl_abstract",
    "infer_schema", "opcheck", "register_autograd", "register_fake", "register_kernel",
    "register_vmap",
]  # fmt: skip
