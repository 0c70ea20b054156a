"""`.data`, subclasses, copies and pickles."""

import copy
import pickle

import pytest

import rushlight as torch


class Tagged(torch.Tensor):
    pass


class Boxed(torch.Tensor):
    @staticmethod
    def __new__(cls, inner):
        t = torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
        t.inner = inner
        return t

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        out = func(*(a.inner if isinstance(a, Boxed) else a for a in args), **(kwargs or {}))
        return Boxed(out) if isinstance(out, torch.Tensor) else out


def test_data_shares_memory_but_not_history_or_version():
    x = torch.ones(2, requires_grad=True)
    x.data.add_(1)
    assert (x.tolist(), x._version, x.data.requires_grad) == ([2, 2], 0, False)


def test_setting_data_keeps_the_leaf():
    x = torch.ones(2, requires_grad=True)
    x.data = torch.full((3,), 2.0, dtype=torch.float64)
    (x * x).sum().backward()
    assert (x.grad.dtype, x.grad.tolist()) == (torch.float64, [4, 4, 4])
    with pytest.raises(RuntimeError, match="floating point"):
        x.data = torch.tensor([1])


def test_views_stay_on_the_old_data_with_their_history():
    x = torch.ones(4, requires_grad=True)
    y = x * 2
    view = y.narrow(0, 1, 2)
    y.data = torch.zeros(7)
    view.mul_(3)
    view.sum().backward()
    assert (view.tolist(), y.tolist(), x.grad.tolist()) == ([6, 6], [0] * 7, [0, 6, 6, 0])


def test_a_view_given_new_data_leaves_its_base():
    base = torch.zeros(4)
    view = base.narrow(0, 0, 2)
    view.data = torch.ones(3)
    view.mul_(torch.ones(3, requires_grad=True))
    assert (view._base, base.requires_grad, base._version) == (None, False, 0)


def test_ways_to_make_a_subclass():
    x = torch.ones(2, requires_grad=True)
    made, viewed = torch.Tensor._make_subclass(Tagged, x, True), x.as_subclass(Tagged)
    assert {type(t) for t in (made, viewed, Tagged(2, 3), Tagged([1]))} == {Tagged}
    assert made.data_ptr() == viewed.data_ptr() == x.data_ptr()
    (made.sum() + 2 * viewed.sum()).backward()
    assert (made.grad.tolist(), x.grad.tolist()) == ([1, 1], [2, 2])


def test_a_wrapper_is_read_through_its_class():
    t = Boxed(torch.tensor([1, 2]))
    assert (t.sum().item(), repr(t)) == (3, "Boxed(..., size=(2,), dtype=torch.int64)")
    with pytest.raises(RuntimeError, match="Boxed"):
        t.numpy()
    with pytest.raises(RuntimeError, match="incompatible"):
        t.data = torch.ones(2)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda x: pickle.loads(pickle.dumps(x))])
class TestDuplicates:
    def test_layout_and_sharing_survive(self, duplicate):
        base = torch.arange(6.0).view(2, 3).bfloat16()
        whole, part = duplicate([base, base.t().narrow(0, 1, 2)])
        assert (part.stride(), part.storage_offset(), part.dtype) == ((1, 3), 1, torch.bfloat16)
        part.zero_()
        assert whole.tolist() == [[0, 0, 0], [3, 0, 0]]
        assert base.tolist() == [[0, 1, 2], [3, 4, 5]]

    def test_class_and_attributes_survive(self, duplicate):
        t = Tagged([1, 2]).requires_grad_()
        t.tags = ["a", t]
        twin = duplicate(t)
        assert (type(twin), twin.requires_grad, twin.tags[0]) == (Tagged, True, "a")
        assert twin.tags[1] is twin

    def test_tensors_without_data(self, duplicate):
        assert duplicate(torch.ones(2, device="meta")).is_meta
        assert duplicate(torch.ones(0, 2)).shape == (0, 2)
        assert duplicate(Boxed(torch.ones(2))).inner.tolist() == [1, 1]


def test_deepcopy_takes_the_gradient_and_only_leaves():
    x = torch.ones(2, requires_grad=True)
    x.sum().backward()
    twin = copy.deepcopy(x)
    x.grad.zero_()
    assert twin.grad.tolist() == [1, 1]
    with pytest.raises(RuntimeError, match="graph leaves"):
        copy.deepcopy(x * 2)


def test_a_shallow_copy_shares_memory():
    t = torch.ones(2)
    copy.copy(t).zero_()
    assert t.tolist() == [0, 0]


# The first release's format, written out. Every later release must read it.
STORED = (
    b"crushlight.ops.pickling\nrebuild_tensor\n(Ncrushlight.core.storage\n_rebuild\n"
    b"(C\x04\x01\x02\x03\x04K\x04Vcpu\ntRVuint8\n(K\x02t(K\x02tK\x01\x89tR."
)


def test_stored_pickles_load():
    assert repr(pickle.loads(STORED)) == "tensor([2, 4], dtype=torch.uint8)"


def test_a_damaged_pickle_cannot_reach_outside_its_storage():
    with pytest.raises(RuntimeError, match="out of bounds"):
        pickle.loads(STORED.replace(b"K\x01\x89", b"K\x09\x89"))
