"""`resize_`, `set_` and the in-place view ops, and the bounds that they and `as_strided` keep."""

import pytest

import rushlight as torch

HOSTILE = [
    ((-1,), (1,), 0), ((2,), (-1,), 3), ((2,), (1,), -1), ((2, 2), (1,), 0), ((2,), (1, 1), 0),
    ((2**62, 4), (0, 0), 0), ((2,), (2**62,), 0), ((1,), (2**64,), 0), ((0,), (1,), 2**70),
    ((2**32, 2**32), (2**32, 1), 0), ((1,) * 65, (1,) * 65, 0), ((2**55,), (1,), 0),
]  # fmt: skip


def state(t):
    return t.shape, t.stride(), t.storage_offset(), t._version, t.tolist()


@pytest.mark.parametrize("size,stride,offset", HOSTILE, ids=lambda value: str(value)[:20])
@pytest.mark.parametrize("name", ["as_strided", "as_strided_", "set_"])
def test_impossible_geometry_is_refused(name, size, stride, offset):
    x = torch.arange(6.0)
    before = state(x)
    args = (x.untyped_storage(), offset, size, stride) if name == "set_" else (size, stride, offset)
    with pytest.raises(RuntimeError):
        getattr(x, name)(*args)
    assert state(x) == before


@pytest.mark.parametrize("size,offset", [((7,), 0), ((6,), 1), ((), 6)])
def test_views_stay_inside_the_storage(size, offset):
    with pytest.raises(RuntimeError, match="out of bounds"):
        torch.zeros(6).as_strided(size, (1,) * len(size), offset)


@pytest.mark.parametrize("size", [(-1,), (2**40, 2**40), (2**55,), (-2, -3)])
def test_impossible_resize_is_refused(size):
    x = torch.arange(6.0)
    before = state(x)
    with pytest.raises(RuntimeError):
        x.resize_(size)
    assert state(x) == before


def test_views_follow_a_resized_storage():
    x = torch.arange(4.0)
    tail = x[2:]
    x.resize_(3, 3)[0] = 7
    assert tail.tolist() == [7, 3]
    assert x._version == 2


def test_resize_refuses_gradients_and_borrowed_memory():
    with pytest.raises(RuntimeError, match="require grad"):
        torch.ones(2, requires_grad=True).resize_(3)
    x = torch.ones(2)
    x.numpy()
    with pytest.raises(RuntimeError, match="not resizable"):
        x.resize_(3)


def test_out_is_resized():
    out = torch.empty(0)
    assert torch.add(torch.ones(2, 1), torch.ones(2), out=out) is out
    assert out.tolist() == [[2, 2], [2, 2]]


def test_set_shares_the_new_memory_and_leaves_views_on_the_old():
    x, other = torch.zeros(3), torch.ones(2, 2)
    head = x[:2]
    x.set_(other.t())[0, 1] = 5
    assert (head.tolist(), other.tolist()) == ([0, 0], [[1, 1], [5, 1]])
    assert x.set_(other.untyped_storage(), 1, (2,), (1,)).tolist() == [1, 5]
    assert x.set_().shape == (0,)


def test_gradients_stop_at_set_but_reach_through_earlier_views():
    leaf = torch.ones(3, requires_grad=True)
    y = leaf * 2
    head = y[:2]
    y.set_(torch.ones(5))
    head.mul_(3).sum().backward()
    assert leaf.grad.tolist() == [6, 6, 0]
    with pytest.raises(NotImplementedError, match="set_"):
        y.sum().backward()


@pytest.mark.parametrize("grad_mode", [True, False])
def test_views_keep_their_gradients_when_their_base_is_transposed(grad_mode):
    leaf = torch.ones(2, 3, requires_grad=True)
    base = leaf * 1
    row = base[1]
    with torch.set_grad_enabled(grad_mode):
        base.t_().unsqueeze_(0)
    row.mul_(torch.tensor([2.0, 3.0, 4.0]))
    (base[0, 2].sum() + 10 * row[0]).backward()
    assert leaf.grad.tolist() == [[0, 0, 1], [20, 0, 4]]


def test_a_view_that_changes_shape_still_writes_to_its_base():
    leaf = torch.ones(2, 3, requires_grad=True)
    base = leaf * 1
    part = base[None, :, 1:].squeeze_(0).transpose_(0, 1)
    part[0].mul_(5)
    base.sum().backward()
    assert leaf.grad.tolist() == [[1, 5, 1], [1, 5, 1]]


def test_autograd_refuses_what_it_cannot_follow():
    leaf = torch.ones(2, 2, requires_grad=True)
    with pytest.raises(RuntimeError, match="leaf Variable"):
        leaf.t_()
    factor = torch.ones(2, 2)
    total = (leaf * factor).sum()
    factor.t_()
    with pytest.raises(RuntimeError, match="modified by an inplace"):
        total.backward()


@pytest.mark.parametrize("change", [lambda x: x.t_(), lambda x: x.resize_(1), lambda x: x.set_()])
def test_transforms_refuse_a_change_of_geometry(change):
    with pytest.raises(NotImplementedError, match="under vmap"):
        torch.vmap(change)(torch.ones(2, 3, 4))
