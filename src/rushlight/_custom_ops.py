"""An older path to `library`, which packages still import."""

from .library import get_ctx, impl_abstract

__all__ = ["get_ctx", "impl_abstract"]
