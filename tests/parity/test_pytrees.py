"""`torch.utils._pytree` takes trees apart as PyTorch's does."""

from collections import OrderedDict, defaultdict, deque, namedtuple
from dataclasses import dataclass

import pytest
import torch.utils._pytree as theirs

from rushlight.utils import _pytree as ours

Pair = namedtuple("Pair", "left right")


@dataclass
class Record:
    first: object
    second: object = None


ours.register_dataclass(Record)
theirs.register_dataclass(Record)

TREES = [
    1,
    None,
    "text",
    (),
    [1, (2, None), {"b": 3, "a": [4]}],
    OrderedDict(z=1, y=deque([2, 3], maxlen=5)),
    defaultdict(list, b=Pair(1, [2]), a={3}),
    [Record(1), Record([2], {"k": 3})],
]


def described(spec):
    counts = spec.num_leaves, spec.num_nodes, spec.num_children
    return spec.type, spec.context, counts, [described(child) for child in spec.children()]


@pytest.mark.parametrize("is_leaf", [None, lambda node: isinstance(node, tuple)])
@pytest.mark.parametrize("tree", TREES, ids=str)
def test_a_tree_comes_apart_alike(tree, is_leaf):
    def outcome(m):
        leaves, spec = m.tree_flatten(tree, is_leaf)
        paths = [path for path, _ in m.tree_leaves_with_path(tree, is_leaf)]
        return (
            leaves,
            described(spec),
            m.tree_leaves(tree, is_leaf),
            m.tree_unflatten(range(len(leaves)), spec),
            m.tree_map(repr, tree, is_leaf=is_leaf),
            m.tree_map_only(int, str, tree, is_leaf),
            m.tree_map_with_path(lambda p, a, b: (m.keystr(p), a, b), tree, tree, is_leaf=is_leaf),
            [m.key_get(tree, path) for path in paths],
            m.tree_all_only(int, lambda n: n < 3, tree, is_leaf),
            m.tree_any_only(int, lambda n: n > 3, tree, is_leaf),
        )

    assert outcome(ours) == outcome(theirs)


@pytest.mark.parametrize("tree", TREES, ids=str)
def test_a_structure_fits_the_same_trees(tree):
    def outcome(m, other):
        spec = m.tree_structure(tree)
        try:
            return spec == m.tree_structure(other), spec.flatten_up_to(other)
        except ValueError:
            return "refused"

    for other in [*TREES, {"y": deque("ab", maxlen=5), "z": [0]}, {"y": deque("ab"), "z": 0}]:
        assert outcome(ours, other) == outcome(theirs, other)
