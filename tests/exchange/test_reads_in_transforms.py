"""Reading tensors that have no array of their own."""

import copy

import pytest

import rushlight as torch
from rushlight.transforms.fake import FakeTensorMode


def test_fake_tensors_refuse_reads_and_stay_fake():
    with FakeTensorMode():
        fake = torch.tensor([1, 2]) + torch.empty(2, dtype=torch.int64)
    for read in (fake.tolist, fake.numpy, fake.sum().item, lambda: f"{fake.sum():d}"):
        with pytest.raises(RuntimeError, match="data"):
            read()
    for t in (fake, fake.data, copy.deepcopy(fake)):
        assert repr(t) == "FakeTensor(..., size=(2,), dtype=torch.int64)"
    with pytest.raises(RuntimeError, match="incompatible"):
        torch.ones(2).data = fake


def test_a_wrapper_is_readable_once_its_transform_has_returned():
    kept = []

    def double(x):
        kept.append(x * 2)
        assert x.tolist() == [1, 1]
        assert repr(x).startswith("tensor(..., size=(2,), dtype=torch.float32, inside=")
        with pytest.raises(RuntimeError, match="data pointer"):
            x.numpy(force=True)
        return kept[0].sum()

    torch.func.grad(double)(torch.ones(2))
    assert (repr(kept[0]), kept[0].numpy().tolist()) == ("tensor([2., 2.])", [2, 2])
