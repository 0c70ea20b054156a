"""Chooses which operands of a contraction to multiply first."""

from __future__ import annotations

import math
from collections.abc import Mapping, Sequence
from functools import cache
from itertools import combinations

Labels = frozenset[int]
#: Pairs of operands. The product of each becomes the next operand, numbered after those given.
Order = list[tuple[int, int]]

# The full search visits 3 ** n splits, which takes about a millisecond at this many operands.
_SEARCHED = 6


def contraction_order(terms: Sequence[Labels], output: Labels, sizes: Mapping[int, int]) -> Order:
    """An order with few multiplications: the fewest, unless there are many operands."""
    if len(terms) <= 2:
        return [(0, 1)][: len(terms) - 1]
    if len(terms) <= _SEARCHED:
        return _search(terms, output, sizes)
    return min(_greedy(terms, output, sizes, by_cost) for by_cost in (True, False))[1]


def _volume(labels: Labels, sizes: Mapping[int, int]) -> int:
    return math.prod(sizes[label] for label in labels)


def _search(terms: Sequence[Labels], output: Labels, sizes: Mapping[int, int]) -> Order:
    Group = tuple[int, ...]

    @cache
    def kept(group: Group) -> Labels:
        outside = output.union(*(term for n, term in enumerate(terms) if n not in group))
        return outside & Labels().union(*(terms[n] for n in group))

    @cache
    def best(group: Group) -> tuple[int, Group, Group]:
        """The least cost of multiplying out a group, and the two parts that it multiplies last."""
        options = []
        for count in range(len(group) - 1, 0, -1):  # ties go from left to right
            for others in combinations(group[1:], count - 1):
                left = (group[0], *others)
                right = tuple(n for n in group if n not in left)
                cost = best(left)[0] + best(right)[0] + _volume(kept(left) | kept(right), sizes)
                options.append((cost, left, right))
        return min(options, key=lambda option: option[0], default=(0, (), ()))

    order: Order = []

    def emit(group: Group) -> int:
        if len(group) == 1:
            return group[0]
        _, left, right = best(group)
        order.append((emit(left), emit(right)))
        return len(terms) + len(order) - 1

    emit(tuple(range(len(terms))))
    return order


def _greedy(
    terms: Sequence[Labels], output: Labels, sizes: Mapping[int, int], by_cost: bool
) -> tuple[int, Order]:
    """An order and its cost. Each step takes the cheapest pair, or that which frees most memory."""
    live = dict(enumerate(terms))

    def kept(pair: tuple[int, int]) -> Labels:
        outside = output.union(*(term for n, term in live.items() if n not in pair))
        return outside & (live[pair[0]] | live[pair[1]])

    def cost(pair: tuple[int, int]) -> int:
        return _volume(live[pair[0]] | live[pair[1]], sizes)

    def growth(pair: tuple[int, int]) -> int:
        return _volume(kept(pair), sizes) - sum(_volume(live[n], sizes) for n in pair)

    order: Order = []
    total = 0
    while len(live) > 1:
        pairs = list(combinations(live, 2))
        linked = [(a, b) for a, b in pairs if live[a] & live[b]]  # outer products come last
        pair = min(linked or pairs, key=cost if by_cost else growth)
        total += cost(pair)
        live[len(terms) + len(order)] = kept(pair)
        del live[pair[0]], live[pair[1]]
        order.append(pair)
    return total, order
