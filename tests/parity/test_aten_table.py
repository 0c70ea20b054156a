"""`ops.aten`: its schemas, and the results of the ops that only users name, beside PyTorch."""

import numpy as np
import pytest
import torch

import rushlight
from rushlight._ops import aten_forms
from rushlight.core.op import all_ops

ATEN = [op for op in all_ops() if op.namespace == "aten"]
# The first lacks a default, the second is no view here, and the third is named `.Tensor` there.
KNOWN_TO_DIFFER = {"aten.bernoulli_.float", "aten.lift_fresh.default", "aten.floor_divide_.default"}


def counterpart(op):
    return getattr(getattr(torch.ops.aten, op._opname), op._overloadname)


def outline(schema):
    def kind(argument):
        writes = argument.alias_info and argument.alias_info.is_write
        return argument.name, argument.kwarg_only, argument.has_default_value(), writes

    return list(map(kind, schema.arguments)), len(schema.returns), schema.is_mutable


def test_schemas_have_the_same_arguments_and_results():
    def differs(op):
        try:
            return outline(op._schema) != outline(counterpart(op)._schema)
        except AttributeError:
            return True

    assert {str(op) for op in ATEN if differs(op)} <= KNOWN_TO_DIFFER


def sample(lib, op, argument):
    """A valid value, chosen by the argument's name or else its type."""
    name = op._opname
    values = lib.arange(9.0).view(3, 3).sin() + len(argument.name)
    if name.startswith("conv") and name[-1] == "d":
        values = values.flatten()[:2].expand((2,) * (int(name[4]) + 2)).clone()
    elif name == "baddbmm":
        values = values[None]
    elif name in ("dot", "outer") or argument.name == "vec":
        values = values[0]
    elif name in ("item", "is_nonzero") or argument.name == "value":
        values = values[0, 0]
    elif name in ("real", "imag"):
        values = lib.complex(values, -values)
    by_name = {
        "index": lib.tensor([2, 0, 1]).expand((3, 3) if "scatter" in name else (3,)),
        "mask": lib.eye(3) > 0,
        "condition": lib.eye(3) > 0,
        "src": values.flatten()[:3],
        "tensors": [values, values.sum()],
        "stride": [1, 3],
        "sizes": [3, 1],
        "dtype": lib.float64,
        "device": lib.device("cpu"),
        "memory_format": lib.contiguous_format,
        "dim": [0] if argument.type.startswith("int[") else 0,
        "end": 4,
        "train": False,
        "split_size": 2,
    }
    by_type = {"Tensor": values, "SymInt[]": [3, 3], "float": 0.5, "Scalar": 2}
    return by_name.get(argument.name, by_type.get(argument.type, 1))


def as_arrays(value):
    if isinstance(value, tuple | list):
        return type(value), [np.asarray(item) for item in value]
    return None, [np.asarray(value.resolve_conj() if hasattr(value, "shape") else value)]


@pytest.mark.parametrize("op", [op for op in ATEN if isinstance(op, aten_forms._Form)], ids=str)
def test_an_op_that_only_users_name_gives_the_same_result(op):
    required = [a for a in op._schema.arguments if not a.has_default_value()]
    (kind, got), (wanted_kind, want) = (
        as_arrays(call(*(sample(lib, op, argument) for argument in required)))
        for lib, call in ((rushlight, op), (torch, counterpart(op)))
    )
    assert kind is wanted_kind
    for ours, theirs in zip(got, want, strict=True):
        np.testing.assert_allclose(ours, theirs, rtol=1e-5, atol=1e-6, strict=True)
