"""Weight averaging and loss scaling follow PyTorch, update by update."""

import math

import numpy as np
import pytest
import torch

import rushlight

AVERAGES = {
    "default": lambda swa: {},
    "swa": lambda swa: {"avg_fn": swa.get_swa_avg_fn()},
    "ema": lambda swa: {"avg_fn": swa.get_ema_avg_fn(0.75)},
    "multi-ema": lambda swa: {"multi_avg_fn": swa.get_ema_multi_avg_fn(0.75)},
    "own": lambda swa: {"avg_fn": lambda average, new, count: average + new * count},
}


def agree(call):
    ours, theirs = call(rushlight), call(torch)
    assert list(ours) == list(theirs)
    for key in theirs:
        np.testing.assert_allclose(ours[key].numpy(), theirs[key].numpy(), 2e-5, 1e-6, err_msg=key)


@pytest.mark.parametrize("use_buffers", [False, True])
@pytest.mark.parametrize("name", AVERAGES)
def test_averaged_model(name, use_buffers):
    def call(m):
        m.manual_seed(0)
        swa = m.optim.swa_utils
        model = m.nn.Sequential(m.nn.Linear(3, 4), m.nn.BatchNorm1d(4))
        averaged = swa.AveragedModel(model, use_buffers=use_buffers, **AVERAGES[name](swa))
        for _ in range(4):
            for _ in range(5):
                model(m.randn(6, 3))
            for param in model.parameters():
                param.data.add_(m.randn_like(param))
            averaged.update_parameters(model)
        return averaged.state_dict()

    agree(call)


def test_update_bn():
    def call(m):
        m.manual_seed(0)
        model = m.nn.Sequential(m.nn.Linear(3, 4), m.nn.BatchNorm1d(4)).eval()
        m.optim.swa_utils.update_bn([(m.randn(6, 3), None) for _ in range(3)], model)
        return model.state_dict()

    agree(call)


def test_scaled_training_with_two_optimizers():
    def call(m):
        params = [m.ones(3, dtype=dtype, requires_grad=True) for dtype in (m.float32, m.float64)]
        optimizers = [m.optim.SGD([param], 0.1, 0.9) for param in params]
        scaler = m.amp.GradScaler("cpu", 100.0, 1.7, 0.3, 3)
        seen = {}
        for step in range(16):
            weights = [math.inf if step == 4 else 1.0, math.nan if step in (4, 9) else 2.0]
            for loss in scaler.scale([(p * p).sum() * w for p, w in zip(params, weights)]):
                loss.backward()
            scaler.unscale_(optimizers[0])
            for optimizer in optimizers:
                scaler.step(optimizer)
                optimizer.zero_grad()
            scaler.update(12.0 if step == 13 else None)
            seen |= {f"{step} {i}": param.detach().clone() for i, param in enumerate(params)}
            seen |= {f"{step} {key}": m.tensor(n) for key, n in scaler.state_dict().items()}
        return seen

    agree(call)
