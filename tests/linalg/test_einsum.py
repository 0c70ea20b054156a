"""`einsum` against NumPy's on random equations, its order of products, and its refusals."""

import random

import numpy as np
import pytest

import rushlight as torch
from rushlight.core.modes import TorchDispatchMode
from rushlight.fx.proxy_tensor import make_fx


def random_call(seed):
    """An equation with repeated, broadcast and empty labels and ellipses, and its operands."""
    rng = random.Random(seed)
    sizes = {
        letter: rng.choice([1, 2, 2, 3, 3, 4, 0 if seed % 9 == 0 else 2]) for letter in "abcXY"
    }
    terms, shapes = [], []
    for _ in range(rng.choice([1, 2, 2, 3, 4, 8])):
        own = {letter: size if rng.random() < 0.85 else 1 for letter, size in sizes.items()}
        letters = rng.choices(list(sizes), k=rng.randrange(4))
        dims = [[own[letter]] for letter in letters]
        if rng.random() < 0.3:
            place = rng.randrange(len(letters) + 1)
            letters.insert(place, "...")
            dims.insert(place, rng.choice([[], [3], [2, 1], [2, 3]]))
        terms.append("".join(letters))
        shapes.append([size for part in dims for size in part])
    equation = ",".join(terms)
    if seed % 3:
        kept = [letter for letter in sizes if letter in equation and rng.random() < 0.5] + ["..."]
        rng.shuffle(kept)
        equation += " -> " + "".join(kept)
    return equation, [np.random.default_rng(seed).integers(-3, 4, shape) for shape in shapes]


def test_random_equations():
    for seed in range(600):
        equation, arrays = random_call(seed)
        result = torch.einsum(equation, *map(torch.tensor, arrays))
        np.testing.assert_array_equal(result, np.einsum(equation, *arrays), equation, strict=True)


def test_operands_in_a_list_or_beside_their_subscripts():
    a, b = torch.arange(24.0).view(2, 3, 4), torch.arange(4.0)
    assert torch.einsum("...j,j", [a, b]).equal(a @ b)
    assert torch.einsum(a, [..., 30], b, [30]).equal(a @ b)
    assert torch.einsum(a, [0, 1, 2], b, [2], [1, 0]).equal((a @ b).T)
    assert torch.einsum("...j->j", a).equal(a.sum((0, 1)))


class Multiplications(TorchDispatchMode):
    count = 0

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        result = func(*args, **kwargs)
        if func is torch.ops.aten.mm.default:
            self.count += result.numel() * args[0].shape[1]
        return result


@pytest.mark.parametrize("length", [3, 9])
def test_a_chain_that_ends_in_a_vector_is_multiplied_from_there(length):
    operands = [torch.ones(20, 20)] * length + [torch.ones(20)]
    equation = ",".join("abcdefghij"[n : min(n + 2, length + 1)] for n in range(length + 1))
    for call in (
        lambda: torch.einsum(equation, operands),
        lambda: torch.linalg.multi_dot(operands),
    ):
        with Multiplications() as seen:
            call()
        assert seen.count == length * 20 * 20


def test_a_symbolic_trace_serves_other_sizes():
    def scores(q, k):
        return torch.einsum("bqhd,bkhd->bhqk", q, k)

    traced = make_fx(scores, tracing_mode="symbolic")(
        torch.ones(2, 3, 4, 5), torch.ones(2, 6, 4, 5)
    )
    q, k = torch.randn(3, 7, 2, 4), torch.randn(3, 5, 2, 4)
    assert traced(q, k).equal(scores(q, k))


@pytest.mark.parametrize(
    "equation,phrase",
    [
        ("ij,jk,kl", "fewer operands"),
        ("ij", "more operands"),
        ("i,jk", "does not match the number of dimensions"),
        ("ijk...,jk", "is more than the number of dimensions"),
        ("i1,jk", "invalid subscript"),
        ("i.j,jk", "not part of any ellipsis"),
        ("...i...,jk", "more than one ellipsis"),
        ("ii,jk", "sizes don't match"),
        ("ij,ik", "does not broadcast"),
        ("ij,jk->ii", "appears more than once"),
        ("ij,jk->z", "does not appear"),
        ("ij,jk->i->k", "invalid subscript"),
    ],
)
def test_a_bad_equation_is_refused(equation, phrase):
    with pytest.raises(RuntimeError, match=phrase):
        torch.einsum(equation, torch.ones(2, 3), torch.ones(3, 4))
