"""Nested containers, on optree. None is a leaf, and dicts keep their order, as in PyTorch."""

from __future__ import annotations

import atexit
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any

__all__ = ["tree_flatten", "tree_leaves", "tree_map", "tree_map_only", "tree_unflatten"]

_NAMESPACE = "rushlight"


@cache
def _optree() -> Any:
    import optree

    # Entered until the process exits: the setting applies to our namespace alone.
    ordering = optree.dict_insertion_ordered(True, namespace=_NAMESPACE)
    ordering.__enter__()
    atexit.register(ordering.__exit__, None, None, None)
    return optree


def tree_flatten(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> tuple[list[Any], Any]:
    """The leaves, and the structure that `tree_unflatten` puts them back into."""
    leaves, structure = _optree().tree_flatten(
        tree, is_leaf, none_is_leaf=True, namespace=_NAMESPACE
    )
    return leaves, structure


def tree_unflatten(leaves: Iterable[Any], treespec: Any) -> Any:
    return treespec.unflatten(leaves)


def tree_leaves(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_map(
    func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: Callable[[Any], bool] | None = None
) -> Any:
    """`func` of each leaf, and of the matching leaves of `rests`."""
    return _optree().tree_map(
        func, tree, *rests, is_leaf=is_leaf, none_is_leaf=True, namespace=_NAMESPACE
    )


def tree_map_only(kind: Any, func: Callable[[Any], Any], tree: Any, /) -> Any:
    """`tree_map` for the leaves that are instances of `kind`, or that satisfy it."""
    is_type = isinstance(kind, type | tuple) or not callable(kind)

    def visit(leaf: Any) -> Any:
        return func(leaf) if (isinstance(leaf, kind) if is_type else kind(leaf)) else leaf

    return tree_map(visit, tree)
