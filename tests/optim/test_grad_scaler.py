import math
import pickle

import numpy as np
import pytest

import rushlight as torch
from rushlight.amp import GradScaler
from rushlight.kernels import casts

unscale = torch._amp_foreach_non_finite_check_and_unscale_


def ready(slope=1.0, dtype=torch.float32, **options):
    """A scaler and an optimizer, just after backward."""
    scaler = GradScaler("cpu", **{"init_scale": 8.0, **options})
    param = torch.zeros(2, dtype=dtype, requires_grad=True)
    scaler.scale((param * slope).sum()).backward()
    return scaler, torch.optim.SGD([param], lr=1.0), param


def test_a_clean_step_uses_true_gradients_and_grows_the_scale():
    scaler, optimizer, param = ready(growth_interval=1)
    assert param.grad.tolist() == [8, 8]
    scaler.step(optimizer)
    scaler.update()
    assert (param.tolist(), scaler.get_scale()) == ([-1, -1], 16)


@pytest.mark.parametrize("slope", [math.inf, -math.inf, math.nan, 1e38])
def test_an_overflow_skips_the_step_and_shrinks_the_scale(slope):
    scaler, optimizer, param = ready(slope)
    scaler.step(optimizer)
    scaler.update()
    assert (param.tolist(), scaler.get_scale()) == ([0, 0], 4)


def test_a_shared_gradient_is_unscaled_once():
    scaler, optimizer, param = ready()
    twin = torch.zeros(2, requires_grad=True)
    twin.grad = param.grad
    optimizer.add_param_group({"params": [twin]})
    scaler.unscale_(optimizer)
    scaler.step(optimizer)
    assert twin.tolist() == param.tolist() == [-1, -1]


@pytest.mark.parametrize(
    ("first", "second", "phrase"),
    [
        ("unscale_", "unscale_", "unscale_.. has already been called"),
        ("step", "unscale_", "being called after step"),
        ("step", "step", "step.. has already been called"),
    ],
)
def test_calls_out_of_order(first, second, phrase):
    scaler, optimizer, param = ready()
    getattr(scaler, first)(optimizer)
    with pytest.raises(RuntimeError, match=phrase):
        getattr(scaler, second)(optimizer)
    assert param.grad.tolist() == [1, 1]


def test_other_misuse():
    scaler, optimizer, _ = ready()
    with pytest.raises(AssertionError, match="Attempted step but _scale is None"):
        GradScaler("cpu").step(optimizer)
    with pytest.raises(AssertionError, match="prior to update"):
        scaler.update()
    with pytest.raises(RuntimeError, match="Closure use"):
        scaler.step(optimizer, closure=list)
    with pytest.raises(ValueError, match="iterable of Tensors"):
        scaler.scale("loss")
    with pytest.raises(AssertionError, match="1-element"):
        scaler.update(torch.ones(2))
    with pytest.raises(RuntimeError, match="state dict is empty"):
        scaler.load_state_dict({})
    optimizer.zero_grad()
    with pytest.raises(AssertionError, match="for this optimizer"):
        scaler.step(optimizer)
    scaler, optimizer, _ = ready(dtype=torch.float16)
    with pytest.raises(ValueError, match="unscale FP16"):
        scaler.step(optimizer)


def test_the_default_device_warns_and_passes_calls_through():
    with pytest.warns(UserWarning, match="CUDA is not available"):
        scaler = GradScaler()
    _, optimizer, param = ready()
    assert scaler.scale(param) is param
    scaler.unscale_(optimizer)
    scaler.step(optimizer)
    scaler.update()
    assert param.tolist() == [-8, -8]
    assert (scaler.is_enabled(), scaler.get_scale(), scaler.state_dict()) == (False, 1, {})


def test_state_survives_loading_and_pickling():
    scaler, optimizer, _ = ready()
    scaler.set_growth_factor(3.0)
    scaler.set_backoff_factor(0.25)
    scaler.set_growth_interval(7)
    scaler.step(optimizer)
    with pytest.raises(AssertionError, match="may only be pickled"):
        pickle.dumps(scaler)
    scaler.update()
    copies = [GradScaler("cpu"), ready(init_scale=2.0)[0]]
    for copy in copies:
        copy.load_state_dict(scaler.state_dict())
    for copy in [*copies, pickle.loads(pickle.dumps(scaler))]:
        assert list(copy.state_dict().values()) == [8, 3, 0.25, 7, 1]
        assert copy.scale((torch.ones(()), [torch.ones(())])) == (8, [8])


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16, torch.float64, torch.complex64])
@pytest.mark.parametrize("last", [4.0, math.inf, math.nan])
def test_unscaling_mixed_lists(dtype, last):
    strided, long = torch.full((3, 4), 4.0), torch.full((70_001,), 4.0, dtype=dtype)
    long[-1] = last
    found = torch.zeros(1)
    unscale([strided[:, ::2], torch.empty(0), long], found, torch.tensor([0.25]))
    assert found.item() == (last != 4)
    assert strided.tolist() == [[1, 4, 1, 4]] * 3
    assert (long[:-1] == 1).all()


@pytest.mark.skipif(not casts.compiled(np.dtype("float32")), reason="kernels are switched off")
def test_unscaling_takes_the_same_work_for_any_number_of_gradients():
    def events(count):
        grads, found, factor = list(torch.ones(count, 3)), torch.zeros(()), torch.tensor(0.5)
        with torch.profiler.profile() as profile:
            unscale(grads, found, factor)
        return [event.name for event in profile.events()]

    assert events(50) == events(2)
    assert events(50).count("multi_tensor_apply_kernel") == 2


def test_unscaling_notices_its_own_overflow_and_never_clears_the_flag():
    found = torch.zeros(())
    for grads in ([torch.tensor([3e38])], [torch.ones(1)], []):
        unscale(grads, found, torch.tensor(2.0))
        assert found == 1


def test_a_refused_unscaling_writes_nothing():
    grad, one = torch.ones(1), torch.ones(())
    with pytest.raises(NotImplementedError, match="int64"):
        unscale([grad, torch.tensor([1])], one, one * 2)
    with pytest.raises(RuntimeError, match="found_inf must be a float tensor"):
        unscale([grad], one.long(), one * 2)
    with pytest.raises(RuntimeError, match="inv_scale must be a 1-element tensor"):
        unscale([grad], one, torch.zeros(2))
    assert grad == 1


@pytest.mark.parametrize(
    ("before", "found", "after"),
    [
        ((4.0, 0), 0.0, (4, 1)),
        ((4.0, 2), 0.0, (8, 0)),
        ((4.0, 9), 0.0, (8, 0)),
        ((4.0, 2), 2.0, (1, 0)),
        ((2.0**127, 2), 0.0, (2.0**127, 0)),
    ],
)
def test_update_scale(before, found, after):
    scale, tracker = torch.tensor([before[0]]), torch.tensor(before[1], dtype=torch.int32)
    assert torch._amp_update_scale_(scale, tracker, torch.tensor(found), 2.0, 0.25, 3) is scale
    assert (scale.item(), tracker.item()) == after
