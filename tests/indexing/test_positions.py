"""Bad positions, batched positions, and the ops that a subscript reaches."""

import itertools

import numpy as np
import pytest

import rushlight as torch
from rushlight.nn.functional import embedding

WRITES = {
    "setitem": lambda x, i: x.__setitem__(i, 1),
    "index_put_": lambda x, i: x.index_put_([i], torch.ones(2), accumulate=True),
    "index_add_": lambda x, i: x.index_add_(0, i, torch.ones(2)),
    "index_copy_": lambda x, i: x.index_copy_(0, i, torch.ones(2)),
    "index_fill_": lambda x, i: x.index_fill_(0, i, 1),
    "scatter_": lambda x, i: x.scatter_(0, i, 1),
    "scatter_add_": lambda x, i: x.scatter_add_(0, i, torch.ones(2)),
}
READS = {
    "getitem": lambda x, i: x[i],
    "gather": lambda x, i: x.gather(0, i),
    "index_select": lambda x, i: x.index_select(0, i),
    "take_along_dim": lambda x, i: x.take_along_dim(i, 0),
    "embedding": lambda x, i: embedding(i, x[:, None]),
}


@pytest.mark.parametrize("position", [3, -4, 2**63 - 1, -(2**63)])
@pytest.mark.parametrize("name", WRITES | READS)
def test_a_bad_position_is_refused_before_anything_is_written(name, position):
    x = torch.zeros(3)
    with pytest.raises(IndexError, match="out of bounds"):
        (WRITES | READS)[name](x, torch.tensor([0, position]))
    assert (x.tolist(), x._version) == ([0, 0, 0], 0)


@pytest.mark.parametrize(
    "key,error",
    [
        (2, IndexError), ((0, -4), IndexError), ((0, 0, 0), IndexError), (1.0, IndexError),
        ([0.5], IndexError), ([True], IndexError), (([0, 1], [0, 1, 2]), IndexError),
        (np.s_[::-1], ValueError), (np.s_[0.5:], TypeError), ("a", IndexError),
    ],
    ids=str,
)  # fmt: skip
def test_bad_keys(key, error):
    x = torch.zeros(2, 3)
    with pytest.raises(error):
        x[key]
    with pytest.raises(error):
        x[key] = 1
    assert x.sum().item() == 0


@pytest.mark.parametrize("key", [1, np.int32(1), torch.tensor(1), np.array(1)], ids=repr)
def test_every_kind_of_integer_gives_a_view(key):
    x = torch.zeros(2, 3)
    assert x[key]._base is x
    assert x[key].storage_offset() == 3


def assigned(x, key):
    out = x + 0 * sum(item.sum() for item in key if isinstance(item, torch.Tensor))
    out[key] = -x[key]
    return out


ALL = slice(None)
BATCHED = {
    "label": lambda x, i, j: x[j[0]],
    "label-apart": lambda x, i, j: x[j[0], :, i],
    "label-after": lambda x, i, j: x[:, i, :, j[1]],
    "labels": lambda x, i, j: x[i[0], :, j[1]],
    "middle": lambda x, i, j: x[:, i[:, None], j],
    "apart": lambda x, i, j: x[:, i, :, j],
    "put-middle": lambda x, i, j: assigned(x, (ALL, ALL, i[:, None], j)),
    "put-apart": lambda x, i, j: assigned(x, (ALL, i, ALL, j)),
    "put-label": lambda x, i, j: assigned(x, (j[0], ALL, i)),
    "index_select": lambda x, i, j: x.index_select(2, i).index_select(0, j[0]),
    "index_add": lambda x, i, j: x.index_add(1, i, x[:, j]),
    "index_copy": lambda x, i, j: x.index_copy(1, i[:1], x[:, j[:1]]),
    "index_fill": lambda x, i, j: x.index_fill(2, i, 0),
    "gather": lambda x, i, j: x[0, 0].gather(1, torch.stack([i, j])),
    "scatter_add": lambda x, i, j: x[0, 0].scatter_add(0, torch.stack([i, j]), x[1, 1]),
    "embedding": lambda x, i, j: embedding(torch.stack([i, j]), x[0, 0], padding_idx=1),
}


@pytest.mark.parametrize("dims", list(itertools.product([0, None], repeat=3))[:-1], ids=str)
@pytest.mark.parametrize("name", BATCHED)
def test_batched_positions_agree_with_a_loop(name, dims):
    call = BATCHED[name]
    x = torch.arange(3 * 180.0).view(3, 3, 4, 3, 5)
    i, j = torch.tensor([[0, 2], [1, 0], [2, 1]]), torch.tensor([[1, 2], [0, 1], [2, 0]])
    args = [t[0] if dim is None else t for t, dim in zip((x, i, j), dims)]

    def value_and_gradient(x, i, j):
        return call(x, i, j), torch.func.grad(lambda x: (call(x, i, j) ** 2).sum())(x)

    members = [[t if dim is None else t[n] for t, dim in zip(args, dims)] for n in range(3)]
    expected = zip(*[value_and_gradient(*member) for member in members])
    for got, want in zip(torch.vmap(value_and_gradient, dims)(*args), expected):
        assert got.tolist() == torch.stack(want).tolist()


def test_as_strided_under_vmap_stays_inside_each_member():
    x = torch.arange(6.0).view(2, 3)
    assert torch.vmap(lambda row: row.as_strided((2,), (2,)))(x).tolist() == [[0, 2], [3, 5]]
    with pytest.raises(RuntimeError, match=r"out of bounds|outside of its member"):
        torch.vmap(lambda row: row.as_strided((4,), (1,)))(x)


def test_the_gradient_of_as_strided_on_an_expanded_tensor():
    x = torch.ones(3, requires_grad=True)
    x.expand(4, 3).as_strided((2, 2), (1, 1)).sum().backward()
    assert x.grad.tolist() == [1, 2, 1]


def test_the_padding_row_gets_no_gradient():
    weight = torch.ones(3, 2, requires_grad=True)
    embedding(torch.tensor([[0, 2], [2, 0]]), weight, padding_idx=-1).sum().backward()
    assert weight.grad.tolist() == [[2, 2], [0, 0], [0, 0]]


def test_half_precision_terms_accumulate_in_float32():
    total = torch.zeros(1, dtype=torch.bfloat16)
    total.index_add_(0, torch.zeros(1024, dtype=torch.int64), total.new_ones(1024))
    assert total.item() == 1024


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
def test_many_rows_accumulate_in_order(dtype):
    rng = np.random.default_rng(0)
    rows, terms = rng.integers(-50, 50, 4000), rng.normal(size=(4000, 37)).astype(dtype)
    expected = np.ones((50, 37), dtype)
    total = torch.tensor(expected).index_put([torch.tensor(rows)], torch.tensor(terms), True)
    np.add.at(expected, rows, terms)
    np.testing.assert_array_equal(total.numpy(), expected)


def test_every_position_of_a_long_expanded_index_is_checked():
    index = torch.arange(101).expand(3, 101)
    assert torch.zeros(101)[index].shape == (3, 101)
    with pytest.raises(IndexError, match="index 100 is out of bounds"):
        torch.zeros(100)[index]
