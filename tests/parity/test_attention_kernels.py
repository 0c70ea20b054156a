"""Attention, its layers and recurrent layers against PyTorch, at sizes that reach the kernels."""

import math

import numpy as np
import pytest
import torch
from op_table import assert_close

import rushlight
from rushlight.core.pytree import tree_leaves

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


def noise(m, *shape, seed=0):
    values = np.random.default_rng([seed, *shape]).normal(size=shape)
    return m.tensor(values, dtype=m.float32, requires_grad=True)


def agree(run):
    """`run(m)` gives outputs and inputs. Compare the outputs, the gradients and the next draws."""

    def results(m):
        m.manual_seed(0)
        outputs, inputs = run(m)
        outputs = [t for t in tree_leaves(outputs) if t is not None]
        total = sum((t * noise(m, *t.shape, seed=9).detach()).sum() for t in outputs)
        return [*outputs, *m.autograd.grad(total, inputs), m.rand(2)]

    assert_close(results(rushlight), results(torch), 2e-4)


def blinding_mask(m, *shape):
    mask = noise(m, *shape) > -1
    mask[0, 0, 0] = False
    return mask


@pytest.mark.parametrize(("targets", "sources"), [(1, 700), (70, 130), (130, 70)])
@pytest.mark.parametrize(
    "options",
    [
        lambda m, *_: {"is_causal": True, "scale": 0.3},
        lambda m, *sizes: {"attn_mask": blinding_mask(m, 2, 1, *sizes)},
        lambda m, *sizes: {"attn_mask": blinding_mask(m, 1, 4, *sizes).float().log()},
        lambda m, *sizes: {"attn_mask": blinding_mask(m, 2, 1, 1, sizes[1]), "dropout_p": 0.3},
        lambda m, *_: {"enable_gqa": True, "dropout_p": 0.3},
    ],
)
def test_attention(options, targets, sources):
    def run(m):
        given = options(m, targets, sources)
        shared = 2 if "enable_gqa" in given else 4
        sizes = (targets, 4), (sources, shared), (sources, shared)
        inputs = [noise(m, 2, *size, 24, seed=n) for n, size in enumerate(sizes)]
        operands = (t.transpose(1, 2) for t in inputs)
        return m.nn.functional.scaled_dot_product_attention(*operands, **given), inputs

    agree(run)


@pytest.mark.parametrize("batch_first", [False, True])
def test_a_transformer_drops_the_same_elements(batch_first):
    def run(m):
        model = m.nn.Transformer(32, 4, 1, 1, 48, 0.2, "gelu", batch_first=batch_first)
        x, y = (noise(m, *((5, n) if batch_first else (n, 5)), 32) for n in (20, 17))
        padding = m.arange(20) >= m.tensor([20, 3, 11, 20, 19])[:, None]
        future = model.generate_square_subsequent_mask(17)
        out = model(x, y, None, future, None, padding, None, padding)
        return out, [x, y, *model.parameters()]

    agree(run)


@pytest.mark.parametrize("need_weights", [False, True])
def test_a_layer_whose_query_sees_nothing(need_weights):
    def run(m):
        m.manual_seed(0)
        layer, x, mask = m.nn.MultiheadAttention(16, 2), noise(m, 12, 3, 16), m.zeros(12, 12)
        mask[4] = -math.inf
        return [t for t in layer(x, x, x, None, need_weights, mask) if t is not None]

    assert_close(run(rushlight), run(torch), 1e-5)


@pytest.mark.parametrize("kind", ["LSTM", "GRU", "RNN"])
@pytest.mark.parametrize("packed", [False, True])
def test_recurrent_layers(kind, packed):
    def run(m):
        layer = getattr(m.nn, kind)(6, 70, 2, batch_first=True, dropout=0.3, bidirectional=True)
        x = given = noise(m, 5, 7, 6)
        if packed:
            given = m.nn.utils.rnn.pack_padded_sequence(x, [3, 7, 1, 4, 6], True, False)
        out, final = layer(given)
        return (out.data if packed else out, final), [x, *layer.parameters()]

    agree(run)
