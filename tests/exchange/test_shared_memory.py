"""NumPy and DLPack share a tensor's memory."""

import gc
import weakref

import ml_dtypes
import numpy as np
import pytest

import rushlight as torch
from rushlight.utils.dlpack import from_dlpack, to_dlpack

VIEWS = [lambda a: a, lambda a: a.T, lambda a: a[1:, ::2], lambda a: a[1, 2, ...], lambda a: a[:0]]


@pytest.mark.parametrize("view", VIEWS)
@pytest.mark.parametrize("kind", [np.float32, np.int8, ml_dtypes.bfloat16, ml_dtypes.float8_e5m2])
def test_writes_show_on_both_sides(view, kind):
    whole = np.ones((3, 4), kind)
    expected = whole.copy()
    view(expected)[...] = 2
    t = torch.from_numpy(view(whole))
    from_dlpack(to_dlpack(t)).fill_(2)
    assert whole.tolist() == expected.tolist()
    t.numpy(force=True)[...] = 3
    assert t.tolist() == view(whole).tolist() == np.full(t.shape, 3).tolist()


@pytest.mark.parametrize(
    "array", [np.ones(3)[::-1], np.ones(3, ">f4"), np.zeros(3, "i4,i1")["f0"]], ids=repr
)
def test_layouts_that_no_tensor_has_are_refused(array):
    with pytest.raises(ValueError, match="given numpy array"):
        torch.from_numpy(array)


@pytest.mark.parametrize("share", [torch.from_numpy, torch.from_dlpack])
def test_read_only_memory_is_never_written(share):
    array = np.broadcast_to(np.ones(4, np.float32), (1, 4))[:, ::2]
    t = share(array)
    for write in (t.zero_, lambda: t.add_(1), lambda: t.view(2).mul_(2)):
        with pytest.raises(RuntimeError, match="read-only"):
            write()
    assert array.tolist() == t.tolist() == [[1, 1]]


def test_each_side_has_its_own_view():
    array = np.zeros(4)
    t = torch.from_numpy(array)
    assert t._rl_array is not array
    assert t.numpy() is not t.numpy()


def test_shared_memory_cannot_move():
    lent = torch.ones(2)
    lent.numpy()
    for t in (lent, torch.from_numpy(np.ones(2))):
        with pytest.raises(RuntimeError, match="not resizable"):
            t.untyped_storage().resize_(100)


def test_exports_need_data_and_no_gradient():
    x = torch.ones(2, requires_grad=True)
    with pytest.raises(RuntimeError, match="requires grad"):
        x.numpy()
    with pytest.raises(BufferError, match="require gradient"):
        x.__dlpack__()
    with pytest.raises(TypeError, match="meta"):
        torch.ones(2, device="meta").numpy(force=True)


def test_mixed_arithmetic_gives_tensors():
    t = torch.ones(2)
    for result in (np.full(2, 2.0) * t, np.float32(2) * t, np.add(t, 1)):
        assert (type(result), result.tolist()) == (torch.Tensor, [2, 2])
    assert not np.shares_memory(np.array(t), np.asarray(t))


def test_dlpack_with_numpy():
    t = torch.zeros(2, 3).t()
    np.from_dlpack(t)[2, 1] = 5
    np.from_dlpack(t, copy=True)[0, 0] = 7
    assert t.tolist() == [[0, 0], [0, 0], [0, 5]]
    assert from_dlpack(np.arange(3)[::-1]).tolist() == [2, 1, 0]


def test_a_capsule_is_consumed_once_and_keeps_its_memory():
    array = np.arange(3.0)
    alive, capsule = weakref.ref(array), array.__dlpack__()
    t = from_dlpack(capsule)
    with pytest.raises(RuntimeError, match="only once"):
        from_dlpack(capsule)
    del array, capsule
    gc.collect()
    assert alive() is not None
    assert t.tolist() == [0, 1, 2]
    del t
    gc.collect()
    assert alive() is None
