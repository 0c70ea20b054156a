"""Where layers do more than PyTorch's, or refuse what it does not check."""

import pickle

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn
from rushlight.fx.proxy_tensor import make_fx
from rushlight.nn import functional as F
from rushlight.nn.utils import prune, rnn


def test_a_query_that_sees_no_key_is_finite_unless_weights_are_needed():
    x, layer = torch.rand(2, 4, requires_grad=True), nn.MultiheadAttention(4, 2)
    hidden = torch.tensor([[True, True], [False, True]])
    layer(x, x, x, attn_mask=hidden, need_weights=False)[0].sum().backward()
    assert x.grad.isfinite().all()
    weights = layer(x, x, x, attn_mask=hidden)[1]
    assert weights[0].isnan().all() and weights[1].tolist() == [1, 0]


def test_an_impossible_alignment_is_infinite_and_has_no_gradient():
    x = torch.rand(2, 1, 3).log_softmax(2).requires_grad_()
    loss = F.ctc_loss(x, torch.tensor([[1, 1]]), [2], [2])
    loss.backward()
    assert loss.isinf() and not x.grad.any()


def test_ctc_takes_classes_of_no_probability():
    x = torch.tensor([[[0.0, 1.0]], [[1.0, 0.0]]]).log().requires_grad_()
    loss = F.ctc_loss(x, torch.tensor([[1]]), [2], [1])
    loss.backward()
    assert loss.item() == 0 and x.grad.isfinite().all()


@pytest.mark.parametrize(
    ("call", "complaint"),
    [
        (lambda x: F.ctc_loss(x[:, None], torch.tensor([[2]]), [3], [1]), "not a class"),
        (lambda x: F.embedding_bag(torch.tensor([0, 1]), x, torch.tensor([0, 2, 1])), "go back"),
        (lambda x: rnn.pack_padded_sequence(x, [4, 1]), "more than the input's 3 steps"),
        (lambda x: nn.GRU(2, 2)(rnn.PackedSequence(x, torch.tensor([1, 2]))), "never grow"),
        (lambda x: nn.utils.vector_to_parameters(x[0], [x]), "has only 2"),
    ],
)
def test_positions_are_checked(call, complaint):
    with pytest.raises(RuntimeError, match=complaint):
        call(torch.zeros(3, 2))


@pytest.mark.parametrize("kind", [nn.Embedding, nn.EmbeddingBag])
def test_sparse_gradients_are_dense_with_a_warning(kind):
    layer = kind(3, 1, sparse=True)
    with pytest.warns(UserWarning, match="is dense"):
        layer(torch.tensor([[2], [2]])).sum().backward()
    assert layer.weight.grad.tolist() == [[0], [0], [2]]


def test_a_refused_pruning_leaves_the_earlier_one():
    layer = prune.l1_unstructured(nn.Linear(2, 2), "weight", 3)
    with pytest.raises(ValueError, match="smaller than the number"):
        prune.l1_unstructured(layer, "weight", 2)
    assert prune.is_pruned(layer) and layer.weight_mask.sum() == 1


def test_skip_init_draws_nothing():
    before = torch.get_rng_state()
    layer = nn.utils.skip_init(nn.Linear, 2, 3)
    assert torch.equal(before, torch.get_rng_state())
    assert (layer.weight.shape, layer.weight.device.type) == ((3, 2), "cpu")


def test_a_lazy_linear_keeps_loaded_weights():
    source, lazy = nn.Linear(2, 3), nn.LazyLinear(3)
    lazy.load_state_dict(source.state_dict())
    assert torch.equal(lazy(torch.ones(2)), source(torch.ones(2)))
    assert (type(lazy), lazy.in_features) == (nn.Linear, 2)


def test_converted_batch_norms_share_their_tensors():
    norm = nn.BatchNorm1d(2)
    model = nn.SyncBatchNorm.convert_sync_batchnorm(nn.Sequential(norm))
    model(torch.ones(3, 2))
    assert type(model[0]) is nn.SyncBatchNorm and model[0].weight is norm.weight
    assert norm.num_batches_tracked == 1


def test_transformers_and_packed_sequences_survive_pickling():
    layer, x = nn.TransformerEncoderLayer(4, 2, 3).eval(), torch.rand(2, 4)
    twin, packed = pickle.loads(pickle.dumps((layer, rnn.pack_sequence([x]))))
    with nn.attention.sdpa_kernel(nn.attention.SDPBackend.FLASH_ATTENTION):
        assert torch.equal(twin(packed.data), layer(x))


@pytest.mark.parametrize("mode", ["sum", "mean"])
def test_bags_are_the_same_with_and_without_gradients(mode):
    table, indices = torch.randn(9, 70), torch.randint(9, (40,))
    options = {"mode": mode, "padding_idx": 3, "include_last_offset": True}
    offsets = torch.tensor([0, 0, 17, 38])
    quick = F.embedding_bag(indices, table, offsets, **options)
    with pytest.raises(RuntimeError, match="beyond the input"):
        F.embedding_bag(indices, table, offsets * 2, **options)
    assert_close(
        [quick], [F.embedding_bag(indices, table.requires_grad_(), offsets, **options)], 1e-5
    )


def test_recurrent_layers_take_what_autocast_gives_them():
    with torch.autocast("cpu"):
        x = nn.Linear(2, 3)(torch.ones(4, 2))
        assert nn.LSTM(3, 5)(x)[0].shape == nn.GRUCell(3, 5)(x).shape == (4, 5)
        assert nn.LinearCrossEntropyLoss(3, 2)(x, torch.zeros(4).long()).isfinite()


def _classes(x):
    return x.detach().argmax(-1)


COMPOSITES = {
    "attention": lambda x: F.multi_head_attention_forward(
        x, x, x, 4, 2, x.new_ones(12, 4), None, None, None, True, 0.0, x[:1].expand(4, 4), None,
        key_padding_mask=x[:, 0] > 0.9,
    )[1],
    "bilinear": lambda x: F.bilinear(x, x, x.unsqueeze(1).expand(-1, 4, 4)),
    "bags-max": lambda x: F.embedding_bag(_classes(x)[None] % 3, x, mode="max"),
    "bags-mean": lambda x: F.embedding_bag(_classes(x)[None] % 3, x, padding_idx=0),
    "cosine": lambda x: F.cosine_embedding_loss(x, x.flip(0), x.new_ones(x.shape[0])),
    "margins": lambda x: F.multi_margin_loss(x, _classes(x)),
    "multilabel": lambda x: F.multilabel_margin_loss(x, x.argsort(1) - 1),
    "pdist": F.pdist,
    "projected": lambda x: F.linear_cross_entropy(x, x, _classes(x) % 3),
}  # fmt: skip


@pytest.mark.parametrize("name", COMPOSITES)
def test_a_composite_traces_for_any_batch_and_runs_without_data(name):
    torch.manual_seed(0)
    function, x = COMPOSITES[name], torch.rand(6, 4)
    traced = make_fx(function, tracing_mode="symbolic")(torch.rand(5, 4))
    assert_close([traced(x)], [function(x)], 1e-5)
    assert function(x.to("meta")).shape == function(x).shape
