from functools import partial

import numpy as np
from op_table import Case

Floats = partial(Case, dtypes=("float32", "float64"), strides=False)
QKV = [(2, 2), (3, 2), (3, 1)]


def attend(m, *args, **options):
    return m.nn.functional.scaled_dot_product_attention(*args, **options)


def attention_reference(q, k, v):
    weights = np.exp(q @ k.swapaxes(-1, -2) / np.sqrt(q.shape[-1]))
    return weights / weights.sum(-1, keepdims=True) @ v


def recurrent(name):
    def call(m, x, w_input, w_state):
        class Undrawn(getattr(m.nn, name)):
            def reset_parameters(self):
                pass

        layer = Undrawn(2, w_state.shape[1], bias=False)
        del layer.weight_ih_l0, layer.weight_hh_l0
        layer.weight_ih_l0, layer.weight_hh_l0 = w_input, w_state
        return layer(x)[0]

    return call


CASES = [
    Floats("attention", attend, [QKV], attention_reference),
    Floats(
        "attention-masked",
        lambda m, x, bias: attend(m, x, x, x, bias.masked_fill(bias < 0.5, -np.inf), scale=0.3),
        [[(3, 2), (3, 3)]],
    ),
    Floats(
        "attention-causal-grouped",
        lambda m, q, k: attend(m, q, k, k, is_causal=True, enable_gqa=True),
        [[(4, 2, 1), (2, 2, 1)]],
    ),
    Floats(
        "attention-tiled",
        lambda m, x, bias: attend(m, *[x.repeat(1, 1, 4, 4)] * 3, bias.repeat(1, 4))[..., :3, :2],
        [[(1, 2, 3, 2), (1, 3)]],
    ),
    Floats(
        "lstm-swept",
        lambda m, x, *weights: recurrent("LSTM")(m, x.repeat(1, 64, 1), *weights)[:, :1],
        [[(2, 1, 2), (4, 2), (4, 1)]],
    ),
    Floats("gru", recurrent("GRU"), [[(2, 2), (3, 2), (3, 1)]]),
    Floats("lstm", recurrent("LSTM"), [[(2, 1, 2), (4, 2), (4, 1)]]),
]
