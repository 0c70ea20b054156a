"""`functionalize`: the same function without writes, or without writes and views."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from ..levels import enters_dims
from .mutations import WithoutWrites
from .views import WithoutViews


def functionalize(func: Callable[..., Any], *, remove: str = "mutations") -> Callable[..., Any]:
    """`func` without in-place ops, but for a last `copy_` to each outside tensor that it changed.

    With `remove="mutations_and_views"`, each view becomes an op that copies, such as `view_copy`.
    """
    if remove not in ("mutations", "mutations_and_views"):
        raise RuntimeError(
            f"functionalize: remove must be 'mutations' or 'mutations_and_views', not {remove!r}"
        )
    pure = WithoutWrites.transformed(func)
    if remove == "mutations_and_views":
        pure = WithoutViews.transformed(pure)
    return functools.wraps(func)(enters_dims(pure))
