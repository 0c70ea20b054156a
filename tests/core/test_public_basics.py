"""Devices, sizes, memory formats and grad modes."""

import pickle

import pytest

import rushlight as torch


def test_devices_parse():
    assert torch.device("cuda:1") == torch.device("cuda", 1) == torch.device(1)
    assert (torch.device("cpu").index, str(torch.device("cuda", 1))) == (None, "cuda:1")
    assert pickle.loads(pickle.dumps(torch.device("meta"))) == torch.device("meta")


@pytest.mark.parametrize("text", ["", "gpu", "cpu:", "cpu:-1", "cuda:x", "CPU"])
def test_bad_devices_are_refused(text):
    with pytest.raises(RuntimeError, match="device string"):
        torch.device(text)


def test_there_is_no_cuda():
    assert (torch.cuda.is_available(), torch.cuda.device_count()) == (False, 0)
    assert torch.cuda.manual_seed(0) is torch.cuda.manual_seed_all(0) is None
    for ask in (torch.ones(1).cuda, lambda: torch.tensor(1, device="cuda:0")):
        with pytest.raises(RuntimeError, match="no CUDA support"):
            ask()


def test_meta_tensors_have_shapes_and_no_data():
    with torch.device("meta"):
        huge, small = torch.ones(10**6, 10**6), torch.tensor([1, 2])
    assert ((huge @ huge).shape, small.is_meta, torch.ones(1).is_cpu) == (huge.shape, True, True)
    with pytest.raises(NotImplementedError, match="no data"):
        small.cpu()
    with pytest.raises(RuntimeError, match="same device"):
        small + torch.ones(2)


def test_size_is_a_tuple_that_keeps_its_class():
    size = torch.ones(2, 3).shape
    assert (size, size.numel(), repr(size)) == ((2, 3), 6, "torch.Size([2, 3])")
    extra = (1,)
    derived = (size[1:], size + extra, extra + size, size * 2, pickle.loads(pickle.dumps(size)))
    assert {type(other) for other in derived} == {torch.Size}


@pytest.mark.parametrize("shape", [(-1,), (2**40, 2**40), (2**62,), (1,) * 65])
def test_impossible_sizes_are_refused(shape):
    with pytest.raises(RuntimeError):
        torch.empty(shape)


def test_memory_formats():
    t = torch.ones(2, 3, 4, 5).contiguous(memory_format=torch.channels_last)
    assert t.stride() == t.clone().stride() == (t * 2).stride() == (60, 1, 15, 3)
    assert (t.is_contiguous(), t.is_contiguous(memory_format=torch.channels_last)) == (False, True)
    with pytest.raises(RuntimeError, match="rank 4"):
        torch.ones(2).contiguous(memory_format=torch.channels_last)


@pytest.mark.parametrize(
    "mode",
    [
        lambda: torch.no_grad,
        torch.no_grad,
        torch.inference_mode,
        lambda: torch.set_grad_enabled(False),
    ],
)
def test_grad_modes_decorate_functions_and_generators(mode):
    @mode()
    def function():
        return torch.is_grad_enabled()

    @mode()
    def generator():
        try:
            yield torch.is_grad_enabled()
        except KeyError:
            yield torch.is_grad_enabled()

    running = generator()
    assert (function(), next(running), torch.is_grad_enabled()) == (False, False, True)
    assert (running.throw(KeyError()), torch.is_grad_enabled()) == (False, True)


def test_grad_modes_nest_and_survive_errors():
    with torch.no_grad():
        with pytest.raises(KeyError), torch.enable_grad():
            raise KeyError
        assert not torch.is_grad_enabled()
    assert torch.is_grad_enabled()
