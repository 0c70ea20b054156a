"""`__torch_function__`: subclasses, other classes and modes."""

import copy
import gc
import inspect
import pickle
import subprocess
import sys
import textwrap
import threading

import pytest
from op_table import assert_close, samples

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import nn, overrides
from rushlight.core import arming
from rushlight.func import grad, vmap
from rushlight.overrides import TorchFunctionMode

each = pytest.mark.parametrize


@pytest.fixture(autouse=True, scope="module")
def forget_classes():
    """So that other tests run as plain programs do."""
    yield
    gc.collect()


@pytest.fixture
def Tagged():
    return type("Tagged", (torch.Tensor,), {})


@pytest.fixture
def Spy():
    class Spy(torch.Tensor):
        seen = []  # noqa: RUF012

        @classmethod
        def __torch_function__(cls, func, types, args=(), kwargs=None):
            cls.seen.append(func)
            return super().__torch_function__(func, types, args, kwargs)

    return Spy


class Record(TorchFunctionMode):
    def __init__(self):
        self.seen = []

    def __torch_function__(self, func, types, args=(), kwargs=None):
        self.seen.append(func)
        return func(*args, **(kwargs or {}))


def run_fresh(source):
    """For what holds only until a process has its first overriding class."""
    prelude = "import rushlight as torch, rushlight.nn.functional as F\n"
    done = subprocess.run(
        [sys.executable, "-c", prelude + textwrap.dedent(source)], capture_output=True, text=True
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_only_a_mode_or_a_users_class_arms_anything():
    run_fresh("""
        import gc
        from rushlight import add, nn
        from rushlight.core.arming import ENTRIES
        import rushlight.transforms.fake

        def armed():
            return {entry.public.__code__ is not entry.resting for entry in ENTRIES.values()}

        class Weight(nn.Parameter): pass
        class Boxed(torch.Tensor):
            __torch_dispatch__ = classmethod(lambda *args: None)
        nn.LazyBatchNorm1d()
        assert armed() == {False}
        with torch.overrides.BaseTorchFunctionMode():
            assert armed() == {True}
        assert armed() == {False}

        class Echo(torch.Tensor):
            table = [add, torch.Tensor.add, torch.Tensor.__getitem__, torch.sum]
            __torch_function__ = classmethod(lambda cls, func, *rest: func)
        import rushlight.transforms.dims
        x = torch.ones(1).as_subclass(Echo)
        assert [add(x, 1), x.add(1), x[0], torch.sum(x)] == Echo.table
        assert torch.linalg.norm(x) is torch.linalg.norm  # loaded while armed
        del Echo, x
        gc.collect()
        assert armed() == {False}
    """)


def test_a_class_that_is_not_a_tensor_is_found_with_nothing_armed():
    run_fresh("""
        import gc
        from rushlight.core import arming

        x = torch.ones(2, 2)
        calls = {
            torch.sin: lambda duck: torch.sin(duck),
            torch.add: lambda duck: torch.add(x, duck),
            torch.reshape: lambda duck: torch.reshape(input=duck, shape=[4]),
            torch.cat: lambda duck: torch.cat([x, duck]),
            F.linear: lambda duck: F.linear(x, duck),
            F.softmax: lambda duck: F.softmax(duck, 0),
        }
        for func, call in calls.items():
            class Duck:
                __torch_function__ = classmethod(lambda cls, func, *rest: func)
                def softmax(self, *args): return "not through the protocol"
            assert not arming._holds
            assert call(Duck()) is func
            assert x.mul(Duck()) is x * Duck() is torch.Tensor.mul
            del Duck
            gc.collect()
    """)


def test_every_public_callable_shows_itself_to_a_mode():
    class Echo(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return func

    listed = overrides.get_overridable_functions()
    functions = [*listed[torch], *listed[F], *listed[torch.linalg]]
    methods = [f for f in listed[torch.Tensor] if not f.__name__.startswith("__")]
    assert {torch.add, F.linear, F.cross_entropy, torch.Tensor.view} <= {*functions, *methods}
    for function in functions + methods:
        parameters = inspect.signature(function).parameters.values()
        required = [p for p in parameters if p.default is p.empty and p.kind <= p.VAR_POSITIONAL]
        with Echo():
            assert function(*[None] * len(required)) is function
        assert pickle.loads(pickle.dumps(function)) is function


def test_every_op_gives_a_subclass_and_a_mode_the_same_values(Tagged):
    for sample in samples(random=False):
        if sample.layout == "dense":
            want = sample.call(torch, *sample.inputs(torch))
            tagged = [t.as_subclass(Tagged) for t in sample.inputs(torch)]
            with overrides.BaseTorchFunctionMode():
                got = sample.call(torch, *tagged)
            assert_close(got, want)


def test_ops_hide_their_own_calls(rand, Spy):
    x, weight = rand(4, 3).requires_grad_(), rand(3, 3).as_subclass(Spy)
    loss = F.cross_entropy(F.linear(x, weight), torch.tensor([0, 1, 2, 0]))
    assert Spy.seen == [F.linear, F.cross_entropy]
    plain = loss.as_subclass(torch.Tensor)
    Spy.seen.clear()
    plain.backward()  # which multiplies by the saved weight
    assert Spy.seen == [] and type(x.grad) is torch.Tensor


def test_users_code_inside_a_backward_pass_is_shown(rand, Spy):
    x, spy = rand(2).requires_grad_(), rand(2).as_subclass(Spy)
    x.register_hook(lambda grad: grad * spy)
    x.sum().backward()
    assert Spy.seen == [torch.Tensor.mul]


def test_a_function_handed_to_a_transform_is_shown_but_its_rules_are_not(rand):
    x = rand(2, 3)
    with Record() as mode:
        vmap(grad(torch.sum))(x)
    assert mode.seen == [torch.sum]


def test_a_plain_subclass_keeps_its_class_and_its_history(rand, close, Tagged):
    x = rand(2, 3).requires_grad_()
    tagged = x.as_subclass(Tagged)
    results = [tagged.T, tagged.data, *tagged, *tagged.chunk(2), 1 - tagged, tagged > 0]
    assert {type(t) for t in results} == {Tagged}
    assert tagged.shape == (2, 3) and type(tagged.shape) is torch.Size
    assert tagged._base is x and (tagged == None) is False and (tagged != None) is True  # noqa: E711
    (tagged * tagged).sum().backward()
    close(x.grad, 2 * x.detach())
    assert type(tagged.to("meta").sin()) is Tagged


def test_a_subclass_may_have_slots(rand, close):
    class Slotted(torch.Tensor):
        __slots__ = ("note",)

    x = rand(2).requires_grad_()
    out = x.as_subclass(Slotted) * 2
    assert type(out) is Slotted
    out.sum().backward()
    close(x.grad, torch.full_like(x, 2))


def test_an_operator_still_gives_way_to_its_other_operand(rand, Tagged):
    class Other:
        def __radd__(self, other):
            return "reflected"

    assert rand(1).as_subclass(Tagged) + Other() == "reflected"


def test_unrelated_subclasses_do_not_mix(rand, Tagged, Spy):
    with pytest.raises(TypeError, match=r"Tensor.add.*__torch_function__: Tagged, Spy"):
        rand(1).as_subclass(Tagged) + rand(1).as_subclass(Spy)


@each("kind", ["Tagged", "Spy"])
@each("options", [{}, {"foreach": True}, {"fused": True}], ids=str)
def test_a_subclass_is_trained_converted_and_copied(rand, close, request, kind, options):
    cls, x = request.getfixturevalue(kind), rand(4, 3)
    plain = nn.Sequential(nn.Linear(3, 2), nn.LayerNorm(2, eps=0.1))
    model = copy.deepcopy(plain)
    model[0].weight = weight = nn.Parameter(model[0].weight.as_subclass(cls))
    for each_model in (plain.double(), model.double()):
        optimizer = torch.optim.AdamW(each_model.parameters(), 0.1, **options)
        for _ in range(2):
            optimizer.zero_grad()
            each_model(x)[:, 0].sum().backward()
            nn.utils.clip_grad_norm_(each_model.parameters(), 0.5)
            optimizer.step()
    assert model[0].weight is weight
    for twin in (model, copy.deepcopy(model)):
        assert type(twin[0].weight) is type(twin(x)) is cls
        assert isinstance(twin[0].weight, nn.Parameter)
        close(twin[0].weight, plain[0].weight)


def test_a_handler_sees_an_optimizers_writes(rand, Spy):
    weight = nn.Parameter(rand(3).as_subclass(Spy))
    weight.grad = rand(3)
    Spy.seen.clear()
    torch.optim.SGD([weight], 0.1).step()
    assert any(
        (func.__name__.endswith("_") and func.__name__[0] != "_") or "foreach" in func.__name__
        for func in Spy.seen
    )


def test_a_subclass_works_inside_transforms(rand, close, Tagged):
    x, weight = rand(4, 3), rand(3)
    tagged = weight.as_subclass(Tagged)
    close(vmap(grad(lambda row: (row * tagged).sum()))(x), weight.expand(4, 3))
    close(grad(lambda t: (t * t).sum())(tagged), 2 * weight)


def test_the_switches(rand, Spy):
    x = rand(2).as_subclass(Spy)
    with Record() as mode:
        with torch._C.DisableTorchFunctionSubclass():
            assert type(x.sin()) is torch.Tensor and not torch._C._is_torch_function_enabled()
        with torch._C.DisableTorchFunction(), torch._C.DisableTorchFunctionSubclass():
            x.cos()
            assert not overrides.has_torch_function((x,))
        x.exp()
    assert (mode.seen, Spy.seen) == ([torch.Tensor.sin, torch.Tensor.exp], [torch.Tensor.exp])

    class Quiet(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl

    assert type(x.as_subclass(Quiet) + 1) is torch.Tensor


def test_modes_nest_unwind_and_belong_to_their_thread(rand):
    x, holds = rand(2), arming._holds
    with pytest.raises(RuntimeError, match="size"), Record() as outer, Record() as inner:
        worker = threading.Thread(target=lambda: x.sin())
        worker.start()
        worker.join()
        assert overrides._get_current_function_mode_stack() == [outer, inner]
        x + torch.ones(3)
    assert outer.seen == inner.seen == [torch.ones, torch.Tensor.add]
    assert overrides._get_current_function_mode() is None and arming._holds <= holds


def test_a_mode_chooses_the_dtype_of_a_layer():
    class Doubles(TorchFunctionMode):
        def __torch_function__(self, func, types, args=(), kwargs=None):
            return func(*args, **kwargs | ({"dtype": torch.double} if func is torch.empty else {}))

    with Doubles():
        assert nn.Linear(2, 2).weight.dtype is torch.double


def test_a_librarys_function_can_be_overridden(rand, Spy):
    @overrides.wrap_torch_function(lambda x, scale: (x,))
    def scaled(x, scale):
        return x * scale

    assert type(scaled(rand(2).as_subclass(Spy), scale=2)) is Spy and Spy.seen == [scaled]
    assert type(scaled(rand(2), 2)) is torch.Tensor


def test_names():
    names = {
        torch.add: "torch.add",
        torch.Tensor.add: "torch.Tensor.add",
        F.linear: "torch.nn.functional.linear",
        torch.Tensor.shape.__get__: "torch.Tensor.shape.__get__",
        torch.ops.aten.add.Tensor: "aten.add.Tensor",
        len: None,
    }
    assert {f: overrides.resolve_name(f) for f in names} == names
    assert [overrides.is_tensor_method_or_property(f) for f in names] == [0, 1, 0, 1, 0, 0]
    assert torch.is_tensor in overrides.get_ignored_functions()
    assert overrides.get_testing_overrides()[F.linear](None, None) == -1


def test_a_new_result_is_no_view_and_an_old_tensor_keeps_its_class(rand, Tagged):
    x, plain = rand(2).as_subclass(Tagged), rand(2)
    assert torch.zeros_like(x, requires_grad=True).is_leaf and not x.clone()._is_view()
    assert type(plain.add_(x)) is Tagged and type(plain) is torch.Tensor


def test_a_class_that_detach_would_lose_is_refused_as_a_parameter(rand):
    class Quiet(torch.Tensor):
        __torch_function__ = torch._C._disabled_torch_function_impl

    with pytest.raises(RuntimeError, match="Quiet requires that detach"):
        nn.Parameter(rand(2).as_subclass(Quiet))


def test_a_table_of_handlers_arms_only_what_it_names():
    run_fresh("""
        import rushlight.quant
        from rushlight.core import arming
        from rushlight.quant.utils import TorchAOBaseTensor

        w = rushlight.quant.Int8Tensor.from_hp(torch.ones(2, 2))
        assert torch.sin(w).shape == F.linear(w, w).shape == (2, 2)

        class Table(TorchAOBaseTensor):
            pass
        t, x, T = Table._make_wrapper_subclass(Table, (2, 2)), torch.ones(2, 2), torch.Tensor
        calls = {
            torch.sub: lambda: torch.sub(x, other=t),
            T.mul: lambda: x * t,
            T.add: lambda: 1 + t,
            T.add_: lambda: x.__iadd__(t),
            T.neg: lambda: -t,
            T.lerp: lambda: x.lerp(x, t),
            T.T.__get__: lambda: t.T,
            torch.ops.aten.cos: lambda: torch.ops.aten.cos(t),
            torch.ops.aten.exp.default: lambda: torch.ops.aten.exp.default(t),
        }
        for func, call in calls.items():
            Table.implements_torch_function(func)(lambda func, *rest: func)
            assert call() == func
        assert not arming._holds and T.sin.__code__ is arming.original(T.sin).__code__

        class Own(Table):
            __torch_function__ = classmethod(lambda cls, func, *rest: func)
        assert Own._make_wrapper_subclass(Own, (2,)).sin() is T.sin
    """)
