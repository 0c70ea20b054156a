"""Layers, losses and tools beside PyTorch's, from one seed: text, state, results and gradients."""

import pytest
import torch
import torch.nn.utils.prune
from op_table import assert_close

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning", "ignore::FutureWarning")

# Each is Python that makes a layer, and Python for its arguments. `x` draws a tensor.
ON_IMAGES = """
    ELU(0.5) CELU(2.0) SELU() Mish() Hardsigmoid() Hardswish() Hardtanh(-0.5,1) ReLU6() RReLU()
    Threshold(0.1,3) PReLU(4) GLU(1) Hardshrink() Softshrink(0.2) LogSigmoid() Softsign()
    Tanhshrink() Softmin(1) Softmax2d() Dropout2d(0.4) Dropout3d(0.4) AlphaDropout(0.3)
    FeatureAlphaDropout(0.3) LazyLinear(3) SyncBatchNorm(4).eval()
    DataParallel(Linear(5,2)) RReLU().eval()
    Sequential(Linear(5,5),Hardswish(True),ReLU6(True),Mish(True),Hardsigmoid(True),SELU(True))
    Sequential(Linear(5,5),RReLU(inplace=True),AlphaDropout(0.2),Dropout3d(0.2,True))
"""
CAUSAL = "Transformer.generate_square_subsequent_mask(4).double()"
PADDING = "m.tensor([[False, False, True, False], [False, False, False, True]])"
BAGS = "m.tensor([1, 4, 1, 0, 2, 3, 3]), m.tensor([0, 2, 2, 7])"
LAYERS = [(text, "x(2, 4, 3, 5)") for text in ON_IMAGES.split()] + [
    ("Dropout1d(0.5)", "x(6, 3)"),
    ("Bilinear(3, 4, 2)", "x(2, 5, 3), x(2, 5, 4)"),
    ("CosineSimilarity(-1)", "x(2, 1, 3), x(4, 3)"),
    ("PairwiseDistance(1.5, keepdim=True)", "x(4, 3), x(3)"),
    ("Embedding(5, 3, 1, 1.5, scale_grad_by_freq=True)", "m.tensor([[1, 4], [4, 0]])"),
    ("EmbeddingBag(5, 3, padding_idx=1)", BAGS),
    ("EmbeddingBag(5, 3, mode='max', padding_idx=-1, include_last_offset=True)", BAGS),
    ("EmbeddingBag(5, 3, 1.0, mode='sum')", f"{BAGS}, x(7)"),
    ("EmbeddingBag(50, 70, mode='sum')", "m.randint(50, (9, 8)), None, x(9, 8)"),
    ("EmbeddingBag.from_pretrained(x(5, 2), False)", "m.tensor([[1, 4], [4, 0]]).int()"),
    ("AdaptiveLogSoftmaxWithLoss(16, 9, [2, 5], 2.0)", "x(5, 16), m.tensor([0, 8, 3, 1, 5])"),
    ("KLDivLoss(reduction='batchmean')", "x(3, 4), x(3, 4).softmax(1)"),
    ("PoissonNLLLoss(False, True)", "x(6).exp(), x(6).exp()"),
    ("GaussianNLLLoss(full=True, eps=0.8)", "x(3, 4), x(3, 4), x(3, 1).exp()"),
    ("CTCLoss(2)", "x(9, 3, 4), m.tensor([1, 1, 0, 3, 1]), (9, 4, 6), (3, 2, 0)"),
    ("CTCLoss(0, 'none', True)", "x(2, 2, 3), m.tensor([[1, 1], [1, 2]]), (2, 2), (2, 2)"),
    ("CTCLoss(reduction='none')", "x(50, 6), m.randint(1, 6, (19,)), m.tensor(48), m.tensor(19)"),
    ("MultiMarginLoss(2, 0.5, x(4).detach())", "x(3, 4), m.tensor([0, 3, 1])"),
    ("MultiLabelMarginLoss()", "x(2, 4), m.tensor([[3, 0, -1, 1], [2, 2, 1, -1]])"),
    ("MultiLabelSoftMarginLoss(x(4).detach())", "x(3, 4), x(3, 4).sigmoid()"),
    ("SoftMarginLoss()", "x(3, 4), x(3, 4).detach().sign()"),
    ("HingeEmbeddingLoss(0.5)", "x(9), x(9).detach().sign()"),
    ("CosineEmbeddingLoss(0.1)", "x(9, 3), x(9, 3), x(9).detach().sign()"),
    ("MarginRankingLoss(0.3)", "x(9), x(9), x(9).detach().sign()"),
    ("TripletMarginLoss(swap=True)", "x(5, 3), x(5, 3), x(5, 3)"),
    ("TripletMarginWithDistanceLoss(margin=2.0)", "x(5, 3), x(5, 3), x(5, 3)"),
    ("LinearCrossEntropyLoss(3, 4, out_features=(2,), bias=True)", "x(5, 3), m.randint(4, (5, 2))"),
    (
        "LinearCrossEntropyLoss(3, 4, weight=x(4).detach().exp(), ignore_index=1, "
        "options=LinearCrossEntropyOptions(batch_chunk_size=2))",
        "x(5, 3), m.tensor([0, 1, 3, 2, 3])",
    ),
    (
        "MultiheadAttention(6, 2, 0.3, add_bias_kv=True, add_zero_attn=True, kdim=3, vdim=5)",
        f"x(3, 2, 6), x(4, 2, 3), x(4, 2, 5), {PADDING}, True, x(4, 3, 4), False",
    ),
    ("MultiheadAttention(6, 3, bias=False)", f"*[x(4, 6)] * 3, None, False, {CAUSAL}, True, True"),
    ("MultiheadAttention(6, 3, batch_first=True)", f"*[x(2, 4, 6)] * 3, {PADDING}"),
    ("TransformerEncoderLayer(6, 2, 5, 0.0, GELU(), norm_first=True)", "x(4, 2, 6)"),
    ("TransformerDecoderLayer(6, 2, 5, 0.2, 'gelu')", "x(4, 2, 6), x(3, 2, 6)"),
    (
        "Transformer(6, 2, 2, 2, 5, 0.1, batch_first=True)",
        f"x(2, 4, 6), x(2, 4, 6), None, {CAUSAL}, None, {PADDING}, None, {PADDING}",
    ),
    ("LSTM(3, 4, 2, bidirectional=True, proj_size=2)", "packed(2, 4, 1, 2), (x(4,4,2), x(4,4,4))"),
    ("GRU(3, 4, 2, False, dropout=0.4, bidirectional=True)", "packed(3, 1, 3)"),
    ("RNN(3, 4, batch_first=True)", "packed(1, 2), x(1, 2, 4)"),
    ("orthogonal(Linear(4, 4))", "x(2, 4)"),
    ("orthogonal(Linear(4, 2))", "x(2, 4)"),
    ("orthogonal(Linear(3, 5), orthogonal_map='cayley')", "x(2, 3)"),
    ("orthogonal(Linear(3, 3), 'weight', 'householder', use_trivialization=False)", "x(2, 3)"),
    ("prune.l1_unstructured(prune.random_unstructured(Linear(4, 5), W, 3), W, 0.4)", "x(4)"),
    ("prune.ln_structured(prune.random_structured(Linear(4, 5), W, 1, 0), W, 2, 1, 0)", "x(4)"),
    ("prune.remove(prune.custom_from_mask(Linear(4, 5), W, x(5, 4) > 0), W)", "x(4)"),
]

CALLS = [
    "init.orthogonal_(m.empty(3, 2, 4), 2)",
    "init.orthogonal_(m.empty(5, 2))",
    "F.gumbel_softmax(x(3, 4), 0.5, True)",
    "F.pdist(x(5, 3), 1.5)",
    "F.hardtanh(m.arange(-3, 4), -1.5, 2.5)",
    "m.native_dropout(x(9), 0.4, True)",
    "m.kl_div(x(3), x(3), 0, log_target=True)",
    "m.embedding(x(3, 2), m.tensor([2, 0]), 0)",
    "m.embedding_bag(x(3, 2), m.tensor([2, 0, 1]), m.tensor([0, 1]), False, 1)[:3]",
    "m.lstm_cell(x(2, 3), (x(2, 4), x(2, 4)), x(16, 3), x(16, 4))",
    "m.gru(x(2, 5, 3), x(1, 2, 1), [x(3, 3), x(3, 1)], False, 1, 0.0, True, False, True)",
    "m.rnn_relu(x(3, 2), m.tensor([2, 1]), x(1, 2, 1), [x(1, 2), x(1, 1)], "
    "False, 1, 0.0, True, False)",
    "rnn.pad_packed_sequence(packed(2, 4, 1), True, -1.0, 5)",
    "rnn.pad_packed_sequence(rnn.pack_padded_sequence(x(4, 3, 2), [3, 3, 1]))",
    "rnn.pad_sequence([x(1, 2), x(3, 2), x(0, 2)], padding_value=7, padding_side='left')",
    "rnn.unpack_sequence(packed(2, 4, 1).double())",
    "utils.parameters_to_vector([x(2, 3), x(2)])",
    "AdaptiveLogSoftmaxWithLoss(16, 9, [1, 5], 2.0).double().log_prob(x(4, 16))",
    "AdaptiveLogSoftmaxWithLoss(16, 9, [1, 5], 2.0).double().predict(x(20, 16))",
    "prune.global_unstructured(both := [(Linear(3, 2), W), (Linear(9, 2), W)], "
    "prune.L1Unstructured, amount=0.5) or [layer.weight_mask for layer, _ in both]",
]

REFUSED = [
    "F.celu(x(2), 0)",
    "F.elu(m.arange(3))",
    "F.glu(x(3))",
    "F.dropout1d(x(3))",
    "F.alpha_dropout(x(3), 1.5)",
    "F.prelu(x(2, 3), m.ones(3))",
    "F.bilinear(x(2, 3), x(1, 3), x(1, 3, 3))",
    "F.cosine_similarity(m.arange(3), m.arange(3), 0)",
    "F.pdist(x(3))",
    "F.kl_div(m.arange(3), x(3))",
    "F.gaussian_nll_loss(x(2), x(2), -m.ones(2))",
    "F.multi_margin_loss(x(1, 3), m.tensor([3]))",
    "F.multilabel_margin_loss(x(2), m.tensor([0, 2]))",
    "F.ctc_loss(x(3, 1, 2), m.tensor([[1]]), [4], [1])",
    "F.ctc_loss(x(3, 1, 2), m.tensor([[1]]), [3], [2])",
    "F.ctc_loss(x(3, 2, 2), m.tensor([1]), [3, 3], [1, 1])",
    "F.ctc_loss(x(3, 1, 2), m.tensor([[1]]), [3], [1], blank=2)",
    "F.embedding(m.tensor([3]), x(3, 2))",
    "F.embedding_bag(m.tensor([[3]]), x(3, 2))",
    "F.embedding_bag(m.tensor([1, 2]), x(3, 2), m.tensor([1]))",
    "F.embedding_bag(m.tensor([1, 2]), x(3, 2), m.tensor([0, 3]))",
    "F.embedding_bag(m.tensor([1, 2]), x(3, 2))",
    "MultiheadAttention(5, 2)",
    "MultiheadAttention(4, 2)(*[m.ones(3, 4)] * 3, is_causal=True)",
    "MultiheadAttention(4, 2)(*[m.ones(3, 4)] * 3, attn_mask=m.ones(3, 2))",
    "MultiheadAttention(4, 2)(*[m.ones(3, 4)] * 3, m.ones(3).long())",
    "TransformerEncoderLayer(4, 2, activation='tanh')",
    "AdaptiveLogSoftmaxWithLoss(4, 5, [3, 2])",
    "AdaptiveLogSoftmaxWithLoss(4, 5, [2])(m.ones(1, 4), m.tensor([5]))",
    "LinearCrossEntropyOptions(chunking_method='aspect_ratio:0')",
    "rnn.pack_padded_sequence(x(3, 2), [1, 2])",
    "rnn.pack_padded_sequence(x(3, 2), [1, 0])",
    "rnn.pad_packed_sequence(packed(3), total_length=2)",
    "prune.l1_unstructured(Linear(2, 2), W, 5)",
    "prune.remove(Linear(2, 2), W)",
    "orthogonal(Linear(2, 2), 'bias')",
]


class Program:
    """Evaluates text with one framework's names, and remembers the tensors that `x` drew."""

    def __init__(self, m):
        m.manual_seed(0)
        self.m, self.leaves, utils = m, [], m.nn.utils
        self.names = vars(m.nn) | {
            "m": m, "F": m.nn.functional, "x": self.draw, "packed": self.packed, "W": "weight",
            "rnn": utils.rnn, "prune": utils.prune, "orthogonal": utils.parametrizations.orthogonal,
        }  # fmt: skip

    def __call__(self, text):
        return eval(text, self.names)

    def draw(self, *shape):
        self.leaves.append((self.m.rand(shape).double() * 4 - 2).requires_grad_())
        return self.leaves[-1]

    def packed(self, *lengths):
        sequences = [self.draw(length, 3) for length in lengths]
        return self.m.nn.utils.rnn.pack_sequence(sequences, enforce_sorted=False)

    def with_gradients(self, out, parameters=()):
        results, leaves = flattened(out), [*self.leaves, *parameters]
        if tracked := [t for t in results if t.requires_grad]:
            total = sum(t.sin().sum() for t in tracked)
            results += self.m.autograd.grad(total, leaves, materialize_grads=True)
        return results


def flattened(out):
    if isinstance(out, tuple | list):
        return [t for part in out for t in flattened(part)]
    return [] if out is None else [out]


def run_layer(m, build, arguments):
    program = Program(m)
    layer = program(build).double()
    out = layer(*program(f"[{arguments}]"))
    state = layer.state_dict()
    trained = [t for t in layer.parameters() if t.requires_grad]
    return repr(layer), list(state), [*program.with_gradients(out, trained), *state.values()]


@pytest.mark.parametrize(("build", "arguments"), LAYERS)
def test_one_seed_gives_one_layer(build, arguments):
    ours, theirs = (run_layer(m, build, arguments) for m in (rushlight, torch))
    assert ours[:2] == theirs[:2]
    assert_close(ours[2], theirs[2], 2e-5)


@pytest.mark.parametrize("text", CALLS)
def test_a_call_gives_the_same_results(text):
    ours, theirs = (p.with_gradients(p(text)) for p in map(Program, (rushlight, torch)))
    assert [str(t.dtype) for t in ours] == [str(t.dtype) for t in theirs]
    assert_close(ours, theirs, 2e-5)


@pytest.mark.parametrize("text", REFUSED)
def test_bad_input_is_refused_alike(text):
    with pytest.raises(Exception, match=r"\w") as refusal:
        Program(torch)(text)
    assert refusal.type not in (NameError, AttributeError)
    with pytest.raises(refusal.type):
        Program(rushlight)(text)


def backward_hook_log(m, wants_input_grad):
    m.manual_seed(0)
    log, layer, everywhere = [], m.nn.Bilinear(2, 2, 3), m.nn.modules.module

    def before(module, grad_output):
        log.append(("before", grad_output))
        return (grad_output[0] * 2,)

    def after(module, grad_input, grad_output):
        log.append(("after", grad_input + grad_output))
        return (grad_input[0] + 1, grad_input[1]) if wants_input_grad else None

    layer.register_full_backward_pre_hook(before)
    layer.register_full_backward_hook(after)
    a, b = m.rand(2, requires_grad=wants_input_grad), m.rand(2)
    with everywhere.register_module_full_backward_hook(after):
        layer(a, b).square().sum().backward()
    log.append(("grads", (a.grad, layer.weight.grad)))
    return [(name, [g is None for g in grads]) for name, grads in log], flattened(
        [grads for _, grads in log]
    )


@pytest.mark.parametrize("wants_input_grad", [True, False])
def test_backward_hooks_see_and_change_the_same_gradients(wants_input_grad):
    ours, theirs = (backward_hook_log(m, wants_input_grad) for m in (rushlight, torch))
    assert ours[0] == theirs[0]
    assert_close(ours[1], theirs[1], 1e-5)
