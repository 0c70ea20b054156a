"""Reads `einsum`'s equations.

A label is an int: a letter's code point, or for the dimensions under an ellipsis -1, -2, ... from
the last, so that those of different operands line up as they do in broadcasting.
"""

from __future__ import annotations

from collections.abc import Sequence
from string import ascii_letters, ascii_lowercase, ascii_uppercase
from typing import Any

from ...core.geometry import Shape

Term = tuple[int, ...]

_NUMBERED = ascii_uppercase + ascii_lowercase


def spell(sublist: Any) -> str:
    """The subscripts that a list of numbers, such as `[..., 0, 1]`, stands for."""
    if not isinstance(sublist, list | tuple):
        raise TypeError(f"einsum(): expected a list of subscripts, not {type(sublist).__name__}")
    for n in sublist:
        if n is not Ellipsis and not (isinstance(n, int) and 0 <= n < len(_NUMBERED)):
            raise ValueError(
                f"einsum(): subscript in subscript list is not within the valid range [0, 52): {n}"
            )
    return "".join("..." if n is Ellipsis else _NUMBERED[n] for n in sublist)


def _split(text: str, owner: str) -> tuple[Term, bool, Term]:
    """The labels before an ellipsis, whether there is one, and the labels after it."""
    before, dots, after = (part.replace(" ", "") for part in text.partition("..."))
    if "..." in after:
        raise RuntimeError(f"einsum(): found more than one ellipsis for {owner}")
    for letter in before + after:
        if letter == ".":
            raise RuntimeError(f"einsum(): found '.' for {owner} that is not part of any ellipsis")
        if letter not in ascii_letters:
            raise RuntimeError(
                f"einsum(): invalid subscript {letter!r} given for {owner}, subscripts must be in "
                "[a-zA-Z]"
            )
    return tuple(map(ord, before)), bool(dots), tuple(map(ord, after))


def parse(equation: str, ranks: Sequence[int]) -> tuple[list[Term], Term]:
    """A label for each dimension of each operand, and of the result."""
    inputs, arrow, result = equation.partition("->")
    texts = inputs.split(",")
    if len(texts) != len(ranks):
        raise RuntimeError(
            f"einsum(): {'fewer' if len(ranks) < len(texts) else 'more'} operands were provided "
            f"than specified in the equation ({len(ranks)} for {equation!r})"
        )
    terms, widest = [], 0
    for n, (text, rank) in enumerate(zip(texts, ranks)):
        before, dots, after = _split(text, f"operand {n}")
        spare = rank - len(before + after)
        if spare < 0 or (spare and not dots):
            raise RuntimeError(
                f"einsum(): the number of subscripts in the equation ({len(before + after)}) "
                f"{'is more than' if dots else 'does not match'} the number of dimensions ({rank}) "
                f"for operand {n}"
            )
        terms.append((*before, *range(-spare, 0), *after))
        widest = max(widest, spare)
    letters = [label for term in terms for label in term if label > 0]
    if not arrow:
        return terms, (*range(-widest, 0), *sorted(n for n in letters if letters.count(n) == 1))
    before, dots, after = _split(result, "the output")
    for label in before + after:
        if label not in letters or (before + after).count(label) > 1:
            problem = (
                "appears more than once in the output"
                if label in letters
                else "does not appear in the equation for any input operand"
            )
            raise RuntimeError(f"einsum(): output subscript {chr(label)} {problem}")
    return terms, (*before, *range(-widest if dots else 0, 0), *after)


def label_sizes(terms: Sequence[Term], shapes: Sequence[Shape]) -> dict[int, int]:
    """The size of each label, once the operands are broadcast."""
    sizes: dict[int, int] = {}
    for n, (term, shape) in enumerate(zip(terms, shapes)):
        own: dict[int, int] = {}
        for label, size in zip(term, shape):
            name = f"subscript {chr(label)}" if label > 0 else f"dimension {label} of the ellipsis"
            if own.setdefault(label, size) != size:
                raise RuntimeError(
                    f"einsum(): {name} is repeated for operand {n} but the sizes don't match, "
                    f"{size} != {own[label]}"
                )
            if sizes.get(label, 1) == 1:
                sizes[label] = size
            elif size != 1 and size != sizes[label]:
                raise RuntimeError(
                    f"einsum(): {name} has size {size} for operand {n} which does not broadcast "
                    f"with previously seen size {sizes[label]}"
                )
    return sizes
