"""The kinds of container, and how each is taken apart and put together."""

from __future__ import annotations

import dataclasses
from collections import OrderedDict, defaultdict, deque, namedtuple
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ...core import pytree


@dataclasses.dataclass(frozen=True)
class SequenceKey:
    """A step to an item of a sequence."""

    idx: int

    def __str__(self) -> str:
        return f"[{self.idx!r}]"

    def get(self, sequence: Any) -> Any:
        return sequence[self.idx]


@dataclasses.dataclass(frozen=True)
class MappingKey:
    """A step to a value of a mapping."""

    key: Any

    def __str__(self) -> str:
        return f"[{self.key!r}]"

    def get(self, mapping: Any) -> Any:
        return mapping[self.key]


@dataclasses.dataclass(frozen=True)
class GetAttrKey:
    """A step to an attribute."""

    name: str

    def __str__(self) -> str:
        return f".{self.name}"

    def get(self, obj: Any) -> Any:
        return getattr(obj, self.name)


class NodeDef(NamedTuple):
    type: Any
    flatten_fn: Callable[[Any], tuple[list[Any], Any]]
    unflatten_fn: Callable[[Iterable[Any], Any], Any]
    flatten_with_keys_fn: Callable[[Any], tuple[list[tuple[Any, Any]], Any]] | None


def _node(
    kind: Any,
    keyed: Callable[[Any], Iterable[tuple[Any, Any]]],
    context: Callable[[Any], Any],
    build: Callable[[Iterable[Any], Any], Any],
) -> NodeDef:
    return NodeDef(
        kind,
        lambda node: ([child for _, child in keyed(node)], context(node)),
        build,
        lambda node: (list(keyed(node)), context(node)),
    )


def _by_position(node: Any) -> Iterable[tuple[Any, Any]]:
    return ((SequenceKey(position), child) for position, child in enumerate(node))


def _by_key(node: Any) -> Iterable[tuple[Any, Any]]:
    return ((MappingKey(key), child) for key, child in node.items())


def _by_field(node: Any) -> Iterable[tuple[Any, Any]]:
    return zip(map(GetAttrKey, node._fields), node)


class structseq(tuple):
    """Stands for the named tuples that are written in C, such as `os.stat_result`."""


_BUILT_IN = (
    _node(tuple, _by_position, lambda _: None, lambda items, _: tuple(items)),
    _node(list, _by_position, lambda _: None, lambda items, _: list(items)),
    _node(deque, _by_position, lambda node: node.maxlen, deque),
    _node(namedtuple, _by_field, type, lambda items, kind: kind(*items)),
    _node(structseq, _by_position, type, lambda items, kind: kind(items)),
    _node(dict, _by_key, list, lambda items, keys: dict(zip(keys, items))),
    _node(OrderedDict, _by_key, list, lambda items, keys: OrderedDict(zip(keys, items))),
    _node(
        defaultdict,
        _by_key,
        lambda node: [node.default_factory, list(node)],
        lambda items, context: defaultdict(context[0], zip(context[1], items)),
    ),
)
SUPPORTED_NODES: dict[Any, NodeDef] = {node.type: node for node in _BUILT_IN}

# Libraries register their own containers with these.
_, _tuple_flatten, _tuple_unflatten, _tuple_flatten_with_keys = SUPPORTED_NODES[tuple]
_, _list_flatten, _list_unflatten, _list_flatten_with_keys = SUPPORTED_NODES[list]
_, _dict_flatten, _dict_unflatten, _dict_flatten_with_keys = SUPPORTED_NODES[dict]


def _get_node_type(tree: Any) -> Any:
    """The key that `tree` has in `SUPPORTED_NODES`, if it is a container."""
    kind = type(tree)
    if isinstance(tree, tuple) and kind not in SUPPORTED_NODES:
        if hasattr(kind, "_fields") and hasattr(kind, "_make"):
            return namedtuple
        if hasattr(kind, "n_sequence_fields"):
            return structseq
    return kind


def register_pytree_node(
    cls: type,
    flatten_fn: Callable[..., Any],
    unflatten_fn: Callable[..., Any],
    *,
    serialized_type_name: str | None = None,
    to_dumpable_context: Callable[..., Any] | None = None,
    from_dumpable_context: Callable[..., Any] | None = None,
    flatten_with_keys_fn: Callable[..., Any] | None = None,
) -> None:
    """Make `cls` a container, here and for every transform, trace and control-flow op.

    `flatten_fn(x)` gives (children, context), and `unflatten_fn(children, context)` gives `x` back.
    The three arguments about serializing have no use, since there is no `treespec_dumps`.
    """
    if cls in SUPPORTED_NODES:
        raise ValueError(f"{cls} is already registered as pytree node.")
    if not (callable(flatten_fn) and callable(unflatten_fn)):
        raise TypeError("register_pytree_node: `flatten_fn` and `unflatten_fn` must be callable")
    pytree.register(cls, flatten_fn, unflatten_fn)
    SUPPORTED_NODES[cls] = NodeDef(cls, flatten_fn, unflatten_fn, flatten_with_keys_fn)


def _register_pytree_node(
    cls: type, flatten_fn: Callable[..., Any], unflatten_fn: Callable[..., Any], **options: Any
) -> None:
    """The older name, under which a class may be registered again."""
    if cls in SUPPORTED_NODES:
        _deregister_pytree_node(cls)
    register_pytree_node(cls, flatten_fn, unflatten_fn, **options)


def _deregister_pytree_node(cls: type) -> None:
    """Make `cls` a leaf again."""
    pytree.unregister(cls)
    del SUPPORTED_NODES[cls]


def register_dataclass(
    cls: type,
    *,
    field_names: list[str] | None = None,
    drop_field_names: list[str] | None = None,
    serialized_type_name: str | None = None,
) -> None:
    """Make a dataclass a container of its fields. One that holds None is no child."""
    if field_names is None:
        if not dataclasses.is_dataclass(cls):
            raise ValueError(f"field_names must be specified, since {cls} is not a dataclass")
        field_names = [field.name for field in dataclasses.fields(cls) if field.init]
    names = [name for name in field_names if name not in (drop_field_names or ())]

    def context(node: Any) -> list[list[str]]:
        empty = [name for name in names if getattr(node, name) is None]
        return [[name for name in names if name not in empty], empty]

    row = _node(
        cls,
        lambda node: ((GetAttrKey(name), getattr(node, name)) for name in context(node)[0]),
        context,
        lambda items, context: cls(**dict(zip(context[0], items)), **dict.fromkeys(context[1])),
    )
    register_pytree_node(*row[:3], flatten_with_keys_fn=row.flatten_with_keys_fn)


def register_constant(cls: type) -> None:
    """Make each `cls` part of a tree's structure, where it is compared by value, and not a leaf."""
    if cls.__eq__ is object.__eq__ or cls.__hash__ is None:
        raise TypeError(f"register_constant: {cls} must define `__eq__` and `__hash__`")
    row = _node(cls, lambda _: (), lambda node: node, lambda _, node: node)
    register_pytree_node(*row[:3], flatten_with_keys_fn=row.flatten_with_keys_fn)
