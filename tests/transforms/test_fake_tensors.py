"""Whole models without data. The table of samples checks each op."""

import copy
import threading

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.transforms import fake
from rushlight.transforms.fake import FakeTensor, FakeTensorMode

OPTIMIZERS = [
    "ASGD", "Adadelta", "Adafactor", "Adagrad", "Adam", "AdamW", "Adamax", "Muon", "NAdam", "RAdam",
    "RMSprop", "Rprop", "SGD",
]  # fmt: skip


@pytest.mark.parametrize("kind", OPTIMIZERS)
@pytest.mark.parametrize(
    "place", [FakeTensorMode, lambda: torch.device("meta")], ids=["fake", "meta"]
)
def test_training_steps(kind, place):
    with place():
        model = nn.Sequential(
            nn.Embedding(2**20, 2**14), nn.BatchNorm1d(2**14, momentum=None), nn.Dropout(),
            nn.Linear(2**14, 2**20),
        )  # fmt: skip
        matrices = [p for p in model.parameters() if p.ndim == 2]
        optimizer, labels = getattr(torch.optim, kind)(matrices, lr=0.1), torch.arange(8)
        for _ in range(2):
            optimizer.zero_grad()
            nn.functional.cross_entropy(model(labels), labels).backward()
            nn.utils.clip_grad_norm_(matrices, 1.0)
            optimizer.step()
    assert all(p.grad.shape == p.shape and p._rl_array is None and p._version for p in matrices)


def test_conversion_keeps_identity_sharing_and_versions():
    mode, real = FakeTensorMode(), torch.ones(4, 3)
    whole, part = mode.from_tensor(real), mode.from_tensor(real[1:].t())
    assert (
        mode.from_tensor(real) is whole and part.stride() == (1, 3) and part.storage_offset() == 3
    )
    part.add_(1)
    assert whole._version == 1 and real._version == 0 and real.sum().item() == 12
    assert fake.maybe_get_fake_mode(copy.deepcopy(part)) is mode and not fake.is_fake(real)


@pytest.mark.parametrize(
    "read", [torch.Tensor.item, bool, float, torch.Tensor.tolist, torch.Tensor.numpy, torch.nonzero]
)
def test_reading_a_value_raises(read):
    with FakeTensorMode(), pytest.raises(RuntimeError, match=r"(?i)fake"):
        read(torch.ones(1))


def test_the_errors_of_reading_name_the_operand():
    with FakeTensorMode():
        with pytest.raises(fake.DataDependentOutputException, match=r"torch.int64, shape \[1, 1\]"):
            torch.ones(1, 1, dtype=torch.int64).item()
        with pytest.raises(fake.DynamicOutputShapeException, match=r"shape \[3\]"):
            torch.ones(3).nonzero()
        with fake.unset_fake_temporarily():
            assert torch.ones(()).item() == 1


def test_a_mode_belongs_to_its_thread():
    made = []
    with FakeTensorMode():
        thread = threading.Thread(target=lambda: made.append(torch.ones(1)))
        thread.start()
        thread.join()
    assert not isinstance(made[0], FakeTensor)


def test_leaving_the_meta_device_gives_real_memory():
    layer = nn.Linear(2, 2, device="meta").to_empty(device="cpu")
    nn.init.ones_(layer.weight)
    assert layer.weight.sum().item() == 4
    assert torch.ones_like(torch.empty(2, device="meta"), device="cpu").tolist() == [1, 1]


def test_a_copy_of_a_fake_module_has_parameters():
    with FakeTensorMode():
        assert isinstance(copy.deepcopy(nn.Linear(2, 2)).weight, nn.Parameter)
