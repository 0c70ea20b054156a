"""`__torch_dispatch__`: wrappers under everything that users build with, and `ops.aten`."""

import copy
import pickle

import pytest

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import control, nn
from rushlight.core.modes import TorchDispatchMode, return_and_correct_aliasing, transform_subclass
from rushlight.core.pytree import tree_map_only
from rushlight.func import functionalize, grad, jacfwd, vmap

each = pytest.mark.parametrize
aten = torch.ops.aten


class Boxed(torch.Tensor):
    seen = []  # noqa: RUF012
    declined = ()

    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(
            cls, inner.shape, inner.stride(), dtype=inner.dtype, device=inner.device
        )

    def __init__(self, inner):
        self.inner = inner

    def __tensor_flatten__(self):
        return ["inner"], None

    @staticmethod
    def __tensor_unflatten__(tensors, context, outer_size, outer_stride):
        return Boxed(tensors["inner"])

    @classmethod
    def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
        if func in cls.declined:
            return NotImplemented
        cls.seen.append(func)
        raw, raw_kwargs = tree_map_only(cls, lambda t: t.inner, (args, kwargs))
        out = tree_map_only(torch.Tensor, cls, func(*raw, **raw_kwargs))
        return return_and_correct_aliasing(func, args, kwargs, out)


class Record(TorchDispatchMode):
    def __init__(self):
        self.seen = []

    def __torch_dispatch__(self, func, types, args=(), kwargs=None):
        self.seen.append(func)
        return func(*args, **kwargs)


@pytest.fixture(autouse=True)
def only_atens_ops_are_shown():
    Boxed.seen.clear()
    yield
    assert {op.namespace for op in Boxed.seen} <= {"aten"}


def statistics(x):
    return x.new_zeros(4), x.new_ones(4)


PROGRAMS = {
    "layer_norm": lambda x, w: F.layer_norm(x, (4,), w, w),
    "rms_norm": lambda x, w: F.rms_norm(x, (4,), w),
    "group_norm": lambda x, w: F.group_norm(x, 2, w),
    "group_norm's statistics": lambda x, w: sum(
        t.sum() for t in torch.native_group_norm(x, w, None, 3, 4, 4, 2, 1e-5)
    ),
    "batch_norm": lambda x, w: F.batch_norm(x, None, None, w, w, training=True),
    "batch_norm, evaluating": lambda x, w: F.batch_norm(x, *statistics(x), w, w),
    "instance_norm": lambda x, w: F.instance_norm(x, weight=w),
    "attention": lambda x, w: F.scaled_dot_product_attention(x, x * w, x),
    "cross_entropy": lambda x, w: F.cross_entropy(x[0] * w, torch.tensor([0, 3, 1, 1])),
    "linear": lambda x, w: F.linear(x, x[0], w),
    "embedding": lambda x, w: F.embedding(torch.tensor([[1, 0, 1]]), x[0] * w, padding_idx=0),
    "composites": lambda x, w: (x * w).repeat(2, 1, 1).roll(1).var(0).logsumexp(0).mean(),
    "foreach": lambda x, w: torch._foreach_mul([x, x], [w, x])[0],
}


def derivatives(program, x, w):
    out = program(x.requires_grad_(), w.requires_grad_())
    first = torch.autograd.grad(out.sin().sum(), (x, w), create_graph=True)
    return out, *first, *torch.autograd.grad(sum(t.square().sum() for t in first), (x, w))


@each("name", PROGRAMS)
def test_values_and_two_derivatives_match_plain_tensors(rand, close, name):
    x, w = rand(3, 4, 4), rand(4)
    wanted = derivatives(PROGRAMS[name], x.clone(), w.clone())
    close(PROGRAMS[name](Boxed(x), Boxed(w)), wanted[0])
    found = derivatives(PROGRAMS[name], Boxed(x), Boxed(w))
    assert type(found[0]) is Boxed
    with Record() as mode:
        found += derivatives(PROGRAMS[name], x.clone(), w.clone())
    assert {op.namespace for op in mode.seen} == {"aten"}
    for got, want in zip(found, wanted * 2, strict=True):
        close(got, want)


TRANSFORMS = {
    "vmap": lambda f: vmap(lambda x, w: f(x, w), (0, None)),
    "grad": lambda f: lambda x, w: grad(lambda x: f(x, w).sin().sum())(x[0]),
    "jacfwd": lambda f: lambda x, w: jacfwd(f)(x[0], w),
    "functionalize": lambda f: lambda x, w: functionalize(f)(x[0], w),
}


@each("name", ["layer_norm", "attention", "linear", "composites"])
@each("transform", TRANSFORMS)
def test_a_wrapper_survives_transforms(rand, close, transform, name):
    x, w, run = rand(2, 3, 4, 4), rand(4), TRANSFORMS[transform](PROGRAMS[name])
    out = run(Boxed(x), Boxed(w))
    assert type(out) is Boxed
    close(out, run(x, w))


CONTROL_FLOW = {
    "cond": lambda x, w: control.cond(x.sum() > 0, torch.sin, lambda x: x * w, (x,)),
    "map": lambda x, w: control.map(lambda row: row * w, x),
    "scan": lambda x, w: control.scan(lambda total, row: (total + row, total * row), w, x)[1],
    "while_loop": lambda x, w: control.while_loop(
        lambda x: x.abs().sum() < 100, lambda x: (x * 2 + w,), (x,)
    )[0],
}


@each("name", CONTROL_FLOW)
@each("wrapped", [True, False], ids=["wrapper", "plain subclass"])
def test_a_subclass_survives_control_flow(rand, close, name, wrapped):
    cls = Boxed if wrapped else type("Tagged", (torch.Tensor,), {})
    x, w = rand(3, 4), rand(4)
    inputs = [Boxed(t) if wrapped else t.as_subclass(cls) for t in (x, w)]
    out, want = CONTROL_FLOW[name](*inputs), CONTROL_FLOW[name](x, w)
    assert type(out) is cls
    close(out, want)


def test_running_statistics_are_updated_through_a_wrapper(rand, close):
    x = rand(3, 4).requires_grad_()
    plain, boxed = statistics(x), [Boxed(t) for t in statistics(x)]
    for running in (plain, boxed):
        losses = [F.batch_norm(x, *running, training=True).sum() for _ in range(2)]
        sum(losses).backward()
    close(boxed[1], plain[1])


def test_a_composite_is_offered_whole_and_then_in_parts(rand, close, monkeypatch):
    x = rand(3)
    box = Boxed(x.clone())
    torch._foreach_add_([box], 1)
    assert (Boxed.seen, box._version) == ([aten._foreach_add_.Scalar], 1)
    monkeypatch.setattr(Boxed, "declined", [aten._foreach_add_.Scalar])
    torch._foreach_add_([box], 1)
    assert Boxed.seen[1:] == [aten.add_.Tensor]
    close(box, x + 2)
    monkeypatch.setattr(Boxed, "declined", [aten.sin.default])
    with pytest.raises(TypeError, match=r"aten.sin.default.*NotImplemented: Boxed"):
        box.sin()


OPTIMIZERS = "Adadelta Adafactor Adagrad Adam Adamax AdamW ASGD Muon NAdam RAdam RMSprop Rprop SGD"


@each(
    "name,options",
    [
        *((name, {}) for name in OPTIMIZERS.split()),
        ("Adam", {"fused": True}),
        ("SGD", {"momentum": 0.5}),
    ],
)
def test_a_wrapper_is_converted_trained_and_copied(rand, close, name, options):
    plain, x = nn.Linear(3, 2, bias=False), rand(4, 3)
    model = copy.deepcopy(plain)
    model.weight = weight = nn.Parameter(Boxed(plain.weight.detach().clone()))
    for layer in (plain.double(), model.double()):
        optimizer = getattr(torch.optim, name)(layer.parameters(), lr=0.1, **options)
        for _ in range(2):
            optimizer.zero_grad()
            layer(x).sin().sum().backward()
            nn.utils.clip_grad_norm_(layer.parameters(), 0.5)
            optimizer.step()
    assert model.weight is weight
    for twin in (model, copy.deepcopy(model), pickle.loads(pickle.dumps(model))):
        assert type(twin.weight) is Boxed and isinstance(twin.weight, nn.Parameter)
        close(twin.weight, plain.weight)


def test_converting_a_module_replaces_what_a_wrapper_keeps_in_slots(rand, close):
    class Slotted(Boxed):
        __slots__ = ("inner",)

    layer, x = nn.Module(), rand(2)
    layer.weight = nn.Parameter(Slotted(x))
    close(layer.float().weight.inner, x.float())


def test_a_wrapper_is_rebuilt_from_its_parts(rand, close):
    x = rand(2)
    close(transform_subclass(Boxed(x), lambda name, inner: inner * 2), x * 2)


def test_a_subclass_with_data_of_its_own_calls_super(rand, close):
    seen = []

    class Counted(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, func, types, args=(), kwargs=None):
            seen.append(func)
            return super().__torch_dispatch__(func, types, args, kwargs)

    x = rand(2)
    counted = torch.Tensor._make_subclass(Counted, x)
    close(counted.sin(), x.sin())
    with torch._C._DisableTorchDispatch():
        close(counted.cos(), x.cos())
    assert seen == [aten.sin.default]
    with torch._C._DisableTorchDispatch(), pytest.raises(RuntimeError, match=r"Boxed.*no data"):
        Boxed(x).cos()


def test_handlers_may_be_assigned_after_the_class_statement(rand):
    class Late(torch.Tensor):
        pass

    Late.__torch_dispatch__ = classmethod(lambda cls, func, *rest: rand(7))
    assert torch.Tensor._make_wrapper_subclass(Late, (2,)).sin().shape == (7,)


def test_a_handler_that_returns_no_tensor_is_named():
    class Forgets(torch.Tensor):
        __torch_dispatch__ = classmethod(lambda *args: None)

    x = torch.Tensor._make_wrapper_subclass(Forgets, (2,), requires_grad=True)
    for call in (x.sin, x.t):
        with pytest.raises(RuntimeError, match=r"Forgets.__torch_dispatch__ returned NoneType"):
            call()


def test_a_schema_describes_arguments_and_results():
    schema = aten.add_.Tensor._schema
    assert [(a.name, a.kwarg_only) for a in schema.arguments][::2] == [("self", 0), ("alpha", 1)]
    assert schema.arguments[0].alias_info.is_write and schema.returns[0].alias_info.is_write
    assert not aten.t.default._schema.returns[0].alias_info.is_write
    assert [r.name for r in aten.sort.default._schema.returns] == ["values", "indices"]
    x = torch.eye(2)
    assert aten.linear.default.decompose(x, x).equal(x)
    assert aten.mm.default.decompose(x, x) is NotImplemented
    assert isinstance(aten.add.Tensor, torch._ops.OpOverload)
    assert isinstance(aten.add, torch._ops.OpOverloadPacket)
    with pytest.raises(AttributeError, match=r"aten.absent"):
        aten.absent  # noqa: B018
