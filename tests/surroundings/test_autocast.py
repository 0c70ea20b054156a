import threading

import pytest

import rushlight as torch
from rushlight import nn
from rushlight.fx.proxy_tensor import make_fx
from rushlight.testing import assert_close
from rushlight.utils.checkpoint import checkpoint

F = nn.functional


def test_it_nests_ends_on_an_error_and_leaves_the_functions_as_they_were():
    x = torch.ones(2, 2)
    with torch.autocast("cpu"):
        pass
    code = F.linear.__code__
    with pytest.raises(KeyError), torch.autocast("cpu", torch.float16):
        assert (x @ x).dtype is torch.float16
        with torch.autocast("cpu", enabled=False):
            assert (x @ x).dtype is torch.float32
        assert torch.is_autocast_enabled("cpu")
        assert not torch.is_autocast_enabled()
        raise KeyError
    assert (x @ x).dtype is torch.float32
    assert torch.get_autocast_dtype("cpu") is torch.bfloat16
    assert F.linear.__code__ is code


def test_it_belongs_to_its_thread():
    x, seen = torch.ones(2, 2), []
    with torch.cpu.amp.autocast():
        thread = threading.Thread(target=lambda: seen.append((x @ x).dtype))
        thread.start()
        thread.join()
        seen.append((x @ x).dtype)
    assert seen == [torch.float32, torch.bfloat16]


def test_a_weight_that_was_written_or_first_read_without_grad_is_cast_again():
    w, x = nn.Parameter(torch.ones(1, 1)), torch.ones(1, 1)
    with torch.autocast("cpu"):
        with torch.no_grad():
            F.linear(x, w)
        F.linear(x, w).backward()
        with torch.no_grad():
            w += 2
        assert F.linear(x, w).item() == 3
    assert (w.grad.item(), w.grad.dtype) == (1, torch.float32)


def test_gradient_rules_keep_their_precision():
    x = torch.full((1, 1), 1.001, requires_grad=True)
    loss = x @ x
    with torch.autocast("cpu"):
        loss.backward()
    assert_close(x.grad, 2 * x.detach())


def test_checkpoint_recomputes_with_the_settings_of_the_first_run():
    torch.manual_seed(0)
    net, x = nn.Sequential(nn.Linear(3, 4), nn.Tanh(), nn.Linear(4, 1)), torch.randn(5, 3)
    with torch.autocast("cpu", cache_enabled=False):
        losses = net(x).sum(), checkpoint(net, x).sum()
    assert_close(*(torch.autograd.grad(loss, list(net.parameters())) for loss in losses))


def test_traces_hold_the_casts_and_subclasses_keep_their_class():
    class Marked(torch.Tensor):
        pass

    square, x = torch.autocast("cpu")(lambda a: a @ a), torch.ones(2, 2)
    assert make_fx(square)(x)(x).dtype is torch.bfloat16
    result = square(x.as_subclass(Marked))
    assert (type(result), result.dtype) == (Marked, torch.bfloat16)


@pytest.mark.parametrize(
    ("cast", "dtype"), [(None, torch.bfloat16), (torch.float32, torch.float32)]
)
def test_custom_functions(cast, dtype):
    seen = []

    class Square(torch.autograd.Function):
        @staticmethod
        @torch.amp.custom_fwd(device_type="cpu", cast_inputs=cast)
        def forward(ctx, x):
            ctx.x = x
            return x @ x

        @staticmethod
        @torch.amp.custom_bwd(device_type="cpu")
        def backward(ctx, grad):
            seen.append((grad.float() @ ctx.x).dtype)
            return grad

    with torch.autocast("cpu"):
        y = Square.apply(torch.ones(1, 1, dtype=torch.bfloat16, requires_grad=True))
    y.backward()
    assert [y.dtype, *seen] == [dtype, dtype]


@pytest.mark.parametrize(
    "make", [lambda: torch.cuda.amp.autocast(), lambda: torch.autocast("cpu", torch.float32)]
)
def test_what_cannot_be_lowered_warns_and_is_off(make):
    with pytest.warns(UserWarning, match="Disabling"), make():
        assert (torch.ones(2, 2) @ torch.ones(2, 2)).dtype is torch.float32
    with pytest.raises(RuntimeError, match="unsupported autocast device_type"):
        torch.autocast("meta")
