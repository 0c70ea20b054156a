"""The kernels of recurrent layers against their loops of steps."""

import math

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn, settings
from rushlight.kernels import recurrence
from rushlight.nn.utils import rnn
from rushlight.ops.layers import sweeps

pytestmark = pytest.mark.skipif(not settings.JIT, reason="there are no kernels")
MODES = ["LSTM", "GRU", "RNN_TANH", "RNN_RELU"]


@pytest.fixture
def agrees(monkeypatch):
    def check(call, tolerance=1e-4):
        monkeypatch.setattr(sweeps, "_SMALLEST", 1)
        whole = call()
        monkeypatch.setattr(sweeps, "_SMALLEST", math.inf)
        assert_close(whole, call(), tolerance)

    torch.manual_seed(0)
    return check


def run(layer, x, start, lengths=None):
    """The output, the last part of the final state, and their gradients."""
    given = x if lengths is None else rnn.pack_padded_sequence(x, lengths, enforce_sorted=False)
    out, final = layer(given, (start, start * 2) if layer.mode == "LSTM" else start)
    out = out if lengths is None else out.data
    total = out.sin().sum() + final[-1].square().sum()
    return out, final[-1], *torch.autograd.grad(total, [x, start, *layer.parameters()])


def leaves(*shapes):
    return [torch.randn(shape, requires_grad=True) for shape in shapes]


@pytest.mark.parametrize("mode", MODES)
@pytest.mark.parametrize(
    ("steps", "batch", "width"), [(7, 4, 19), (1, 3, 70), (3, 53, 1), (4, 1, 130)]
)
def test_any_size(agrees, mode, steps, batch, width):
    layer = nn.RNNBase(mode, 3, width, bias=mode != "RNN_TANH", bidirectional=True)
    x, start = leaves((steps, batch, 3), (2, batch, width))
    agrees(lambda: run(layer, x, start))


@pytest.mark.parametrize("mode", MODES[:2])
@pytest.mark.parametrize("cached", [0, math.inf])
def test_packed_sequences_however_threads_share_them(agrees, monkeypatch, mode, cached):
    monkeypatch.setattr(recurrence, "_CACHED", cached)
    layer = nn.RNNBase(mode, 3, 70, 2, bidirectional=True)
    x, start = leaves((6, 9, 3), (4, 9, 70))
    agrees(lambda: run(layer, x, start, [6, 1, 3, 3, 5, 2, 6, 1, 2]))


def test_odd_strides_no_batch_and_float64(agrees):
    layer = nn.LSTM(5, 37).double()
    layer.weight_hh_l0.data = layer.weight_hh_l0.data.t().contiguous().t()
    layer.bias_hh_l0.data = layer.bias_hh_l0.data.repeat(2)[::2]
    x, start = leaves((5, 6), (1, 74))
    agrees(lambda: run(layer, x.double().t(), start.double()[:, ::2]), 1e-12)


@pytest.mark.parametrize("kind", [nn.LSTMCell, nn.GRUCell, nn.RNNCell])
def test_cells(agrees, kind):
    cell, (x,) = kind(3, 21), leaves((4, 5, 3))

    def call():
        state = None
        for step in x:
            state = cell(step, state)
        hidden = state[0] if kind is nn.LSTMCell else state
        return hidden, *torch.autograd.grad(hidden.sin().sum(), [x, *cell.parameters()])

    agrees(call)


@pytest.mark.parametrize("mode", MODES[:2])
def test_second_and_batched_derivatives_with_tied_weights(agrees, mode):
    layer, (x, seeds) = nn.RNNBase(mode, 5, 5), leaves((3, 2, 5), (4, 3, 2, 5))
    layer.weight_hh_l0 = layer.weight_ih_l0
    inputs = [x, *layer.parameters()]

    def call():
        out = layer(x * layer.bias_hh_l0[:5])[0]
        batched = torch.autograd.grad(out, inputs, seeds, retain_graph=True, is_grads_batched=True)
        first = torch.autograd.grad(out.sin().sum(), inputs, create_graph=True)
        return *batched, *first, *torch.autograd.grad(sum(g.square().sum() for g in first), inputs)

    agrees(call)


@pytest.mark.parametrize("mode", MODES)
def test_nan_stays_in_its_sequence(agrees, mode):
    layer, (x, start) = nn.RNNBase(mode, 3, 9), leaves((4, 3, 3), (1, 3, 9))
    x.detach()[2, 1, 0] = math.nan
    agrees(lambda: run(layer, x, start))
    assert layer(x)[0].isnan().any(2).nonzero().tolist() == [[2, 1], [3, 1]]


def test_threads_do_not_change_the_bits(set_threads):
    layer, results = nn.LSTM(3, 70), []
    x, start = leaves((5, 13, 3), (1, 13, 70))
    for count in 1, 3:
        set_threads(count)
        results.append(run(layer, x, start))
    assert all(map(torch.equal, *results))


def test_sizes_that_do_not_fit_are_refused():
    x, start, weight = torch.ones(5, 2), torch.ones(2, 2), torch.ones(2, 2)
    for sizes in [2, 3], [2, 2], [3, 2], [2, 2, 2, -1], []:
        with pytest.raises(RuntimeError, match="no kernel"):
            sweeps._sweep(x, start, None, weight, weight, None, None, sizes, False, "RNN_TANH")
