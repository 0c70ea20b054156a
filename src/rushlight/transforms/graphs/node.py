"""One step of a traced program."""

from __future__ import annotations

import operator
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from ...core.op import Op

if TYPE_CHECKING:
    from .graph import Graph

__all__ = ["Argument", "Node", "Target", "map_aggregate", "map_arg"]

Argument = Any
Target = Callable[..., Any] | str

KINDS = ("placeholder", "get_attr", "call_function", "call_method", "call_module", "output")
_WRITING_OPERATORS = (operator.setitem, operator.delitem, operator.iadd, operator.isub,
                      operator.imul, operator.itruediv)  # fmt: skip


def map_aggregate(a: Any, fn: Callable[[Any], Any]) -> Any:
    """`a` with `fn` of each leaf of its tuples, lists, dicts and slices."""
    if isinstance(a, tuple):
        return getattr(a, "_make", tuple)([map_aggregate(item, fn) for item in a])
    if isinstance(a, list):
        return [map_aggregate(item, fn) for item in a]
    if isinstance(a, dict):
        return {key: map_aggregate(item, fn) for key, item in a.items()}
    if isinstance(a, slice):
        return slice(*map_aggregate((a.start, a.stop, a.step), fn))
    return fn(a)


def map_arg(a: Any, fn: Callable[[Node], Any]) -> Any:
    """`a` with `fn` of each node in it."""
    return map_aggregate(a, lambda leaf: fn(leaf) if isinstance(leaf, Node) else leaf)


class Node:
    """A value, computed as `op` says from `target`, `args` and `kwargs`.

    Assigning to `args` or `kwargs` keeps every node's `users` true.
    """

    def __init__(
        self, graph: Graph, name: str, op: str, target: Any, args: Any, kwargs: Any
    ) -> None:
        self.graph, self.name, self.op, self.target = graph, name, op, target
        self.meta: dict[str, Any] = {}
        self.type: Any = None
        #: The nodes that read this one, as the keys of a dict.
        self.users: dict[Node, None] = {}
        self._inputs: dict[Node, None] = {}
        self.prev = self.next = self
        self._erased = False
        self._set_arguments(args, kwargs)

    def _set_arguments(self, args: Any, kwargs: Any) -> None:
        inputs: dict[Node, None] = {}
        self._args, self._kwargs = map_arg(
            (tuple(args), dict(kwargs)), lambda node: inputs.setdefault(node) or node
        )
        for node in self._inputs.keys() - inputs.keys():
            del node.users[self]
        for node in inputs:
            node.users[self] = None
        self._inputs = inputs

    @property
    def args(self) -> tuple[Any, ...]:
        return tuple(self._args)

    @args.setter
    def args(self, args: Any) -> None:
        self._set_arguments(args, self._kwargs)

    @property
    def kwargs(self) -> dict[str, Any]:
        return _Keywords(self._kwargs)

    @kwargs.setter
    def kwargs(self, kwargs: Any) -> None:
        self._set_arguments(self._args, kwargs)

    @property
    def all_input_nodes(self) -> list[Node]:
        """The nodes that this one reads, each once."""
        return list(self._inputs)

    def update_arg(self, idx: int, arg: Any) -> None:
        args = list(self._args)
        args[idx] = arg
        self.args = tuple(args)

    def insert_arg(self, idx: int, arg: Any) -> None:
        self.args = (*self._args[:idx], arg, *self._args[idx:])

    def update_kwarg(self, key: str, arg: Any) -> None:
        self.kwargs = {**self._kwargs, key: arg}

    def replace_input_with(self, old_input: Node, new_input: Node) -> None:
        def swap(node: Node) -> Node:
            return new_input if node is old_input else node

        self._set_arguments(*map_arg((self._args, self._kwargs), swap))

    def replace_all_uses_with(
        self,
        replace_with: Node,
        delete_user_cb: Callable[[Node], bool] | None = None,
        *,
        propagate_meta: bool = False,
    ) -> list[Node]:
        """Make this node's users, or those that the callback picks, read another. Returns them."""
        changed = list(filter(delete_user_cb, self.users))
        for user in changed:
            user.replace_input_with(self, replace_with)
        if propagate_meta:
            replace_with.meta.update(self.meta)
        return changed

    def prepend(self, x: Node) -> None:
        """Move `x` to just before this node."""
        if x.graph is not self.graph or x._erased or self._erased:
            raise RuntimeError(f"cannot put {x} beside {self}: they are not in the same graph")
        if x is not self:
            x._unlink()
            x.prev, x.next = self.prev, self
            x.prev.next = self.prev = x

    def append(self, x: Node) -> None:
        """Move `x` to just after this node."""
        self.next.prepend(x)

    def _unlink(self) -> None:
        # Its own links stay, so that a loop over the nodes can go on from it.
        self.prev.next, self.next.prev = self.next, self.prev

    def is_impure(self, impure_random: bool = True) -> bool:
        """Whether it must run even if nothing reads its value."""
        target = self.target
        if isinstance(target, Op):
            return target._schema.is_mutable or (impure_random and target.is_random)
        if self.op == "get_attr":
            return False
        # Layers are cut from a model by dropping their results from its symbolic trace.
        is_symbolic = self.graph._tracer_cls is not None
        if self.op == "call_module":
            return not is_symbolic  # it may update buffers or draw numbers
        if self.op in ("placeholder", "output") or target in _WRITING_OPERATORS:
            return True
        name = target if isinstance(target, str) else getattr(target, "__name__", "")
        if name.endswith("_") and not name.endswith("__") and name not in ("and_", "or_", "not_"):
            return True
        if name == "_assert":
            return True
        writes = "out" in self._kwargs or (self._kwargs.get("inplace") is True and not is_symbolic)
        return writes or any(body._has_effects(impure_random) for body in self._subgraphs())

    def _subgraphs(self) -> list[Graph]:
        names = [node.target for node in self._inputs if node.op == "get_attr"]
        owner = self.graph.owning_module
        return [g for name in names if (g := getattr(getattr(owner, name, None), "graph", None))]

    def format_node(self) -> str:
        def shown(value: Any) -> str:
            return repr(map_arg(value, lambda node: _Text(f"%{node.name}")))

        if self.op == "output":
            return f"return {self._args[0]!r}"
        target = self.target
        if isinstance(target, Op) or hasattr(target, "py_impl"):
            target = f"torch.ops.{target.namespace}.{target.__name__}"
        head = f"%{self.name} : [num_users={len(self.users)}] = {self.op}"
        head += f"[target={getattr(target, '__name__', target)}]"
        if self.op in ("placeholder", "get_attr"):
            return head
        return f"{head}(args = {shown(self._args)}, kwargs = {shown(self._kwargs)})"

    def __repr__(self) -> str:
        return self.name


class _Text(str):
    __repr__ = str.__str__


class _Keywords(dict[str, Any]):
    def __setitem__(self, key: str, value: Any) -> None:
        raise TypeError("a node's kwargs cannot be changed in place: use `update_kwarg`")
