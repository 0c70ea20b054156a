"""Functions and methods that are given a dim in place of an int."""

import pytest

import rushlight as torch
import rushlight.nn.functional as F
from rushlight.ops.namespace import FUNCTIONS
from rushlight.transforms.dims import dims

each = pytest.mark.parametrize
REDUCTIONS = [
    "sum", "mean", "prod", "amax", "amin", "argmax", "argmin", "all", "any", "logsumexp", "var",
    "std", "count_nonzero",
]  # fmt: skip


@each("name", REDUCTIONS)
def test_reductions_remove_the_dim(name, rand, close):
    x, function = rand(2, 3, 4), getattr(torch, name)
    i, j = dims()
    want = function(x, 1)
    close(function(x[i, j], j).order(i), want)
    close(function(input=x[i, j], dim=j).order(i), want)
    close(getattr(x[i, j], name)(j).order(i), want)


def test_several_dims_and_results(rand, close):
    x = rand(2, 3, 4, 5)
    i, j = dims()
    close(x[i, j].sum((j, -1)).order(i), x.sum((1, 3)))
    close(x[i, j].sum(axis=[0, i, j]), x.sum((0, 1, 2)))
    close(x[i, j].sum((j, 1), keepdim=True).order(i), x.sum((1, 3), keepdim=True)[:, 0])
    close(x[i, j].norm(1, j).order(i), x.norm(1, 1))
    close(torch.max(x[i, j], j).indices.order(i), x.argmax(1))
    close(torch.var_mean(x[i, j], j)[1].order(i), x.mean(1))
    close(x[i, j].unbind(j)[2].order(i), x[:, 2])
    close(x[i, j].select(j, 1).order(i), x[:, 1])


@each(
    "call",
    [
        torch.softmax,
        torch.cumsum,
        torch.argsort,
        lambda x, d: F.softmax(x, dim=d),
        lambda x, d: F.log_softmax(x, d),
        lambda x, d: F.normalize(x, dim=d),
        lambda x, d: torch.nn.Softmax(d)(x),
        lambda x, d: x.sort(d, descending=True).values,
        lambda x, d: x.flip(d, -1),
        lambda x, d: torch.flip(x, [d]),
        lambda x, d: x.roll(1, d),
        lambda x, d: x.clone().cumsum_(d),
        lambda x, d: x.index_fill(d, torch.tensor([1]), 0),
    ],
)
def test_other_functions_keep_the_dim(call, rand, close):
    x = rand(2, 3, 4)
    i, j = dims()
    close(call(x[i, j], j).order(i, j), call(x, 1))


@each(
    "call",
    [
        lambda x, d: x.topk(3, d).values,
        lambda x, d: x.narrow(d, 1, 2),
        lambda x, d: x.chunk(2, d)[0],
        lambda x, d: x.split(2, d)[1],
        lambda x, d: torch.index_select(x, d, torch.tensor([2, 2, 0])),
        lambda x, d: x.gather(d, x.argsort(d)),
    ],
)
def test_a_dim_that_may_change_its_length_becomes_positional(call, rand, close):
    x = rand(2, 3, 4)
    i, j = dims()
    close(call(x[i, j], j).order(i), call(x, 1))


def test_out(rand, close):
    x, out = rand(2, 3), rand(2, 3)
    i, j = dims()
    torch.cumsum(x[i, j], j, out=out[i, j])
    close(out, x.cumsum(1))


def test_a_dim_as_an_operand():
    i, j = dims(sizes=[3, 2])
    assert (i == j).order(i, j).tolist() == [[True, False], [False, True], [False, False]]
    assert (i.sum(i).item(), torch.maximum(i, j).order(j, i)[1].tolist()) == (3, [1, 1, 2])


def test_refusals(rand):
    i, j, absent = dims()
    x = rand(2, 3, 4)[i, j]
    with pytest.raises(ValueError, match=r"dimensions \[i, j\] does not contain absent"):
        x.sum(absent)
    with pytest.raises(ValueError, match="more than once"):
        x.sum((i, i))
    with pytest.raises(IndexError, match="out of range"):
        x.sum((i, -2))
    for call in (lambda: x.unsqueeze(i), lambda: rand(2).sum(i), lambda: torch.zeros(i)):
        with pytest.raises(TypeError, match="Dim"):
            call()


def test_linalg(rand, close):
    x = rand(2, 3)
    i, j = dims()
    close(torch.linalg.vector_norm(x[i, j], 3, j).order(i), torch.linalg.vector_norm(x, 3, 1))
    close(torch.linalg.norm(x[i, j], dim=(i, j)), x.norm())


def test_a_function_taken_before_the_import_takes_dims_too(rand, close):
    x, i = rand(2), dims()
    assert FUNCTIONS["sum"] is torch.sum
    close(FUNCTIONS["sum"](x[i], i), x.sum())
    close(FUNCTIONS["softmax"](x[i], i).order(i), x.softmax(0))
