"""Quantized weights: their values, what ops do to them, and what is refused."""

import copy
import io
import pickle
import tracemalloc

import numpy as np
import pytest

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import nn, quant
from rushlight.fx.proxy_tensor import make_fx
from rushlight.kernels import buffers
from rushlight.quant import PerGroup, PerRow, PerTensor, quantize_
from rushlight.quant.safetensors import flatten_tensor_state_dict, unflatten_tensor_state_dict
from rushlight.quant.utils import TorchAOBaseTensor, get_model_size_in_bytes
from rushlight.transforms.fake import FakeTensor, FakeTensorMode

WEIGHT_ONLY = {
    "int8": quant.Int8WeightOnlyConfig(),
    "int8-groups": quant.Int8WeightOnlyConfig(group_size=32),
    "e4m3": quant.Float8WeightOnlyConfig(),
    "e5m2-tensor": quant.Float8WeightOnlyConfig(torch.float8_e5m2, granularity=PerTensor()),
    "int4": quant.Int4WeightOnlyConfig(32),
}
DYNAMIC = {
    "int8-dynamic": quant.Int8DynamicActivationInt8WeightConfig(),
    "e4m3-dynamic": quant.Float8DynamicActivationFloat8WeightConfig(),
}


def each(configs):
    return pytest.mark.parametrize("config", configs.values(), ids=configs)


weight_only, every_config = each(WEIGHT_ONLY), each(WEIGHT_ONLY | DYNAMIC)


def rand(*shape, seed=0):
    return torch.tensor(np.random.default_rng([seed, *shape]).normal(size=shape)).float()


def close(got, want, tolerance=1e-4):
    assert (got.shape, got.dtype) == (want.shape, want.dtype)
    got, want = ((t.detach() + 0).double().numpy() for t in (got, want))
    np.testing.assert_allclose(got, want, rtol=tolerance, atol=tolerance)


def is_quantized(t):
    return isinstance(t, TorchAOBaseTensor)


def layer(config, weight=None, seed=0):
    weight = rand(24, 128, seed=seed) if weight is None else weight
    linear = nn.Linear(*reversed(weight.shape))
    linear.load_state_dict({"weight": weight, "bias": rand(len(weight), seed=seed)})
    quantize_(linear, config)
    return linear


# Values


@pytest.mark.parametrize("size", [1e-12, 1, 1e20])
@every_config
def test_each_weight_moves_by_at_most_half_a_step(config, size):
    original = rand(24, 128) * size
    w = layer(config, original).weight
    steps = w.scale[..., None].expand(24, -1, w.block_size[1]).flatten(1)
    fraction = {torch.float8_e4m3fn: 1 / 16, torch.float8_e5m2: 1 / 8}.get(w.qdata.dtype)
    bound = original.abs() * fraction + steps / 512 if fraction else steps * 0.501
    assert ((w.dequantize() - original).abs() <= bound).all()


def test_scales():
    original = rand(24, 128)
    peak, groups = original.abs().amax(1, True), original.view(24, 4, 32)
    close(layer(WEIGHT_ONLY["int8"]).weight.scale * 127.5, peak, 1e-6)
    close(layer(WEIGHT_ONLY["e4m3"]).weight.scale * 448, peak, 1e-6)
    close(layer(WEIGHT_ONLY["e5m2-tensor"]).weight.scale * 57344, peak.amax(0, True), 1e-6)
    close(layer(WEIGHT_ONLY["int4"]).weight.scale * 15, groups.amax(2) - groups.amin(2), 1e-6)


@every_config
def test_zeros_stay_zeros(config):
    pruned, x = rand(24, 128), rand(3, 128)
    pruned[5], x[1] = 0, 0
    for linear in (layer(config, pruned), layer(config, pruned * 0)):
        assert not linear.weight.dequantize()[5].any()
        assert (linear(x)[:, 5] == linear.bias[5]).all() and linear(x)[1].equal(linear.bias)


@pytest.mark.parametrize("dtype,tolerance", [("float", 1e-4), ("double", 1e-12), ("half", 2e-2)])
@weight_only
def test_a_layer_multiplies_by_the_values(config, dtype, tolerance):
    linear = getattr(layer(config), dtype)()
    assert is_quantized(linear.weight) and linear.weight.scale.dtype == torch.float32
    for x in (rand(128), rand(2, 3, 128), rand(128, 40).t(), rand(0, 128)):
        x = getattr(x, dtype)()
        close(linear(x), F.linear(x, linear.weight.dequantize(), linear.bias), tolerance)


@every_config
def test_a_model_survives_a_change_to_bfloat16(config):
    linear, x = layer(config), rand(3, 128).bfloat16()
    expected = linear(x.float())
    assert linear.to(torch.bfloat16).weight.dtype == torch.bfloat16
    close(linear(x), expected.bfloat16(), 2e-2)


@pytest.mark.parametrize("granularity", [PerRow(), PerTensor()], ids=str)
@each(DYNAMIC)
def test_dynamic_layers_quantize_their_input(config, granularity):
    linear, x = layer(type(config)(granularity=granularity)), rand(2, 3, 128)
    w = linear.weight
    rounded = type(w).from_hp(x.view(6, 128), granularity=granularity).dequantize().view(x.shape)
    close(linear(x), F.linear(rounded, w.dequantize(), linear.bias))
    close(x @ w.t() + linear.bias, linear(x))
    x[0, 0, 0] = float("nan")
    assert linear(x)[0, 0].isnan().all()


@pytest.mark.filterwarnings("ignore:Initializing zero-element")
@every_config
def test_empty_layers(config):
    close(layer(config, rand(0, 128))(rand(3, 128)), torch.zeros(3, 0))
    empty = layer(config, rand(24, 0))
    close(empty(rand(3, 0)), empty.bias.expand(3, 24))


@weight_only
def test_embeddings(config):
    table, index = nn.Embedding(24, 128, padding_idx=2), torch.tensor([[2, 23], [0, 0]])
    quantize_(table, config, lambda module, name: True)
    for positions in (index, index.int(), index.t(), index[:0]):
        close(table(positions), table.weight.dequantize()[positions], 0)
    close(torch.vmap(table)(index), table(index), 0)
    for bad in (24, -1):
        with pytest.raises(IndexError, match="out of range"):
            table(torch.tensor([bad]))


@every_config
def test_no_float_copy_of_the_weight_is_made(config):
    linear, x = layer(config, rand(1024, 1024)), rand(2, 1024).requires_grad_()

    def use():
        w = linear.weight
        (linear(x).sum() + (x @ w).sum() + (w[8:] @ x[0]).sum() + x.mm(w.t()).sum()).backward()
        return F.embedding(torch.tensor([3]), w), w[5], torch.vmap(linear)(x)

    use()  # compiles
    buffers.pool.trim(0)
    tracemalloc.start()
    use()
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 1 << 20 and get_model_size_in_bytes(linear) < 0.29 * (4 << 20)


# Ops

KEEP_CODES = {
    "t": lambda w: w.t(),
    "T": lambda w: w.T.contiguous(),
    "transpose": lambda w: w.transpose(-1, 0).transpose(1, 1),
    "rows": lambda w: w[3:-2:2],
    "no rows": lambda w: w[5:5],
    "columns": lambda w: w[:, 32:96],
    "few columns": lambda w: w[:, 34:40],
    "transposed slice": lambda w: w.t()[64:, :7],
    "chunk": lambda w: w.chunk(2, 1)[1],
    "cat": lambda w: torch.cat([w, w[:3]]),
    "cat columns": lambda w: torch.cat([w[:12], w[12:, :64]], 1),
    "cat transposed": lambda w: torch.cat([w.t(), w.t()], 1),
    "clone": lambda w: w[2:].clone(),
    "reshape": lambda w: w.reshape(24, -1),
}
USE_VALUES = {
    "add": lambda w: w + 1,
    "sum": lambda w: w.t().sum(0),
    "row": lambda w: w[-1],
    "column": lambda w: w[:, 3],
    "strided columns": lambda w: w[:, 1::3],
    "index": lambda w: w[torch.tensor([[-1, 3]])],
    "mask": lambda w: w[w > 1],
    "flatten": lambda w: w.t().flatten(),
    "stack": lambda w: torch.stack([w, w]),
    "mixed cat": lambda w: torch.cat([w, rand(2, 128)]),
    "integers": lambda w: w.to(torch.int32),
    "layer_norm": lambda w: F.layer_norm(w, (128,)),
    "tolist": lambda w: torch.tensor(w.tolist()),
    "asarray": lambda w: torch.tensor(np.asarray(w)),
    "on the left": lambda w: w @ rand(128, 3),
    "vector": lambda w: w @ rand(128),
    "batch": lambda w: w @ rand(2, 128, 3),
    "both sides": lambda w: w @ w.t(),
    "addmm": lambda w: torch.addmm(rand(3, 1), rand(3, 24), w, beta=2, alpha=3),
    "wide bias": lambda w: F.linear(rand(3, 128), weight=w, bias=rand(3, 24)),
    "index_select": lambda w: w.t().index_select(1, torch.tensor([4, 1])),
}


@pytest.mark.parametrize("name", KEEP_CODES | USE_VALUES)
@weight_only
def test_ops_see_the_values(config, name):
    w, f = layer(config).weight, (KEEP_CODES | USE_VALUES)[name]
    got, want = f(w), f(w.dequantize())
    assert is_quantized(got) == (name in KEEP_CODES)
    close(got, want)
    if name in KEEP_CODES:
        x = rand(3, got.shape[1])
        close(F.linear(x, got), F.linear(x, want))


@every_config
def test_writes_quantize_the_new_values(config):
    linear, other = layer(config), layer(config, seed=1)
    w = linear.weight
    linear.load_state_dict({"weight": rand(24, 128, seed=1), "bias": other.bias})
    assert linear.weight is w
    close(w, other.weight, 0)
    linear.load_state_dict(layer(config).state_dict())
    close(w, layer(config).weight, 0)
    expected = layer(config, w.dequantize() * 3).weight
    assert w.mul_(3) is w
    close(w, expected, 0)
    w.t().copy_(rand(24, 128).t())
    close(w, layer(config).weight, 0)


@pytest.mark.parametrize("name", ["int8", "e4m3", "int4"])
def test_a_write_to_some_rows_leaves_the_others(name):
    w = layer(WEIGHT_ONLY[name]).weight
    expected = w.dequantize()
    for t in (w, expected):
        t[2:4] = 0
        t[7, :] = 0
        t[torch.tensor([9])] = 0
    close(w, expected, 0)


def test_a_write_that_would_be_lost_or_would_spread_is_refused():
    w = layer(WEIGHT_ONLY["int8"]).weight
    before = w.dequantize()
    with pytest.raises(RuntimeError, match="scales also serve"):
        w[:, :64].zero_()
    for view in (w[3], w.view(-1), w[:, ::2], w.unsqueeze(0)[0]):
        with pytest.raises(RuntimeError, match="read-only"):
            view.add_(1)
    with pytest.raises(ValueError, match="non-finite"):
        w.div_(0)
    close(w, before, 0)


# Transforms


@every_config
def test_derivatives_reach_the_input_and_the_bias(config):
    linear, x, seed = layer(config), rand(2, 3, 128).requires_grad_(), rand(2, 3, 24)
    values = linear.weight.dequantize()
    linear(x).backward(seed)
    close(x.grad, seed @ values)
    close(linear.bias.grad, seed.sum((0, 1)))
    assert linear.weight.grad is None
    close(torch.func.grad(lambda x: (linear(x) * seed).sum())(x), x.grad)
    close(torch.func.jvp(linear, (x,), (x.grad,))[1], x.grad @ values.t(), 1e-3)
    close(torch.func.jacrev(linear)(x[0, 0]), values)


@every_config
def test_a_weight_that_asks_for_a_gradient_gets_that_of_its_values(config):
    linear, x, seed = layer(config), rand(3, 128), rand(3, 24)
    frozen, w = linear(x), linear.weight.requires_grad_()
    close(linear(x), frozen, 0)
    close(torch.vmap(linear)(x[None])[0], frozen)
    for out in (linear(x), x @ w.t(), x.mm(w.t())):
        close(torch.autograd.grad(out, w, seed)[0], seed.t() @ x)


@every_config
def test_vmap_agrees_with_a_loop(config):
    linear, x = layer(config), rand(3, 2, 128) * torch.tensor([1, 30, 0.01]).view(3, 1, 1)
    close(torch.vmap(linear)(x), torch.stack([linear(member) for member in x]))
    biases = rand(5, 24)
    batched = torch.vmap(lambda bias: F.linear(x, linear.weight, bias))(biases)
    close(batched, torch.stack([F.linear(x, linear.weight, bias) for bias in biases]))


@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
@every_config
def test_a_trace_replays(config, mode):
    linear = layer(config)
    traced = make_fx(lambda x: linear(x).relu(), tracing_mode=mode)(rand(3, 128))
    x = rand(5 if mode == "symbolic" else 3, 128, seed=1)
    close(traced(x), linear(x).relu(), 0)


@every_config
def test_fake_and_meta_models(config):
    real = layer(config)
    with FakeTensorMode(allow_non_fake_inputs=True):
        fake = nn.Linear(128, 24)
        quantize_(fake, config)
        for out in (fake(torch.ones(3, 128)), real(torch.ones(3, 128))):
            assert type(out) is FakeTensor and out.shape == (3, 24)
    meta = nn.Linear(128, 24, device="meta")
    quantize_(meta, config)
    for linear in (meta, layer(config).to("meta")):
        assert linear.weight.qdata.is_meta and linear(torch.ones(128, device="meta")).is_meta
    meta.load_state_dict(real.state_dict(), assign=True)
    close(meta(rand(3, 128)), real(rand(3, 128)), 0)


# Checkpoints


def through_zip(state):
    file = io.BytesIO()
    torch.save(state, file)
    file.seek(0)
    return torch.load(file, weights_only=True)


def through_flattening(state):
    tensors, metadata = flatten_tensor_state_dict(state)
    assert all(type(t) is torch.Tensor and t.is_contiguous() for t in tensors.values())
    state, left = unflatten_tensor_state_dict(tensors, metadata)
    assert not left
    return state


@pytest.mark.parametrize(
    "route",
    [through_zip, through_flattening, copy.deepcopy, lambda s: pickle.loads(pickle.dumps(s))],
)
@every_config
def test_a_copied_state_gives_the_same_results(config, route):
    linear, blank, x = layer(config), nn.Linear(128, 24), rand(3, 128)
    blank.load_state_dict(route(linear.state_dict()), assign=True)
    close(blank(x), linear(x), 0)
    piece = linear.weight.t()[32:64, 3:]
    close(route({"piece": piece})["piece"], piece, 0)


def test_a_float_model_loads_quantized_weights():
    linear, blank = layer(WEIGHT_ONLY["int4"]), nn.Linear(128, 24)
    blank.load_state_dict(linear.state_dict())
    assert type(blank.weight) is nn.Parameter
    close(blank.weight, linear.weight.dequantize(), 0)


@pytest.mark.parametrize(
    "field,value",
    [
        ("scale", torch.ones(23, 4)),
        ("scale", torch.ones(24, 3)),
        ("scale", torch.ones(24, 0)),
        ("zero_point", torch.ones(24, 1)),
        ("zero_point", None),
        ("qdata", torch.ones(24, 64)),
    ],
)
def test_parts_that_do_not_fit_never_reach_a_kernel(field, value):
    linear = layer(WEIGHT_ONLY["int4"])
    setattr(linear.weight, field, value)
    for use in (linear.weight.dequantize, lambda: linear(rand(128))):
        with pytest.raises(RuntimeError, match="not a quantized matrix"):
            use()
    with pytest.raises((RuntimeError, TypeError), match="codes"):
        pickle.loads(pickle.dumps(linear.weight))


# quantize_


def two_layers():
    return nn.Sequential(nn.Linear(128, 96), nn.ReLU(), nn.Linear(96, 8))


@pytest.mark.parametrize("bad", [float("nan"), float("inf"), -1e300])
@every_config
def test_non_finite_weights_are_refused_before_any_layer_changes(config, bad):
    model = two_layers().double()
    model[2].weight.data[3, 4] = bad
    with pytest.raises(ValueError, match=r"layer '2'.*non-finite"):
        quantize_(model, config)
    assert not any(map(is_quantized, model.parameters()))


@pytest.mark.parametrize(
    "arguments,error,message",
    [
        ([quant.Int4WeightOnlyConfig(64)], ValueError, "layer '2'.*group_size 64.* 96"),
        ([quant.Int8WeightOnlyConfig(128)], ValueError, "layer '2'.*group_size 128.* 96"),
        ([quant.Int4WeightOnlyConfig(1)], ValueError, "even group_size"),
        ([quant.Int8WeightOnlyConfig], TypeError, "unknown config.*instance"),
        (["int8"], TypeError, "unknown config 'int8'.*Int8WeightOnlyConfig"),
        ([WEIGHT_ONLY["int8"], lambda module, name: bool(name)], ValueError, "ReLU.*`weight`"),
        ([WEIGHT_ONLY["int8"], None, "cuda"], Exception, "(?i)cuda"),
    ],
)
def test_a_bad_request_changes_no_layer(arguments, error, message):
    model = two_layers()
    with pytest.raises(error, match=message):
        quantize_(model, *arguments)
    assert not any(map(is_quantized, model.parameters()))


def test_bad_configs_are_refused_when_they_are_made():
    for make, message in [
        (lambda: quant.Int4WeightOnlyConfig(0), "positive integer"),
        (lambda: quant.Int8WeightOnlyConfig(granularity="row"), "granularity must be"),
        (lambda: quant.Int8WeightOnlyConfig(32, PerGroup(64)), "contradicts"),
        (lambda: quant.Float8WeightOnlyConfig(torch.int8), "weight_dtype must be"),
        (lambda: quant.Int8DynamicActivationInt8WeightConfig(reduce_range=True), "reduce_range"),
    ]:
        with pytest.raises((ValueError, NotImplementedError), match=message):
            make()


@every_config
def test_quantizing_twice_is_harmless(config):
    linear = layer(config)
    w, before = linear.weight, linear(rand(128))
    for again in (config, WEIGHT_ONLY["int4"]):
        quantize_(linear, again)
        assert linear.weight is w and linear(rand(128)).equal(before)


def test_tied_weights_stay_tied():
    model = nn.Sequential(nn.Embedding(24, 128), nn.Linear(128, 24))
    model[1].weight = model[0].weight
    quantize_(model, WEIGHT_ONLY["int8"], lambda module, name: bool(name))
    assert model[0].weight is model[1].weight and is_quantized(model[0].weight)


def test_an_input_of_the_wrong_size_or_dtype_is_refused():
    linear = layer(WEIGHT_ONLY["int8"])
    with pytest.raises(RuntimeError, match=r"cannot be multiplied \(3x127 and 128x24\)"):
        linear(rand(3, 127))
    with pytest.raises(RuntimeError, match=r"input must be one of.*int64"):
        linear(rand(3, 128).long())


@weight_only
@pytest.mark.parametrize("product", [F.linear, lambda x, w: x @ w.t(), lambda x, w: x.mm(w.t())])
def test_backward_notices_that_the_weights_have_changed(config, product):
    linear = layer(config)
    out = product(rand(2, 128).requires_grad_(), linear.weight).sum()
    out.backward(retain_graph=True)
    linear.load_state_dict(layer(config, seed=1).state_dict())
    with pytest.raises(RuntimeError, match=r"in ?place"):
        out.backward()


@every_config
def test_a_model_quantized_on_meta_stays_quantized_when_it_gets_memory(config):
    with torch.device("meta"):
        linear = nn.Linear(128, 24)
        quantize_(linear, config)
    source, x = layer(config), rand(2, 128)
    linear.to_empty(device="cpu").load_state_dict(source.state_dict())
    assert is_quantized(linear.weight) and torch.equal(linear(x), source(x))
    assert not is_quantized(torch.empty_like(linear.weight))


def test_int4_refuses_a_range_that_overflows():
    with pytest.raises(ValueError, match="range is infinite"):
        quant.Int4Tensor.from_hp(torch.tensor([[3e38, -3e38]]), [1, 2])


@pytest.mark.parametrize("mode", ["sum", "mean", "max"])
@pytest.mark.parametrize("padding_idx", [None, -1])
@pytest.mark.parametrize(
    ("rows", "offsets"), [([[1, 23, 1], [23, 23, 23]], None), ([5, 23, 2], [0, 0, 2]), ([], [0])]
)
def test_bags_of_embeddings(mode, padding_idx, rows, offsets):
    weight, rows = layer(WEIGHT_ONLY["int4"]).weight, torch.tensor(rows, dtype=torch.int64)
    options = {"mode": mode, "padding_idx": padding_idx}
    options["offsets"] = offsets and torch.tensor(offsets)
    options["per_sample_weights"] = rows * 0.5 if mode == "sum" else None
    close(*(F.embedding_bag(rows, w, **options) for w in (weight, weight.dequantize())))


@pytest.mark.parametrize(
    "call",
    [
        lambda w: F.embedding_bag(torch.tensor([[1, 2]]), w),
        lambda w: w.new_zeros(3),
        lambda w: torch.ones_like(w, dtype=torch.bool),
    ],
)
def test_bags_and_factories_decode_no_whole_weight(call):
    weight = quant.Int8Tensor.from_hp(rand(1024, 1024))
    close(call(weight), call(weight.dequantize()))
    assert call(weight).is_contiguous()
    buffers.pool.trim(0)
    tracemalloc.start()
    try:
        call(weight)
        assert tracemalloc.get_traced_memory()[1] < 2 << 20
    finally:
        tracemalloc.stop()


@every_config
def test_autocast_gives_the_dtype_that_a_float_layer_would(config):
    linear, x = layer(config), rand(2, 128)
    with torch.autocast("cpu", torch.bfloat16):
        out = linear(x)
        assert linear(x.double()).dtype == torch.float64
    close(out, linear(x.bfloat16()), 0)


def test_a_custom_ops_writes_reach_the_codes():
    @torch.library.custom_op("quantized::shift", mutates_args=("ws", "last"))
    def shift(by: torch.Tensor, ws: list[torch.Tensor], last: torch.Tensor) -> None:
        for w in (*ws, last):
            w.numpy()[...] += by.numpy()

    x, plain = rand(3, 4), torch.zeros(3, 4)
    by, first, last = (quant.Int8Tensor.from_hp(x) for _ in range(3))
    shift(by, [plain, first], last=last)
    for got, want in ((by, x), (plain, x), (first, 2 * x), (last, 2 * x)):
        close(got, want, 0.05)
