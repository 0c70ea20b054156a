"""Every form of the normalization kernels, against float64 formulas."""

import itertools
import tracemalloc

import numpy as np
import pytest
from norm_formulas import (
    KINDS,
    LAYOUTS,
    TOLERANCE,
    array,
    assert_near,
    check,
    draw,
    formula,
    norm,
    parameters,
    results,
)  # fmt: skip

import rushlight as torch
from rushlight import settings
from rushlight.kernels import buffers
from rushlight.kernels.norms import launch, reference, split
from rushlight.nn import functional as F

each = pytest.mark.parametrize
compiled = pytest.mark.skipif(not settings.JIT, reason="the NumPy form makes float64 copies")
# Around the vector widths, the runs of 1024, the strips of channels and the tasks of 16384.
AWKWARD = [(1, 2, 3), (3, 6, 7), (2, 34, 3, 11), (5, 2, 1025), (2, 4, 3, 1, 5), (70, 18, 2, 9)]
LARGE = [(1, 2, 70001), (3, 2, 150, 151), (2, 130, 33, 17), (1100, 4, 37)]


def force(monkeypatch, form):
    if form == "split" and not settings.JIT:
        pytest.skip("it is made of compiled kernels")
    usual = launch._form
    chosen = {"reference": reference, "split": split}[form]

    def choose(problem, *rest):
        return usual(problem, *rest) if chosen is split and problem.positional else chosen

    monkeypatch.setattr(launch, "_form", choose)


@each("form", ["chosen", "split", "reference"])
@each("layout", LAYOUTS)
@each("kind", KINDS)
def test_awkward_and_large_shapes(kind, layout, form, monkeypatch):
    if form != "chosen":
        force(monkeypatch, form)
    for shape in AWKWARD + LARGE * (form != "reference"):
        check(kind, LAYOUTS[layout](draw(0, shape, mean=1)))


@each("kind", ["batch", "given", "group", "layer", "rms"])
def test_matrices(kind):
    for shape in [(3, 6), (7, 34), (1000, 6), (67, 4100)]:
        check(kind, draw(0, shape), tolerance=3e-5)


@each("dtype", TOLERANCE, ids=str)
@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_dtypes(kind, layout, dtype):
    x = LAYOUTS[layout](draw(0, (3, 6, 5, 13), dtype, mean=2))
    wide = torch.double if dtype is torch.double else torch.float
    assert [t.dtype for t in check(kind, x, dtype=wide)] == [dtype, dtype, wide, wide]


@each("kind", KINDS)
def test_half_parameters(kind):
    assert {t.dtype for t in check(kind, draw(0, (3, 6, 13), torch.half))} == {torch.half}


@each("dtype", TOLERANCE, ids=str)
@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_the_form_on_ops(kind, layout, dtype):
    x, grad = LAYOUTS[layout](draw(0, (3, 6, 2, 7), dtype, 100)), draw(3, (3, 6, 2, 7), dtype)
    leaves = [t.requires_grad_() for t in (x, *parameters(kind, x))]
    want = formula(kind, *leaves, grad)
    out, _ = torch.func.jvp(lambda x: norm(kind, x, *leaves[1:]), (x,), (grad,))
    assert_near([out, *torch.autograd.grad(out, leaves, grad)], want)
    assert_near(torch.autograd.grad(norm(kind, *leaves), leaves, grad, create_graph=True), want[1:])


@each("kind", KINDS)
def test_any_layout_of_gradient_meets_any_layout_of_input(kind):
    for shape in [(1, 4, 3, 5), (3, 4, 3, 5)]:
        grads = [layout(draw(3, shape)) for layout in LAYOUTS.values()]
        grads += [draw(3, small).expand(shape) for small in [(), (4, 1, 1), (5,)]]
        for layout, grad in itertools.product(LAYOUTS.values(), grads):
            x = layout(draw(0, shape))
            before = array(x), array(grad)
            check(kind, x, grad)
            np.testing.assert_array_equal([array(x), array(grad)], before)


@each("kind", KINDS[:4])
def test_channels_last_stays_so(kind):
    out, x_grad, *_ = check(kind, LAYOUTS["last"](draw(0, (2, 4, 3, 5))))
    assert out.stride() == x_grad.stride() == (60, 1, 20, 4)


@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_every_subset_of_gradients(kind, layout):
    x = LAYOUTS[layout](draw(0, (3, 4, 3, 7)))
    operands = x, *parameters(kind, x), draw(3, x.shape)
    out, *grads = formula(kind, *operands)
    for wanted in [(0,), (1,), (2,), (0, 1), (0, 2), (1, 2)]:
        assert_near(results(kind, *operands, wanted), [out, *(grads[n] for n in wanted)])


@each("mean", [1e3, -1e4, 1e5])
@each("layout", LAYOUTS)
@each("kind", ["batch", "instance", "group", "layer"])
def test_accuracy_does_not_depend_on_the_mean(kind, layout, mean):
    for shape in [(4, 8, 24, 25), (1, 2, 300, 301)]:
        check(kind, LAYOUTS[layout](draw(0, shape, mean=mean)), tolerance=3e-6)


@each("outlier", [0.0, 1e7])
@each("layout", ["dense", "last"])
@each("kind", ["batch", "instance", "group", "layer"])
def test_an_outlier_in_first_place(kind, layout, outlier):
    x = draw(0, (2, 4, 3, 5000), mean=1e4)
    x[:, :, 0, 0] = outlier
    check(kind, LAYOUTS[layout](x))


@each(
    ("kind", "shape"),
    [("batch", (2_000_003, 2)), ("layer", (2, 2_000_003)), ("layer", (1_000_003, 4))],
)
def test_millions_of_terms(kind, shape):
    check(kind, draw(0, shape, mean=1e3), draw(3, shape, mean=1))


@each("eps", [0.0, 1e-5])
@each("layout", ["dense", "last"])
@each("kind", ["batch", "instance", "group", "layer"])
def test_a_constant_unit_gives_exactly_the_bias(kind, layout, eps):
    for dtype, level in itertools.product([torch.float, torch.double], [0.1, -98765.43, 1e30]):
        x = LAYOUTS[layout](torch.full((3, 4, 5, 7), level, dtype=dtype))
        w, b = parameters(kind, x)
        out, *grads = results(kind, x, w, b, draw(3, x.shape, dtype), eps=eps)
        assert out.equal((b if kind == "layer" else b.view(4, 1, 1)).expand(x.shape))
        assert all(grad.isfinite().all() for grad in grads) and not grads[1].any()


@each("layout", ["dense", "last"])
def test_no_spread_gives_an_inverse_deviation_of_zero(layout):
    x = LAYOUTS[layout](torch.full((2, 4, 3, 5), 0.1))
    assert not torch.native_layer_norm(x, (5,), None, None, 0.0)[2].any()
    assert not torch.native_group_norm(x, None, None, 2, 4, 15, 2, 0.0)[2].any()
    assert not F.rms_norm(x * 0, (5,), eps=0.0).any()


UNITS = {
    "batch": np.s_[:, 2], "instance": np.s_[1, 2], "group": np.s_[1, 2:], "layer": np.s_[1, 2, 0],
    "rms": np.s_[1, 2, 0], "given": np.s_[1, 2, 0, 0],
}  # fmt: skip


@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_nan_stays_in_its_own_unit(kind, layout):
    x, spoilt = draw(0, (3, 4, 3, 5)), np.zeros((3, 4, 3, 5), bool)
    rest = *parameters(kind, x), draw(3, x.shape)
    want = formula(kind, x, *rest)
    x[1, 2, 0, 0], spoilt[UNITS[kind]] = float("nan"), True
    out, x_grad, *_ = map(array, results(kind, LAYOUTS[layout](x), *rest))
    np.testing.assert_array_equal(np.isnan(out), spoilt)
    np.testing.assert_allclose(
        [out[~spoilt], x_grad[~spoilt]], [t[~spoilt] for t in want[:2]], 0, 1e-5
    )


@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_the_thread_count_changes_no_bit(kind, layout, set_threads):
    for shape in [(9, 18, 41, 43), (1, 2, 400, 401)]:
        x, runs = LAYOUTS[layout](draw(0, shape, mean=3)), []
        for threads in (1, 2, 7):
            set_threads(threads)
            runs.append(results(kind, x, *parameters(kind, x), draw(3, shape)))
        assert all(a.equal(b) and a.equal(c) for a, b, c in zip(*runs))


@compiled
@each("dtype", [torch.float, torch.bfloat16], ids=str)
@each("layout", ["dense", "last"])
@each("kind", KINDS)
def test_a_pass_allocates_little_besides_its_result(kind, layout, dtype, monkeypatch):
    x, grad = (LAYOUTS[layout](draw(seed, (8, 16, 16, 512), dtype)) for seed in (0, 3))
    x.requires_grad_()
    w, b = (t.requires_grad_() for t in parameters(kind, x, torch.float))
    leaves = [x, w] if kind == "rms" else [x, w, b]
    torch.autograd.grad(norm(kind, *leaves), leaves, grad)  # compiles

    def peak_of(run):
        monkeypatch.setattr(buffers, "pool", buffers._Pool())  # a recycled block would go unseen
        tracemalloc.start()
        try:
            return run(), tracemalloc.get_traced_memory()[1] / x.nbytes
        finally:
            tracemalloc.stop()

    out, forward = peak_of(lambda: norm(kind, *leaves))
    _, backward = peak_of(lambda: torch.autograd.grad(out, leaves, grad))
    # Rows that are not contiguous are gathered, and the backward has two such operands.
    copies = 2 if layout == "last" and kind in ("layer", "rms") else 1
    assert 1 <= forward < 1.15 and 1 <= backward < copies + 0.15


@each("kind", KINDS)
def test_third_derivatives(kind):
    x = draw(0, (2, 2, 3), torch.double).requires_grad_()
    w, b = (t.requires_grad_() for t in parameters(kind, x))
    grad = draw(3, x.shape, torch.double)

    def gradients(x, w):
        return torch.autograd.grad(norm(kind, x, w, b).square(), (x, w), grad, create_graph=True)

    assert torch.autograd.gradcheck(gradients, (x, w))
    assert torch.autograd.gradgradcheck(gradients, (x, w))


@each("kind", KINDS)
def test_forward_mode_nests(kind):
    x, direction = (draw(seed, (2, 2, 5), torch.double) for seed in (0, 1))

    def slope_of(f):
        return lambda x: torch.func.jvp(f, (x,), (direction,))[1]

    f, h = (lambda x: norm(kind, x)), 1e-5
    for _ in range(3):
        numeric, f = (f(x + h * direction) - f(x - h * direction)) / (2 * h), slope_of(f)
        assert_near([f(x)], [array(numeric)], 1e-7)
