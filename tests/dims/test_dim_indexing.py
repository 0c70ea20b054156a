"""Binding, ordering, splitting and writing."""

import pytest

import rushlight as torch
from rushlight.transforms.dims import DimensionBindError, cat, dimlists, dims, split, stack


def test_dims_mix_with_every_other_index(rand, close):
    x, picks = rand(2, 3, 4, 5), torch.tensor([3, 0])
    i, j = dims()
    close(x[i, 1, None, j, 1:3].order(i, j), x[:, 1, :, None, 1:3])
    close(x[i, ..., picks].order(i), x[..., picks])
    close(x[..., j, [4, 1]].order(j), x[..., [4, 1]].movedim(2, 0))
    mask = torch.tensor([True, False, True])
    close(x[i, mask, j].order(i, j), x[:, mask].transpose(1, 2))
    close(x[i][:, j].order(j, i), x.permute(2, 0, 1, 3))


def test_a_repeated_dim_is_a_diagonal_view(rand, close):
    x = rand(3, 2, 3, 3)
    i, j = dims()
    want = torch.stack([x[n, :, n, n] for n in range(3)])
    close(x[i, j, i, i].order(i, j), want)
    close(x[i][j, i][i].order(i, j), want)
    square = torch.zeros(3, 3)
    square[i, i] = i + 1
    assert square.tolist() == [[1, 0, 0], [0, 2, 0], [0, 0, 3]]


def test_order_takes_positions_and_lists(rand, close):
    x = rand(2, 3, 4)
    i, rest = dims(1), dimlists(1)
    close(x[i].order(-1, i), x.permute(2, 0, 1))
    close(x[i].order((0, i)), x.transpose(0, 1).reshape(6, 4))
    close(x[i, rest].order((rest,), i), x.reshape(2, 12).t())
    with pytest.raises(IndexError):
        x[i].order(2)
    with pytest.raises(TypeError, match="Dim or an int"):
        x[i].order("i")


def test_a_split_is_a_view_and_a_failed_one_binds_nothing():
    x = torch.zeros(6)
    outer, inner, other = dims(sizes=[None, 3, None])
    with pytest.raises(DimensionBindError, match=r"size 7 into \(outer=\?, inner=3\)"):
        torch.zeros(2, 7)[other, (outer, inner)]
    assert not (outer.is_bound or other.is_bound)
    with pytest.raises(TypeError, match="only into dims"):
        x[(outer, 2),]
    bound = x[(outer, inner),]
    bound += 10 * outer + inner
    assert x.tolist() == [0, 1, 2, 10, 11, 12]


def test_index(rand, close):
    x = rand(2, 3, 4)
    i, j, flat, half, parity = dims(sizes=[None, None, None, None, 2])
    close(x[i, j].index([i, j], [1, 2]), x[1, 2])
    close(x[i, j].index((i, j), flat).order(flat), x.view(6, 4))
    close(x[i, j].index(0, (half, parity)).order(i, j, half, parity), x.view(2, 3, 2, 2))
    close(x[i, j].index(j, 2 - j).order(i, j), x.flip(1))
    close(x.index(2, slice(1, 3)), x[..., 1:3])


def test_expand(rand, close):
    x = rand(1, 3)
    i, j = dims(sizes=[2, 4])
    close(x.expand(i, j).order(i, j), x.expand(2, 4, 1, 3))
    close(x.expand(i, ...).order(i), x.expand(2, 1, 3))
    close(x.expand(i, 5, -1).order(i), x.expand(2, 5, 3))
    close(x.expand((i, 3)).order(i), x.expand(2, 3))
    close(x.expand(i).expand(j).order(j, i), x.expand(4, 2, 1, 3))


def test_split_into_dims(rand, close):
    x = rand(2, 7)
    for cut in (torch.Tensor.split, torch.split, split):
        d, e, f = dims(sizes=[2, None, None])
        parts = cut(x, [d, e, f], dim=1)
        for part, dim, want in zip(parts, (d, e, f), x.split([2, 3, 2], 1), strict=True):
            close(part.order(dim), want.t())
    with pytest.raises(DimensionBindError, match="add up to 5, but the dimension has size 7"):
        x.split([d, e], 1)
    with pytest.raises(TypeError, match="all ints or all dims"):
        x.split([d, 5], 1)


def test_joining(rand, close):
    x, y = rand(2, 3), rand(4, 3)
    i, j, both, layer, twice = dims()
    close(cat([x[i], y[j]], [i, j], both).order(both), torch.cat([x, y]))
    close(cat([x[i], x[i]], i, twice).order(twice), torch.cat([x, x]))
    close(stack([x, -x], layer, -1).order(layer), torch.stack([x, -x]))
    pairs = torch.stack([x[i], y[j]], 1).order(i, j)
    close(pairs, torch.stack(torch.broadcast_tensors(x[:, None], y), -1))


def test_assignment_through_index_tensors_with_dims(rand, close):
    rows, values = torch.tensor([3, 0]), rand(2, 5).requires_grad_()
    i, j = dims()
    want = torch.zeros(4, 5, dtype=torch.float64)
    by_dim, positional, number = want.clone(), want.clone(), want.clone()
    want[rows] = values
    by_dim[rows[i], j] = values[i, j]
    positional[rows[i]] = values[i]
    number[i + 1, 2 * i] = 7
    close(by_dim, want)
    close(positional, want)
    assert (number[1, 0], number[2, 2], number.sum()) == (7, 7, 14)
    (by_dim * 2).sum().backward()
    close(values.grad, torch.full_like(values, 2))


def test_a_write_that_has_no_place_for_a_dim_is_refused():
    target, x = torch.zeros(3), torch.ones(3, 2)
    i, j = dims()
    with pytest.raises(DimensionBindError, match=r"dims \[j\], which the target lacks"):
        target[i] = x[i, j]
    with pytest.raises(RuntimeError, match=r"add_ cannot write values with the dims \[j\]"):
        target[i].add_(x[i, j])
    with pytest.raises(RuntimeError, match=r"dims \[j\]"):
        target += x[:, j]
    with pytest.raises(RuntimeError, match="Dim i cannot be written"):
        i += 1
    assert target.tolist() == [0, 0, 0]


def test_binding_outlives_a_change_to_the_shape_of_the_source():
    x = torch.arange(6).view(2, 3)
    i, j = dims()
    bound = x[i, j]
    x.t_()
    bound.order(i, j).t_()
    assert bound.order(i, j).tolist() == [[0, 1, 2], [3, 4, 5]]
