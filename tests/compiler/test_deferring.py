"""The default mode never gives a stale result, and fuses what it should."""

import copy
import gc
import io
import pickle
import threading
import traceback

import numpy as np
import pytest

import rushlight as torch
from rushlight import nn
from rushlight.compiler import _deferral, _ledger, explain
from rushlight.kernels import fused
from rushlight.testing import assert_close


def kernels(compiled):
    return explain(compiled).count("which stores")


def gated_norm(x, gate):
    y = x * torch.sigmoid(1.702 * x) * gate + x
    return y * torch.rsqrt(y.pow(2).mean(-1, keepdim=True) + 1e-6)


def test_python_runs_on_every_call():
    seen = []

    @torch.compile
    def function(x):
        y = x.sin() * len(seen)
        seen.append(y)
        return y + 1 if y.sum() > 0 else y - 1

    x = torch.ones(3)
    assert_close([function(x), function(x)], [-x, x.sin() + 1])
    assert_close(seen, [x * 0, x.sin()])
    assert all(type(t) is torch.Tensor for t in seen)


WRITES = {
    "in place": lambda x: x.zero_(),
    "through a view": lambda x: x[1:].mul_(0),
    "through data": lambda x: x.data.add_(5),
    "by index": lambda x: x.__setitem__(torch.tensor([0]), 9),
    "out": lambda x: torch.ones(4, out=x),
    "numpy": lambda x: x.numpy().fill(7),
    "dlpack": lambda x: np.from_dlpack(x).fill(7),
    "storage": lambda x: x.untyped_storage().fill_(0),
    "foreach": lambda x: torch._foreach_mul_([x], 3),
    "random": lambda x: x.normal_(),
    "rebinding": lambda x: setattr(x, "data", torch.zeros(4)),
    "resizing": lambda x: x.resize_(9).zero_(),
    "disabled": torch.compiler.disable(lambda x: x.zero_()),
}


@pytest.mark.parametrize("write", WRITES)
@pytest.mark.parametrize("pending", [False, True])
def test_work_reads_its_inputs_as_they_were(write, pending):
    @torch.compile
    def function(x):
        x = x + 0 if pending else x
        y = x * 2
        WRITES[write](x)
        return y

    assert function(torch.arange(4.0)).tolist() == [0, 2, 4, 6]


def test_an_optimizer_step_does_not_overtake_pending_work():
    weight = nn.Parameter(torch.ones(4))
    weight.grad, optimizer = torch.ones(4), torch.optim.Adam([weight], lr=0.5)

    @torch.compile
    def function():
        before = weight.detach() * 1
        optimizer.step()
        return before, weight.detach() * 1

    assert_close(function(), (torch.ones(4), torch.full((4,), 0.5)))


@pytest.mark.parametrize("share", [torch.from_numpy, lambda a: torch.from_numpy(a[:])])
def test_ops_on_memory_that_numpy_can_write_run_at_once(share):
    array = np.ones(4, "f")

    @torch.compile
    def function(x):
        y = x * 2
        array[:] = 0
        return y

    assert function(share(array)).tolist() == [2] * 4


def test_memory_that_numpy_has_let_go_of_is_fused():
    compiled = torch.compile(lambda x: (x * 2 + x).sin())
    compiled(torch.from_numpy(np.ones(4, "f")))
    assert kernels(compiled) == 1 and "3 steps" in explain(compiled)


def test_a_write_by_another_thread_is_an_error_and_not_a_wrong_result():
    @torch.compile
    def function(x):
        y = x * 2
        thread = threading.Thread(target=x.zero_)
        thread.start()
        thread.join()
        return y

    with pytest.raises(RuntimeError, match="overwritten"):
        function(torch.ones(4))


def saved_and_loaded(t):
    torch.save(t, file := io.BytesIO())
    return torch.load(io.BytesIO(file.getvalue()))


def in_a_thread(t):
    results = []
    thread = threading.Thread(target=lambda: results.append(t + 0))
    thread.start()
    thread.join()
    return results[0]


@pytest.mark.parametrize(
    "use",
    [
        repr, copy.deepcopy, copy.copy, nn.Parameter, nn.Buffer, saved_and_loaded, in_a_thread,
        np.asarray,
        torch.Tensor.tolist, lambda t: f"{t[0]}", lambda t: pickle.loads(pickle.dumps(t)),
        lambda t: t.as_subclass(nn.Parameter), lambda t: t.__class__, lambda t: t.type(),
        lambda t: torch.zeros(2).set_(t), lambda t: t.share_memory_(), lambda t: t.unsqueeze_(0),
    ],
)  # fmt: skip
def test_a_pending_tensor_behaves_like_any_other(use):
    def function(x):
        return use(x * 2)

    found, expected = torch.compile(function)(torch.ones(2)), function(torch.ones(2))
    assert type(found) is type(expected) and repr(found) == repr(expected)


@pytest.mark.parametrize("bad", ["x + torch.ones(5)", "x[torch.tensor([9])]", "x.long() // 0"])
def test_an_error_is_the_eager_one_at_the_users_line(bad, fullgraph):
    names = {"torch": torch}
    exec(compile(f"def function(x):\n x = x + 1\n return {bad}", "mine.py", "exec"), names)
    errors = []
    for function in (torch.compile(names["function"], fullgraph=fullgraph), names["function"]):
        with pytest.raises((RuntimeError, IndexError)) as caught:
            function(torch.ones(4))
        assert 'File "mine.py", line 3' in "".join(traceback.format_exception(caught.value))
        errors.append((caught.type, str(caught.value)))
    assert errors[0] == errors[1] and not torch.compiler.is_compiling()


def test_a_chain_is_one_kernel_each_way_and_saves_nothing_large(fullgraph):
    x, gate = torch.randn(7, 40, requires_grad=True), torch.randn(7, 40)
    compiled = torch.compile(gated_norm, fullgraph=fullgraph)
    grads = [torch.autograd.grad(f(x, gate), x, gate) for f in (compiled, gated_norm)]
    assert_close(*grads)
    stores = [line.count("v") for line in explain(compiled).splitlines() if "which stores" in line]
    assert stores == [2, 1]  # the result and each row's scale; the gradient


def test_a_value_is_recomputed_only_from_what_autograd_saves_anyway(fullgraph):
    x = torch.randn(5, requires_grad=True)
    source = x * 1
    y = torch.compile(lambda t: t.exp().exp().sum(), fullgraph=fullgraph)(source)
    source.zero_()
    assert_close(torch.autograd.grad(y, x), torch.autograd.grad(x.exp().exp().sum(), x))


def test_overwriting_a_saved_input_is_noticed(fullgraph):
    source = torch.randn(5, requires_grad=True) * 1
    y = torch.compile(lambda t: t * t.sigmoid(), fullgraph=fullgraph)(source)
    source.detach().zero_()
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.sum().backward()


def test_dead_and_repeated_work_is_dropped(fullgraph):
    def function(x):
        x.tan()
        return x.sin() * 2 + x.sin() * 2

    compiled = torch.compile(function, fullgraph=fullgraph)
    assert_close(compiled(x := torch.randn(5)), function(x))
    assert "tan" not in explain(compiled) and explain(compiled).count("sin(") == 1


def test_products_and_norms_take_epilogues(fullgraph):
    layer, norm, x = nn.Linear(150, 150), nn.LayerNorm(150), torch.randn(3, 70, 150)

    def function(x):
        return norm(nn.functional.gelu(layer(x)) + x).relu(), layer(x * 2).tanh() * layer.bias

    compiled = torch.compile(function, fullgraph=fullgraph)
    with torch.no_grad():
        assert_close(compiled(x), function(x))
    assert "product with an epilogue" in explain(compiled) and "normalize" not in explain(compiled)


def test_temporaries_share_memory():
    def function(x):
        for _ in range(10):
            x = x @ x
        return x

    compiled = torch.compile(function)
    assert_close(compiled(torch.eye(16)), torch.eye(16))
    assert "2048 bytes of temporaries" in explain(compiled)


def test_another_size_or_number_compiles_no_kernel(fullgraph):
    def function(x, rate):
        return gated_norm(x, x).add(x, alpha=rate) * rate

    compiled = torch.compile(function, fullgraph=fullgraph)
    compiled(torch.randn(3, 20), 0.1)
    before = fused.compiled.cache_info().misses
    for shape, rate in [((9, 50), 0.1), ((4, 300), 1e-6), ((3, 20), 0.0)]:
        assert_close(compiled(x := torch.randn(shape), rate), function(x, rate))
    assert fused.compiled.cache_info().misses == before


def test_small_work_is_left_to_eager_mode(monkeypatch):
    monkeypatch.setattr(_deferral, "SMALLEST", 100)
    monkeypatch.setattr(_ledger, "OP", 100)
    compiled = torch.compile(lambda x: x.sin() + torch.compiler.is_compiling())
    for size in (3, 3, 3, 200):
        assert_close(compiled(x := torch.randn(size)), x.sin() + 1)
    assert "1 call in eager mode" in explain(compiled) and kernels(compiled) == 1


def lion(params, grads, moments, rates):
    torch._foreach_mul_(params, 0.99)
    updates = torch._foreach_lerp(moments, grads, 0.1)
    torch._foreach_sign_(updates)
    torch._foreach_sub_(params, torch._foreach_mul(updates, rates))
    torch._foreach_lerp_(moments, grads, 0.01)
    return torch._foreach_add(params, moments)[1]


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16])
@pytest.mark.parametrize("oddity", ["none", "aliased", "shifted", "transposed"])
def test_a_run_of_foreach_ops_is_one_kernel(oddity, dtype, fullgraph):
    def outcome(function):
        torch.manual_seed(0)
        lists = [[torch.randn(s).to(dtype) for s in [(3, 3), (9000,), (), (0,)]] for _ in range(3)]
        if oddity == "aliased":
            lists[1] = lists[0]
        elif oddity == "shifted":
            whole = torch.randn(9001).to(dtype)
            lists[0][1], lists[1][1] = whole[1:], whole[:-1]
        elif oddity == "transposed":
            lists[2][0] = lists[2][0].t()
        return function(*lists, [0.1, 0.2, 0.3, 0.4]), lists, [t._version for t in lists[0]]

    compiled = torch.compile(lion, fullgraph=fullgraph)
    assert_close(outcome(compiled), outcome(lion))
    if oddity == "none" and not fullgraph:
        assert "one multi-tensor kernel for 7 foreach ops" in explain(compiled)


@pytest.mark.parametrize(
    "read",
    [
        torch.Tensor.tolist,
        torch.Tensor.item,
        repr,
        "{:.1f}".format,
        lambda t: (t + 0).item(),
        lambda t: t.numpy().item(),
    ],
)
def test_a_foreach_write_is_seen_at_once(read):
    def function(x):
        torch._foreach_add_([x], 1)
        return read(x)

    assert torch.compile(function)(torch.ones(())) == function(torch.ones(()))


def test_second_derivatives(fullgraph):
    x, gate = (torch.randn(3, 5, dtype=torch.float64, requires_grad=True) for _ in range(2))
    compiled = torch.compile(gated_norm, fullgraph=fullgraph)
    assert torch.autograd.gradgradcheck(lambda x, gate: compiled(x, gate * x), (x, gate))


@pytest.mark.parametrize("inside", [False, True])
def test_transforms_and_dims(inside, fullgraph):
    from rushlight.transforms.dims import dims

    def by_dims(f):
        def run(x):
            i = dims(1)
            return f(x[i]).order(i)

        return run

    def function(x):
        return gated_norm(x, x).sum()

    x = torch.randn(4, 20)
    for transform in (
        torch.vmap,
        torch.func.grad,
        by_dims,
        lambda f: torch.vmap(torch.func.grad(f)),
    ):
        if inside:
            compiled = torch.compile(transform(function), fullgraph=fullgraph)
        else:
            compiled = transform(torch.compile(function, fullgraph=fullgraph))
        assert_close([compiled(x), compiled(x + 1)], [transform(function)(t) for t in (x, x + 1)])


def test_a_quantized_model(fullgraph):
    from rushlight.quant import Int8WeightOnlyConfig, quantize_

    model = nn.Sequential(nn.Linear(64, 64), nn.GELU(), nn.Linear(64, 8))
    quantize_(model, Int8WeightOnlyConfig())
    compiled = torch.compile(model, fullgraph=fullgraph)
    with torch.no_grad():
        for x in torch.randn(2, 3, 64):
            assert_close(compiled(x), model(x))
    assert "not captured" not in explain(compiled)


def test_threads_share_a_compiled_function(fullgraph):
    compiled, failures = torch.compile(gated_norm, fullgraph=fullgraph), []

    def work():
        x = torch.randn(300, 100)
        failures.extend(
            n for n in range(20) if not torch.allclose(compiled(x, x), gated_norm(x, x), atol=1e-5)
        )

    threads = [threading.Thread(target=work) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert not failures


def test_nothing_outlives_a_step(fullgraph):
    compiled, x = (
        torch.compile(gated_norm, fullgraph=fullgraph),
        torch.randn(3, 20, requires_grad=True),
    )
    counts = []
    for _ in range(3):
        compiled(x, x * 2).sum().backward()
        gc.collect()
        counts.append(sum(isinstance(thing, torch.Tensor) for thing in gc.get_objects()))
    assert counts[1] == counts[2]
