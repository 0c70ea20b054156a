"""Making tensors from Python's data, and reading them back."""

import array
import collections

import numpy as np
import pytest

import rushlight as torch
from rushlight.core.modes import TorchDispatchMode


@pytest.mark.parametrize(
    ("data", "dtype", "values"),
    [
        (True, torch.bool, True),
        ([True, 2], torch.int64, [1, 2]),
        (((1, 2.5),), torch.float32, [[1, 2.5]]),
        ([1, 1j], torch.complex64, [1, 1j]),
        ([[], []], torch.float32, [[], []]),
        (range(3), torch.int64, [0, 1, 2]),
        (collections.deque([[1], [2]]), torch.int64, [[1], [2]]),
        (np.float64(1), torch.float64, 1),
        ([np.int32(1), True], torch.int32, [1, 1]),
        ([np.ones(2, "f2"), np.ones(2, "i8")], torch.float16, [[1, 1], [1, 1]]),
        ([np.ones(2), [2, 3]], torch.float64, [[1, 1], [2, 3]]),
        (np.arange(3)[::-1], torch.int64, [2, 1, 0]),
        (np.arange(2, dtype=">f4"), torch.float32, [0, 1]),
        ([torch.ones(1), torch.ones((), dtype=torch.float64)], torch.float64, [1, 1]),
    ],
)
def test_dtype_follows_the_data(data, dtype, values):
    t = torch.tensor(data)
    assert (t.dtype, t.tolist()) == (dtype, values)


@pytest.mark.parametrize(
    ("data", "dtype", "error", "phrase"),
    [
        ([[1, 2], [3]], None, ValueError, r"length 2 at dim 1 \(got 1\)"),
        ([[], [1]], None, ValueError, "length 0"),
        ([np.ones(2), np.ones(3)], None, ValueError, "length 2"),
        ([[1], 2], None, TypeError, "not a sequence"),
        ([1, [2]], None, TypeError, "uneven"),
        ("a", None, TypeError, "invalid data type"),
        (["1"], torch.float32, ValueError, "too many dimensions"),
        (None, None, RuntimeError, "Could not infer dtype"),
        (2**63, None, ValueError, "Overflow"),
        ([0, 300], torch.uint8, RuntimeError, "overflow"),
        (-1.5, torch.uint8, RuntimeError, "overflow"),
        (float("nan"), torch.int64, RuntimeError, "overflow"),
        (1j, torch.float32, TypeError, "real number"),
        ([torch.ones(2)], None, ValueError, "only one element"),
        (np.array(["a"]), None, TypeError, "can't convert"),
    ],
)
def test_bad_data_is_refused(data, dtype, error, phrase):
    with pytest.raises(error, match=phrase):
        torch.tensor(data, dtype=dtype)


def test_a_list_that_holds_itself_is_refused():
    loop = []
    loop += [loop, loop]
    with pytest.raises(ValueError, match="too many dimensions"):
        torch.tensor(loop)


def test_large_integers_stay_exact():
    assert torch.tensor([2**64 - 1, 1], dtype=torch.uint64).tolist() == [2**64 - 1, 1]
    assert torch.tensor([2**62 + 1, 1.9], dtype=torch.int64).tolist() == [2**62 + 1, 1]


def test_which_functions_copy():
    source = np.zeros(2, np.float32)
    shared = [torch.as_tensor(source), torch.asarray(source), torch.asarray(source.data)]
    copied = [
        torch.tensor(source),
        torch.asarray(source, copy=True),
        torch.as_tensor(source, torch.float64),
    ]
    source[0] = 1
    assert [t.tolist()[0] for t in shared + copied] == [1, 1, 1, 0, 0, 0]
    with pytest.raises(ValueError, match="can't alias"):
        torch.asarray(source, dtype=torch.float64, copy=False)


def test_only_tensor_drops_history():
    x = torch.ones(2, requires_grad=True)
    assert torch.as_tensor(x) is x
    assert torch.as_tensor(x, torch.float64).grad_fn is not None
    assert not torch.tensor(x).requires_grad
    assert not torch.asarray(x, requires_grad=False).requires_grad
    assert x.requires_grad


def test_frombuffer_shares_a_window():
    numbers = array.array("i", [1, 2, 3, 4])
    torch.frombuffer(numbers, dtype=torch.int32, count=2, offset=4).zero_()
    assert list(numbers) == [1, 0, 0, 4]


@pytest.mark.parametrize("window", [{"count": 3}, {"offset": 8}, {"offset": -4}, {"offset": 1}])
def test_frombuffer_stays_in_bounds(window):
    with pytest.raises(ValueError, match="buffer length"):
        torch.frombuffer(bytearray(8), dtype=torch.int32, **window)


def test_modes_see_constants_and_reads_but_not_printing():
    seen = []

    class Log(TorchDispatchMode):
        def __torch_dispatch__(self, func, types, args=(), kwargs=None):
            seen.append(str(func))
            return func(*args, **(kwargs or {}))

    with Log():
        t = torch.tensor(1.5)
        assert (repr(t), f"{t:.2f}", float(t)) == ("tensor(1.5000)", "1.50", 1.5)
    assert seen == ["aten.lift_fresh.default", "aten._local_scalar_dense.default"]


def test_python_protocols():
    t = torch.tensor([[1, 2], [3, 4]])
    assert (len(t), [row.tolist() for row in t]) == (2, [[1, 2], [3, 4]])
    assert reversed(t).tolist() == [[3, 4], [1, 2]]
    assert (3 in t, 5 in t) == (True, False)
    one = torch.tensor([1])
    assert (bool(one), int(one), float(one), complex(one), "ab"[one]) == (True, 1, 1, 1, "b")


@pytest.mark.parametrize(
    ("read", "t", "error"),
    [
        (bool, torch.ones(2), RuntimeError),
        (bool, torch.ones(0), RuntimeError),
        (int, torch.ones(2), ValueError),
        (float, torch.tensor(1j), RuntimeError),
        (range, torch.ones(()), TypeError),
        (len, torch.ones(()), TypeError),
        (iter, torch.ones(()), TypeError),
        (torch.Tensor.item, torch.ones(1, device="meta"), RuntimeError),
        (torch.Tensor.tolist, torch.ones(1, device="meta"), NotImplementedError),
    ],
)
def test_reads_that_mean_nothing_are_refused(read, t, error):
    with pytest.raises(error):
        read(t)


def test_legacy_constructors_and_types():
    assert torch.Tensor(2, 3).shape == torch.Tensor(torch.Size([2, 3])).shape == (2, 3)
    assert torch.Tensor().shape == (0,)
    assert repr(torch.Tensor((2, 3))) == "tensor([2., 3.])"
    longs = torch.LongTensor([1.5])
    assert (longs.type(), longs.new([2.5]).tolist()) == ("torch.LongTensor", [2])
    assert isinstance(longs, torch.LongTensor)
    assert not isinstance(longs, torch.FloatTensor)
    for target in (torch.float64, torch.DoubleTensor, "torch.DoubleTensor"):
        assert longs.type(target).dtype is torch.float64
    with pytest.raises(RuntimeError, match="CUDA"):
        longs.type("torch.cuda.FloatTensor")


def test_properties():
    t = torch.ones(2, 3, dtype=torch.int16)
    assert (t.element_size(), t.itemsize, t.nbytes, t.nelement(), t.ndimension()) == (
        2,
        2,
        12,
        6,
        2,
    )
    assert (t.is_cpu, t.is_meta, t.is_cuda, t.layout) == (True, False, False, torch.strided)
    assert t.select(0, 1).data_ptr() == t.data_ptr() + 6
    assert torch.result_type(t, 1.5) is torch.float32
