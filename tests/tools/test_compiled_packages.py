"""A package with compiled ops imports, and fails only when one of them is called."""

import pytest

import rushlight as torch
from rushlight.utils import cpp_extension


def test_a_library_fails_to_load_as_any_library_does():
    with pytest.raises(OSError, match=r"_C\.so.*C\+\+ interface"):
        torch.ops.load_library("pkg/_C.so")
    with pytest.raises(AttributeError, match=r"C\+\+ interface"):
        torch.ops.never_loaded.decode(1)


@pytest.mark.parametrize("name", ["load", "load_inline", "CppExtension", "BuildExtension"])
def test_building_an_extension_is_refused(name):
    with pytest.raises(RuntimeError, match=rf"{name} needs PyTorch's C\+\+ interface"):
        getattr(cpp_extension, name)("ext", ["ext.cpp"])


def test_rules_wait_for_their_op():
    torch.library.register_fake("compiled_pkg::twice", lambda x: x.new_empty(7))
    torch.library.register_autograd("compiled_pkg::twice", lambda ctx, grad: 5 * grad)
    for op in (torch.ops.compiled_pkg.twice, torch.ops.compiled_pkg.twice.default):
        with pytest.raises(RuntimeError, match=r"compiled_pkg::twice does not exist.*C\+\+"):
            op(torch.ones(1))

    torch.library.define("compiled_pkg::twice", "(Tensor x) -> Tensor")
    torch.library.impl("compiled_pkg::twice", "cpu", lambda x: 2 * x)
    x = torch.ones(1, requires_grad=True)
    torch.ops.compiled_pkg.twice(x).backward()
    assert x.grad.item() == 5
    assert torch.ops.compiled_pkg.twice(torch.ones(1, device="meta")).shape == (7,)


def test_excluding_autocast_s_keys_turns_it_off():
    keys, key, x = torch._C.DispatchKeySet, torch._C.DispatchKey, torch.ones(2, 2)
    with torch.autocast("cpu"):
        with torch._C._ExcludeDispatchKeyGuard(keys(key.AutocastCPU) | keys(key.AutocastXPU)):
            assert (x @ x).dtype == torch.float32
        assert (x @ x).dtype == torch.bfloat16
    with pytest.raises(NotImplementedError, match="Autograd"):
        torch._C._ExcludeDispatchKeyGuard(keys(key.Autograd))


def test_an_assertion_on_a_tensor():
    torch._assert_async(torch.tensor(2))
    with pytest.raises(RuntimeError, match="too small"):
        torch._assert_async(torch.tensor(False), "too small")
