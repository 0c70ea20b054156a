import gzip
import json

import pytest

import rushlight as torch
from rushlight.core.state import local
from rushlight.profiler import profile, record_function, schedule, tensorboard_trace_handler


def test_shapes_and_memory_are_recorded_by_op():
    x = torch.ones(4, 256)
    with profile(record_shapes=True, profile_memory=True) as found, record_function("block"):
        for rows in (x, x, x[:1]):
            rows.sin().add_(1).t()
        x.mean(1)
    totals = {event.key: event for event in found.key_averages()}
    assert totals["aten::sin"].self_cpu_memory_usage == 9 * 1024
    assert totals["aten::add_"].cpu_memory_usage == totals["aten::t"].cpu_memory_usage == 0
    assert (totals["aten::mean"].cpu_memory_usage, totals["aten::mean"].self_cpu_memory_usage) == (
        32,
        0,
    )
    assert totals["block"].cpu_memory_usage == 9 * 1024 + 32
    by_shape = found.key_averages(group_by_input_shape=True)
    sines = [(event.input_shapes, event.count) for event in by_shape if event.key == "aten::sin"]
    assert sines == [([[4, 256]], 2), ([[1, 256]], 1)]
    table = by_shape.table(sort_by="self_cpu_memory_usage", row_limit=1).splitlines()
    assert len(table) == 4 and "8.00 KB" in table[2] and "[[4, 256]]" in table[2]


def test_a_schedule_records_only_its_active_steps(tmp_path):
    recorded, write = [], tensorboard_trace_handler(tmp_path / "traces", use_gzip=True)

    def ready(found):
        recorded.append([e.input_shapes[0][0] for e in found.events() if e.key == "aten::sin"])
        write(found)

    plan = schedule(skip_first=1, wait=1, warmup=1, active=2, repeat=2)
    with profile(schedule=plan, on_trace_ready=ready, record_shapes=True) as found:
        for step in range(12):
            assert local.state.profilers == (step in (3, 4, 7, 8))
            torch.ones(step).sin()
            found.step()
    assert recorded == [[3, 4], [7, 8]]
    traces = [json.loads(gzip.decompress(f.read_bytes())) for f in (tmp_path / "traces").iterdir()]
    assert [[e["name"] for e in t["traceEvents"]].count("ProfilerStep*") for t in traces] == [2, 2]
    with pytest.raises(AssertionError, match="schedule"):
        schedule(wait=1, warmup=1, active=0)


def test_memory_goes_to_the_op_that_made_it_and_to_no_other():
    x, norm = torch.randn(64, 16, 8, requires_grad=True), torch.nn.BatchNorm1d(16)
    with profile(profile_memory=True) as found:
        norm(x).relu().sum().backward()
    totals = {event.key: event for event in found.key_averages()}
    assert x.nbytes <= totals["aten::batch_norm"].cpu_memory_usage < 1.1 * x.nbytes
    assert totals["aten::relu"].cpu_memory_usage == x.nbytes
    assert totals["aten::detach"].cpu_memory_usage == 0


def test_flops_and_stacks(tmp_path):
    def first(x):
        return x @ x

    def second(x):
        return torch.conv1d(x[None], torch.ones(5, 8, 3)), x @ x

    with profile(with_flops=True, with_stack=True) as found:
        first(torch.ones(8, 8)), second(torch.ones(8, 8))
    assert found.key_averages().total_average().flops == 2 * (2 * 8**3 + 5 * 8 * 3 * 6)
    by_caller = found.key_averages(group_by_stack_n=1)
    callers = [event.stack[0] for event in by_caller if event.key == "aten::mm"]
    assert [caller.split(": ")[1] for caller in callers] == ["first", "second"]
    assert "Total MFLOPs" in by_caller.table() and "test_profiler.py(" in by_caller.table()
    found.export_stacks(tmp_path / "stacks")
    lines = [line.split(" ") for line in (tmp_path / "stacks").read_text().splitlines()]
    assert any("_first;" in frames and frames.endswith("aten::mm") for frames, _ in lines)


def test_flops_count_once_under_transforms():
    x = torch.ones(3, 8, 8)
    with profile(with_flops=True) as found:
        torch.vmap(torch.func.grad(lambda x: (x @ x).sum()))(x)
    assert found.events().total_average().flops == 3 * (3 * 2 * 8**3)


def test_a_disabled_profiler_records_nothing():
    with torch.autograd.profiler.profile(enabled=False) as found:
        assert not local.state.profilers
        torch.ones(2).sin()
    assert not found.events()
