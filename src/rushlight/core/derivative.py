"""An op's gradient rules, and what they need saved.

Note [Gradient rules]
A rule's parameter names say what it reads, and only the rules of inputs that require gradients
have anything saved for them. The names are:

    grad, grads         the gradient of the first result; those of all results, None where absent
    out, out1, out2     the results
    an argument's name  that argument
    <argument>_spec     its `Spec` (or a list of them), which keeps no data alive
    needs               in a joint rule: for each input, whether its gradient is wanted

A rule may return a gradient that is still broadcast or of a wider dtype: the engine reduces and
casts it. A joint rule returns one for each input, and for each item of a list input. Its
`reads` may name what only certain inputs' gradients use, which is None when they are not wanted. A
*holomorphic* rule is written as for real numbers, and is conjugated for complex ones.
"""

from __future__ import annotations

from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .op import Op

# Where a saved value comes from.
ARGUMENT, SPEC, RESULT = range(3)
# A rule's parameters are picked from (grad, grads, needs, None, *saved).
Reads = dict[str, list[str]]
_GIVEN = ("grad", "grads", "needs", "")


def parameter_names(rule: Callable[..., Any]) -> tuple[str, ...]:
    return rule.__code__.co_varnames[: rule.__code__.co_argcount]


def _picker(places: Sequence[int]) -> Callable[[Any], Any]:
    """A function that gives those items of a tuple, as a tuple."""
    if len(places) > 1:
        return itemgetter(*places)
    return itemgetter(slice(places[0], places[0] + 1) if places else slice(0))


class Plan:
    """How one op is differentiated when a certain set of its inputs require gradients.

    A node saves `pick_arguments(args)`, then the specs of `specs`, then the results of `results`.
    """

    def __init__(self, derivative: Derivative, mask: int) -> None:
        self.derivative = derivative
        rules = [rule if mask >> bit & 1 else None for bit, rule in enumerate(derivative.rules)]
        names = {name for rule in rules if rule for name in parameter_names(rule)}
        # What only some inputs' gradients read, and none of those is wanted.
        unread = {name for read in derivative.reads.values() for name in read}
        for name, rule in zip(derivative.names, rules):
            unread -= set(derivative.reads.get(name, ()) if rule else ())
        saves = sorted((*derivative.locate(name), name) for name in names - {*_GIVEN, *unread})
        arguments, self.specs, self.results = (
            [index for source, index, _ in saves if source == kind]
            for kind in (ARGUMENT, SPEC, RESULT)
        )
        self.pick_arguments = _picker(arguments)
        self.saves_more = bool(self.specs or self.results)
        schema = derivative.op._schema.arguments
        #: The saved arguments that may be tensors, by position and name.
        self.guarded = [(n, schema[n].name) for n in arguments if schema[n].type[0] == "T"]
        self.saves_self, self.takes_all_grads = 0 in arguments, "grads" in names
        order = [*_GIVEN, *(name for _, _, name in saves)]
        #: For each input: its rule and what picks that rule's parameters, or None if not needed.
        self.calls: list[Any] = [
            rule
            and (
                rule,
                _picker([order.index("" if n in unread else n) for n in parameter_names(rule)]),
            )
            for rule in rules
        ]
        #: `all_rules(grad, grads, saved)` is the same for every input at once, and twice as quick.
        self.all_rules = None if derivative.joint else _in_one_call(rules, order[len(_GIVEN) :])


def _in_one_call(rules: list[Any], saved: list[str]) -> Callable[..., Any]:
    def call(number: int, rule: Any) -> str:
        names = [f"saved[{saved.index(n)}]" if n in saved else n for n in parameter_names(rule)]
        return f"rule{number}({', '.join(names)})"

    calls = ", ".join(call(n, rule) if rule else "None" for n, rule in enumerate(rules))
    scope = {f"rule{number}": rule for number, rule in enumerate(rules)}
    function: Callable[..., Any] = eval(f"lambda grad, grads, saved: [{calls}]", scope)
    return function


class Derivative(dict[int, Plan]):
    """An op's gradient rules. Indexing by a bit mask of inputs gives the plan for them."""

    def __init__(
        self,
        op: Op,
        rules: dict[str, Callable[..., Any]],
        holomorphic: bool = False,
        joint: bool = False,
        reads: Reads | None = None,
    ) -> None:
        self.reads = reads or {}
        self.op, self.holomorphic, self.joint = op, holomorphic, joint
        self.names, self.rules = list(rules), list(rules.values())
        self.positions = [op._schema.names.index(name) for name in rules]
        self.inputs = [(1 << bit, position) for bit, position in enumerate(self.positions)]

    def __bool__(self) -> bool:
        return True

    def __missing__(self, mask: int) -> Plan:
        plan = self[mask] = Plan(self, mask)
        return plan

    def locate(self, name: str) -> tuple[int, int]:
        names = self.op._schema.names
        if name in names:
            return ARGUMENT, names.index(name)
        if name.endswith("_spec"):
            return SPEC, names.index(name.removesuffix("_spec"))
        return RESULT, int(name.removeprefix("out") or 0)
