"""Particular fusions, what the default mode remembers, and when it gives way to eager mode."""

import random

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.compiler import _deferral, _ledger, explain
from rushlight.testing import assert_close


def agree(function, inputs, fullgraph):
    compiled, outcomes = torch.compile(function, fullgraph=fullgraph), []
    for each in (compiled, function):
        out = each(*inputs)
        seed = torch.arange(out.numel()).view(out.shape).cos().to(out.dtype)
        outcomes.append([out, *torch.autograd.grad(out, inputs, seed, materialize_grads=True)])
    assert_close(*outcomes, rtol=1e-4, atol=1e-4)
    return explain(compiled)


def test_rotary_positions_join_nothing(fullgraph):
    cos, sin = torch.randn(2, 5, 64)

    def rotate(x):
        return x * cos + torch.cat([-x[..., 32:], x[..., :32]], -1) * sin

    text = agree(rotate, [torch.randn(3, 5, 64, requires_grad=True)], fullgraph)
    assert "steps, 0 bytes of temporaries" in text.partition("backward:")[0]
    assert "slice_scatter" not in text


@pytest.mark.wide(19)
@pytest.mark.parametrize("seed", range(60))
def test_a_random_chain_of_pieces(seed, fullgraph):
    choose = random.Random(seed)
    ops = [
        lambda a, b: torch.cat([a[:, 16:], -b[:, :16]], 1), lambda a, b: a * b, torch.sub,
        lambda a, b: torch.cat([a[:, 32:] * 2, b[:, :32]], 1), lambda a, b: a * b[0],
        lambda a, b: torch.cat([a[:1], b[1:]]), lambda a, b: (a * 2).add_(b),
        lambda a, b: torch.stack([a[2], b[0], a[1]]), lambda a, b: a + b.sum(1, True) / 48,
        lambda a, b: a.slice_scatter(b[:, :16], 1, 16, 32),
        lambda a, b: a.select_scatter(b[0], 0, -1),
        lambda a, b: torch.cat([a.t()[16:], b.t()[:16]]).t(),
    ]  # fmt: skip
    steps = [(choose.choice(ops), -choose.randint(1, 2), -choose.randint(1, 2)) for _ in range(7)]

    def function(*tensors):
        tensors = list(tensors)
        for op, a, b in steps:
            tensors.append(op(tensors[a], tensors[b]))
        return tensors[-1]

    agree(function, [torch.randn(3, 48, requires_grad=True) for _ in range(2)], fullgraph)


def test_a_scales_gradient_is_a_product(fullgraph):
    inputs = [torch.randn(shape, requires_grad=True) for shape in ((4, 100, 200), (200,))]
    assert "[1, 200] = product" in agree(torch.mul, inputs, fullgraph)


@pytest.mark.parametrize(
    ("shape", "affine", "form"),
    [((2, 3, 4, 5), True, torch.channels_last), ((4, 3), False, torch.contiguous_format)],
)
def test_batch_norm_in_evaluation_is_pointwise(shape, affine, form, fullgraph):
    norm = nn.BatchNorm2d(3) if affine else nn.BatchNorm1d(3, affine=False)
    for t in (norm.running_mean, norm.running_var, *norm.eval().parameters()):
        t.data.uniform_(1, 2)
    x = torch.randn(shape).contiguous(memory_format=form).requires_grad_()
    text = agree(lambda x, *_: norm(x).relu(), [x, *norm.parameters()], fullgraph)
    assert "normalize(" not in text


def test_a_record_serves_only_calls_like_its_own():
    def function(x, number, start):
        y = x * 1
        return y * number, y[start : start + 2] + 1, x[start:].sum(0), y.add(x, alpha=2)

    compiled = torch.compile(function)
    for x in (torch.arange(4), torch.arange(4.0), torch.arange(8.0)[::2], torch.arange(8.0)[4:]):
        for number, start in [(1, 0), (1.0, 1), (True, 2), (0.0, 0), (-0.0, 0)]:
            found, expected = compiled(x, number, start), function(x, number, start)
            assert_close(found, expected)
            assert_close(found[0].signbit(), expected[0].signbit())


def test_a_repeated_write_is_checked_each_time():
    @torch.compile
    def shift(x, apart):
        y = x * 1
        return y[1:].add_((x * 1 if apart else y)[:-1])

    shift(torch.ones(4), True)
    with pytest.raises(RuntimeError, match="single memory location"):
        shift(torch.ones(4), False)


def test_work_that_gains_too_little_goes_back_to_eager_mode(monkeypatch):
    monkeypatch.setattr(_deferral, "SMALLEST", 1000)
    monkeypatch.setattr(_ledger, "OP", 2000)

    def function(x, extra):
        for _ in range(extra):
            x[0] + 1
        return x.sin().cos().exp()

    for extra, verdict in [(0, "9 calls with their tensor work put off"), (9, "7 calls in eager")]:
        compiled = torch.compile(function)
        for _ in range(9):
            compiled(torch.ones(1000), extra)
        assert verdict in explain(compiled)


@pytest.mark.parametrize("packed", [False, True])
def test_attention_with_dropout_is_part_of_one_program(packed):
    layer = nn.MultiheadAttention(16, 2, 0.25)

    def function(x):
        torch.manual_seed(0)
        y = x * 2
        if packed:
            return layer(y, y, y, need_weights=False)[0] + x
        return nn.functional.scaled_dot_product_attention(y, y, y, dropout_p=0.25) + x

    shape = (12, 2, 16) if packed else (2, 2, 12, 8)
    text = agree(function, [torch.randn(shape, requires_grad=True)], False)
    assert text.count("forward:") == text.count("backward:") == 1


def test_sizes_that_never_repeat_go_back_to_eager_mode(monkeypatch):
    monkeypatch.setattr(_ledger, "OP", 2000)
    monkeypatch.setattr(_ledger, "STEP", 30_000)
    steady, varied = (torch.compile(lambda x: x.sin().cos().exp()) for _ in range(2))
    for n in range(12):
        steady(torch.ones(1100 + (n == 3)))
        varied(torch.ones(1200 + n))
    assert "eager" not in explain(steady).partition("\n")[2] and "calls in eager" in explain(varied)


def test_a_foreach_write_saves_its_target_first(fullgraph):
    def function(x, y):
        torch._foreach_mul_(targets := [x * 1], [y])
        return targets[0]

    agree(function, [torch.randn(3, requires_grad=True) for _ in range(2)], fullgraph)
