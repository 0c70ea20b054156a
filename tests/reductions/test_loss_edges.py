"""What the table of op samples does not reach: bad labels, extreme values and the modules."""

import math

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.nn import functional as F


@pytest.mark.parametrize("label", [3, -1, -(2**63), 2**62])
def test_a_label_out_of_range_is_refused(label):
    x, target = torch.zeros(2, 3), torch.tensor([0, label])
    with pytest.raises(IndexError, match=f"Target {label} is out of bounds"):
        F.cross_entropy(x, target)
    one = torch.ones(())
    with pytest.raises(IndexError, match="out of bounds"):
        torch.ops.aten.nll_loss_backward(one, x, target, None, 1, -100, one)
    with pytest.raises(RuntimeError, match="Class values must be"):
        F.one_hot(target, 3)


def test_ignoring_every_target_gives_nan_and_no_gradient():
    x = torch.zeros(2, 3, requires_grad=True)
    loss = F.cross_entropy(x, torch.tensor([-100, -100]))
    loss.backward()
    assert math.isnan(loss.item())
    assert not x.grad.any()


def test_class_weights_can_be_learned():
    weight = torch.tensor([1.0, 2.0], requires_grad=True)
    x = torch.tensor([[-1.0, -2.0], [-3.0, -4.0], [-5.0, -6.0]])
    F.nll_loss(x, torch.tensor([1, -100, 1]), weight, reduction="sum").backward()
    assert weight.grad.tolist() == [0, 8]


def test_a_half_mean_over_more_rows_than_half_can_count():
    x = torch.full((70_000, 2), -2.0, dtype=torch.float16, requires_grad=True)
    loss = F.nll_loss(x, torch.zeros(70_000, dtype=torch.int64))
    loss.backward()
    assert loss.item() == 2
    assert x.grad.float().sum().item() == pytest.approx(-1, rel=1e-2)


def test_binary_losses_at_the_extremes():
    target = torch.tensor([1.0, 0.0, 1.0])
    certain = torch.tensor([0.0, 1.0, 1.0])
    assert F.binary_cross_entropy(certain, target, reduction="none").tolist() == [100, 100, 0]
    with pytest.raises(RuntimeError, match="input should be between 0 and 1"):
        F.binary_cross_entropy(certain * 2, target)
    logits = torch.tensor([-1e4, 0.0, 1e4], requires_grad=True)
    losses = F.binary_cross_entropy_with_logits(logits, target, reduction="none")
    losses.sum().backward()
    assert losses.tolist() == pytest.approx([1e4, math.log(2), 0])
    assert logits.grad.tolist() == [-1, 0.5, 0]


def test_broadcasting_and_the_old_flags_warn():
    with pytest.warns(UserWarning, match="target size"):
        F.mse_loss(torch.ones(2, 1), torch.ones(2))
    with pytest.warns(UserWarning, match="reduction='sum'"):
        assert nn.L1Loss(size_average=False).reduction == "sum"
    with pytest.raises(ValueError, match="not a valid value for reduction"):
        F.l1_loss(torch.ones(2), torch.ones(2), reduction="total")


WEIGHT = torch.tensor([1.0, 3.0])


@pytest.mark.parametrize(
    ("module", "function", "options"),
    [
        (nn.NLLLoss, F.nll_loss, {"weight": WEIGHT, "ignore_index": 0}),
        (nn.CrossEntropyLoss, F.cross_entropy, {"weight": WEIGHT, "label_smoothing": 0.1}),
        (nn.MSELoss, F.mse_loss, {}),
        (nn.L1Loss, F.l1_loss, {}),
        (nn.SmoothL1Loss, F.smooth_l1_loss, {"beta": 0.3}),
        (nn.HuberLoss, F.huber_loss, {"delta": 0.3}),
        (nn.BCELoss, F.binary_cross_entropy, {"weight": WEIGHT}),
        (nn.BCEWithLogitsLoss, F.binary_cross_entropy_with_logits, {"pos_weight": WEIGHT}),
    ],
)
def test_a_module_passes_on_its_options(module, function, options):
    x = torch.tensor([[0.1, 0.7], [0.4, 0.2]])
    target = torch.tensor([1, 0]) if module in (nn.NLLLoss, nn.CrossEntropyLoss) else 1 - x
    criterion = module(reduction="sum", **options)
    assert criterion(x, target) == function(x, target, reduction="sum", **options)
    assert set(criterion.state_dict()) == {name for name in options if "weight" in name}
