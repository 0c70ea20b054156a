"""Nested containers ("trees"): take them apart, map over their leaves, and add new kinds."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator
from functools import wraps
from typing import Any

from ...core import pytree as _trees
from ...core.pytree import tree_leaves as tree_leaves
from ...core.pytree import tree_map as tree_map
from ...core.pytree import tree_map_only as tree_map_only
from ._nodes import SUPPORTED_NODES as SUPPORTED_NODES
from ._nodes import GetAttrKey as GetAttrKey
from ._nodes import MappingKey as MappingKey
from ._nodes import SequenceKey as SequenceKey
from ._nodes import _deregister_pytree_node as _deregister_pytree_node
from ._nodes import _dict_flatten as _dict_flatten
from ._nodes import _dict_flatten_with_keys as _dict_flatten_with_keys
from ._nodes import _dict_unflatten as _dict_unflatten
from ._nodes import _get_node_type as _get_node_type
from ._nodes import _list_flatten as _list_flatten
from ._nodes import _list_flatten_with_keys as _list_flatten_with_keys
from ._nodes import _list_unflatten as _list_unflatten
from ._nodes import _register_pytree_node as _register_pytree_node
from ._nodes import _tuple_flatten as _tuple_flatten
from ._nodes import _tuple_flatten_with_keys as _tuple_flatten_with_keys
from ._nodes import _tuple_unflatten as _tuple_unflatten
from ._nodes import register_constant as register_constant
from ._nodes import register_dataclass as register_dataclass
from ._nodes import register_pytree_node as register_pytree_node
from ._specs import LeafSpec as LeafSpec
from ._specs import TreeSpec as TreeSpec

Context = Any
PyTree = Any
KeyEntry = SequenceKey | MappingKey | GetAttrKey
KeyPath = tuple[KeyEntry, ...]
_Test = Callable[[Any], bool]
_LEAF = LeafSpec()


def tree_is_leaf(tree: Any, is_leaf: _Test | None = None) -> bool:
    return bool(is_leaf and is_leaf(tree)) or _get_node_type(tree) not in SUPPORTED_NODES


def tree_flatten(tree: Any, is_leaf: _Test | None = None) -> tuple[list[Any], TreeSpec]:
    """The leaves, and the structure that `tree_unflatten` puts them back into."""
    leaves: list[Any] = []
    return leaves, _collect(tree, is_leaf, leaves)


def _collect(node: Any, is_leaf: _Test | None, leaves: list[Any]) -> TreeSpec:
    if tree_is_leaf(node, is_leaf):
        leaves.append(node)
        return _LEAF
    kind = _get_node_type(node)
    children, context = SUPPORTED_NODES[kind].flatten_fn(node)
    return TreeSpec(kind, context, [_collect(child, is_leaf, leaves) for child in children])


def tree_unflatten(leaves: Iterable[Any], treespec: TreeSpec) -> Any:
    if not isinstance(treespec, TreeSpec):
        raise TypeError(f"tree_unflatten: expected a TreeSpec, not {type(treespec).__name__}")
    return treespec.unflatten(leaves)


def tree_structure(tree: Any, is_leaf: _Test | None = None) -> TreeSpec:
    return tree_flatten(tree, is_leaf)[1]


def tree_iter(tree: Any, is_leaf: _Test | None = None) -> Iterator[Any]:
    return iter(tree_leaves(tree, is_leaf))


def arg_tree_leaves(*args: Any, **kwargs: Any) -> list[Any]:
    return tree_leaves((args, kwargs))


def map_only(kind: Any, /) -> Callable[[Callable[[Any], Any]], Callable[[Any], Any]]:
    """A decorator for a function of one leaf, which passes over those not of `kind`."""
    chosen = _trees.chooser(kind)
    return lambda func: wraps(func)(lambda leaf: func(leaf) if chosen(leaf) else leaf)


def tree_map_(
    func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: _Test | None = None
) -> Any:
    """Call `func` on each leaf, for its effect, and return `tree`."""
    leaves, structure = tree_flatten(tree, is_leaf)
    for row in zip(leaves, *map(structure.flatten_up_to, rests)):
        func(*row)
    return tree


def tree_map_only_(
    kind: Any, /, func: Callable[[Any], Any], tree: Any, is_leaf: _Test | None = None
) -> Any:
    return tree_map_(map_only(kind)(func), tree, is_leaf=is_leaf)


def tree_all(pred: _Test, tree: Any, is_leaf: _Test | None = None) -> bool:
    return all(map(pred, tree_leaves(tree, is_leaf)))


def tree_any(pred: _Test, tree: Any, is_leaf: _Test | None = None) -> bool:
    return any(map(pred, tree_leaves(tree, is_leaf)))


def tree_all_only(kind: Any, /, pred: _Test, tree: Any, is_leaf: _Test | None = None) -> bool:
    return tree_all(lambda leaf: not isinstance(leaf, kind) or pred(leaf), tree, is_leaf)


def tree_any_only(kind: Any, /, pred: _Test, tree: Any, is_leaf: _Test | None = None) -> bool:
    return tree_any(lambda leaf: isinstance(leaf, kind) and pred(leaf), tree, is_leaf)


def tree_leaves_with_path(tree: Any, is_leaf: _Test | None = None) -> list[tuple[KeyPath, Any]]:
    """Each leaf, after the steps that lead to it."""
    return tree_flatten_with_path(tree, is_leaf)[0]


def tree_flatten_with_path(
    tree: Any, is_leaf: _Test | None = None
) -> tuple[list[tuple[KeyPath, Any]], TreeSpec]:
    def visit(path: KeyPath, node: Any, spec: TreeSpec) -> Iterator[tuple[KeyPath, Any]]:
        if spec.is_leaf():
            yield path, node
            return
        keyed = SUPPORTED_NODES[spec.type].flatten_with_keys_fn
        if keyed is None:
            raise ValueError(
                f"Did not find a flatten_with_keys_fn for type: {spec.type}. "
                "Give one to `register_pytree_node`."
            )
        for (key, child), below in zip(keyed(node)[0], spec.children(), strict=True):
            yield from visit((*path, key), child, below)

    structure = tree_structure(tree, is_leaf)
    return list(visit((), tree, structure)), structure


def tree_map_with_path(
    func: Callable[..., Any], tree: Any, *rests: Any, is_leaf: _Test | None = None
) -> Any:
    """`tree_map`, with the path to each leaf as the first argument."""
    found, structure = tree_flatten_with_path(tree, is_leaf)
    rows = zip(found, *map(structure.flatten_up_to, rests))
    return structure.unflatten(func(*first, *others) for first, *others in rows)


def keystr(kp: KeyPath) -> str:
    """A path as Python would write it, such as `['layers'][0].weight`."""
    return "".join(map(str, kp))


def key_get(obj: Any, kp: KeyPath) -> Any:
    """What a path leads to."""
    for key in kp:
        obj = key.get(obj)
    return obj
