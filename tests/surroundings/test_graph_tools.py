"""Anomaly detection, and the tools of `autograd.graph`."""

import pytest

import rushlight as torch
from rushlight.autograd import graph


def faulty(x):
    return (x.sqrt() * 0).sum()


@pytest.mark.parametrize(
    "differentiate", [lambda x: faulty(x.requires_grad_()).backward(), torch.func.grad(faulty)]
)
def test_an_anomaly_names_the_node_and_shows_the_forward_call(differentiate):
    with (
        torch.autograd.set_detect_anomaly(True),
        pytest.warns(UserWarning, match=r"x\.sqrt\(\) \* 0"),
        pytest.raises(RuntimeError, match="'SqrtBackward0' returned nan values in its 0th output"),
    ):
        differentiate(torch.zeros(1))
    assert not torch.is_anomaly_enabled()
    with torch.autograd.set_detect_anomaly(True, check_nan=False):
        differentiate(torch.zeros(1))


def test_an_edge_stands_for_a_tensor_as_it_was():
    x = torch.ones(2, requires_grad=True)
    y = x * 2
    edge = graph.get_gradient_edge(y)
    assert torch.autograd.grad(y.mul_(3).sum(), edge)[0].tolist() == [3, 3]
    assert torch.autograd.grad([edge], x, torch.ones(2))[0].tolist() == [2, 2]


def test_hooks_on_several_tensors_and_at_the_end_of_a_pass():
    a, b = (torch.ones((), requires_grad=True) for _ in range(2))
    seen = []
    engine = torch.autograd.Variable._execution_engine
    with graph.register_multi_grad_hook([a, b], seen.append):
        (a * 2 + b * 3).backward()
        (a * 4).backward()
    a.register_hook(lambda _: engine.queue_callback(lambda: seen.append(a.grad)))
    (a * 5).backward()
    assert seen == [[2, 3], [4, None], 11]


def test_saved_tensor_hooks_can_be_forbidden():
    x = torch.ones((), requires_grad=True)
    with graph.save_on_cpu():
        (x * x).backward()
    assert x.grad == 2
    with (
        graph.disable_saved_tensors_hooks("not here"),
        pytest.raises(RuntimeError, match="not here"),
    ):
        graph.save_on_cpu().__enter__()
