"""Every sample of the table under vmap, against a loop."""

import itertools
import re
from functools import partial

import numpy as np
import pytest
from op_table import assert_close, samples, values

import rushlight as torch
from rushlight.core.op import Composite, all_ops

STEP = 1e-6
SIZE = 3
#: The cases that write to a clone of an operand, which vmap refuses unless that one is batched.
WRITES = re.compile(r"_$|_-|setitem|write|in-place|foreach-where")


def each(**wanted):
    """One test for each case, which gets all its samples."""
    groups = {}
    for sample in samples(**wanted):
        groups.setdefault(sample.case.name, []).append(sample)
    return pytest.mark.parametrize("group", groups.values(), ids=list(groups))


def dense(group):
    return [sample for sample in group if sample.layout == "dense"]


def choices(count):
    """Every way to batch some of the operands."""
    return [flags for flags in itertools.product((True, False), repeat=count) if any(flags)]


def members_of(sample, size=SIZE):
    return [sample.inputs(torch, seed=seed) for seed in range(size)]


def mixed(members, flags):
    """The members, sharing the first one's operands wherever they are not batched."""
    return [[t if flag else first for t, first, flag in zip(m, members[0], flags)] for m in members]


def stacked(members, flags, position=lambda ndim: 0):
    """The arguments of the mapped function, and their dims."""
    dims = tuple(position(t.ndim) if flag else None for t, flag in zip(members[0], flags))
    columns = zip(zip(*members), dims)
    return [c[0] if dim is None else torch.stack(c, dim) for c, dim in columns], dims


def looped(f, members):
    return [torch.stack(column) for column in zip(*(f(*member) for member in members))]


def assert_same(actual, expected, context):
    assert [(t.dtype, t.shape) for t in actual] == [(t.dtype, t.shape) for t in expected], context
    for got, want in zip(actual, expected):
        got, want = values(got), values(want)
        assert (got == want).all() or np.allclose(got, want, 1e-9, 1e-9, equal_nan=True), context


def check_vmap(sample, f, inputs, dims, expected):
    try:
        outputs = torch.vmap(f, dims)(*inputs)
    except RuntimeError as error:
        if None in dims and WRITES.search(sample.case.name) and "is not batched" in str(error):
            return
        raise
    assert_same(outputs, expected, f"{sample} at {dims}")


def gradient_of(sample):
    """The gradient, for every operand, of a scalar that weighs each result differently."""

    def loss(*tensors):
        terms = []
        for t in sample.call(torch, *tensors):
            t = torch.view_as_real(t.clone()) if t.is_complex() else t
            terms.append((t.double() + 1).sin().sum())
        return sum(terms[1:], terms[0])

    return torch.func.grad(loss, tuple(range(len(sample.shapes))))


POSITIONS = (lambda ndim: 0, lambda ndim: (ndim + 1) // 2, lambda ndim: ndim)


@each(batches=True, static=True, random=False)
def test_every_choice_of_operands_and_position(group):
    for sample in group:
        f, all_members = partial(sample.call, torch), members_of(sample)
        # The other layouts matter for the operands that are not stacked.
        for flags in choices(len(sample.shapes))[sample.layout != "dense" :]:
            members, seen = mixed(all_members, flags), set()
            expected = looped(f, members)
            for position in POSITIONS if sample.layout == "dense" else POSITIONS[:1]:
                inputs, dims = stacked(members, flags, position)
                if dims not in seen:
                    seen.add(dims)
                    check_vmap(sample, f, inputs, dims, expected)


@each(batches=True, static=True, random=False)
def test_batches_of_none_and_one(group):
    for sample in dense(group):
        f, members = partial(sample.call, torch), members_of(sample, 1)
        inputs, expected = stacked(members, choices(len(sample.shapes))[0])[0], looped(f, members)
        for size in (0, 1):
            outputs = torch.vmap(f)(*(t[:size] for t in inputs))
            assert_same(outputs, [t[:size] for t in expected], f"{sample} for {size}")


@each(batches=True, static=True, random=False)
def test_vmap_of_vmap(group):
    for sample in dense(group):
        f, members = partial(sample.call, torch), members_of(sample, 6)
        inputs = stacked(members, choices(len(sample.shapes))[0])[0]
        outputs = torch.vmap(torch.vmap(f))(*(t.unflatten(0, (2, 3)) for t in inputs))
        assert_same([t.flatten(0, 1) for t in outputs], looped(f, members), sample)
        if len(inputs) > 1:  # the first operand varies along both levels, the rest along the inner
            rest = (None,) * (len(inputs) - 1)
            nested = torch.vmap(torch.vmap(f), (0, *rest))
            outputs = nested(inputs[0].unflatten(0, (2, 3)), *(t[:3] for t in inputs[1:]))
            crossed = [[member[0], *members[n % 3][1:]] for n, member in enumerate(members)]
            assert_same([t.flatten(0, 1) for t in outputs], looped(f, crossed), sample)


@each(batches=True, static=True, random=False)
def test_vmap_of_grad(group):
    for sample in dense(group):
        gradient, all_members = gradient_of(sample), members_of(sample, 2)
        for flags in choices(len(sample.shapes)):
            members = mixed(all_members, flags)
            check_vmap(sample, gradient, *stacked(members, flags), looped(gradient, members))


@each(smooth=True, random=False)
def test_jvp_of_grad_matches_finite_differences(group):
    for sample in dense(group):
        gradient, (inputs, directions) = gradient_of(sample), members_of(sample, 2)
        _, tangents = torch.func.jvp(gradient, tuple(inputs), tuple(directions))
        ahead, behind = (
            gradient(*(t + h * d for t, d in zip(inputs, directions))) for h in (STEP, -STEP)
        )
        assert_close(tangents, [(a - b) / (2 * STEP) for a, b in zip(ahead, behind)], 1e-4)


@each(random=True)
def test_different_draws_for_each_member_or_a_refusal(group):
    for sample in dense(group):
        f, inputs = partial(sample.call, torch), sample.inputs(torch)
        batches = [torch.stack([t] * 40) for t in inputs]
        outputs = torch.vmap(f, randomness="different")(*batches)
        assert [(t.shape[1:], t.dtype) for t in outputs] == [(t.shape, t.dtype) for t in f(*inputs)]
        assert all((t != t[0]).any() for t in outputs if t.numel())
        with pytest.raises(RuntimeError, match="randomness"):
            torch.vmap(f)(*batches)


@each(random=True)
@pytest.mark.parametrize("chunk_size", [None, 2])
def test_same_draws_match_a_loop_from_one_seed(group, chunk_size):
    for sample in dense(group):
        f, members = partial(sample.call, torch), members_of(sample)
        inputs = stacked(members, choices(len(sample.shapes))[0])[0]
        outputs = torch.vmap(f, randomness="same", chunk_size=chunk_size)(*inputs)
        assert_same(outputs, looped(f, members), sample)


def lacks_a_rule(op):
    if op.compute_rule is not None:  # it reads values, which vmap refuses
        return False
    takes_tensors = bool(op.tensor_positions or op.list_positions)
    if op.is_random and takes_tensors and op.same_rule is None:
        return True
    return (takes_tensors or op.is_random) and op.batch_rule is None


def test_every_primitive_has_a_batching_rule():
    primitives = {op.functional or op for op in all_ops() if not isinstance(op, Composite)}
    assert sorted(str(op) for op in primitives if lacks_a_rule(op)) == []


def test_a_missing_rule_is_found_and_never_looped_over(monkeypatch):
    op = torch.ops.aten.sin.default
    monkeypatch.setattr(op, "batch_rule", None)
    assert lacks_a_rule(op)
    with pytest.raises(NotImplementedError, match="no batching rule"):
        torch.vmap(torch.sin)(torch.ones(2))
