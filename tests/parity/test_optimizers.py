import importlib
import inspect

import numpy as np
import pytest
import torch
from optimizer_table import ELEMENTWISE, FULLEST, ON_OPS, label, parameters, shapes_for, train

import rushlight

NAMES = [*dict(ELEMENTWISE + ON_OPS), "LBFGS"]


def start(m, name, options, dtype="float64"):
    params = parameters(m, shapes_for(name), getattr(m, dtype))
    return params, getattr(m.optim, name)(params, **{"lr": 0.05, **options})


def convert(m, value):
    """A tree of the other framework's tensors, as `m`'s."""
    if isinstance(value, dict):
        return {key: convert(m, item) for key, item in value.items()}
    if isinstance(value, list):
        return [convert(m, item) for item in value]
    return m.tensor(value.detach().numpy()) if hasattr(value, "numpy") else value


def assert_same(ours, theirs, name=""):
    tolerance = 0.02 if name == "Muon" else 2e-5  # PyTorch's Muon iterates in bfloat16
    torch.testing.assert_close(convert(torch, ours), theirs, rtol=tolerance, atol=tolerance)


@pytest.mark.parametrize("dtype", ["float32", "float64", "complex128"])
@pytest.mark.parametrize("row", ELEMENTWISE + ON_OPS, ids=label)
def test_parameters_and_state_dicts_agree(row, dtype):
    (ours, optimizer), (theirs, oracle) = (start(m, *row, dtype) for m in (rushlight, torch))
    if row in ON_OPS and dtype == "complex128":
        with pytest.raises(RuntimeError, match="does not support complex"):
            train(rushlight, optimizer, [1])
        return
    train(rushlight, optimizer, range(9))
    train(torch, oracle, range(9))
    assert_same(ours, theirs, row[0])
    assert_same(optimizer.state_dict()["state"], oracle.state_dict()["state"])
    assert optimizer.state_dict()["param_groups"] == oracle.state_dict()["param_groups"]
    assert repr(optimizer) == repr(oracle)


@pytest.mark.parametrize("row", FULLEST + ON_OPS, ids=label)
def test_each_resumes_from_the_others_checkpoint(row):
    name, options = row
    rounding = {} if row in ON_OPS else {"stochastic_rounding": True}
    ours, optimizer = start(rushlight, name, options | rounding)
    theirs, oracle = start(torch, name, options)
    train(rushlight, optimizer, range(4))
    train(torch, oracle, range(4))
    resumed, second_oracle = (
        getattr(rushlight.optim, name)(ours),
        getattr(torch.optim, name)(theirs),
    )
    resumed.load_state_dict(convert(rushlight, oracle.state_dict()))
    second_oracle.load_state_dict(convert(torch, optimizer.state_dict()))
    train(rushlight, resumed, range(4, 8))
    train(torch, second_oracle, range(4, 8))
    assert_same(ours, theirs, name)


def outline(function):
    parameters = inspect.signature(function).parameters.values()
    return [(p.name, p.kind, p.default) for p in parameters if p.name != "stochastic_rounding"]


def functional(m, name):
    module = f"_{name.lower()}" if name in dict(ON_OPS) else name.lower()
    return getattr(importlib.import_module(f"{m.__name__}.optim.{module}"), name.lower())


@pytest.mark.parametrize("name", NAMES)
def test_signatures_agree(name):
    assert outline(getattr(rushlight.optim, name)) == outline(getattr(torch.optim, name))
    if name != "LBFGS":
        assert outline(functional(rushlight, name)) == outline(functional(torch, name))


FUNCTIONAL_OPTIONS = {
    "lr": 0.05, "beta1": 0.5, "beta2": 0.9, "eps": 0.01, "weight_decay": 0.1, "maximize": True,
    "amsgrad": True, "momentum": 0.7, "dampening": 0.2, "nesterov": False, "lr_decay": 0.3,
    "alpha": 0.6, "centered": True, "rho": 0.8, "momentum_decay": 0.4, "lambd": 0.2, "t0": 1.0,
    "step_size_min": 0.2, "step_size_max": 0.9, "etaminus": 0.4, "etaplus": 1.3, "d": 1.2,
    "beta2_decay": -0.7, "eps1": 0.01, "eps2": 0.02, "ns_coefficients": (1.5, -0.5, 0.0),
    "ns_steps": 4, "adjust_lr_fn": None, "has_complex": False, "decoupled_weight_decay": True,
}  # fmt: skip
FUNCTIONAL_STATE = {
    "state_steps": ((), 7.0), "mu_products": ((), 0.3), "mus": ((), 0.4), "etas": ((), 0.02),
    "row_vars": ((4, 1), 0.6), "col_vars": ((1, 3), 0.7), "grad_avgs": ((4, 3), 0.1),
}  # fmt: skip


def call_functional(m, name, **changes):
    function = functional(m, name)
    names = [
        (key, kind, default is inspect.Parameter.empty) for key, kind, default in outline(function)
    ]
    given = {key: FUNCTIONAL_OPTIONS[key] for key, _, _ in names if key in FUNCTIONAL_OPTIONS}
    lists = {}
    for n, (key, kind, required) in enumerate(names):
        if required and kind is not inspect.Parameter.KEYWORD_ONLY:
            shape, value = FUNCTIONAL_STATE.get(key, ((4, 3), 0.5 + n / 10))
            lists[key] = [m.full(shape, value)]
    params, grads, *_ = lists
    lists[params], lists[grads] = ([t] for t in parameters(m, [(4, 3)] * 2, m.float32))
    function(**(lists | given | changes))
    return lists


@pytest.mark.parametrize("name", NAMES[:-1])
def test_functional_forms_agree(name):
    assert_same(call_functional(rushlight, name), call_functional(torch, name), name)
    if name not in dict(ON_OPS):
        assert getattr(rushlight.optim._functional, name.lower()) is functional(rushlight, name)


def test_functional_sgd_fills_in_missing_buffers():
    buffers = {rushlight: [None], torch: [None]}
    results = [call_functional(m, "SGD", momentum_buffer_list=buffers[m]) for m in buffers]
    assert_same(*results)
    assert_same(*buffers.values())


@pytest.mark.parametrize("overflowed", [0.0, 1.0])
def test_functional_adam_takes_a_scalers_tensors(overflowed):
    assert_same(
        *(
            call_functional(
                m, "Adam", fused=True, grad_scale=m.tensor(4.0), found_inf=m.tensor(overflowed)
            )
            for m in (rushlight, torch)
        )
    )


def rosenbrock(m, options, optimizer=None):
    if optimizer is None:
        points = [m.tensor([-1.2, 1.0, 0.4], dtype=m.float64), m.tensor(0.3 + 0.2j).to(m.cdouble)]
        optimizer = m.optim.LBFGS([p.requires_grad_() for p in points], **options)
    x, z = optimizer.param_groups[0]["params"]
    losses = []

    def closure():
        optimizer.zero_grad()
        loss = (10 * (x[1:] - x[:-1] ** 2) ** 2 + (1 - x[:-1]) ** 2).sum() + (z - 1j).abs() ** 2
        loss.backward()
        losses.append(loss.item())
        return loss

    for _ in range(2):
        first = len(losses)
        assert optimizer.step(closure).item() == losses[first]
    return optimizer, losses


LBFGS_OPTIONS = [
    {"lr": 0.1, "max_iter": 6},
    {"lr": 0.2, "max_iter": 8, "max_eval": 5, "history_size": 2},
    {"line_search_fn": "strong_wolfe", "max_iter": 8},
    {"line_search_fn": "strong_wolfe", "max_iter": 5, "max_eval": 40, "lr": 0.001},
    {"line_search_fn": "strong_wolfe", "max_iter": 5, "max_eval": 40, "lr": 30},
    {"line_search_fn": "strong_wolfe", "max_eval": 2, "lr": 30},
    {"line_search_fn": "strong_wolfe", "max_iter": 100, "tolerance_grad": 1e-2},
]


@pytest.mark.parametrize("options", LBFGS_OPTIONS, ids=str)
def test_lbfgs_visits_the_same_points_and_exchanges_checkpoints(options):
    (ours, losses), (theirs, expected) = (rosenbrock(m, options) for m in (rushlight, torch))
    np.testing.assert_allclose(losses, expected, rtol=1e-6, atol=1e-10)
    our_state, their_state = ours.state_dict(), theirs.state_dict()
    assert our_state["state"][0].keys() == their_state["state"][0].keys()
    ours.load_state_dict(convert(rushlight, their_state))
    theirs.load_state_dict(convert(torch, our_state))
    np.testing.assert_allclose(
        rosenbrock(rushlight, {}, ours)[1], rosenbrock(torch, {}, theirs)[1], rtol=1e-4, atol=1e-9
    )


@pytest.mark.parametrize("name", NAMES)
def test_options_out_of_range_raise_the_same_errors(name):
    refused = 0
    for key, _, default in outline(getattr(torch.optim, name))[1:]:
        pair, number = isinstance(default, tuple), type(default) in (int, float)
        for value in [(-1.0, 0.5), (0.5, 1.0)] if pair else [-1.0, 2.0] if number else []:
            try:
                getattr(torch.optim, name)([torch.ones(2, 2)], **{key: value})
            except ValueError as error:
                refused += 1
                with pytest.raises(ValueError) as ours:
                    getattr(rushlight.optim, name)([rushlight.ones(2, 2)], **{key: value})
                assert str(ours.value) == str(error)
    assert refused
