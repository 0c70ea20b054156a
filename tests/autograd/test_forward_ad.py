"""Dual tensors."""

import threading

import pytest
from view_programs import PURE, VIEWS, WRITES, generate, leaves_of, pattern, run

import rushlight as torch
from rushlight.autograd import forward_ad
from rushlight.autograd.forward_ad import dual_level, make_dual, unpack_dual


def vector(*values):
    return torch.tensor(values, dtype=torch.float64)


def test_a_tangent_follows_its_value_until_the_level_ends():
    with dual_level() as level:
        x = make_dual(vector(1, 2), vector(1, 10))
        y = x * x
        primal, tangent = unpack_dual(y)
        assert (level, primal.tolist(), tangent.tolist()) == (0, [1, 4], [2, 40])
        assert unpack_dual(primal).tangent is None
        assert unpack_dual(y.detach()).tangent is None
    assert unpack_dual(y).tangent is None
    with dual_level():
        assert unpack_dual(y * 2).tangent is None


def test_a_dual_shares_memory_with_its_primal_which_gains_no_tangent():
    x = vector(1, 2)
    with dual_level():
        make_dual(x, vector(1, 1)).mul_(3)
        assert x.tolist() == [3, 6]
        assert unpack_dual(x).tangent is None


@pytest.mark.parametrize("part", [lambda x: x, lambda x: x[:1], lambda x: x + 0])
def test_a_write_leaves_the_callers_tangent_alone(part):
    tangent = vector(1, 1)
    with dual_level():
        written = part(make_dual(vector(1, 2), tangent)).mul_(3)
        assert unpack_dual(written).tangent[0].item() == 3
    assert (tangent.tolist(), tangent._version) == ([1, 1], 0)


def test_writing_a_dual_into_a_view_gives_its_base_a_tangent():
    base = vector(0, 0, 0)
    earlier_view = base[1:]
    with dual_level():
        base[:2].copy_(make_dual(vector(1, 2), vector(3, 4)))
        assert unpack_dual(base).tangent.tolist() == [3, 4, 0]
        assert unpack_dual(earlier_view).tangent.tolist() == [4, 0]


def test_an_expanded_primal_may_have_any_tangent():
    with dual_level():
        x = make_dual(vector(5).expand(3), vector(1, 2, 3))
        assert unpack_dual(x[1:]).tangent.tolist() == [2, 3]


def test_the_two_modes_nest_either_way():
    x, direction = vector(1, 2).requires_grad_(), vector(1, 10)
    expected = (x.exp() * direction).tolist()
    with dual_level():
        dual = make_dual(x, direction)
        (gradient,) = torch.autograd.grad(dual.exp().sum(), dual)
        assert unpack_dual(gradient).tangent.tolist() == pytest.approx(expected)
        tangent = unpack_dual(dual.exp().sum()).tangent
    assert torch.autograd.grad(tangent, x)[0].tolist() == pytest.approx(expected)


def test_levels_do_not_nest_and_end_on_an_exception():
    with pytest.raises(RuntimeError, match="Nested forward mode"), dual_level(), dual_level():
        pass
    with pytest.raises(RuntimeError, match="no level exists"):
        forward_ad.exit_dual_level()
    with pytest.raises(RuntimeError, match="no level exists"):
        make_dual(vector(1), vector(1))


def test_each_thread_has_its_own_level():
    found = []

    @dual_level()
    def work():
        found.append(unpack_dual(make_dual(vector(2), vector(1)) * 3).tangent.item())

    with dual_level():
        thread = threading.Thread(target=work)
        thread.start()
        thread.join()
    assert found == [3]


@dual_level()
def test_make_dual_checks_its_arguments():
    with pytest.raises(RuntimeError, match="different size"):
        make_dual(vector(1, 2), vector(1))
    with pytest.raises(ValueError, match="floating point or complex"):
        make_dual(vector(1).long(), vector(1))
    with pytest.raises(TypeError, match="must be a Tensor"):
        make_dual(vector(1), 1.0)
    with pytest.raises(RuntimeError, match="already has a forward gradient"):
        make_dual(make_dual(vector(1), vector(1)), vector(1))
    with pytest.raises(RuntimeError, match="invalid level"):
        make_dual(vector(1), vector(1), level=1)


# `detach` cuts derivatives on purpose, so finite differences would disagree.
SMOOTH = tuple(op for op in VIEWS + PURE + WRITES if op != "detach")


@pytest.mark.parametrize("seed", range(200))
def test_both_modes_agree_with_finite_differences_on_a_random_program(seed):
    program = generate(seed, ops=SMOOTH, plain=True)
    points = leaves_of(torch, program)
    directions = [pattern(torch, x.shape, n) for n, x in enumerate(points)]

    def total(leaves):
        tensors = run(torch, program, [leaf.clone() for leaf in leaves])
        return sum((t * pattern(torch, t.shape, n)).sum() for n, t in enumerate(tensors))

    def shifted(step):
        return total([x + step * v for x, v in zip(points, directions)]).item()

    with dual_level():
        forward = unpack_dual(total(map(make_dual, points, directions))).tangent.item()
    assert forward == pytest.approx((shifted(1e-7) - shifted(-1e-7)) / 2e-7, rel=1e-4, abs=1e-4)

    try:
        grads = torch.autograd.grad(
            total([x.requires_grad_() for x in points]), points, materialize_grads=True
        )
    except RuntimeError as error:
        assert "inplace" in str(error)  # reverse mode alone needs values kept and plain views
    else:
        reverse = sum((g * v).sum().item() for g, v in zip(grads, directions))
        assert reverse == pytest.approx(forward, rel=1e-8, abs=1e-8)
