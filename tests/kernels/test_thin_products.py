"""Products with a large weight sum in float32 and round once, wherever the weight lies."""

import tracemalloc

import pytest

import rushlight as torch
from rushlight import settings


def misaligned(t):
    memory = bytearray(t.nbytes + 1)
    return torch.frombuffer(memory, dtype=t.dtype, offset=1).view(t.shape).copy_(t)


LAYOUTS = {
    "rows": lambda t: t,
    "columns": lambda t: t.t().contiguous().t(),
    "misaligned": lambda t: misaligned(t) if t.numel() else t,
    "gaps": lambda t: t.repeat_interleave(2, 1)[:, ::2],
    "part": lambda t: torch.cat([t, t + torch.nan], 1)[:, : t.shape[1]],
}


@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float16, torch.float32])
@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("rows", [0, 1, 2, 7, 32, 150])
def test_a_product_of_small_integers_is_exact_until_rounded(rows, layout, dtype):
    torch.manual_seed(rows)
    x, weight, bias = (torch.randint(-9, 10, s) for s in [(rows, 131), (503, 131), (503,)])
    x_half, weight_half = (LAYOUTS[layout](t.to(dtype)) for t in (x, weight))
    assert torch.equal(x_half @ weight_half.t(), (x @ weight.t()).to(dtype))
    found = torch.nn.functional.linear(x_half, weight_half, bias.to(dtype))
    assert torch.equal(found, (x @ weight.t() + bias).to(dtype))


@pytest.mark.skipif(not settings.JIT, reason="NumPy's forms do copy")
@pytest.mark.parametrize("dtype", [torch.bfloat16, torch.float32])
@pytest.mark.parametrize("rows", [1, 2])
def test_a_few_rows_cost_no_copy_of_a_misaligned_weight(rows, dtype):
    weight = misaligned(torch.ones(1024, 512, dtype=dtype))

    def look_up_and_multiply():
        return torch.nn.functional.embedding(torch.arange(rows), weight) @ weight.t()

    assert (look_up_and_multiply() == 512).all()
    tracemalloc.start()
    try:
        look_up_and_multiply()
        assert tracemalloc.get_traced_memory()[1] < weight.nbytes / 4
    finally:
        tracemalloc.stop()
