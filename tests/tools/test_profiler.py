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
