"""Counting operations, and saving a profile."""

import json

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.utils.flop_counter import FlopCounterMode


@pytest.mark.parametrize("device", ["cpu", "meta"])
def test_forward_and_backward_are_counted_by_module(device):
    net = nn.Sequential(nn.Conv2d(2, 4, 3, groups=2), nn.Flatten(), nn.Linear(36, 7)).to(device)
    with FlopCounterMode(display=False) as counter:
        out = net(torch.ones(3, 2, 5, 5, device=device))
        (out @ torch.ones(7, 2, device=device)).sum().backward()
    conv, linear, outside = 2 * 3 * 36 * 9, 2 * 3 * 36 * 7, 2 * 3 * 7 * 2
    assert {name: sum(ops.values()) for name, ops in counter.get_flop_counts().items()} == {
        "Sequential.0": 2 * conv,  # its input needs no gradient
        "Sequential.2": 3 * linear,
        "Sequential": 2 * conv + 3 * linear,
        "Global": 2 * conv + 3 * linear + 2 * outside,
    }
    assert "Sequential.2" in counter.get_table()
    assert "Sequential.2" not in counter.get_table(1)


def test_attention_and_a_formula_of_one_s_own():
    x = torch.ones(2, 3, 5, 4)
    with FlopCounterMode(display=False) as counter:
        nn.functional.scaled_dot_product_attention(x, x, x)
    assert counter.get_total_flops() == 2 * (2 * 6 * 5 * 5 * 4)
    mapping = {torch.ops.aten.sin: lambda shape, out_shape: out_shape.numel()}
    with FlopCounterMode(display=False, custom_mapping=mapping) as counter:
        x.sin()
    assert counter.get_total_flops() == x.numel()


def test_a_profile_is_saved_as_a_chrome_trace(tmp_path):
    with torch.profiler.profile() as profile, torch.profiler.record_function("step"):
        torch.ones(2).sin()
    profile.export_chrome_trace(tmp_path / "trace.json")
    outer, *_, inner = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    assert (outer["name"], inner["name"]) == ("step", "aten::sin")
    assert outer["ts"] <= inner["ts"] <= outer["ts"] + outer["dur"]
