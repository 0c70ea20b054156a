"""Sizes that stay symbolic in a trace.

A `SymInt` is a polynomial over atoms, kept in a normal form so that equal sizes are recognised
without a guard. It carries the value that it has for the traced inputs. Whenever Python needs a
definite answer about it, that value answers, and the answer is recorded as a guard.
"""

from __future__ import annotations

import itertools
import math
import operator
from collections import Counter
from collections.abc import Callable
from typing import Any, NamedTuple

_atom_numbers = itertools.count()


class Guard(NamedTuple):
    """A trace is valid only where `relation(size, 0)` holds."""

    relation: Callable[[Any, Any], bool]
    size: SymInt


class ShapeEnv:
    """The symbols and guards of one trace."""

    def __init__(self) -> None:
        self.guards: dict[Any, Guard] = {}
        self._derived: dict[Any, SymInt] = {}

    def symbol(self, name: str, hint: int) -> SymInt:
        return SymInt(self, {(Atom(name, hint),): 1})

    def derived(self, function: Callable[[int, int], int], a: Any, b: Any) -> SymInt:
        """The atom for a quotient or remainder that no polynomial expresses."""
        key = function, frozenset(_terms(a).items()), frozenset(_terms(b).items())
        if key not in self._derived:
            name = f"({a} {'//' if function is operator.floordiv else '%'} {b})"
            atom = Atom(name, function(hint_of(a), hint_of(b)), (function, a, b))
            self._derived[key] = SymInt(self, {(atom,): 1})
        return self._derived[key]


class Atom:
    """An input's size, or `function(a, b)` if it has that `definition`."""

    def __init__(self, name: str, hint: int, definition: tuple[Any, ...] | None = None) -> None:
        self.name, self.hint, self.definition = name, hint, definition
        self.number = next(_atom_numbers)

    def __repr__(self) -> str:
        return self.name


Terms = dict[tuple[Atom, ...], int]


def _terms(size: Any) -> Terms:
    return size.terms if isinstance(size, SymInt) else {(): size} if size else {}


def hint_of(size: Any) -> int:
    return size.hint if isinstance(size, SymInt | SymBool) else int(size)


def _ordered(atoms: Any) -> tuple[Atom, ...]:
    return tuple(sorted(atoms, key=lambda atom: atom.number))


def _exact_quotient(terms: Terms, divisor: Terms) -> Terms | None:
    if len(divisor) != 1:
        return {(): 1} if terms == divisor else None
    ((atoms, factor),) = divisor.items()
    if any(n % factor or Counter(atoms) - Counter(product) for product, n in terms.items()):
        return None
    return {
        _ordered((Counter(p) - Counter(atoms)).elements()): n // factor for p, n in terms.items()
    }


_OPPOSITES = {
    operator.eq: operator.ne, operator.ne: operator.eq, operator.lt: operator.ge,
    operator.ge: operator.lt, operator.gt: operator.le, operator.le: operator.gt,
}  # fmt: skip


class SymBool:
    """`function(*operands)`: a comparison of sizes, or a combination of those.

    It stays symbolic as the predicate of `cond`. Any other use asks for its value.
    """

    __slots__ = ("function", "operands")

    def __init__(self, function: Callable[..., Any], *operands: Any) -> None:
        self.function, self.operands = function, operands

    @property
    def hint(self) -> bool:
        return bool(self.function(*map(hint_of, self.operands)))

    def __bool__(self) -> bool:
        size = self.operands[0]
        if not isinstance(size, SymInt):
            return bool(self.function(*map(bool, self.operands)))
        holds = self.hint
        guard = Guard(self.function if holds else _OPPOSITES[self.function], size)
        size.env.guards[guard.relation, frozenset(size.terms.items())] = guard
        return holds

    def _combine(self, function: Callable[..., Any], other: Any) -> Any:
        is_flag = isinstance(other, bool | SymBool)
        return SymBool(function, self, other) if is_flag else function(bool(self), other)

    def __and__(self, other: Any) -> Any:
        return self._combine(operator.and_, other)

    def __or__(self, other: Any) -> Any:
        return self._combine(operator.or_, other)

    def __xor__(self, other: Any) -> Any:
        return self._combine(operator.xor, other)

    def __index__(self) -> int:
        return int(bool(self))

    def __add__(self, other: Any) -> Any:
        return int(self) + other

    def __mul__(self, other: Any) -> Any:
        return int(self) * other

    def __sub__(self, other: Any) -> Any:
        return int(self) - other

    def __rsub__(self, other: Any) -> Any:
        return other - int(self)

    def __eq__(self, other: object) -> bool:
        return bool(self) == other

    def __hash__(self) -> int:
        return hash(bool(self))

    __rand__, __ror__, __rxor__, __radd__, __rmul__ = __and__, __or__, __xor__, __add__, __mul__

    def __repr__(self) -> str:
        return f" {SYMBOLS[self.function]} ".join(f"({operand})" for operand in self.operands)


SYMBOLS = {
    operator.eq: "==", operator.ne: "!=", operator.lt: "<", operator.le: "<=", operator.gt: ">",
    operator.ge: ">=", operator.and_: "&", operator.or_: "|", operator.xor: "^",
}  # fmt: skip


def _comparison(relation: Callable[[Any, Any], bool]) -> Callable[[SymInt, Any], Any]:
    def compare(self: SymInt, other: Any) -> Any:
        if not isinstance(other, int | SymInt):
            return relation(int(self), other) if isinstance(other, float) else NotImplemented
        difference = self - other
        if isinstance(difference, SymInt):
            return SymBool(relation, difference, 0)
        return relation(difference, 0)

    return compare


class SymInt:
    """An integer that depends on the sizes of a trace's inputs."""

    __slots__ = ("env", "hint", "terms")

    def __init__(self, env: ShapeEnv, terms: Terms) -> None:
        self.env, self.terms = env, terms
        self.hint: int = sum(n * math.prod(a.hint for a in atoms) for atoms, n in terms.items())

    def _from(self, terms: Terms) -> Any:
        terms = {atoms: n for atoms, n in terms.items() if n}
        return SymInt(self.env, terms) if any(terms) else terms.get((), 0)

    def __add__(self, other: Any) -> Any:
        if not isinstance(other, int | SymInt):
            return int(self) + other if isinstance(other, float) else NotImplemented
        total = Counter(self.terms)
        total.update(_terms(other))
        return self._from(total)

    def __mul__(self, other: Any) -> Any:
        if not isinstance(other, int | SymInt):
            return int(self) * other if isinstance(other, float) else NotImplemented
        product: Counter[tuple[Atom, ...]] = Counter()
        for (a, m), (b, n) in itertools.product(self.terms.items(), _terms(other).items()):
            product[_ordered(a + b)] += m * n
        return self._from(product)

    __radd__, __rmul__ = __add__, __mul__

    def __neg__(self) -> Any:
        return self * -1

    def __sub__(self, other: Any) -> Any:
        return self + -other if isinstance(other, int | float | SymInt) else NotImplemented

    def __rsub__(self, other: Any) -> Any:
        return -self + other

    def _divide(self, function: Callable[[int, int], int], a: Any, b: Any) -> Any:
        if isinstance(a, float) or isinstance(b, float):
            return function(float(a), float(b))  # type: ignore[arg-type]
        if not (isinstance(a, int | SymInt) and isinstance(b, int | SymInt)):
            return NotImplemented
        quotient = _exact_quotient(_terms(a), _terms(b)) if b != 0 else None
        if quotient is None:
            return self.env.derived(function, a, b)
        return self._from(quotient) if function is operator.floordiv else 0

    def __floordiv__(self, other: Any) -> Any:
        return self._divide(operator.floordiv, self, other)

    def __rfloordiv__(self, other: Any) -> Any:
        return self._divide(operator.floordiv, other, self)

    def __mod__(self, other: Any) -> Any:
        return self._divide(operator.mod, self, other)

    def __rmod__(self, other: Any) -> Any:
        return self._divide(operator.mod, other, self)

    # Arithmetic that leaves the integers fixes the size at its traced value.
    def __truediv__(self, other: Any) -> Any:
        return int(self) / other if isinstance(other, int | float | SymInt) else NotImplemented

    def __rtruediv__(self, other: Any) -> Any:
        return other / int(self)

    def __pow__(self, other: Any) -> Any:
        return int(self) ** other

    def __rpow__(self, other: Any) -> Any:
        return other ** int(self)

    def __abs__(self) -> Any:
        return -self if self < 0 else self

    def __pos__(self) -> Any:
        return self

    def __round__(self, digits: int | None = None) -> Any:
        return self if digits is None or digits >= 0 else round(int(self), digits)

    def __divmod__(self, other: Any) -> tuple[Any, Any]:
        return self // other, self % other

    def __lshift__(self, other: Any) -> Any:
        return self * (1 << other)

    def __rshift__(self, other: Any) -> Any:
        return self // (1 << other)

    def __rlshift__(self, other: Any) -> Any:
        return other << int(self)

    def __float__(self) -> float:
        return float(int(self))

    __eq__, __ne__ = _comparison(operator.eq), _comparison(operator.ne)
    __lt__, __le__ = _comparison(operator.lt), _comparison(operator.le)
    __gt__, __ge__ = _comparison(operator.gt), _comparison(operator.ge)

    def __bool__(self) -> bool:
        return bool(self != 0)

    def __index__(self) -> int:
        bool(self == self.hint)  # records the guard
        return self.hint

    __int__ = __index__

    def __hash__(self) -> int:
        # A lookup that missed would leave no guard, and so be wrong at other sizes.
        raise TypeError(f"unhashable type: the SymInt {self}. Use int() to fix its value.")

    def __repr__(self) -> str:
        products = (
            "*".join([str(n)] * (n != 1 or not atoms) + [atom.name for atom in atoms])
            for atoms, n in self.terms.items()
        )
        return " + ".join(products).replace("+ -", "- ")
