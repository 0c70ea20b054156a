"""Collation, and that its short cuts give what stacking sample by sample does."""

import random
from collections import OrderedDict, namedtuple

import numpy as np
import pytest

import rushlight as torch
from rushlight.utils import data
from rushlight.utils.data._utils import collate

Point = namedtuple("Point", "x y")


def assert_same(ours, expected):
    assert (ours.dtype, ours.shape) == (expected.dtype, expected.shape)
    assert ours.stride() == expected.stride()
    assert ours.tolist() == expected.tolist()


def test_collation_keeps_the_structure():
    def sample(i):
        return OrderedDict(point=Point(i, i / 2), pair=(np.int16(i), "ab"[i]), on=[bool(i)])

    batch = data.default_collate([sample(0), sample(1)])
    assert (type(batch), type(batch["point"])) == (OrderedDict, Point)
    assert_same(batch["point"].x, torch.tensor([0, 1]))
    assert_same(batch["point"].y, torch.tensor([0, 0.5], dtype=torch.float64))
    assert_same(batch["pair"][0], torch.tensor([0, 1], dtype=torch.int16))
    assert_same(batch["on"][0], torch.tensor([False, True]))
    assert batch["pair"][1] == ("a", "b")


@pytest.mark.parametrize("second", [np.float32, np.float64])
def test_flipped_arrays_are_collated(second):
    image = np.arange(6, dtype=np.float32).reshape(2, 3)
    samples = [image[::-1], image[:, ::-1].astype(second)]
    assert_same(data.default_collate(samples), torch.tensor(np.stack(samples)))


@pytest.mark.parametrize(
    ("samples", "error", "phrase"),
    [
        ([torch.ones(2), torch.ones(3)], RuntimeError, "each tensor to be equal size"),
        ([np.ones((2, 2)), np.ones((1, 2)), np.ones((3, 2))], RuntimeError, "equal size"),
        ([(1, 2), (1,)], RuntimeError, "should be of equal size"),
        ([Point(1, 2), (1,)], RuntimeError, "should be of equal size"),
        ([None], TypeError, "NoneType"),
        ([np.array(["a"])], TypeError, "<U1"),
    ],
)
def test_what_cannot_be_collated_is_named(samples, error, phrase):
    with pytest.raises(error, match=phrase):
        data.default_collate(samples)


def random_tensor(rng, rows):
    shape = (rows, *rng.choices([0, 1, 2, 5], k=rng.randrange(3)))
    dtype = rng.choice([torch.float32, torch.int64, torch.bool, torch.bfloat16, torch.complex64])
    layouts = [
        lambda: (torch.rand(shape) * 9).to(dtype),
        lambda: (torch.rand(shape[::-1]) * 9).to(dtype).permute(*range(len(shape))[::-1]),
        lambda: (torch.rand(2 * rows, *shape[1:]) * 9).to(dtype)[1::2],
        lambda: (torch.rand(shape[1:]) * 9).to(dtype).expand(shape),
    ]
    return rng.choice(layouts)()


@pytest.mark.parametrize("seed", range(60))
def test_a_batch_is_the_stack_of_its_samples(seed):
    rng, rows = random.Random(seed), 7
    torch.manual_seed(seed)
    tensors = [random_tensor(rng, rows) for _ in range(3)]
    dataset = data.TensorDataset(*tensors)
    for _ in range(rng.randrange(3)):
        container = rng.choice([list, np.array, torch.tensor])
        dataset = data.Subset(dataset, container(rng.choices(range(-rows, rows), k=rows)))
    indices = rng.choices(range(-rows, rows), k=rng.randint(1, 9))
    samples = [dataset[index] for index in indices]
    (batch,) = data.DataLoader(dataset, batch_sampler=[indices])
    assert type(batch) is list
    for ours, collated, column in zip(batch, data.default_collate(samples), zip(*samples)):
        assert_same(ours, torch.stack(column))
        assert_same(collated, torch.stack(column))
        assert not any(np.shares_memory(ours._rl_array, t._rl_array) for t in tensors)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.bfloat16, torch.float32, torch.complex128])
@pytest.mark.parametrize("width", [1001, 1004])
def test_large_batches_are_copied_bit_for_bit_by_several_threads(set_threads, dtype, width):
    set_threads(2)
    rng = np.random.default_rng(0)
    bits = rng.integers(256, size=(50, width * dtype.itemsize), dtype=np.uint8)
    indices = rng.integers(-50, 50, size=150).tolist()
    dataset = data.TensorDataset(torch.from_numpy(bits).view(dtype))
    ((batch,),) = data.DataLoader(dataset, batch_sampler=[indices])
    assert batch.dtype is dtype and np.array_equal(batch.view(torch.uint8).numpy(), bits[indices])


@pytest.mark.parametrize("index", [3, -4, 2**40, 2**70])
@pytest.mark.parametrize("width", [0, 1, 20_000])
def test_an_index_outside_the_dataset_is_an_error(set_threads, index, width):
    set_threads(2)
    dataset = data.TensorDataset(torch.ones(3, width))
    with pytest.raises(IndexError, match="out of bounds"):
        list(data.DataLoader(dataset, batch_sampler=[[0, index]]))


def test_gradients_flow_through_a_batch():
    x = torch.ones(3, requires_grad=True)
    ((batch,),) = data.DataLoader(data.TensorDataset(x), batch_sampler=[[2, 2, 0]])
    batch.sum().backward()
    assert x.grad.tolist() == [1, 0, 2]


def test_subclasses_and_modes_see_the_stacking():
    class Image(torch.Tensor):
        pass

    class Recorder(torch.overrides.TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            seen.append(func)
            return func(*args, **kwargs or {})

    seen, x = [], torch.ones(2, 3)
    ((batch,),) = data.DataLoader(data.TensorDataset(x.as_subclass(Image)), 2)
    assert type(batch) is Image
    with Recorder():
        list(data.DataLoader(data.TensorDataset(x), 2))
    assert torch.stack in seen


def test_nothing_that_a_user_defines_is_bypassed(monkeypatch):
    def first_batch(dataset, **options):
        return next(iter(data.DataLoader(dataset, 2, **options)))

    class Doubled(data.TensorDataset):
        def __getitem__(self, index):
            return (2 * self.tensors[0][index],)

    class Reversed(data.TensorDataset):
        def __getitems__(self, indices):
            return [self[index] for index in indices[::-1]]

    x = torch.tensor([1, 2])
    plain = data.TensorDataset(x)
    assert first_batch(Doubled(x))[0].tolist() == [2, 4]
    assert first_batch(data.Subset(Doubled(x), [1, 0]))[0].tolist() == [4, 2]
    assert first_batch(Reversed(x))[0].tolist() == [2, 1]
    assert first_batch(plain, collate_fn=lambda samples: samples) == [(1,), (2,)]
    for kind, expected in [(torch.Tensor, ["mine"]), (tuple, "mine")]:
        with monkeypatch.context() as patch:
            patch.setitem(collate.default_collate_fn_map, kind, lambda *_, **__: "mine")
            assert first_batch(plain) == expected
    monkeypatch.setattr(data.TensorDataset, "__getitem__", lambda self, index: "patched")
    assert first_batch(plain) == ["patched"] * 2
