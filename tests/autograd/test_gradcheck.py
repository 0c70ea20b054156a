"""`gradcheck` passes right derivatives and catches each kind of wrong one."""

import itertools

import pytest
from view_programs import pattern

import rushlight as torch
from rushlight.autograd import Function, gradcheck, gradgradcheck
from rushlight.autograd.gradcheck import GradcheckError

either_mode = pytest.mark.parametrize("fast_mode", [False, True])


def real(*shape, seed=0):
    return pattern(torch, shape, seed).requires_grad_()


def imaginary(*shape):
    return torch.complex(real(*shape), real(*shape, seed=1)).detach().requires_grad_()


def double(backward=lambda g: 2 * g, jvp=lambda t: 2 * t, materialize=True):
    class Double(Function):
        @staticmethod
        def forward(ctx, x):
            ctx.set_materialize_grads(materialize)
            return 2 * x

    Double.backward = staticmethod(lambda ctx, g: backward(g))
    Double.jvp = staticmethod(lambda ctx, t: jvp(t))
    return Double.apply


@either_mode
@pytest.mark.parametrize("make", [real, imaginary])
def test_right_derivatives_pass_and_inputs_are_left_as_they_were(make, fast_mode):
    def function(a, scale, b):
        return (a * b.conj()).sin() * scale, a.abs().sum(), b[:0], a.real > 0, b * 1j

    inputs = make(2, 3), 1.5, real(3, seed=2)
    before = inputs[0].tolist()
    assert gradcheck(function, inputs, check_forward_ad=True, fast_mode=fast_mode)
    assert gradgradcheck(
        function,
        inputs,
        check_fwd_over_rev=True,
        gen_non_contig_grad_outputs=True,
        fast_mode=fast_mode,
    )
    assert (inputs[0].tolist(), inputs[0]._version, inputs[0].grad) == (before, 0, None)


def test_an_input_may_be_reached_by_closure_or_given_twice():
    x = real(2)
    assert gradcheck(lambda _: x.sin(), x)
    assert gradcheck(torch.mul, (x, x), check_forward_ad=True)


@either_mode
@pytest.mark.parametrize(
    ("function", "make", "message"),
    [
        (double(backward=lambda g: 2.1 * g), real, "Jacobian mismatch"),
        (double(backward=lambda g: g * float("nan")), real, "Jacobian mismatch"),
        (double(backward=lambda g: 2 * g.conj()), imaginary, "Jacobian mismatch"),
        (double(jvp=lambda t: t), real, "forward mode"),
        (double(backward=lambda g: 2 * g + 1e-9), real, "not multiplied"),
        (double(materialize=False), real, "undefined output grads"),
        (lambda x: x.detach() * 2, real, "expected to be zero"),
    ],
)
def test_a_wrong_derivative_fails(function, make, message, fast_mode):
    options = {"check_forward_ad": message == "forward mode", "fast_mode": fast_mode}
    with pytest.raises(GradcheckError, match=message):
        gradcheck(function, make(3), **options)
    assert gradcheck(function, make(3), raise_exception=False, **options) is False


def test_a_wrong_second_derivative_fails():
    with pytest.raises(GradcheckError):
        gradgradcheck(double(backward=lambda g: g + g.detach()), real(2))


def test_nondeterminism_fails_unless_tolerated():
    calls = itertools.count()
    drifting = double(backward=lambda g: g * (2 + 1e-9 * next(calls)))
    with pytest.raises(GradcheckError, match="not reentrant"):
        gradcheck(drifting, real(2))
    assert gradcheck(drifting, real(2), nondet_tol=1e-6)


def test_the_batched_checks():
    options = {"check_forward_ad": True, "check_batched_forward_grad": True}
    assert gradcheck(torch.mul, (real(2), real(3, 2)), check_batched_grad=True, **options)
    with pytest.raises(GradcheckError, match="batched gradients"):
        gradcheck(double(backward=lambda g: g * 0 + 2 * g.item()), real(), check_batched_grad=True)


def test_unsuitable_inputs_are_reported():
    with pytest.raises(ValueError, match="at least one input"):
        gradcheck(torch.sin, real(2).detach())
    with pytest.raises(RuntimeError, match="stride 0"):
        gradcheck(torch.sin, real(1).expand(2))
    with pytest.warns(UserWarning, match="not a double precision"):
        gradcheck(torch.sin, real(2).float(), raise_exception=False)
