"""Users' own update rules."""

import numpy as np
import pytest

import rushlight as torch
from rushlight.optim import formulas, update_rule

each_form = pytest.mark.parametrize("stride", [1, 2], ids=["kernel", "ops"])


def spaced(values, stride):
    return torch.tensor(np.repeat(values, stride))[::stride]


FORMULAS = {
    "sqrt": lambda m, x, y, c: m.sqrt(abs(x)) + m.sqrt(c),
    "exp and log": lambda m, x, y, c: m.exp(x) + m.log(abs(y)) + m.exp(c) * m.log(c),
    "tanh and sign": lambda m, x, y, c: m.tanh(x) * m.sign(y) + m.tanh(c) * m.sign(c),
    "extremes": lambda m, x, y, c: m.maximum(x, y) + m.minimum(c, x) + m.maximum(c, 1),
    "where": lambda m, x, y, c: m.where((x > 0) & ~(y > 0) | (y > 1), x, c),
    "where of numbers": lambda m, x, y, c: x * m.where(y > 0, 0.1, c),
    "where of options": lambda m, x, y, c: m.where(c > 0, x, y) + m.where(c > 1, x, 0.1),
    "powers": lambda m, x, y, c: x**2 + abs(y) ** c + c**x + abs(x) ** -0.5,
    "constant": lambda m, x, y, c: c,
}


@each_form
@pytest.mark.parametrize("name", FORMULAS)
def test_formulas_agree_with_numpy(name, stride):
    x, y = np.random.default_rng(0).normal(size=(2, 41))
    rule = update_rule(lambda param, grad, *, c: FORMULAS[name](formulas, param, grad, c))
    param = spaced(x, stride)
    rule([param], [spaced(y, stride)], c=0.3)
    np.testing.assert_allclose(param.numpy(), FORMULAS[name](np, x, y, 0.3), rtol=1e-12, atol=1e-14)


@update_rule
def swap(param, grad, saved, unused, *, step, scale, mode):
    return saved, param + scale * step * (grad if mode == "add" else -grad), unused


@each_form
def test_every_kind_of_argument(stride):
    params, grads, saved = ([spaced([v, v], stride) for _ in range(2)] for v in (1.0, 2.0, 3.0))
    steps = [torch.tensor(0.0), torch.tensor(4.0)]
    update = swap.prepare(
        params, grads, saved, None, step=steps, scale=[10, torch.tensor(100.0)], mode="add"
    )
    assert [t.tolist() for t in params] == [[1, 1], [1, 1]]
    update.run()
    assert [t.tolist() for t in (*params, *saved)] == [[3, 3], [3, 3], [21, 21], [1001, 1001]]
    assert [step.item() for step in steps] == [1, 5]


def test_a_gradient_that_is_an_earlier_parameter_is_read_after_its_update():
    first, second = torch.ones(50), torch.ones(50)
    update_rule(lambda param, grad: param + grad)([first, second], [second, first])
    assert (first == 2).all() and (second == 3).all()


@each_form
@pytest.mark.parametrize(
    "change, error",
    [
        ({"scale": [1.0]}, RuntimeError),
        ({"scale": (1.0, 2.0)}, TypeError),
        ({"step": [1, 2]}, RuntimeError),
        ({"unknown": 1.0}, TypeError),
    ],
)
def test_a_bad_call_changes_nothing(change, error, stride):
    params, grads, saved = ([spaced([v, v], stride) for _ in range(2)] for v in (1.0, 2.0, 3.0))
    steps = [torch.tensor(0.0), torch.tensor(0.0)]
    with pytest.raises(error):
        swap(params, grads, saved, None, **{"step": steps, "scale": 1.0, "mode": "add", **change})
    assert [t.tolist() for t in (*params, *steps)] == [[1, 1], [1, 1], 0, 0]
