"""Each control-flow op under transforms, against plain Python."""

import itertools
import random
from pathlib import Path

import pytest
from control_programs import PROGRAMS, TRANSFORMS, example, nested
from op_table import assert_close

import rushlight as torch
from rushlight.autograd import forward_ad
from rushlight.fx.proxy_tensor import make_fx
from rushlight.transforms.dims import dims

each_program = pytest.mark.parametrize("program", PROGRAMS)
PAIRS = list(itertools.product(TRANSFORMS, repeat=2))
DERIVING = ("vmap", "grad", "jvp", "functionalize")
DEEPER = [("make_fx", *pair) for pair in itertools.product(DERIVING, repeat=2)]
DEEPER += random.Random(0).sample(list(itertools.product(TRANSFORMS, repeat=3)), 8)
DEEPER += [("make_fx", "grad", "grad", "grad"), ("grad", "vmap", "make_fx", "grad")]


@each_program
@pytest.mark.parametrize("transforms", [(), *zip(TRANSFORMS), *PAIRS, *DEEPER], ids="-".join)
def test_it_equals_plain_python(program, transforms):
    got, want = (nested(program, transforms, plain)(example()) for plain in (False, True))
    assert_close([got], [want], 1e-7)


@each_program
@pytest.mark.parametrize("inner", [(), *zip(DERIVING)], ids="-".join)
def test_a_symbolic_trace_runs_at_another_length(program, inner):
    traced = make_fx(nested(program, inner, False), tracing_mode="symbolic")(-example(5))
    assert_close([traced(example(7))], [nested(program, inner, True)(example(7))], 1e-7)


@each_program
@pytest.mark.parametrize("mode", ["real", "fake", "symbolic"])
def test_ordinary_autograd_is_traced_in_both_modes(program, mode):
    def derivatives(plain, x):
        f = nested(program, (), plain)
        with forward_ad.dual_level():
            tangent = forward_ad.unpack_dual(f(forward_ad.make_dual(x.detach(), x.cos()))).tangent
        (first,) = torch.autograd.grad(f(x).sin().sum(), x, create_graph=True)
        return tangent, first, *torch.autograd.grad(first.sin().sum(), x)

    traced = make_fx(lambda x: derivatives(False, x), tracing_mode=mode)(
        (-example()).requires_grad_()
    )
    assert_close(traced(example()), derivatives(True, example().requires_grad_()), 1e-7)


@each_program
@pytest.mark.parametrize("traced", [False, True])
def test_on_first_class_dims(program, traced):
    def run(batch):
        member = dims(1)
        return nested(program, (), False)(batch[member]).order(member)

    batch = torch.stack([example(), -example() / 2, example() * 3])
    got = (make_fx(run)(-batch) if traced else run)(batch)
    assert_close([got], [torch.stack([nested(program, (), True)(x) for x in batch])], 1e-7)


def test_the_manual_has_the_table_that_these_tests_check():
    rows = [
        "| Outside \\ inside | " + " | ".join(TRANSFORMS) + " |",
        "|---" * (len(TRANSFORMS) + 1) + "|",
    ]
    for outer in TRANSFORMS:
        cells = [f"all {len(PROGRAMS)}" for pair in PAIRS if pair[0] == outer]
        rows.append(f"| {outer} | {' | '.join(cells)} |")
    assert "\n".join(rows) in (Path(__file__).parents[2] / "docs" / "control-flow.md").read_text()
