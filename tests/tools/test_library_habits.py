"""Less common corners of PyTorch that popular libraries lean on."""

import pytest

import rushlight as torch


def test_an_optimizer_s_own_entries_may_be_keyed_by_its_parameters():
    param, start = torch.ones(2, requires_grad=True), torch.zeros(2)
    optimizer = torch.optim.SGD([param])
    optimizer.load_state_dict(optimizer.state_dict() | {"state": {"starts": {param: start}}})
    assert optimizer.state["starts"][param].tolist() == [0, 0]
    assert optimizer.state["starts"][param] is not start


def test_a_repeated_parameter_goes_by_its_first_position():
    optimizer = torch.optim.SGD([torch.ones(2), torch.ones(2)])
    optimizer.param_groups *= 2
    assert [group["params"] for group in optimizer.state_dict()["param_groups"]] == [[0, 1], [0, 1]]


def test_a_loader_s_guard_can_be_lifted():
    loader = torch.utils.data.DataLoader(range(3))
    loader._DataLoader__initialized = False
    loader.batch_sampler = [[2, 0]]
    assert [batch.tolist() for batch in loader] == [[2, 0]]


def test_code_can_ask_what_surrounds_it():
    functorch, seen = torch._C._functorch, []

    def look(x):
        assert torch._C._are_functorch_transforms_active()
        seen.extend(level.key().name for level in functorch.get_interpreter_stack())
        return x

    torch.vmap(torch.func.grad(look))(torch.ones(2))
    assert seen == ["Vmap", "Grad"]
    assert functorch.get_interpreter_stack() is None
    assert not torch._C._are_functorch_transforms_active()
    with torch.profiler.profile():
        assert torch.autograd._profiler_enabled()
    assert not torch.autograd._profiler_enabled()


def test_names_that_are_read_on_import():
    assert torch.torch.Tensor is torch.Tensor
    assert "USE_MKL=OFF" in torch.__config__.show()
    with pytest.raises(NotImplementedError, match=r"^torch\.PyTorchFileReader: "):
        torch.PyTorchFileReader("weights.pt")
