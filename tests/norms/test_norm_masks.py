"""A mask gives what the unpadded data would."""

import numpy as np
import pytest
from norm_formulas import (
    LAYOUTS,
    MASKED_KINDS,
    array,
    assert_near,
    draw,
    formula,
    norm,
    parameters,
    results,
)  # fmt: skip

import rushlight as torch
from rushlight import nn
from rushlight.kernels.norms import launch, reference

each = pytest.mark.parametrize


def padded(seed, lengths, dtype=torch.float, mean=0.0, filler=float("nan")):
    """Input whose padding comes first, where the kernels look for a pivot, and its mask."""
    width = max(lengths) + 2
    mask = torch.arange(width) >= width - torch.tensor(lengths)[:, None]
    return draw(seed, (len(lengths), 4, width), dtype, mean).where(mask[:, None], filler), mask


def unpadded_formula(kind, x, w, b, grad, mask):
    rows = [n for n in range(len(x)) if mask[n].any()]
    groups = [rows] if kind in ("batch", "given") else [[n] for n in rows]
    want = [np.zeros(x.shape), np.zeros(x.shape), np.zeros(4), np.zeros(4)]
    for group in groups:
        keep = np.zeros(mask.shape, bool)
        keep[group] = mask.numpy()[group]
        data, g = (t.transpose(0, 1)[:, torch.tensor(keep)][None] for t in (x, grad))
        out, x_grad, w_grad, b_grad = formula(kind, data, w, b, g)
        want[0].swapaxes(0, 1)[:, keep], want[1].swapaxes(0, 1)[:, keep] = out[0], x_grad[0]
        want[2:] = want[2] + w_grad, want[3] + b_grad
    return want


@each("form", ["planes", "columns", "reference", "ops"])
@each("kind", MASKED_KINDS)
def test_padding_has_no_effect(kind, form, monkeypatch):
    if form == "reference":
        monkeypatch.setattr(launch, "_form", lambda *_: reference)
    for lengths, mean, filler in [
        ([5, 0, 19, 3], 0, float("nan")),
        ([7, 40], 1e5, float("inf")),
        ([7, 40], 1e5, 0.0),
        ([7, 40], 1, 3e38),
        ([20000, 17000], 3, -1e20),
    ]:
        (x, mask), grad = padded(0, lengths, mean=mean, filler=filler), padded(3, lengths)[0]
        w, b = parameters(kind, x)
        want = unpadded_formula(kind, x, w, b, grad, mask)
        images = LAYOUTS["last" if form == "columns" else "dense"](x[..., None])
        operands, mask = (images, w, b), mask[..., None]
        if form == "ops":
            leaves = [t.requires_grad_() for t in operands]
            out, _ = torch.func.jvp(
                lambda *leaves, mask=mask: norm(kind, *leaves, mask=mask), operands, operands
            )
            got = [out, *torch.autograd.grad(out, leaves, grad[..., None])]
        else:
            got = results(kind, *operands, grad[..., None], mask=mask)
        assert_near([got[0][..., 0], got[1][..., 0], *got[2:]], want)
        assert not any(t.masked_select(~mask[:, None]).any() for t in got[:2])


@each("kind", MASKED_KINDS)
def test_a_mask_may_have_any_strides(kind):
    x, row = draw(0, (3, 4, 6)), torch.tensor([True, False, True, True, False, True])
    for mask in (
        row.expand(3, 6),
        row[:, None].repeat(1, 3).t(),
        LAYOUTS["gapped"](row.repeat(3, 1)),
    ):
        assert_near([norm(kind, x, mask=mask)[..., row]], [array(norm(kind, x[..., row]))])


def test_rows_of_a_matrix():
    x, mask = draw(0, (6, 4)), torch.tensor([False, True, True, False, True, True])
    assert_near([norm("batch", x, mask=mask)[mask]], [array(norm("batch", x[mask]))])


@each("kind", MASKED_KINDS)
def test_derivatives_in_both_modes(kind):
    x, mask = padded(0, [3, 0, 2], torch.double)
    leaves = [t.requires_grad_() for t in (x, *parameters(kind, x))]

    def masked(*leaves):
        return norm(kind, *leaves, mask=mask)

    assert torch.autograd.gradcheck(masked, leaves, check_forward_ad=True)
    assert torch.autograd.gradgradcheck(masked, leaves)


@each("momentum", [1.0, None])
def test_running_statistics(momentum):
    x, mask = padded(0, [5, 0, 9, 1], mean=3)
    rows = [array(sample[:, keep]) for sample, keep in zip(x, mask)]
    batch = nn.BatchNorm1d(4, momentum=momentum)
    instance = nn.InstanceNorm1d(4, momentum=momentum, track_running_stats=True)
    whole = np.concatenate(rows, 1)
    for layer, units in [(batch, [whole]), (instance, [rows[0], rows[2]])]:
        want = np.mean([[unit.mean(1), unit.var(1, ddof=1)] for unit in units], 0)
        layer(x, mask=mask)
        assert_near([layer.running_mean, layer.running_var], want)
        count = layer.num_batches_tracked.item()
        assert not layer(x, mask=torch.zeros_like(mask)).any()
        assert_near([layer.running_mean, layer.running_var], want)
        assert layer.num_batches_tracked == count


def test_modules_pass_the_mask_on():
    x, mask = padded(0, [5])
    for layer in (nn.GroupNorm(2, 4), nn.LazyBatchNorm1d(), nn.LazyInstanceNorm1d()):
        assert_near([layer(x, mask=mask)[..., 2:]], [array(layer(x[..., 2:]))])
    layer = nn.InstanceNorm1d(4)
    assert layer(x[0], mask=mask[0]).equal(layer(x, mask=mask)[0])
