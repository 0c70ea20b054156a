"""Pooling, padding, resizing and sampling beside PyTorch, on random geometries.

Each runs through the NumPy forms and through the kernels, in both memory formats.
"""

import math
import os
import random

import numpy as np
import pytest
import torch

import rushlight
from rushlight.kernels.spatial import layout

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")
TRIALS = int(os.environ.get("RUSHLIGHT_TRIALS", "8"))


def some(rng, dims, low, high):
    return [rng.randint(low, high) for _ in range(dims)]


def flip(rng):
    return rng.random() < 0.5


def window(rng, dims):
    taps = some(rng, dims, 1, 3)
    return taps, some(rng, dims, 1, 5), [rng.randint(0, size // 2) for size in taps]


def named(name, dims, *args, **kwargs):
    return lambda m, x: getattr(m.nn.functional, name.format(dims))(x, *args, **kwargs)


def max_pool(rng, dims, shape):
    return named("max_pool{}d", dims, *window(rng, dims), 1, flip(rng), True)


def avg_pool(rng, dims, shape):
    divisor = [rng.choice([None, 3])] * (dims > 1)
    return named("avg_pool{}d", dims, *window(rng, dims), flip(rng), flip(rng), *divisor)


def adaptive_avg_pool(rng, dims, shape):
    return named("adaptive_avg_pool{}d", dims, some(rng, dims, 1, 7))


def adaptive_max_pool(rng, dims, shape):
    return named("adaptive_max_pool{}d", dims, some(rng, dims, 1, 7), True)


def lp_pool(rng, dims, shape):
    return named("lp_pool{}d", dims, rng.choice([2, 4, math.inf]), 2, rng.randint(1, 2), flip(rng))


def fractional_pool(rng, dims, shape):
    if dims == 1:
        return None
    pool = named("fractional_max_pool{}d_with_indices", dims, 2, output_ratio=(0.4,) * dims)
    return lambda m, x: m.manual_seed(1) and pool(m, x)


def unpool(rng, dims, shape):
    def call(m, x):
        values, indices = named("max_pool{}d", dims, 2, return_indices=True)(m, x)
        return named("max_unpool{}d", dims, indices, 2, output_size=shape[2:])(m, values)

    return call


def pad(rng, dims, shape):
    mode = rng.choice(["reflect", "replicate", "circular"])
    return named("pad", dims, some(rng, 2 * dims, -1, 2), mode)


def resize(rng, dims, **options):
    if flip(rng):
        return named("interpolate", dims, some(rng, dims, 1, 13), **options)
    scales = [rng.choice([0.5, 0.7, 1, 1.6, 2, 3]) for _ in range(dims)]
    return named("interpolate", dims, None, scales, recompute_scale_factor=flip(rng), **options)


def nearest(rng, dims, shape):
    return resize(rng, dims, mode=rng.choice(["nearest", "nearest-exact", "area"]))


def linear(rng, dims, shape):
    mode = ["linear", rng.choice(["bilinear", "bicubic"]), "trilinear"][dims - 1]
    return resize(rng, dims, mode=mode, align_corners=flip(rng))


def antialiased(rng, dims, shape):
    mode = rng.choice(["bilinear", "bicubic", "lanczos"])
    corners = mode != "lanczos" and flip(rng)
    return (
        resize(rng, dims, mode=mode, align_corners=corners, antialias=True) if dims == 2 else None
    )


def grid_sample(rng, dims, shape):
    mode = rng.choice(["bilinear", "nearest", "bicubic"][: 5 - dims])
    settings = mode, rng.choice(["zeros", "border", "reflection"]), flip(rng)

    def call(m, x):
        theta = x.flatten(1)[:, : dims * (dims + 1)].reshape(-1, dims, dims + 1)
        grid = m.nn.functional.affine_grid(theta, (*shape[:2], *(3, 7, 2)[:dims]), settings[2])
        return m.nn.functional.grid_sample(x, grid, *settings)

    return call if dims > 1 else None


def patches(rng, dims, shape):
    settings = [some(rng, 2, *bounds) for bounds in ((1, 2), (1, 2), (0, 2), (1, 3))]

    def call(m, x):
        columns = m.nn.functional.unfold(x, *settings)
        return columns, m.nn.functional.fold(columns, shape[2:], *settings)

    return call if dims == 2 else None


def transposed_convolution(rng, dims, shape):
    stride, dilation = some(rng, dims, 1, 3), some(rng, dims, 1, 2)
    extra = [rng.randrange(max(steps)) for steps in zip(stride, dilation)]
    settings = stride, some(rng, dims, 0, 1), extra, rng.choice([1, shape[1]]), dilation

    def call(m, x):
        weight = x[:1, :, *[slice(2)] * dims].transpose(0, 1).contiguous()
        convolve = getattr(m, f"conv_transpose{dims}d")
        return convolve(x, weight, x.flatten()[: settings[3]], *settings).contiguous()

    return call


BUILDERS = [
    max_pool, avg_pool, adaptive_avg_pool, adaptive_max_pool, lp_pool, fractional_pool, unpool, pad,
    nearest, linear, antialiased, grid_sample, patches, transposed_convolution,
]  # fmt: skip


def run(m, call, values, dtype, channels_last):
    x = m.tensor(values).to(getattr(m, dtype))
    if channels_last:
        x = x.movedim(1, -1).contiguous().movedim(-1, 1)
    results = call(m, x.requires_grad_(x.is_floating_point()))
    results = list(results) if isinstance(results, tuple) else [results]
    if x.requires_grad:
        out = results[0] if not results[-1].requires_grad else results[-1]
        weights = np.random.default_rng(0).uniform(size=out.shape)
        results += m.autograd.grad(out, x, m.tensor(weights).to(x.dtype))
    return results


def compare(call, values, dtype, channels_last, monkeypatch, tolerance):
    expected = run(torch, call, values, dtype, channels_last)
    for threshold in (0, 10**9):
        monkeypatch.setattr(layout, "MEDIUM", threshold)
        actual = run(rushlight, call, values, dtype, channels_last)
        for got, want in zip(actual, expected, strict=True):
            assert str(got.dtype) == str(want.dtype)
            got, want = (t.detach().double().numpy() for t in (got, want))
            np.testing.assert_allclose(got, want, tolerance, tolerance, strict=True)


def trials(build):
    rng = random.Random(build.__name__)
    for trial in range(TRIALS):
        dims = (2, 1, 2, 3)[trial % 4]
        shape = [rng.randint(1, 2), rng.choice([1, 3, 9, 70]), *some(rng, dims, 4, 9)]
        if call := build(rng, dims, shape):
            yield call, np.random.default_rng(trial).standard_normal(shape), trial % 8 > 3


@pytest.mark.parametrize("build", BUILDERS)
def test_values_and_gradients(build, monkeypatch):
    for call, values, channels_last in trials(build):
        compare(call, values, "float64", channels_last, monkeypatch, 1e-9)


@pytest.mark.parametrize("build", [linear, antialiased])
def test_bytes_are_resized_exactly(build, monkeypatch):
    for call, values, channels_last in trials(build):
        if values.ndim == 4:
            compare(call, values * 999 % 256, "uint8", channels_last, monkeypatch, 0)


@pytest.mark.parametrize("channels_last", [False, True])
def test_ties_and_nans_pool_to_the_same_places(channels_last, monkeypatch):
    values = np.random.default_rng(0).choice([0, 1, 1, -np.inf, np.nan], (2, 5, 7, 40))
    for stride in (2, 5):
        call = named("max_pool2d", 2, 3, stride, 1, (1, 2), True, True)
        compare(call, values, "float64", channels_last, monkeypatch, 1e-9)


@pytest.mark.parametrize("padding", ["zeros", "border", "reflection"])
def test_wild_points_stay_inside_the_image(padding):
    wild = rushlight.tensor([math.nan, math.inf, -math.inf, 1e30, -1e30, 0.0]).repeat(700)
    x = rushlight.ones(1, 1, 3, 3, requires_grad=True)
    out = rushlight.nn.functional.grid_sample(x, wild.view(1, 1, -1, 2), "bilinear", padding)
    out.sum().backward()
    assert out.nan_to_num().min() >= 0 and out.nan_to_num().max() <= 1.001


@pytest.mark.parametrize("index", [-1, 64 * 64, 2**62])
def test_the_kernel_refuses_to_unpool_out_of_bounds(index):
    x = rushlight.ones(1, 2, 32, 32)
    with pytest.raises(RuntimeError, match=f"invalid max index: {index}"):
        rushlight.nn.functional.max_unpool2d(x, x.long() * index, 2)


LAYERS = [
    (lambda nn: nn.ConvTranspose2d(4, 6, 3, 2, 1, 1, groups=2, bias=False), 2),
    (lambda nn: nn.Conv2d(4, 2, (2, 3), padding="same", padding_mode="reflect"), 2),
    (lambda nn: nn.Conv1d(4, 2, 3, padding=2, padding_mode="circular"), 1),
    (lambda nn: nn.LazyConv3d(2, 2, 1, 1, padding_mode="replicate"), 3),
    (lambda nn: nn.LazyConvTranspose1d(2, 3, groups=2), 1),
    (lambda nn: nn.Sequential(nn.ZeroPad2d(1), nn.ConstantPad1d(1, 2), nn.CircularPad2d(1)), 2),
    (lambda nn: nn.Sequential(nn.LPPool3d(2, 2), nn.AdaptiveMaxPool3d((3, None, 1))), 3),
    (lambda nn: nn.Sequential(nn.Upsample(None, 2), nn.UpsamplingBilinear2d((3, 5))), 2),
    (lambda nn: nn.Sequential(nn.PixelShuffle(2), nn.PixelUnshuffle(3), nn.ChannelShuffle(3)), 2),
    (lambda nn: nn.Sequential(nn.FractionalMaxPool2d(2, 3), nn.Unfold(2), nn.Fold(3, 2)), 2),
]


@pytest.mark.parametrize("make,dims", LAYERS)
def test_seeded_layers_print_and_compute_alike(make, dims):
    def outcome(m):
        m.manual_seed(0)
        layer = make(m.nn)
        before = repr(layer)
        out = layer(m.rand(2, 4, *[6] * dims))
        return out.detach().numpy(), (before, repr(layer), list(layer.state_dict()))

    (got, our_text), (want, text) = outcome(rushlight), outcome(torch)
    assert our_text == text
    np.testing.assert_allclose(got, want, 1e-5, 1e-5)


def test_convolution_helpers():
    def outcome(m):
        m.manual_seed(0)
        x, weight, grad = m.rand(2, 4, 5, 5), m.rand(6, 2, 3, 3), m.rand(2, 6, 3, 3)
        return (
            m.nn.grad.conv2d_input(x.shape, weight, grad, 2, 1, groups=2),
            m.nn.grad.conv2d_weight(x, weight.shape, grad, 2, 1, groups=2),
            m.conv_tbc(x[0], m.rand(2, 5, 3), m.rand(3), 1),
            m.nn.ConvTranspose2d(4, 1, 3, 2)(x, output_size=(11, 12)).detach(),
        )

    for got, want in zip(outcome(rushlight), outcome(torch)):
        np.testing.assert_allclose(got.numpy(), want.numpy(), 1e-5, 1e-5)


REFUSED = [
    lambda F, x: F.pad(x, (4, 0, 0, 0), "reflect"),
    lambda F, x: F.pad(x, (5, 0, 0, 0), "circular"),
    lambda F, x: F.pad(x, (1, 1), "replicate"),
    lambda F, x: F.pad(x, (1, 1, 1, 1), "replicate", 1.0),
    lambda F, x: F.pad(x, (1, 1, 1, 1), "mirror"),
    lambda F, x: F.interpolate(x),
    lambda F, x: F.interpolate(x, 0),
    lambda F, x: F.interpolate(x, (2.5, 2)),
    lambda F, x: F.interpolate(x, scale_factor=-1),
    lambda F, x: F.interpolate(x, 2, mode="linear"),
    lambda F, x: F.interpolate(x, 2, mode="lanczos"),
    lambda F, x: F.interpolate(x, 2, align_corners=True),
    lambda F, x: F.interpolate(x.long(), 2),
    lambda F, x: F.max_unpool2d(x, x.long() * 64, 2),
    lambda F, x: F.max_unpool2d(x, -x.long(), 2),
    lambda F, x: F.max_unpool2d(x, x.long(), 2, output_size=(3, 3)),
    lambda F, x: F.fractional_max_pool2d(x, 3, 3),
    lambda F, x: F.fractional_max_pool2d(x, 2, 2, _random_samples=x[0]),
    lambda F, x: F.grid_sample(x, x),
    lambda F, x: F.grid_sample(x, x[..., :2].double()),
    lambda F, x: F.grid_sample(x, x[..., :2], "cubic"),
    lambda F, x: F.affine_grid(x[0], (2, 1, 3, 3)),
    lambda F, x: F.unfold(x, 5),
    lambda F, x: F.unfold(x, 2, stride=0),
    lambda F, x: F.fold(x[0], 4, 2),
    lambda F, x: F.pixel_shuffle(x, 2),
    lambda F, x: F.pixel_unshuffle(x, 3),
    lambda F, x: F.channel_shuffle(x, 3),
    lambda F, x: F.conv_transpose2d(x, x),
    lambda F, x: F.conv_transpose2d(x, x.transpose(0, 1), output_padding=1),
    lambda F, x: F.conv_transpose2d(x, x.transpose(0, 1), padding=4),
]


@pytest.mark.parametrize("call", REFUSED)
def test_bad_input_is_refused_alike(call):
    with pytest.raises((RuntimeError, ValueError, TypeError)) as refusal:
        call(torch.nn.functional, torch.ones(1, 2, 4, 4))
    with pytest.raises(refusal.type):
        call(rushlight.nn.functional, rushlight.ones(1, 2, 4, 4))
