"""Which calls take one launch, and that every call gives a loop's result."""

import math

import numpy as np
import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import settings
from rushlight.autograd import forward_ad

each = pytest.mark.parametrize
needs_kernels = pytest.mark.skipif(not settings.JIT, reason="nothing is launched")
SHAPES = [(5, 7), (), (0, 3), (9000,), (2, 1, 3)]


def make(dtype=torch.float32, shapes=SHAPES, seed=0):
    rng = np.random.default_rng(seed)
    return [torch.tensor(np.array(rng.uniform(1, 4, shape))).to(dtype) for shape in shapes]


def launches(function, *args, **kwargs):
    with torch.profiler.profile() as profile:
        result = function(*args, **kwargs)
    events = [e for e in profile.key_averages() if "multi_tensor_apply_kernel" in e.key]
    return sum(event.count for event in events), result


def op(name):
    return getattr(torch, f"_foreach_{name}")


def loop(name, *operands):
    rows = zip(
        *[each if isinstance(each, list) else [each] * len(operands[0]) for each in operands]
    )
    return [getattr(torch, name)(*row) for row in rows]


def permuted(tensors):
    return [t.permute(2, 0, 1) for t in tensors]


CUBES = [(2, 3, 4), (5, 1, 2)]
FAST = {
    "lists": ("add", lambda: [make(), make(seed=1)]),
    "a long list": ("mul", lambda: [make(shapes=[(3,)] * 3000), 2]),
    "scalars": ("sub", lambda: [make(), [1, 2.5, 3, 4, 5]]),
    "a 0-dim operand": ("div", lambda: [make(shapes=CUBES), torch.tensor(3.0).double()]),
    "integers": ("mul", lambda: [make(torch.int8), 100]),
    "bools": ("add", lambda: [[t > 2 for t in make()], [t > 3 for t in make(seed=1)]]),
    "bfloat16": ("exp", lambda: [make(torch.bfloat16)]),
    "complex": ("mul", lambda: [make(torch.complex64), make(torch.complex64, seed=1)]),
    "complex division": ("div", lambda: [[t + 2j for t in make()], [1j * t + 2 for t in make()]]),
    "permuted": ("add", lambda: [permuted(make(shapes=CUBES)), permuted(make(shapes=CUBES))]),
    "odd unit strides": (
        "add",
        lambda: [[torch.ones(3, 1, 4).as_strided((3, 1, 4), (4, 1, 1))], [torch.ones(3, 1, 4)]],
    ),
    "two-sided": ("clamp", lambda: [make(), 2, [3, 3.5, 4, 2.5, 3]]),
}
SLOW = {
    "gaps": ("neg", lambda: [[t[::2] for t in make(shapes=[(8,)])]]),
    "zero strides": ("neg", lambda: [[torch.ones(1).expand(4)]]),
    "other strides": ("add", lambda: [[torch.eye(3) * 2], [torch.rand(3, 3).t()]]),
    "broadcasting": ("add", lambda: [make(shapes=[(2, 3)]), make(shapes=[(3,)])]),
    "mixed dtypes": ("neg", lambda: [make() + make(torch.float64)]),
    "a promoting scalar": ("add", lambda: [make(torch.int32), 1.5]),
    "one promoting scalar": ("add", lambda: [make(torch.int32), [1, 2, 3.5, 4, 5]]),
    "a promoting 0-dim operand": ("mul", lambda: [make(), torch.tensor(3.0).double()]),
    "integer division": ("div", lambda: [make(torch.int64), 2]),
    "a float function of integers": ("sqrt", lambda: [make(torch.int64)]),
    "all empty": ("neg", lambda: [make(shapes=[(0,), (2, 0)])]),
}


@each("case", FAST | SLOW)
@needs_kernels
def test_which_path_is_taken(case):
    name, operands = (FAST | SLOW)[case]
    operands = operands()
    expected = loop(name, *operands)
    count, results = launches(op(name), *operands)
    assert count == (case in FAST)
    assert [(t.dtype, t.stride()) for t in results] == [(t.dtype, t.stride()) for t in expected]
    assert_close(results, expected, 1e-2 if case == "bfloat16" else 1e-6)
    if case in FAST:
        assert launches(op(f"{name}_"), *operands)[0] == 1
        assert_close(operands[0], results, 0)


@each(
    "call",
    [
        lambda: torch._foreach_addcmul(make(), make(), make(), torch.arange(5.0)),
        lambda: torch._foreach_norm(make(), 1),
        lambda: torch._foreach_norm(make(torch.float16)),
        lambda: torch._foreach_norm(make(shapes=CUBES), math.inf),
        lambda: torch._foreach_max(make(torch.int16, CUBES)),
        lambda: torch._foreach_copy_(make(torch.bfloat16), make(torch.float64)),
        lambda: torch._foreach_zero_(make()),
        lambda: torch._foreach_exp([t.requires_grad_() for t in make()]),
        lambda: torch._foreach_exp_([t.requires_grad_() * 1 for t in make()]),
    ],
)
@needs_kernels
def test_one_launch(call):
    assert launches(call)[0] == 1


def test_a_meta_tensor_takes_the_slow_path():
    count, (real, meta) = launches(
        torch._foreach_neg, [torch.ones(2), torch.ones(2, device="meta")]
    )
    assert (count, real.tolist(), meta.device.type) == (0, [-1, -1], "meta")


@needs_kernels
def test_where_takes_lists_and_numbers():
    xs, ys = make(), make(seed=1)
    masks = [x > y for x, y in zip(xs, ys)]
    for first, second in [(xs, ys), (xs, 0), ([1.0, 2.0, 3.0, 4.0, 5.0], ys)]:
        count, results = launches(torch._foreach_where, masks, first, second)
        assert count == 1
        assert_close(results, loop("where", masks, first, second), 0)
    expected = loop("maximum", xs, ys)
    assert torch._foreach_where_(xs, masks, ys) is xs
    assert_close(xs, expected, 0)
    with pytest.raises(RuntimeError, match="boolean tensor"):
        torch._foreach_where(xs, xs, ys)


@each("seed", range(60))
def test_entries_that_share_memory_give_a_loops_result(seed):
    def run(apply):
        rng, memory = np.random.default_rng(seed), torch.arange(24.0)
        lists = [[memory[n : n + 4] for n in 4 * rng.integers(0, 6, 3)] for _ in range(2)]
        if seed % 3 == 0:
            lists[0][1] = memory[lists[0][0].storage_offset() // 2 :][:4]
            lists[1][1] = torch.ones(4)
        apply(lists[0], memory[int(rng.integers(24))].clone() if seed % 5 == 0 else lists[1])
        return memory

    def one_by_one(targets, others):
        for n, target in enumerate(targets):
            target.mul_(others[n] if isinstance(others, list) else others)

    assert torch.equal(run(torch._foreach_mul_), run(one_by_one))


def test_a_0_dim_operand_that_is_also_written():
    xs = [torch.tensor(2.0), torch.tensor(3.0)]
    torch._foreach_mul_(xs, xs[0])
    assert [x.item() for x in xs] == [4, 12]


def read_only():
    array = np.ones(2, np.float32)
    array.flags.writeable = False
    return torch.from_numpy(array)


@each(
    "last",
    [
        lambda: torch.ones(3),
        lambda: torch.ones(2, dtype=torch.int64),
        lambda: torch.ones(1).expand(2),
        lambda: torch.ones(2, requires_grad=True),
        read_only,
    ],
)
def test_a_refused_call_changes_nothing(last):
    xs = [torch.ones(2), last()]
    with pytest.raises(RuntimeError):
        torch._foreach_add_(xs, [torch.ones(2), torch.ones(2)])
    assert (xs[0].tolist(), xs[0]._version) == ([1, 1], 0)


@each("bad", [None, 3, [None], [torch.ones(1), "text"], torch.ones(2)])
def test_what_is_not_a_list_of_tensors_is_a_type_error(bad):
    with pytest.raises(TypeError):
        torch._foreach_neg_(bad)


def test_packed_scalars_must_be_on_the_cpu():
    with pytest.raises(RuntimeError, match="Expected scalars to be on CPU"):
        torch._foreach_addcmul(make(), make(), make(), torch.ones(5, device="meta"))


def test_float32_reductions_stay_accurate_over_42_million_elements():
    ones = torch.ones(42_000_000)
    assert torch._foreach_norm([ones], 1)[0].item() == 42_000_000
    block = np.random.default_rng(0).standard_normal(42_000, np.float32)
    ones.view(1000, -1).copy_(torch.tensor(block))
    expected = math.sqrt(1000 * np.sum(block.astype(np.float64) ** 2))
    assert torch._foreach_norm([ones])[0].item() == pytest.approx(expected, rel=1e-7)


def test_results_do_not_depend_on_the_thread_count(set_threads):
    xs, results = make(shapes=[(100_003,), (5,), (0,), (40_000,)] * 3), []
    for count in (1, 2, 7):
        set_threads(count)
        outputs = torch._foreach_norm(xs, 2, torch.float64) + torch._foreach_tanh(xs)
        results.append([t.numpy().tobytes() for t in outputs])
    assert results[0] == results[1] == results[2]


def test_derivatives_that_pytorch_lacks():
    shapes = [(2, 3), (), (4,)]
    flat = [t.requires_grad_() for n in range(3) for t in make(torch.float64, shapes, n)]
    assert torch.autograd.gradcheck(lambda *t: torch._foreach_norm(t), flat, check_forward_ad=True)
    assert torch.autograd.gradcheck(lambda *t: torch._foreach_addcdiv(t[:3], t[3:6], t[6:]), flat)


@each("name,expected", [("maximum", [0, 7]), ("minimum", [5, 0])])
def test_a_winning_scalar_has_a_zero_tangent(name, expected):
    with forward_ad.dual_level():
        dual = forward_ad.make_dual(torch.tensor([1.0, 3.0]), torch.tensor([5.0, 7.0]))
        assert forward_ad.unpack_dual(op(name)([dual], 2.0)[0]).tangent.tolist() == expected


def with_gradients(grads):
    params = [torch.zeros_like(grad, requires_grad=True) for grad in grads]
    for param, grad in zip(params, grads):
        param.grad = grad
    return params


@needs_kernels
def test_clipping_takes_a_launch_each_way_for_each_dtype():
    grads = make() + make(torch.bfloat16)
    total = math.sqrt(sum(g.double().square().sum().item() for g in grads))
    count, norm = launches(torch.nn.utils.clip_grad_norm_, with_gradients(grads), 2.0)
    assert (count, norm.dtype, norm.item()) == (4, torch.float32, pytest.approx(total))
    assert torch.nn.utils.get_total_norm(grads).item() == pytest.approx(2, rel=1e-2)
    grads = make()
    expected = [g.clamp(max=2) for g in grads]
    assert launches(torch.nn.utils.clip_grad_value_, with_gradients(grads), 2)[0] == 1
    assert_close(grads, expected, 0)


def test_the_profiler_nests_events_and_refuses_what_it_lacks():
    with torch.profiler.profile() as profile, torch.profiler.record_function("block"):
        torch.ones(3).sin()
    block, *ops = profile.events()
    assert [event.name for event in ops] == ["aten::ones", "aten::sin"]
    inside = sum(event.cpu_time_total for event in ops)
    assert block.self_cpu_time_total == pytest.approx(block.cpu_time_total - inside)
    assert "aten::sin" in profile.key_averages().table(sort_by="cpu_time_total")
    with pytest.raises(NotImplementedError, match="with_modules"):
        torch.profiler.profile(with_modules=True)
