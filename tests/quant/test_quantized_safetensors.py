"""`load` rebuilds the quantized tensors of a safetensors file."""

import io
import json

import pytest
from safetensors import TensorSpec, serialize

import rushlight as torch
from rushlight import nn, quant
from rushlight.quant.safetensors import flatten_tensor_state_dict
from rushlight.quant.utils import TorchAOBaseTensor
from rushlight.serialization import CheckpointError, safe_globals


def written(tensors, metadata):
    specs = {
        name: TensorSpec(
            dtype=str(t.dtype).split(".")[1],
            shape=t.shape,
            data_ptr=t.data_ptr(),
            data_len=t.nbytes,
        )
        for name, t in tensors.items()
    }
    return io.BytesIO(serialize(specs, metadata))


def model(config=None):
    layers = nn.Sequential(nn.Linear(32, 8))
    quant.quantize_(layers, config or quant.Int8WeightOnlyConfig())
    return layers


@pytest.mark.parametrize(
    "config",
    [
        quant.Int8DynamicActivationInt8WeightConfig(),
        quant.Float8WeightOnlyConfig(),
        quant.Int4WeightOnlyConfig(16),
    ],
)
def test_a_flattened_state_dict_loads_whole(config, tmp_path):
    saved, x, path = model(config), torch.randn(3, 32), tmp_path / "model"
    file = written(*flatten_tensor_state_dict(saved.state_dict()))
    path.write_bytes(file.getvalue())
    for state in (torch.load(file), torch.load(path), torch.load(path, mmap=True)):
        other = nn.Sequential(nn.Linear(32, 8))
        other.load_state_dict(state, assign=True)
        assert type(other[0].weight) is type(saved[0].weight) and torch.equal(other(x), saved(x))
    assert torch.load(path, "meta")["0.weight"].qdata.is_meta


def test_the_parts_in_a_shard_stay_apart():
    tensors, metadata = flatten_tensor_state_dict(model().state_dict())
    del tensors["0._weight_scale"]
    assert set(torch.load(written(tensors, metadata))) == {"0._weight_qdata", "0.bias"}


@pytest.mark.parametrize("names", ["a, b", '["a"]', "[[]]", "7", "[" * 100_000], ids=len)
def test_other_programs_metadata_is_left_alone(names):
    assert list(torch.load(written({"a": torch.ones(1)}, {"tensor_names": names}))) == ["a"]


@pytest.mark.parametrize(
    "change",
    [{"dtype": 1}, {"activation_dtype": "int8"}, {"block_size": []}, {"x": {"_type": "PerRow"}}],
)
def test_a_bad_description_is_refused(change):
    tensors, metadata = flatten_tensor_state_dict(model().state_dict())
    description = json.loads(metadata["0.weight"])
    description["_data"] |= change
    if "block_size" in change:
        description["_data"]["act_quant_kwargs"] = {"_type": "Unknown"}
    with pytest.raises(CheckpointError, match=r"cannot rebuild '0.weight'"):
        torch.load(written(tensors, metadata | {"0.weight": json.dumps(description)}))


class Halved(TorchAOBaseTensor):
    tensor_data_names = ("values",)

    def __new__(cls, values):
        self = cls._make_wrapper_subclass(cls, values.shape)
        self.values = values
        return self


def test_a_users_class_must_be_allowed():
    data = written(*flatten_tensor_state_dict({"w": Halved(torch.ones(2).half())})).getvalue()
    with pytest.raises(CheckpointError, match="safe_globals"):
        torch.load(io.BytesIO(data))
    assert type(torch.load(io.BytesIO(data), weights_only=False)["w"]) is Halved
    with safe_globals([Halved]):
        assert type(torch.load(io.BytesIO(data))["w"]) is Halved


def test_asking_for_a_wrappers_memory_as_safetensors_does_says_how_to_save_it():
    weight = model()[0].weight
    for storage in (weight.untyped_storage(), weight.storage()):
        with pytest.raises(RuntimeError, match=r"Int8Tensor.*flatten_tensor_state_dict"):
            storage.data_ptr()
    assert weight.to("meta").untyped_storage().data_ptr() == 0


def test_a_torchao_tensor_cannot_ask_for_more_work_than_its_file_has_bytes():
    weight, file = model()[0].weight, io.BytesIO()
    vars(weight).update(block_size=[1, 32], zero_point=torch.zeros(1).expand(2**20, 2**20))
    torch.save(weight, file)
    with pytest.raises(CheckpointError, match="expanded"):
        torch.load(io.BytesIO(file.getvalue()))
