"""Random programs of views, writes and backward passes do here what they do in PyTorch."""

from contextlib import suppress

import pytest
import torch
from view_programs import WRITES, Run, generate

import rushlight

pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")

# PyTorch's backward pass fails on a fill of an expanded view, and on a stale no_grad view that it
# saved although no gradient reaches it. rushlight computes the gradients, so the comparison ends.
NEEDLESS_REFUSALS = ("more than one element", "created in no_grad mode")


def values(t):
    return t.detach().numpy()


def layout(run):
    storages = [t.untyped_storage().data_ptr() for t in run.tensors]
    return [
        {
            "shape": tuple(t.shape),
            "strides": t.stride(),
            "offset": t.storage_offset(),
            "first alias": storages.index(storage),
            "version": t._version,
            "requires_grad": t.requires_grad,
        }
        for t, storage in zip(run.tensors, storages)
    ]


def assert_close(ours, theirs, what):
    assert (ours is None) == (theirs is None), f"presence of {what}"
    if ours is not None:
        assert ours.shape == tuple(theirs.shape), f"shape of {what}"
        expected = values(theirs)
        assert (abs(values(ours) - expected) <= 1e-9 * (1 + abs(expected))).all(), what


def compare(program):
    ours, theirs = Run(rushlight), Run(torch)
    for number, step in enumerate(program):
        if step.op in (*WRITES, "retain_grad"):
            # PyTorch takes a view for a leaf if its base began to require gradients after it was
            # made, until its grad_fn is read. It would refuse the write, or not retain the grad.
            with suppress(RuntimeError):
                _ = theirs.tensors[step.operands[0]].grad_fn
        answer, expected = ours.attempt(step), theirs.attempt(step)
        stuck = step.op in ("backward", "grad") and expected is RuntimeError
        if stuck and any(phrase in theirs.refusal for phrase in NEEDLESS_REFUSALS):
            return
        if isinstance(expected, torch.Tensor) and isinstance(answer, rushlight.Tensor):
            assert_close(answer, expected, f"the gradient at step {number}")
        else:
            assert answer == expected, f"outcome of step {number}"
        assert layout(ours) == layout(theirs), f"layout after step {number}"
        finished = step.op == "backward" and expected is None
        for place, (mine, other) in enumerate(zip(ours.tensors, theirs.tensors)):
            assert_close(mine, other, f"tensor {place} after step {number}")
            if finished:
                assert_close(mine.grad, other.grad, f"grad of {place} after step {number}")


@pytest.mark.parametrize("seed", range(300))
def test_a_random_program_agrees_with_pytorch(seed):
    compare(generate(seed))
