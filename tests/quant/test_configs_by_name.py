"""A config for each layer, and configs as JSON."""

import json

import pytest

import rushlight as torch
from rushlight import nn, quant
from rushlight.quant.config import config_from_dict, config_to_dict

INT8, INT4 = quant.Int8WeightOnlyConfig(), quant.Int4WeightOnlyConfig(16)
FLOAT8 = quant.Float8WeightOnlyConfig(torch.float8_e5m2)


def network():
    block = nn.Sequential(nn.Linear(32, 32), nn.LayerNorm(32), nn.Linear(32, 24))
    return nn.Sequential(nn.Embedding(8, 32), block, nn.Linear(24, 4))


def kinds(model):
    weights = (p for p in model.parameters() if p.ndim == 2)
    return [type(p).__name__.removesuffix("Tensor").replace("Parameter", "-") for p in weights]


@pytest.mark.parametrize(
    ("table", "expected"),
    [
        ({"_default": INT8}, "- Int8 Int8 Int8"),
        ({"0": INT4, "2": None, "_default": INT8}, "Int4 Int8 Int8 -"),
        ({"re:1.*": INT4, "1.2": FLOAT8}, "- Int4 Float8 -"),
        ({"re:1.0.*": INT4, "re:1.*": INT8}, "- Int4 Int8 -"),
        ({"1.0": INT4, "1.0.weight": INT8}, "- Int8 - -"),
    ],
)
def test_each_layer_takes_its_most_particular_config(table, expected):
    model = network()
    quant.quantize_(model, quant.FqnToConfig(table), filter_fn=None)
    assert kinds(model) == expected.split()


def test_no_layer_changes_if_one_cannot():
    model = network()
    with pytest.raises(ValueError, match="layer '2'"):
        quant.quantize_(model, quant.FqnToConfig({"1.0": INT8, "2": INT4}))
    assert kinds(model) == ["-"] * 4


def test_what_a_table_cannot_do_is_refused():
    with pytest.raises(ValueError, match="filter_fn"):
        quant.quantize_(network(), quant.FqnToConfig({"0": INT8}), lambda *_: True)
    with pytest.raises(NotImplementedError, match="in_proj_weight"):
        quant.quantize_(nn.MultiheadAttention(8, 2), quant.FqnToConfig({"in_proj_weight": INT8}))


def test_a_config_survives_json():
    dynamic = quant.Int8DynamicActivationInt8WeightConfig(
        granularity=[quant.PerRow(), quant.PerGroup(16)]
    )
    config = quant.FqnToConfig({"a": dynamic, "b": FLOAT8, "c": INT4, "d": None})
    assert config_from_dict(json.loads(json.dumps(config_to_dict(config)))) == config


@pytest.mark.parametrize(
    "data",
    [{}, {"_type": "Popen", "_data": {}}, {"_type": "Int8WeightOnlyConfig", "_data": {"x": 1}}],
)
def test_json_that_is_no_config_is_refused(data):
    with pytest.raises(ValueError, match="config_from_dict"):
        config_from_dict(data)
