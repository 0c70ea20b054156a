"""Backward hooks, and hooks on every module."""

import pickle
import subprocess
import sys

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.nn.modules import module as everywhere


def halve_grad_input(module, grad_input, grad_output):
    return (grad_input[0] / 2,)


def gradient_through(layer):
    x = torch.ones(2, requires_grad=True)
    layer(x).sum().backward()
    return x.grad.tolist()


def test_a_full_hook_changes_the_gradient_until_it_is_removed():
    layer = nn.ReLU()
    with layer.register_full_backward_hook(halve_grad_input):
        assert gradient_through(layer) == [0.5, 0.5]
        assert torch.func.grad(lambda x: layer(x).sum())(torch.ones(1)).item() == 0.5
        with pytest.raises(RuntimeError, match="Cannot use both"):
            layer.register_backward_hook(halve_grad_input)
    assert gradient_through(layer) == [1, 1]


def test_the_older_hook_sees_the_last_op():
    layer = nn.ReLU()
    layer.register_backward_hook(halve_grad_input)
    with pytest.warns(FutureWarning, match="non-full backward hook"):
        assert gradient_through(layer) == [0.5, 0.5]


def test_a_hook_must_return_one_gradient_for_each():
    layer = nn.ReLU()
    layer.register_full_backward_pre_hook(lambda module, grads: grads * 2)
    with pytest.raises(RuntimeError, match="invalid number of grad_output, got 2, but expected 1"):
        gradient_through(layer)


def test_an_unpickled_hook_runs_in_a_process_that_registered_none():
    layer = nn.Identity()
    layer.register_full_backward_hook(print)
    script = (
        "import pickle, sys, rushlight\n"
        "pickle.load(sys.stdin.buffer)(rushlight.ones((), requires_grad=True)).backward()"
    )
    shown = subprocess.check_output([sys.executable, "-c", script], input=pickle.dumps(layer))
    assert shown.startswith(b"Identity() (tensor(1.),)")


def test_global_hooks_run_before_a_modules_own():
    layer = nn.Identity()
    layer.register_forward_hook(lambda module, args, out: out + "d")
    layer.register_forward_pre_hook(lambda module, args: args[0] + "b")
    with (
        everywhere.register_module_forward_pre_hook(lambda module, args: args[0] + "a"),
        everywhere.register_module_forward_hook(lambda module, args, out: out + "c"),
    ):
        assert (layer(""), nn.Identity()("")) == ("abcd", "ac")
    assert layer("") == "bd"


def test_registration_hooks_may_replace_members():
    seen = []
    with (
        everywhere.register_module_parameter_registration_hook(
            lambda module, name, t: nn.Parameter(t.double())
        ),
        everywhere.register_module_buffer_registration_hook(lambda _, name, t: seen.append(name)),
        everywhere.register_module_module_registration_hook(lambda _, name, m: seen.append(name)),
    ):
        model = nn.Sequential(nn.BatchNorm1d(2))
    assert model[0].weight.dtype is torch.float64
    assert list(dict.fromkeys(seen)) == ["running_mean", "running_var", "num_batches_tracked", "0"]
