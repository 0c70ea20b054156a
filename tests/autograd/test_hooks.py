"""Hooks on tensors and nodes."""

import pytest

import rushlight as torch
from rushlight.autograd import grad


def leaf(*values):
    return torch.tensor(values, dtype=torch.float64, requires_grad=True)


def test_every_kind_runs_in_order():
    x, order = leaf(1), []
    y = x * 2
    x.register_post_accumulate_grad_hook(lambda t: order.append(("accumulated", t.grad.item())))
    x.register_hook(lambda g: order.append(("leaf", g.item())))
    y.grad_fn.register_hook(lambda inputs, outputs: order.append(("after", inputs[0].item())))
    y.grad_fn.register_prehook(lambda outputs: order.append(("before", y.grad.item())))
    y.retain_grad()
    y.register_hook(lambda g: g * 3)
    y.register_hook(lambda g: g + 1)
    y.backward()
    assert order == [("before", 4), ("after", 8), ("leaf", 8), ("accumulated", 8)]


def test_node_hooks_replace_gradients():
    x = leaf(1)
    y = x.clone()
    y.grad_fn.register_prehook(lambda outputs: (outputs[0] * 2,))
    y.grad_fn.register_hook(lambda inputs, outputs: (inputs[0] + 5,))
    assert grad(y, x)[0].item() == 7


def test_a_hook_sees_the_whole_gradient_once_and_may_remove_itself():
    x, seen = leaf(1), []
    handle = x.register_hook(lambda g: seen.append(g.item()) or handle.remove())
    with x.register_hook(lambda g: g * 0):
        (x * 2 + x * 3).backward()
    (x * 7).backward()
    assert (seen, x.grad.item()) == ([5], 7)


def test_a_hook_stays_with_the_old_value_and_a_retained_grad_follows_the_new():
    y, seen = leaf(1).clone(), []
    y.register_hook(lambda g: seen.append(g.item()))
    y.retain_grad()
    y.mul_(3).backward()
    assert (seen, y.grad.item()) == ([3], 1)


def test_each_result_of_an_op_has_its_own_hooks():
    x = leaf(1, 2)
    first, second = x.unbind()
    second.register_hook(lambda g: g * 10)
    (first + second).backward()
    assert x.grad.tolist() == [1, 10]


def test_grad_runs_tensor_hooks_but_does_not_accumulate():
    x, seen = leaf(1), []
    x.register_hook(lambda g: g * 2)
    x.register_post_accumulate_grad_hook(seen.append)
    assert (grad(x * 3, x)[0].item(), x.grad, seen) == (6, None, [])


def test_a_hook_on_an_accumulator_runs_while_the_node_is_kept():
    x, seen = leaf(1), []
    accumulator = x.clone().grad_fn.next_functions[0][0]
    accumulator.register_hook(lambda inputs, outputs: seen.append(x.grad.item()))
    (x * 2).backward()
    assert seen == [2]


@pytest.mark.parametrize(
    ("hook", "error"),
    [
        (lambda g: g.float(), RuntimeError),
        (lambda g: g[:0], RuntimeError),
        (lambda g: 1, TypeError),
    ],
)
def test_a_hook_may_not_change_the_kind_of_gradient(hook, error):
    x = leaf(1)
    x.register_hook(hook)
    with pytest.raises(error, match="hook"):
        (x * 2).backward()


def test_hooks_are_refused_where_they_could_never_run():
    with pytest.raises(RuntimeError, match="doesn't require gradient"):
        torch.ones(1).register_hook(print)
    with pytest.raises(RuntimeError, match="non-leaf"):
        (leaf(1) * 2).register_post_accumulate_grad_hook(print)
