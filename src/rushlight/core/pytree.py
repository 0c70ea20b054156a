"""Nested containers, on optree. None is a leaf, and dicts keep their order, as in PyTorch."""

from __future__ import annotations

import atexit
from collections.abc import Callable
from functools import cache
from typing import Any

_NAMESPACE = "rushlight"


@cache
def _optree() -> Any:
    import optree

    # Entered until the process exits: the setting applies to our namespace alone.
    ordering = optree.dict_insertion_ordered(True, namespace=_NAMESPACE)
    ordering.__enter__()
    atexit.register(ordering.__exit__, None, None, None)
    return optree


def register(cls: type, flatten: Callable[..., Any], unflatten: Callable[..., Any]) -> None:
    """Look inside each `cls`: `flatten` gives (children, context), and `unflatten` takes them."""
    _optree().register_pytree_node(
        cls,
        flatten,
        lambda context, children: unflatten(list(children), context),
        namespace=_NAMESPACE,
    )


def unregister(cls: type) -> None:
    _optree().unregister_pytree_node(cls, namespace=_NAMESPACE)


def tree_flatten(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> tuple[list[Any], Any]:
    """The leaves, and the structure whose `unflatten` puts them back."""
    leaves, structure = _optree().tree_flatten(
        tree, is_leaf, none_is_leaf=True, namespace=_NAMESPACE
    )
    return leaves, structure


def tree_leaves(tree: Any, is_leaf: Callable[[Any], bool] | None = None) -> list[Any]:
    return tree_flatten(tree, is_leaf)[0]


def tree_map(
    func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: Callable[[Any], bool] | None = None
) -> Any:
    """`func` of each leaf, and of the matching leaves of `rests`."""
    return _optree().tree_map(
        func, tree, *rests, is_leaf=is_leaf, none_is_leaf=True, namespace=_NAMESPACE
    )


def chooser(kind: Any) -> Callable[[Any], bool]:
    """The test for being an instance of `kind`, unless that is a test already."""
    if isinstance(kind, type | tuple) or not callable(kind):
        return lambda leaf: isinstance(leaf, kind)
    return kind


def tree_map_only(
    kind: Any,
    /,
    func: Callable[[Any], Any],
    tree: Any,
    is_leaf: Callable[[Any], bool] | None = None,
) -> Any:
    """`tree_map` for the leaves that are instances of `kind`, or that satisfy it."""
    chosen = chooser(kind)
    return tree_map(lambda leaf: func(leaf) if chosen(leaf) else leaf, tree, is_leaf=is_leaf)
