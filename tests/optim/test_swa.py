import pickle

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.optim import swa_utils as swa


def filled(value):
    model = nn.Sequential(nn.Linear(2, 2), nn.BatchNorm1d(2), nn.Linear(2, 2).double())
    for tensor in model.state_dict().values():
        tensor.fill_(value)
    return model


def values(tensors):
    return {number for tensor in tensors for number in tensor.flatten().tolist()}


@pytest.mark.parametrize("use_buffers", [False, True])
@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ({}, 12),
        ({"avg_fn": swa.get_swa_avg_fn()}, 12),
        ({"multi_avg_fn": swa.get_swa_multi_avg_fn()}, 12),
        ({"avg_fn": swa.get_ema_avg_fn(0.5)}, 15),
        ({"multi_avg_fn": swa.get_ema_multi_avg_fn(0.5)}, 15),
    ],
)
def test_averages(options, expected, use_buffers):
    averaged = swa.AveragedModel(filled(99), use_buffers=use_buffers, **options)
    for value in (4, 8, 24):
        averaged.update_parameters(filled(value))
        averaged = pickle.loads(pickle.dumps(averaged))
    assert averaged.n_averaged == 3
    assert values(averaged.parameters()) == {expected}
    assert values(averaged.module.buffers()) == {expected if use_buffers else 24}


def test_averaging_takes_one_lerp_for_each_dtype(monkeypatch):
    averaged, calls = swa.AveragedModel(filled(0)), []
    averaged.update_parameters(filled(1))
    monkeypatch.setattr(torch, "_foreach_lerp_", lambda kept, *_: calls.append(len(kept)))
    averaged.update_parameters(filled(2))
    assert calls == [4, 2]


def test_a_float32_average_of_a_bfloat16_model():
    averaged = swa.AveragedModel(filled(0)).float()
    for value in (256, 258):
        averaged.update_parameters(filled(value).bfloat16())
    assert values(averaged.parameters()) == {257}


def test_another_architecture_is_refused_before_any_write():
    averaged, other = swa.AveragedModel(filled(1)), filled(2)
    with pytest.raises(ValueError, match="has 6 parameters, but the given model has 2"):
        averaged.update_parameters(other[0])
    other[2] = nn.Linear(1, 2)
    with pytest.raises(RuntimeError, match=r"shape \[2, 2\]"):
        averaged.update_parameters(other)
    assert values(averaged.parameters()) == {1}
    assert averaged.n_averaged == 0


def test_bad_arguments():
    with pytest.raises(ValueError, match="Invalid decay"):
        swa.get_ema_multi_avg_fn(1.5)
    with pytest.raises(AssertionError, match="Only one of"):
        swa.AveragedModel(filled(0), avg_fn=max, multi_avg_fn=max)


def test_update_bn_weighs_batches_equally_and_restores_settings():
    model = nn.Sequential(nn.BatchNorm1d(1, momentum=0.3), nn.Dropout().eval())
    batch = torch.tensor([[0.0], [2.0]])
    swa.update_bn([batch, (batch + 4, "label")], model)
    assert (model[0].running_mean.item(), model[0].running_var.item()) == pytest.approx((3, 2))
    with pytest.raises(ValueError, match="2D or 3D"):
        swa.update_bn([torch.zeros(3)], model)
    assert (model[0].momentum, model[0].training, model[1].training) == (0.3, True, False)


def test_swalr_anneals_from_the_rate_that_it_finds():
    optimizer = torch.optim.SGD(filled(0).parameters(), lr=9.0)
    scheduler, seen = swa.SWALR(optimizer, 1.0, 4, "linear"), []
    optimizer.param_groups[0]["lr"] = 5.0
    for _ in range(5):
        optimizer.step()
        scheduler.step()
        seen += scheduler.get_last_lr()
    assert seen == pytest.approx([4, 3, 2, 1, 1])
