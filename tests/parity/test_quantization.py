"""Codes, scales and results against torchao's, and its checkpoints."""

import io

import numpy as np
import pytest
import torch

import rushlight
import rushlight.quant

torchao = pytest.importorskip("torchao.quantization")
pytestmark = pytest.mark.filterwarnings("ignore")

CONFIGS = {
    "int8": lambda m, q: q.Int8WeightOnlyConfig(),
    "int8-groups": lambda m, q: q.Int8WeightOnlyConfig(granularity=q.PerGroup(32)),
    "int8-tensor": lambda m, q: q.Int8WeightOnlyConfig(granularity=q.PerTensor()),
    "e4m3": lambda m, q: q.Float8WeightOnlyConfig(),
    "e5m2": lambda m, q: q.Float8WeightOnlyConfig(m.float8_e5m2),
    "int8-dynamic": lambda m, q: q.Int8DynamicActivationInt8WeightConfig(),
    "int8-dynamic-tensor": lambda m, q: q.Int8DynamicActivationInt8WeightConfig(
        granularity=q.PerTensor()
    ),
}
RNG = np.random.default_rng(0)
WEIGHT, BIAS, X = (RNG.normal(size=s).astype(np.float32) for s in [(40, 160), 40, (2, 19, 160)])


def layer(m, q, name):
    linear = m.nn.Linear(160, 40)
    linear.load_state_dict({"weight": m.tensor(WEIGHT), "bias": m.tensor(BIAS)})
    q.quantize_(linear, CONFIGS[name](m, q))
    return linear


def result(m, linear):
    return linear(m.tensor(X)).detach().numpy()


@pytest.mark.parametrize("name", CONFIGS)
def test_codes_scales_and_results(name):
    ours, theirs = layer(rushlight, rushlight.quant, name), layer(torch, torchao, name)
    assert ours.weight.block_size == list(theirs.weight.block_size)
    for part in ("scale", "qdata"):
        got, want = (getattr(linear.weight, part).float().numpy() for linear in (ours, theirs))
        np.testing.assert_array_equal(got, want, strict=True)
    np.testing.assert_allclose(result(rushlight, ours), result(torch, theirs), atol=1e-4)


@pytest.mark.parametrize("name", CONFIGS)
def test_torchaos_checkpoints_load(name):
    theirs, ours, file = layer(torch, torchao, name), rushlight.nn.Linear(160, 40), io.BytesIO()
    torch.save(theirs.state_dict(), file)
    file.seek(0)
    ours.load_state_dict(rushlight.load(file), assign=True)
    assert type(ours.weight).__name__ == type(theirs.weight).__name__
    np.testing.assert_allclose(result(rushlight, ours), result(torch, theirs), atol=1e-4)


def test_a_checkpoint_that_would_be_misread_is_refused():
    weight = torchao.Int8Tensor.from_hp(
        torch.tensor(WEIGHT), torchao.PerRow(), mapping_type=torchao.MappingType.ASYMMETRIC
    )
    file = io.BytesIO()
    torch.save(weight, file)
    file.seek(0)
    with pytest.raises(Exception, match="zero_point is not supported"):
        rushlight.load(file)


@pytest.mark.parametrize("dtype", ["float32", "bfloat16"])
@pytest.mark.parametrize("name", CONFIGS)
def test_torchaos_safetensors_and_16_bit_checkpoints_load(name, dtype):
    from safetensors.torch import save
    from torchao.prototype.safetensors.safetensors_support import flatten_tensor_state_dict

    model, zipped = (
        torch.nn.Sequential(torch.nn.Linear(160, 40)).to(getattr(torch, dtype)),
        io.BytesIO(),
    )
    torchao.quantize_(model, CONFIGS[name](torch, torchao))
    torch.save(model.state_dict(), zipped)
    theirs = model[0].weight
    for data in (zipped.getvalue(), save(*flatten_tensor_state_dict(model.state_dict()))):
        ours = rushlight.load(io.BytesIO(data))["0.weight"]
        assert str(ours.dtype) == str(theirs.dtype)
        assert (ours.activation_dtype is None) == (theirs.act_quant_kwargs is None)
        got, want = (w.dequantize().float().numpy() for w in (ours, theirs))
        np.testing.assert_allclose(got, want, rtol=1e-6 if dtype == "float32" else 1e-2)
