"""Each kernel of convolution against the NumPy form in float64."""

import tracemalloc

import ml_dtypes
import numpy as np
import pytest

import rushlight as torch
from rushlight import settings
from rushlight.kernels.convolution import depthwise, direct, paths, pixels, planar, winograd
from rushlight.kernels.convolution.columns import Convolution
from rushlight.nn import functional as F

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no kernels")

FLOAT = np.dtype(np.float32)


class Layer:
    def __init__(self, x, filters, taps, stride=1, padding=0, dilation=1, groups=1):
        def each(value):
            return value if isinstance(value, tuple) else (value,) * (len(x) - 2)

        taps, *spacing = map(each, (taps, stride, padding, dilation))
        axes = zip(x[2:], taps, *spacing)
        positions = [(n + 2 * pad - gap * (k - 1) - 1) // step + 1 for n, k, step, pad, gap in axes]
        self.shapes = (x[0], filters, *positions), x, (filters, x[1] // groups, *taps)
        self.settings = *spacing, groups

    def __repr__(self):
        return f"{self.shapes[1:]}{self.settings}".replace(" ", "")

    def operands(self, layout="contiguous", dtype=FLOAT):
        """The output's gradient, the input, the weight, and a bias for each of the first two."""
        noise = np.random.default_rng(0).standard_normal
        arrays = [laid_out(noise(shape).astype(dtype), layout) for shape in self.shapes]
        return *arrays, *(noise(2 * shape[1]).astype(dtype)[::2] for shape in self.shapes[:2])

    def by_kernels(self, grad, x, w, bias, x_bias, layout="contiguous"):
        layout = layout if layout == "last" else "contiguous"
        results = [laid_out(np.full(shape, 7, x.dtype), layout) for shape in self.shapes]
        rest = self.settings, np.promote_types(x.dtype, FLOAT)
        with np.errstate(all="ignore"):
            paths.forward(results[0], x, w, bias, *rest)
            paths.transposed(results[1], grad, w, x_bias, *rest)
            paths.weight_gradient(results[2], grad, x, *rest)
        return results

    def by_numpy(self, *operands):
        grad, x, w, bias, x_bias = (array.astype(np.float64) for array in operands)
        results = [np.empty(shape) for shape in self.shapes]
        form = Convolution(x.shape, w.shape, grad.shape, *self.settings, x.dtype)
        with np.errstate(all="ignore"):
            form.forward(results[0], x, w, bias)
            form.backward(*results[1:], grad, x, w, x_bias)
        return results

    def check(self, operands, layout="contiguous", tolerance=2e-6):
        for got, wanted in zip(self.by_kernels(*operands, layout), self.by_numpy(*operands)):
            scale = np.abs(wanted[np.isfinite(wanted)]).max(initial=1)
            np.testing.assert_allclose(got.astype(np.float64), wanted, 0, tolerance * scale)


def laid_out(array, layout):
    if layout == "last":
        return np.moveaxis(np.moveaxis(array, 1, -1).copy(), -1, 1)
    if layout == "strided":
        return array.repeat(2, -1).repeat(3, 0)[::3, ..., ::2]
    if layout == "unaligned":
        return np.frombuffer(b"\0" + array.tobytes(), array.dtype, offset=1).reshape(array.shape)
    return array


TILED = Layer((3, 25, 11, 13), 27, 3, padding=1)
PATHS = [
    (Layer((2, 19, 13, 11), 21, 3, 2, 1), "contiguous", direct),
    (TILED, "contiguous", winograd),
    (Layer((2, 4, 21, 31), 2, 3, padding=1, groups=2), "contiguous", planar),
    (Layer((2, 37, 6, 10), 37, 3, padding=1, groups=37), "last", pixels),
    (Layer((3, 37, 5, 3), 37, 3, padding=1, groups=37), "contiguous", depthwise),
]
PATH_NAMES = [path.__name__.rpartition(".")[2] for *_, path in PATHS]
each_path = pytest.mark.parametrize(("layer", "layout"), [row[:2] for row in PATHS], ids=PATH_NAMES)
LAYERS = [
    *(layer for layer, *_ in PATHS),
    Layer((2, 300, 7, 7), 70, 1),
    Layer((1, 17, 9, 15), 33, 1, 2),
    Layer((5, 40, 1, 1), 30, 1),
    Layer((1, 3, 37, 29), 64, 7, 2, 3),
    Layer((2, 18, 12, 10), 34, (2, 4), (3, 1), (4, 0), (1, 2), 2),
    Layer((1, 3, 32, 48), 20, 16, 16),
    Layer((2, 17, 701), 17, 5, 3, 7, 2),
    Layer((1, 9, 5, 6, 7), 18, (2, 3, 1), (1, 2, 1), 1),
    Layer((2, 130, 14, 15), 100, 3),
    Layer((1, 600, 7, 7), 64, 3, padding=(1, 3)),
    Layer((9, 70, 19, 18), 60, 3, padding=2, groups=2),
    Layer((2, 3, 41, 60), 3, 5, 2, 2, groups=3),
    Layer((1, 20, 60, 45), 20, (1, 7), 3, (0, 5), 2, 20),
    Layer((2, 18, 1500), 18, 31, padding=15, groups=18),
    Layer((2, 6, 20, 30), 6, (3, 2), padding=3, dilation=2, groups=2),
    Layer((1, 3, 4, 14, 16), 3, 3, padding=1),
]


@pytest.mark.parametrize("layout", ["contiguous", "last", "strided", "unaligned"])
@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_results_match_the_numpy_form(layer, layout):
    layer.check(layer.operands(layout), layout)


@pytest.mark.parametrize("name", ["forward", "weight_gradient"])
@pytest.mark.parametrize(("layer", "layout", "path"), PATHS, ids=PATH_NAMES)
def test_the_layers_reach_every_path(layer, layout, path, name, monkeypatch):
    calls, plan = [], getattr(path, name)
    monkeypatch.setattr(path, name, lambda *args: calls.append(args) or plan(*args))
    paths._plan.cache_clear()
    layer.by_kernels(*layer.operands(layout), layout)
    assert calls


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float64, 1e-14), (np.float16, 1e-3)])
@each_path
def test_other_dtypes(layer, layout, dtype, tolerance):
    layer.check(layer.operands(layout, dtype), layout, tolerance)


@pytest.mark.parametrize("layout", ["contiguous", "last", "strided"])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 1e-3), (ml_dtypes.bfloat16, 5e-3)])
def test_half_types_mix_channels(dtype, tolerance, layout):
    layer = Layer((3, 35, 9, 7), 41, 1)
    layer.check(layer.operands(layout, dtype), layout, tolerance)


@pytest.mark.parametrize("value", [np.nan, np.inf])
@pytest.mark.parametrize("operand", range(4))
@each_path
def test_nan_and_infinity_spread_as_in_the_numpy_form(layer, layout, operand, value):
    operands = layer.operands(layout)
    operands[operand].flat[-1] = value
    layer.check(operands, layout)


def test_tiles_are_exact_on_small_integers():
    TILED.check([np.round(array * 3) for array in TILED.operands()], tolerance=0)


def test_a_result_depends_on_its_window_alone():
    grad, x, *rest = TILED.operands()
    before = TILED.by_kernels(grad, x, *rest)[0]
    x[0, :, 5, 6] = 1e20
    changed = (TILED.by_kernels(grad, x, *rest)[0] != before).any((0, 1))
    assert changed[4:7, 5:8].all()
    assert changed.sum() == 9


@pytest.mark.parametrize("layout", ["contiguous", "last"])
@pytest.mark.parametrize("layer", LAYERS, ids=repr)
def test_bits_do_not_depend_on_the_threads(layer, layout, set_threads):
    operands, results = layer.operands(layout), []
    for count in (1, 3):
        set_threads(count)
        results.append(layer.by_kernels(*operands, layout))
    for one, several in zip(*results):
        np.testing.assert_array_equal(one, several)


def test_no_buffer_holds_the_patches():
    layer = Layer((1, 32, 160, 160), 32, 5, padding=2)
    operands = layer.operands()
    layer.by_kernels(*operands)
    tracemalloc.start()
    layer.by_kernels(*operands)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 6 * operands[1].nbytes  # the patches are 25 times the input


def test_a_repeated_call_sees_new_weights_and_keeps_its_checks():
    x, w, bias = torch.randn(2, 25, 9, 9), torch.randn(27, 25, 3, 3), torch.zeros(27)
    first = F.conv2d(x, w, bias, padding=1)
    w.numpy()[...] *= 2
    again = F.conv2d(x, w, bias.requires_grad_(), padding=1)
    assert torch.equal(again, 2 * first)
    assert torch.autograd.grad(again.sum(), bias)[0].tolist() == [2 * 81] * 27
    with pytest.raises(RuntimeError, match="expected bias"):
        F.conv2d(x, w, bias[1:], padding=1)
    with pytest.raises(TypeError):
        F.conv2d(x, w, bias, padding=1.0)


@pytest.mark.parametrize("format", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("shape", [(3, 37, 19, 9), (70, 33, 1, 1), (2, 1, 90, 101)])
def test_batch_norm_infers_the_same_bits_by_its_short_cut(shape, format):
    x = torch.randn(shape).contiguous(memory_format=format)
    vectors = [torch.rand(shape[1]) for _ in range(4)]
    quick = F.batch_norm(x, *vectors)
    general = F.batch_norm(x.requires_grad_(), *vectors)
    assert general.grad_fn is not None
    assert quick.stride() == general.stride()
    assert torch.equal(quick, general)
