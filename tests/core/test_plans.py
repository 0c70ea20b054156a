"""Plans give exactly what the general route gives: values, layouts, histories and errors."""

import contextlib
import gc
import weakref

import numpy as np
import pytest

import rushlight as torch
from rushlight.core import plans, replay
from rushlight.core.state import local
from rushlight.kernels import pointwise


@contextlib.contextmanager
def general_route():
    state = local.state
    before, state.plain = state.plain, False
    try:
        yield
    finally:
        state.plain = before


def source(layout, dtype, requires_grad):
    values = np.random.default_rng(0).uniform(0.5, 9, (2, 4, 1, 12))
    base = torch.tensor(values).to(dtype).requires_grad_(requires_grad)
    with general_route():
        return base, LAYOUTS[layout](base)


LAYOUTS = {
    "whole": lambda x: x,
    "offset": lambda x: x[1:],
    "rows": lambda x: x.transpose(1, 2),
    "permuted": lambda x: x.transpose(1, 3),
    "gapped": lambda x: x[..., 1::2],
    "expanded": lambda x: x.expand(2, 4, 3, 12),
    "empty": lambda x: x[:0],
}

CALLS = """
x.view(-1, 2); x.view([2, -1]); x.view(x.shape); x.view(2.0, -1); x.view(True, -1); x.view(1, -1)
x.view(7); x.reshape(2, -1); x.flatten(1); x.ravel(); x.unflatten(-1, (2, -1)); x.mT; x[0, 0].t()
x.permute(3, 1, 0, 2); x.permute(0, 0, 1, 2); x.transpose(1, -1); x.transpose(1.0, -1)
x.unsqueeze(1); x.unsqueeze(True); x.unsqueeze(9); x.squeeze(); x.squeeze(2)
x.expand(2, *x.shape); x.select(1, 0); x.narrow(-1, 1, 2); x.narrow(-1, torch.tensor(1), 2)
x[...]; x[:]; x[:1]; x[(slice(1),)]; x[..., 1:]; x[..., 1.0:]; x[:, None, 0, ::2]; x[:, 0]
x[:, False]; x[:, 99]; x[..., ::0]; x.detach()
x[None]; x[..., 5:2]; x[:, [0]]; x.split(3, -1); x.split(3.0, -1)
x.chunk(2, 1); x.unbind(1); x.contiguous(); x.clone(); x.double(); x.to(dtype=torch.int32)
x.clone(memory_format=torch.channels_last); x.to(device="cpu"); x.to(device="meta").shape
x + x; x * x[:1]; x[..., :1] / x; x - x[0, 0, 0]; x + torch.ones(5); x * 1; x * 1.0; x * True
x * 0.0; x * -0.0; 1 - x; 2 / x; -x; x.pow(2); x.pow(-1); x**1.5; x.rsqrt(); x.sigmoid(); x > 2
x.add(x, alpha=2); x * np.float64(2); x * torch.tensor(2.0); torch.where(x > 3, x, 0); x == 1j
x.masked_fill(x > 3, 1e300); x.sum(); x.sum(-1); x.sum((0, 1), True); x.sum(-1.0); x.sum(9)
x.sum((torch.tensor(0),)); x.sum((torch.tensor(1),)); x.mean(-1, keepdim=True); x.mean(1); x.mean(9)
torch.cat([x, x], -1); torch.cat((x, x.double())); torch.cat([x, torch.ones(0)], 1)
torch.cat([x, x[0]]); torch.cat([x, 1]); torch.ones_like(x); x.new_zeros(2, 3); x.new_ones(2.0, 3)
"""


def described(t):
    if not isinstance(t, torch.Tensor):
        return tuple(map(described, t)) if isinstance(t, tuple) else t
    view = t._rl_view
    tie = view and (view.origin, [(op, tuple(rest)) for op, rest in view.steps], view.base.shape)
    history = t.requires_grad, t.grad_fn and t.grad_fn.name()
    layout = t.shape, t.stride(), t.storage_offset(), t.dtype, t.untyped_storage().nbytes()
    return layout, history, tie, t._rl_array.tobytes()


def outcome(code, layout, dtype, mode):
    base, x = source(layout, dtype, mode != "constant")
    try:
        with torch.set_grad_enabled(mode != "no_grad"):
            out = eval(code, {"x": x, "torch": torch, "np": np})
    except (RuntimeError, TypeError, IndexError, ValueError) as error:
        return type(error), str(error)
    found = described(out)
    first = out[0] if isinstance(out, tuple) else out
    if getattr(first, "grad_fn", None):
        first.backward(torch.ones_like(first))
        return found, described(base.grad)[-1]
    return found


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(
    ("dtype", "mode"),
    [(torch.float32, "grad"), (torch.float32, "no_grad"), (torch.int64, "constant")],
    ids=str,
)
def test_plans_agree_with_the_general_route(layout, dtype, mode):
    replay.switch_on()
    for call in CALLS.strip().replace("\n", "; ").split("; "):
        code = compile(call, call, "eval")
        with general_route():
            expected = outcome(code, layout, dtype, mode)
        for _ in range(4):  # a plan is made, then a recipe, and then that is followed
            assert outcome(code, layout, dtype, mode) == expected, call


def test_a_planned_view_follows_its_base():
    for _ in range(2):
        base = torch.zeros(4, 6)
        view = base.view(2, 12)[1:, 2:]
        base.resize_(400).fill_(3)
        assert view.eq(3).all()
        assert view._version == base._version


def test_plans_heed_the_default_dtype_and_device():
    counts = torch.arange(4)
    assert ((counts / 2).dtype, torch.ones(2).dtype) == (torch.float32, torch.float32)
    torch.set_default_dtype(torch.float64)
    try:
        assert ((counts / 2).dtype, torch.ones(2).dtype) == (torch.float64, torch.float64)
    finally:
        torch.set_default_dtype(torch.float32)
    with torch.device("meta"):
        assert torch.ones(2).is_meta


def test_plans_hold_no_memory_of_their_operands():
    x = torch.ones(7, 11, 13)
    results = [x * x[0], x.sum(-1), torch.cat([x, x]), x.mT.reshape(-1), x.clone(), x > 0, x[:, 1]]
    arrays = [weakref.ref(t._rl_array) for t in (x, *results)]
    del x, results
    gc.collect()
    assert not any(array() is not None for array in arrays)


def test_a_table_of_plans_is_bounded():
    table = plans.Plans()
    for n in range(5000):
        table.keep(n, "plan")
    assert 4999 in table
    assert len(table) < 1000


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
def test_a_hot_plan_gives_the_same_bits(monkeypatch, dtype):
    monkeypatch.setattr(pointwise, "_HOT_WORK", 3 * pointwise._CALL_WORK)
    torch.ones(pointwise.LARGE).neg()  # loads LLVM
    rng = np.random.default_rng(1)
    x, y = (torch.tensor(rng.normal(size=size), dtype=dtype) for size in [(3, 5, 38), (5, 1)])
    part = x[:2, :, 1:20].abs()[..., ::2]
    calls = """
        x[..., 1:20] / y; x[..., 1:20] - 0.1; part.sqrt(); part.rsqrt(); part**2; part**3; part**-2
        part**-0.5; aten.tanh_backward(part, part); aten.sigmoid_backward(part, part)
        torch.cat([x[..., 5:], x[..., :7]], -1); torch.cat([x[1:], x[:1]])
        torch.cat([part, part], 1)
    """
    scope = {"x": x, "y": y, "part": part, "torch": torch, "aten": torch.ops.aten}
    for call in calls.strip().replace("\n", "; ").split("; "):
        assert len({described(eval(call, scope)) for _ in range(7)}) == 1, call


@pytest.mark.parametrize("divide", [torch.floor_divide, torch.remainder, torch.fmod])
def test_a_plan_keeps_the_checks_that_a_kernel_makes_of_values(divide):
    x = torch.arange(1, 5)
    divide(x, x)
    for zero in (0, x * 0):
        with pytest.raises(RuntimeError, match="ZeroDivisionError"):
            divide(x, zero)


@pytest.mark.parametrize("call", ["x + n", "n * x", "x.div(n)", "x.clone().mul_(n)"])
def test_an_int_that_fits_no_dtype_is_refused_every_time(call):
    replay.switch_on()
    for _ in range(4):
        with pytest.raises(OverflowError):
            eval(call, {"x": torch.ones(3), "n": 2**70})


@pytest.mark.filterwarnings("error")
def test_making_a_plan_raises_no_warning_of_numpy():
    assert torch.arange(97).nan_to_num(0.1, -2, 1e300).tolist() == list(range(97))


@pytest.mark.parametrize("format", [torch.contiguous_format, torch.channels_last], ids=str)
@pytest.mark.parametrize("shape", [(0, 4, 6, 6), (1, 2, 5, 4), (2, 3, 31, 30), (1, 20, 15, 14)])
def test_replayed_average_pools_agree_with_the_general_route(shape, format):
    replay.switch_on()
    F = torch.nn.functional
    for pool in lambda x: F.avg_pool2d(x, 3, 2, 1), lambda x: F.adaptive_avg_pool2d(x, (4, 3)):
        for gaps in [1] * 4 + [2] * 4:
            x = torch.randn(shape).contiguous(memory_format=format)[..., ::gaps]
            with general_route():
                expected = described(pool(x))
            assert described(pool(x)) == expected
