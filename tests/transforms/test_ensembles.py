"""A whole ensemble trains under vmap, just as its members do one by one."""

import pytest
from op_table import assert_close

import rushlight as torch
from rushlight import nn, vmap
from rushlight.func import functional_call, grad, stack_module_state
from rushlight.optim import _functional

MEMBERS = 3


def noise(*shape):
    return torch.randn(shape, dtype=torch.float64)


@pytest.fixture(autouse=True)
def seed():
    torch.manual_seed(0)


def model(momentum):
    layers = nn.Linear(4, 5, bias=False), nn.BatchNorm1d(5, momentum=momentum), nn.Tanh()
    return nn.Sequential(*layers, nn.Linear(5, 1)).double()


@pytest.mark.parametrize("momentum", [0.1, None])
@pytest.mark.parametrize("step_dim", [0, None])
def test_training_matches_separate_models(momentum, step_dim):
    models, rates = [model(momentum) for _ in range(MEMBERS)], noise(MEMBERS).abs() / 10
    params, buffers = stack_module_state(models)
    params = {name: p.detach() for name, p in params.items()}
    means, squares = ([torch.zeros_like(p) for p in params.values()] for _ in range(2))
    steps = [torch.zeros(() if step_dim is None else MEMBERS) for _ in params]

    def loss(params, buffers, x):
        return functional_call(models[0], (params, buffers), (x,)).square().mean()

    def train(params, buffers, means, squares, steps, lr, x):
        grads = list(grad(loss)(params, buffers, x).values())
        torch._foreach_div_(grads, torch.stack(torch._foreach_norm(grads)).norm())
        _functional.adam(
            list(params.values()), grads, means, squares, [], steps, amsgrad=False, beta1=0.9,
            beta2=0.99, lr=lr, weight_decay=0.01, eps=1e-8, maximize=False,
        )  # fmt: skip
        return lr

    batches = noise(3, 6, 4)
    for x in batches:
        vmap(train, (0, 0, 0, 0, step_dim, 0, None))(
            params, buffers, means, squares, steps, rates, x
        )
    for member, lr in zip(models, rates.tolist()):
        optimizer = torch.optim.Adam(member.parameters(), lr, (0.9, 0.99), weight_decay=0.01)
        for x in batches:
            optimizer.zero_grad()
            member(x).square().mean().backward()
            grads = [p.grad for p in member.parameters()]
            torch._foreach_div_(grads, torch.stack(torch._foreach_norm(grads)).norm())
            optimizer.step()
    for got, expected in zip((params, buffers), stack_module_state(models)):
        assert_close(list(got.values()), list(expected.values()))
    assert all((step == 3).all() for step in steps)


@pytest.mark.parametrize(
    "name",
    [
        "SGD", "Adam", "AdamW", "Adamax", "Adadelta", "Adagrad", "ASGD", "NAdam", "RAdam",
        "RMSprop", "Rprop", "Adafactor",
    ],
)  # fmt: skip
def test_an_optimizer_steps_batched_parameters(name):
    def descend(start):
        p = start.clone()
        options = {"momentum": 0.9} if name in ("SGD", "RMSprop") else {}
        optimizer = getattr(torch.optim, name)([p], lr=0.1, **options)
        for _ in range(3):
            p.grad = p.cos()
            optimizer.step()
        return p

    starts = noise(MEMBERS, 2, 3)
    assert_close([vmap(descend)(starts)], [torch.stack(list(map(descend, starts)))], 1e-7)


NORMS = {
    "batch": lambda: nn.BatchNorm1d(2),
    "average": lambda: nn.BatchNorm1d(2, momentum=None),
    "instance": lambda: nn.InstanceNorm1d(2, affine=True, track_running_stats=True),
}


@pytest.mark.parametrize("make", NORMS.values(), ids=list(NORMS))
@pytest.mark.parametrize("masked", [False, True])
def test_each_member_keeps_its_own_statistics(make, masked):
    models = [make().double() for _ in range(MEMBERS)]
    for count, member in enumerate(models):
        member.num_batches_tracked.fill_(count)
    state, xs, masks = (
        stack_module_state(models),
        noise(MEMBERS, 4, 2, 5),
        noise(MEMBERS, 4, 5) > -1,
    )
    masks[0] = False

    def run(state, x, mask):
        return functional_call(models[0], state, (x, mask if masked else None))

    out = vmap(run)(state, xs, masks)
    expected = [m(x, mask if masked else None) for m, x, mask in zip(models, xs, masks)]
    assert_close([out], [torch.stack(expected)])
    assert_close(list(state[1].values()), list(stack_module_state(models)[1].values()))


def assert_refused_untouched(call, tensors):
    before = [t.clone() for t in tensors]
    with pytest.raises(RuntimeError, match="not batched"):
        call()
    assert_close(tensors, before)


@pytest.mark.parametrize("make", NORMS.values(), ids=list(NORMS))
@pytest.mark.parametrize("shared", ["running_mean", "running_var"])
def test_shared_statistics_are_refused_before_any_write(make, shared):
    layer = make().double()
    buffers = stack_module_state([layer] * MEMBERS)[1]
    del buffers[shared]
    run = vmap(lambda buffers, x: functional_call(layer, buffers, (x,)))
    touched = [*buffers.values(), *layer.buffers()]
    assert_refused_untouched(lambda: run(buffers, noise(MEMBERS, 4, 2, 5)), touched)


def test_foreach_refuses_before_any_write():
    own, shared = noise(MEMBERS, 2), noise(2)
    add = vmap(lambda own, x: torch._foreach_add_([own, shared], [x, x]))
    assert_refused_untouched(lambda: add(own, noise(MEMBERS, 2)), [own, shared])


def test_an_update_rule_refuses_before_any_write():
    @torch.optim.update_rule
    def heavy_ball(param, grad, velocity):
        return param - velocity - grad, velocity + grad

    params, velocity = noise(MEMBERS, 2), noise(2)
    step = vmap(lambda param: heavy_ball([param], [param.sin()], [velocity]))
    assert_refused_untouched(lambda: step(params), [params, velocity])
