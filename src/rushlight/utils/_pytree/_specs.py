"""The structure of a tree, in the form that libraries read and build for themselves."""

from __future__ import annotations

from collections import OrderedDict, defaultdict, deque
from collections.abc import Iterable, Iterator
from typing import Any

from ._nodes import SUPPORTED_NODES, _get_node_type

_MAPPINGS = (dict, OrderedDict, defaultdict)


class TreeSpec:
    """A container's type, what else it takes to rebuild (a dict's keys), and its children."""

    def __init__(self, type: Any, context: Any, children_specs: Iterable[TreeSpec]) -> None:
        self.type, self.context, self.children_specs = type, context, list(children_specs)
        self.num_children = len(self.children_specs)
        self.num_nodes: int = 1 + sum(child.num_nodes for child in self.children_specs)
        self.num_leaves: int = (
            1 if type is None else sum(child.num_leaves for child in self.children_specs)
        )

    def children(self) -> list[TreeSpec]:
        return list(self.children_specs)

    def child(self, index: int) -> TreeSpec:
        return self.children_specs[index]

    def is_leaf(self) -> bool:
        return self.type is None

    def unflatten(self, leaves: Iterable[Any]) -> Any:
        """The tree of this structure that holds `leaves`."""
        leaves = list(leaves)
        if len(leaves) != self.num_leaves:
            raise ValueError(
                f"unflatten: `leaves` has length {len(leaves)}, but {self} holds {self.num_leaves}"
            )
        return self._build(iter(leaves))

    def _build(self, leaves: Iterator[Any]) -> Any:
        if self.type is None:
            return next(leaves)
        children = [child._build(leaves) for child in self.children_specs]
        return SUPPORTED_NODES[self.type].unflatten_fn(children, self.context)

    def flatten_up_to(self, tree: Any) -> list[Any]:
        """The parts of `tree` that stand where this has leaves."""
        if self.type is None:
            return [tree]
        pairs = zip(self.children_specs, self._children_of(tree))
        return [part for spec, child in pairs for part in spec.flatten_up_to(child)]

    def _children_of(self, node: Any) -> list[Any]:
        kind = _get_node_type(node)
        if kind in _MAPPINGS and self.type in _MAPPINGS:  # these match in any order
            keys = self.context[1] if self.type is defaultdict else self.context
            if node.keys() != set(keys):
                raise ValueError(f"Node keys mismatch: expected {keys}, but got {list(node)}")
            return [node[key] for key in keys]
        if kind is not self.type:
            raise ValueError(f"Node type mismatch: expected {self.type}, but got {kind}")
        children, context = SUPPORTED_NODES[kind].flatten_fn(node)
        if len(children) != self.num_children:
            raise ValueError(
                f"Node arity mismatch: expected {self.num_children}, but got {len(children)}"
            )
        if kind is not deque and context != self.context:
            raise ValueError(f"Node context mismatch: expected {self.context}, but got {context}")
        return children

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, TreeSpec):
            return NotImplemented
        return (
            self.type is other.type
            and self.context == other.context
            and self.children_specs == other.children_specs
        )

    def __hash__(self) -> int:
        return hash((self.type, *self.children_specs))  # a context may be a list

    def __repr__(self) -> str:
        if self.type is None:
            return "*"
        return f"TreeSpec({self.type.__name__}, {self.context}, {self.children_specs})"


class LeafSpec(TreeSpec):
    """The structure of anything that is not a container."""

    def __init__(self) -> None:
        super().__init__(None, None, ())
