"""ATen's norm ops, the choice of backend, and bad input."""

import contextlib
import copy

import pytest
from norm_formulas import EPS, array, assert_near, draw, formula, parameters

import rushlight as torch
from rushlight import nn
from rushlight.backends import cudnn
from rushlight.nn import functional as F
from rushlight.ops import norms

each = pytest.mark.parametrize
aten, ALL = torch.ops.aten, [True] * 3


@each("dtype", [torch.half, torch.bfloat16], ids=str)
def test_half_input_keeps_float_statistics_without_a_weight(dtype):
    x, grad = draw(0, (8, 4, 50), dtype, 100).requires_grad_(), draw(3, (8, 4, 50), dtype)
    _, mean, invstd, *_ = torch._batch_norm_impl_index(x, *[None] * 4, True, 0.1, EPS, True)
    assert mean.dtype == invstd.dtype == torch.float
    assert_near([mean], [array(x).mean((0, 2))], 1e-7)
    for kind, run in [
        ("batch", lambda: torch.native_batch_norm(x, *[None] * 4, True, 0.1, EPS)),
        ("layer", lambda: torch.native_layer_norm(x, (50,), None, None, EPS)),
        ("group", lambda: torch.native_group_norm(x, None, None, 8, 4, 50, 2, EPS)),
    ]:
        w, b = parameters(kind, x)
        out = run()[0]
        want = formula(kind, x, torch.ones_like(w), b * 0, grad)
        assert_near([out, *torch.autograd.grad(out, x, grad)], want[:2])


@each("dtype", [torch.float, torch.half], ids=str)
@each("kind", ["batch", "layer", "group"])
def test_native_backward_takes_what_the_forward_returned(kind, dtype):
    x, grad = draw(0, (3, 4, 9), dtype, 100), draw(3, (3, 4, 9), dtype)
    w, b = parameters(kind, x)
    if kind == "batch":
        out, *saved = aten.native_batch_norm(x, w, b, None, None, True, 0.1, EPS)
        got = aten.native_batch_norm_backward(grad, x, w, None, None, *saved, True, EPS, ALL)
    elif kind == "layer":
        out, *saved = aten.native_layer_norm(x, (9,), w, b, EPS)
        got = aten.native_layer_norm_backward(grad, x, (9,), *saved, w, b, ALL)
    else:
        out, *saved = aten.native_group_norm(x, w, b, 3, 4, 9, 2, EPS)
        got = aten.native_group_norm_backward(grad, x, *saved, w, 3, 4, 9, 2, ALL)
    assert_near([out, *got], formula(kind, x, w, b, grad))


def test_group_norm_with_only_a_bias_has_a_backward():
    x, b, grad = (
        draw(0, (3, 4, 5)).requires_grad_(),
        draw(1, (4,)).requires_grad_(),
        draw(3, (3, 4, 5)),
    )
    F.group_norm(x, 2, None, b).backward(grad)
    assert_near([x.grad, b.grad], formula("group", x, torch.ones(4), b, grad)[1::2])


@each("enabled", [False, True])
def test_every_call_chooses_its_backend_once(enabled, monkeypatch):
    asked, choose = [], norms.choose_backend
    monkeypatch.setattr(norms, "choose_backend", lambda x, on: asked.append(on) or choose(x, on))
    x, mask = draw(0, (3, 4, 5)).requires_grad_(), torch.ones(3, 5, dtype=torch.bool)
    layers = [nn.BatchNorm1d(4), nn.InstanceNorm1d(4), nn.GroupNorm(2, 4)]
    with cudnn.flags(enabled=enabled):
        outs = [layer(x, mask=given) for layer in layers for given in (None, mask)]
        sum([*outs, nn.LayerNorm(5)(x)]).sum().backward()
    assert torch._batch_norm_impl_index(x, *[None] * 4, True, 0.1, EPS, enabled)[-1] == 0
    assert asked == [enabled] * 8


def test_there_is_no_cudnn_but_its_settings_hold(monkeypatch):
    assert (cudnn.is_available(), cudnn.version()) == (False, None)
    assert not cudnn.is_acceptable(torch.ones(1))
    monkeypatch.setattr(torch.backends.cudnn, "benchmark", True)
    with pytest.raises(KeyError), cudnn.flags(deterministic=True):
        assert (cudnn.enabled, cudnn.benchmark, cudnn.deterministic) == (False, False, True)
        raise KeyError
    assert (cudnn.enabled, cudnn.benchmark, cudnn.deterministic) == (True, True, False)


def unchanged(layer, before):
    return all(t.equal(before[name]) for name, t in layer.state_dict().items())


SPOILT = {
    "short weight": ("weight", lambda: nn.Parameter(torch.ones(3)), "weight should contain 4"),
    "long bias": ("bias", lambda: nn.Parameter(torch.ones(5)), "bias should contain 4"),
    "short mean": ("running_mean", lambda: torch.ones(3), "running_mean should contain 4"),
    "short var": ("running_var", lambda: torch.ones(3), "running_var should contain 4"),
    "double var": ("running_var", lambda: torch.ones(4).double(), "mixed dtype"),
    "double bias": ("bias", lambda: nn.Parameter(torch.ones(4).double()), "mixed dtype"),
    "expanded var": ("running_var", lambda: torch.ones(1).expand(4), "single memory location"),
}


@each("case", SPOILT)
@each("momentum", [0.1, None])
@each("cls", [nn.BatchNorm1d, nn.InstanceNorm1d])
def test_a_bad_vector_moves_no_statistic(cls, momentum, case):
    (name, make, message), layer = SPOILT[case], cls(4, EPS, momentum, True, True)
    setattr(layer, name, make())
    before = copy.deepcopy(layer.state_dict())
    with pytest.raises(RuntimeError, match=message):
        layer(draw(0, (3, 4, 5)))
    assert unchanged(layer, before)


@each("momentum", [0.1, None])
@each("cls", [nn.BatchNorm1d, nn.InstanceNorm1d])
def test_bad_input_moves_no_statistic(cls, momentum):
    layer, x = cls(4, EPS, momentum, True, True), draw(0, (3, 4, 5))
    before = copy.deepcopy(layer.state_dict())
    for error, message, input, mask in [
        (ValueError, "more than 1", x[:1, :, :1], None),
        (ValueError, "expected 2D or 3D input", x[None], None),
        ((ValueError, RuntimeError), "3", x[:, :3], None),
        (RuntimeError, "Long|int64", x.long(), None),
        (RuntimeError, "mask must be a bool tensor", x, torch.ones(3, 5)),
        (RuntimeError, r"of shape \[3, 5\]", x, torch.ones(3, 4, 5).bool()),
        (RuntimeError, "device", x, torch.ones(3, 5, device="meta").bool()),
        (TypeError, "'mask' must be Tensor", x, [True]),
    ]:
        with pytest.raises(error, match=message):
            layer(input, mask=mask)
        assert unchanged(layer, before)


@each("shape", [(0, 4, 5), (3, 4, 0)])
@each("momentum", [0.1, None])
@each("cls", [nn.BatchNorm1d, nn.InstanceNorm1d])
def test_an_empty_batch_leaves_the_statistics_alone(cls, momentum, shape):
    layer, x = cls(4, EPS, momentum, True, True), torch.zeros(shape, requires_grad=True)
    layer(x).sum().backward()
    assert x.grad.shape == shape and not layer.weight.grad.any() and not layer.bias.grad.any()
    assert not layer.running_mean.any() and (layer.running_var == 1).all()
    assert layer.num_batches_tracked == (cls is nn.BatchNorm1d and momentum is not None)


def test_errors_of_the_functions():
    x, mean = draw(0, (3, 4, 5)), torch.zeros(4)
    for message, call in {
        "running_var must be defined in evaluation": lambda: F.batch_norm(x, mean, None),
        "when use_input_stats is false": lambda: F.instance_norm(x, mean, use_input_stats=False),
        "divisible by num_groups": lambda: F.group_norm(x, 3),
        "greater than 0": lambda: F.group_norm(x, 0),
        r"Given normalized_shape=\[4\]": lambda: F.layer_norm(x, (4,)),
        r"Given normalized_shape=\[3, 5\]": lambda: F.rms_norm(x, (3, 5)),
    }.items():
        with pytest.raises(RuntimeError, match=message):
            call()
    assert not mean.any()


def valid_calls():
    x, c, p = draw(0, (2, 4, 6)), torch.ones(4), torch.ones(6)
    groups, rows, reserve = torch.ones(2, 2), torch.ones(2, 4, 1), torch.empty(0, dtype=torch.uint8)
    own, keep = torch.ops.rushlight, torch.ones(2, 6, dtype=torch.bool)
    return [
        (aten.native_batch_norm, x, c, c, c.clone(), c.clone(), True, 0.1, EPS),
        (aten.native_batch_norm, x, c, c, c, c, False, 0.1, EPS),
        (aten.instance_norm, x, c, c, c.clone(), c.clone(), True, 0.1, EPS, False),
        (aten.batch_norm_update_stats, x, c.clone(), c.clone(), 0.1),
        (aten.native_layer_norm, x, (6,), p, p, EPS),
        (aten.native_group_norm, x, c, c, 2, 4, 6, 2, EPS),
        (aten.native_batch_norm_backward, x, x, c, None, None, c, c, True, EPS, ALL),
        (aten.native_batch_norm_backward, x, x, c, c, c, None, None, False, EPS, ALL),
        (
            aten._batch_norm_impl_index_backward,
            0,
            x,
            x,
            c,
            None,
            None,
            c,
            c,
            True,
            EPS,
            ALL,
            reserve,
        ),
        (aten.native_layer_norm_backward, x, x, (6,), rows, rows, p, p, ALL),
        (aten.native_group_norm_backward, x, x, groups, groups, c, 2, 4, 6, 2, ALL),
        (own.normalize, x, c, c, keep, None, None, "group", 2, EPS),
        (own.normalize_backward, x, x, c, keep, groups, groups, "group", 2, ALL),
    ]


def misfits(value):
    """Replacements for one argument that cannot go with the others."""
    if isinstance(value, torch.Tensor) and value.numel():
        wrong = [
            value[:, :1] if value.ndim > 1 else value[:1],
            value.new_ones(()),
            value.new_ones(0),
        ]
        return [*wrong, value.long()]
    if type(value) is int:
        return [-1, 5, 1 << 40]
    if type(value) is tuple:
        return [(), (7,), (-6,), (1, 2, 4, 6)]
    return [[True], [True] * 4] if value is ALL else []


@each("number", range(len(valid_calls())))
def test_no_misfit_reaches_a_kernel(number):
    op, *args = valid_calls()[number]
    op(*args)
    accepted = []
    for position, value in enumerate(args):
        for misfit in misfits(value):
            if op is aten.native_layer_norm and position == 0 and misfit.shape == (2, 1, 6):
                continue  # any number of rows will do
            with contextlib.suppress(RuntimeError, TypeError):
                op(*args[:position], misfit, *args[position + 1 :])
                accepted.append((position, misfit))
    assert not accepted
