"""Recurrent layers and attention against PyTorch."""

import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight
from rushlight.core.pytree import tree_leaves

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def noise(m, *shape):
    return m.tensor(np.random.default_rng(shape).normal(size=shape), requires_grad=True)


def with_gradients(m, outputs, inputs):
    outputs = tree_leaves(outputs)
    return [*outputs, *m.autograd.grad(sum((t * t).sum() for t in outputs), inputs)]


LAYERS = [
    (lambda nn: nn.RNN(3, 4), (5, 2, 3), []),
    (lambda nn: nn.RNN(3, 4, 2, "relu", False, True), (5, 3), [(2, 4)]),
    (lambda nn: nn.GRU(3, 4, 3, dropout=0.4, bidirectional=True), (5, 2, 3), [(6, 2, 4)]),
    (lambda nn: nn.GRU(3, 4, batch_first=True), (0, 2, 3), []),
    (lambda nn: nn.LSTM(3, 4, 2, dropout=0.5, batch_first=True), (5, 2, 3), []),
    (lambda nn: nn.LSTM(3, 4, 2, False, True, 0, True, 2), (2, 5, 3), [(4, 2, 2), (4, 2, 4)]),
    (lambda nn: nn.LSTM(3, 4, 2, dropout=0.5, proj_size=1).eval(), (5, 3), [(2, 1), (2, 4)]),
    (lambda nn: nn.RNNCell(3, 4, False, "relu"), (2, 3), [(2, 4)]),
    (lambda nn: nn.GRUCell(3, 4), (3,), [(4,)]),
    (lambda nn: nn.LSTMCell(3, 4), (2, 3), []),
    (lambda nn: nn.LSTMCell(3, 4, bias=False), (3,), [(4,), (4,)]),
]


@pytest.mark.parametrize(("build", "shape", "state_shapes"), LAYERS)
def test_one_seed_gives_one_recurrent_layer(build, shape, state_shapes):
    def run(m):
        m.manual_seed(0)
        layer = build(m.nn).double()
        x, state = noise(m, *shape), [noise(m, *size) for size in state_shapes]
        out = layer(x, tuple(state) if len(state) == 2 else state[0] if state else None)
        results = with_gradients(m, out, [x, *state, *layer.parameters()])
        return (repr(layer), list(layer.state_dict())), results

    (text, results), (wanted_text, wanted) = run(rushlight), run(torch)
    assert text == wanted_text
    assert_close(results, wanted, 1e-5)


def blinding_mask(m):
    return m.tensor([[1, 0, 1, 1], [0, 0, 0, 0], [0, 1, 0, 0]]).bool()


@pytest.mark.parametrize(
    "options",
    [
        lambda m: {},
        lambda m: {"is_causal": True, "scale": 0.7},
        lambda m: {"attn_mask": blinding_mask(m)},
        lambda m: {"attn_mask": blinding_mask(m).double().log() + noise(m, 2, 1, 3, 4).detach()},
        lambda m: {"attn_mask": blinding_mask(m), "is_causal": True},
        lambda m: {"dropout_p": 0.3},
        lambda m: {"enable_gqa": True},
    ],
)
@pytest.mark.parametrize(("dtype", "tolerance"), [("float64", 1e-9), ("float16", 2e-2)])
def test_attention(options, dtype, tolerance):
    def run(m):
        m.manual_seed(0)
        given, kind = options(m), getattr(m, dtype)
        if "attn_mask" in given and given["attn_mask"].is_floating_point():
            given["attn_mask"] = given["attn_mask"].to(kind)
        q, k = noise(m, 2, 4, 3, 5), noise(m, 2, 2 if "enable_gqa" in given else 4, 4, 5)
        operands = [t.to(kind) for t in (q, k, k.cos())]
        out = m.nn.functional.scaled_dot_product_attention(*operands, **given)
        assert out.dtype == kind
        return with_gradients(m, out, [q, k])

    results = run(rushlight)
    assert all(t.isfinite().all() for t in results)
    assert_close(results, run(torch), tolerance)


def attend(m, *args, **options):
    operands = [m.zeros(arg) if isinstance(arg, tuple) else arg for arg in args]
    return m.nn.functional.scaled_dot_product_attention(*operands, **options)


SQUARES = [(2, 2)] * 3
REFUSALS = [
    (lambda m: m.nn.RNN(3, 4, nonlinearity="x"), "Unknown nonlinearity 'x'"),
    (lambda m: m.nn.GRU(3, 4, proj_size=1), "only supported for LSTM"),
    (lambda m: m.nn.LSTM(3, 4, proj_size=4), "smaller than hidden_size"),
    (lambda m: m.nn.LSTM(3, 4, proj_size=-1), "positive integer"),
    (lambda m: m.nn.LSTM(3, 0), "hidden_size must be greater than zero"),
    (lambda m: m.nn.LSTM(3, 4.0), "should be of type int, got: float"),
    (lambda m: m.nn.LSTM(3, 4, dropout=2), "dropout should be a number in range"),
    (lambda m: m.nn.GRU(3, 4)(m.zeros(3)), "GRU: Expected input to be 2D or 3D"),
    (lambda m: m.nn.GRU(3, 4)(m.zeros(2, 2)), "must be equal to input_size. Expected 3, got 2"),
    (lambda m: m.nn.GRU(3, 4)(m.zeros(0, 3)), "sequence length to be larger than 0"),
    (lambda m: m.nn.GRU(3, 4)(m.zeros(2, 3).double()), "does not match weight dtype"),
    (lambda m: m.nn.GRU(3, 4)(m.zeros(2, 3), m.zeros(1, 1, 4)), "hx should also be 2-D"),
    (lambda m: m.nn.RNN(3, 4)(m.zeros(2, 2, 3), m.zeros(1, 1, 4)), r"hidden size \(1, 2, 4\)"),
    (lambda m: m.nn.RNNCell(3, 4, True, "x")(m.zeros(3)), "Unknown nonlinearity"),
    (lambda m: m.nn.GRUCell(3, 4)(m.zeros(1, 1, 3)), "Expected input to be 1D or 2D"),
    (lambda m: m.nn.GRUCell(3, 4)(m.zeros(2)), "inconsistent input_size"),
    (lambda m: m.nn.GRUCell(3, 4)(m.zeros(2, 3), m.zeros(1, 4)), "2 doesn't match hidden0 batch"),
    (lambda m: m.nn.LSTMCell(3, 4)(m.zeros(3), (m.zeros(4), m.zeros(1))), "hidden1 has incons"),
    (lambda m: m.nn.LSTMCell(3, 4)(m.zeros(1, 3), (m.zeros(1, 4),)), "expects two hidden states"),
    (lambda m: attend(m, (2,), (2,), (2,)), "at least 2 dimensional"),
    (lambda m: attend(m, (2, 2), (2, 2), m.zeros(2, 2).double()), "to have the same dtype"),
    (lambda m: attend(m, *SQUARES, m.zeros(2, 2).long()), "attn_mask dtype to be bool or float"),
    (lambda m: attend(m, *SQUARES, (3, 2, 2)), "broadcast"),
    (lambda m: attend(m, *SQUARES, dropout_p=2), "between 0 and 1"),
    (lambda m: attend(m, (4, 2, 2), (3, 2, 2), (3, 2, 2), enable_gqa=True), "must divide"),
]


@pytest.mark.parametrize(("call", "phrase"), REFUSALS)
def test_refusals_agree(call, phrase):
    with pytest.raises(Exception, match=phrase) as refusal:
        call(torch)
    with pytest.raises(refusal.type, match=phrase):
        call(rushlight)
