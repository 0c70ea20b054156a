"""Groups, state dicts, hooks and pickling."""

import copy
import pickle
from collections import deque

import pytest
from optimizer_table import FULLEST, ON_OPS, label, parameters, shapes_for, train

import rushlight as torch
from rushlight.optim import SGD, Adam, AdamW, Optimizer, optimizer


def weight(*shape, dtype=torch.float32):
    param = torch.ones(shape or (3,), dtype=dtype, requires_grad=True)
    param.grad = torch.ones_like(param)
    return param


@pytest.mark.parametrize(
    "build, error, phrase",
    [
        (lambda p, q: p, TypeError, "iterable of Tensors or dicts"),
        (lambda p, q: [], ValueError, "empty parameter list"),
        (lambda p, q: [1], TypeError, "one of the params is int"),
        (lambda p, q: [p * 2], ValueError, "non-leaf"),
        (lambda p, q: [{"params": {p}}], TypeError, "ordered collections"),
        (lambda p, q: [{"params": p}, q], TypeError, "must be a dict"),
        (lambda p, q: [{"params": p}, {"params": [q, p]}], ValueError, "more than one"),
        (lambda p, q: [("p", p), q], ValueError, "names are missing"),
        (lambda p, q: [{"params": [("p", p)]}, {"params": q}], ValueError, "without names"),
    ],
)
def test_bad_groups_are_refused(build, error, phrase):
    with pytest.raises(error, match=phrase):
        SGD(build(weight(), weight()))


def test_groups_take_names_defaults_and_required_options():
    first, second = weight(), weight()
    defaults = {"lr": optimizer.required, "decay": 2}
    opt = Optimizer([{"params": [("first", first)], "lr": 1}], defaults)
    with pytest.raises(ValueError, match="required optimization parameter lr"):
        opt.add_param_group({"params": [("second", second)]})
    opt.add_param_group({"params": iter([("second", second)]), "lr": 3, "decay": 4})
    assert opt.state_dict()["param_groups"] == [
        {"params": [0], "param_names": ["first"], "lr": 1, "decay": 2},
        {"params": [1], "param_names": ["second"], "lr": 3, "decay": 4},
    ]
    assert copy.deepcopy(opt).defaults["lr"] is optimizer.required


def test_zero_grad_drops_or_zeroes_and_detaches():
    param = weight()
    param.grad = grad = weight() * 2
    SGD([param]).zero_grad(set_to_none=False)
    assert param.grad is grad and grad.tolist() == [0, 0, 0] and not grad.requires_grad
    SGD([param]).zero_grad()
    assert param.grad is None


def test_subclasses_can_group_tensors_by_dtype():
    groups = Optimizer._group_tensors_by_device_and_dtype([[weight(), weight(dtype=torch.half)]])
    assert {dtype for _, dtype in groups} == {torch.float32, torch.half}


def test_a_closure_runs_with_gradients_enabled():
    param = weight()
    with torch.no_grad():
        assert SGD([param]).step(lambda: param.sum()).requires_grad


@pytest.mark.parametrize("how", ["state_dict", "pickle", "deepcopy"])
@pytest.mark.parametrize("row", FULLEST + ON_OPS[1::2], ids=label)
def test_a_resumed_run_continues_exactly_and_independently(row, how):
    name, options = row
    params = parameters(torch, shapes_for(name), torch.bfloat16)
    opt = getattr(torch.optim, name)(params, lr=0.05, **options)
    train(torch, opt, range(3))
    if how == "state_dict":
        resumed = getattr(torch.optim, name)([param.clone() for param in params])
        resumed.load_state_dict(opt.state_dict())
    else:
        resumed = pickle.loads(pickle.dumps(opt)) if how == "pickle" else copy.deepcopy(opt)
    for each in (opt, resumed):
        train(torch, each, range(3, 6))
    for param, other in zip(params, resumed.param_groups[0]["params"]):
        assert torch.equal(param, other)
        assert all(torch.equal(t, resumed.state[other][key]) for key, t in opt.state[param].items())


def test_loading_casts_and_copies_any_state():
    param, value = weight(2, 2, dtype=torch.float64), torch.ones(2, 2).t()
    opt = Optimizer([("kept", param)], {})
    state = {"step": torch.tensor(3.0), "past": deque([value], 4), "kind": "text", "count": 7}
    saved = {"state": {5: state, "shared": [value]}, "param_groups": [{"params": [5], "lr": value}]}
    opt.load_state_dict(saved)
    value.zero_()
    loaded, group = opt.state[param], opt.param_groups[0]
    assert loaded["step"].dtype == torch.float32 and loaded["step"] is not state["step"]
    assert (loaded["kind"], loaded["count"], loaded["past"].maxlen) == ("text", 7, 4)
    assert (loaded["past"][0].dtype, loaded["past"][0].stride()) == (param.dtype, param.stride())
    assert loaded["past"][0].all() and opt.state["shared"][0].all() and group["lr"].all()
    assert group["param_names"] == ["kept"] and saved["param_groups"][0]["params"] == [5]


def test_older_checkpoints_load():
    param = weight()
    opt = AdamW([param], maximize=True, stochastic_rounding=True)
    state = {"step": 4, "exp_avg": torch.ones(3), "exp_avg_sq": torch.ones(3)}
    group = {"params": [0], "lr": 0.1, "betas": (0.9, 0.99), "eps": 0.0, "weight_decay": 0.5}
    opt.load_state_dict({"state": {0: state}, "param_groups": [group]})
    opt.step()
    group = opt.param_groups[0]
    assert group["decoupled_weight_decay"] and group["stochastic_rounding"]
    assert not group["maximize"] and opt.state[param]["step"].item() == 5

    opt = SGD([param], momentum=0.5, dampening=0.5)
    opt.load_state_dict(opt.state_dict() | {"state": {0: {"momentum_buffer": None}}})
    opt.step()
    assert opt.state[param]["momentum_buffer"].tolist() == [1, 1, 1]


@pytest.mark.parametrize(
    "fault",
    [
        {"param_groups": []},
        {"param_groups": [{"params": [0, 1]}]},
        {"state": {0: {"step": "many"}}, "param_groups": [{"params": [0], "lr": 9.0}]},
    ],
)
def test_a_refused_load_changes_nothing(fault):
    opt = Adam([weight()])
    opt.step()
    before = repr(opt.state_dict())
    with pytest.raises(ValueError):
        opt.load_state_dict(opt.state_dict() | fault)
    assert repr(opt.state_dict()) == before


def test_step_hooks_run_once_and_in_order_through_super():
    calls = []

    class Noisy(SGD):
        def step(self, closure=None, note="default"):
            calls.append(note)
            return super().step(closure)

    SGD([weight()])
    opt = Noisy([weight()])
    with (
        optimizer.register_optimizer_step_pre_hook(lambda *_: calls.append("global pre")),
        optimizer.register_optimizer_step_post_hook(lambda *_: calls.append("global post")),
        opt.register_step_pre_hook(lambda _, args, kwargs: (args, {"note": "replaced"})),
        opt.register_step_post_hook(lambda _, args, kwargs: calls.append((args, kwargs))),
    ):
        assert opt.step(lambda: 1, note="given") == 1
    opt.step()
    assert calls[:2] == ["global pre", "replaced"] and calls[3:] == ["global post", "default"]
    assert calls[2][0][0] is opt and calls[2][1] == {"note": "replaced"}


def test_hooks_survive_a_failed_step_and_check_what_they_return():
    opt, calls = SGD([weight()]), []
    opt.register_step_pre_hook(lambda *_: calls.append("pre"))
    with pytest.raises(ZeroDivisionError):
        opt.step(lambda: 1 / 0)
    opt.step()
    assert calls == ["pre", "pre"]
    opt.register_step_pre_hook(lambda *_: 3)
    with pytest.raises(RuntimeError, match="must return None or a tuple"):
        opt.step()


def test_a_wrapper_that_skips_init_gets_hooks():
    class Wrapper(Optimizer):
        def __init__(self, inner):
            self.inner = inner
            self._patch_step_function()

        def step(self):
            self.inner.step()

    opt, stepped = Wrapper(SGD([weight()])), []
    with optimizer.register_optimizer_step_post_hook(lambda which, *_: stepped.append(which)):
        opt.step()
    assert stepped == [opt.inner, opt]


def test_state_dict_hooks_may_replace_the_dict():
    opt, calls = SGD([weight()]), []
    opt.register_state_dict_pre_hook(lambda _: calls.append("second"))
    opt.register_state_dict_pre_hook(lambda _: calls.append("first"), prepend=True)
    opt.register_state_dict_post_hook(lambda _, saved: {"wrapped": saved})
    opt.register_load_state_dict_pre_hook(lambda _, saved: saved.pop("wrapped"))
    opt.register_load_state_dict_post_hook(lambda which: calls.append(which.param_groups[0]["lr"]))
    saved = opt.state_dict()
    saved["wrapped"]["param_groups"][0]["lr"] = 7
    opt.load_state_dict(saved)
    assert calls == ["first", "second", 7] and "wrapped" in saved
