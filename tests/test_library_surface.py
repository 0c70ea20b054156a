"""What libraries do as they are imported: register containers, and name features that we lack."""

import subprocess
import sys
from dataclasses import dataclass

import pytest

import rushlight as torch
from rushlight.compat import paths
from rushlight.utils import _pytree as pytree


@pytest.fixture
def Box():
    class Box(dict):
        pass

    pytree.register_pytree_node(
        Box, pytree._dict_flatten, lambda values, keys: Box(zip(keys, values))
    )
    yield Box
    pytree._deregister_pytree_node(Box)


def test_transforms_look_inside_a_registered_container(Box):
    x = torch.arange(3.0)
    grads = torch.func.grad(lambda box: (box["a"] * box["b"]).sum())(Box(a=x, b=x + 1))
    assert type(grads) is Box
    assert grads["a"].tolist() == [1, 2, 3]
    assert torch.vmap(lambda row: Box(twice=2 * row))(x)["twice"].tolist() == [0, 2, 4]


def test_a_container_is_registered_once_and_has_paths_only_if_given_them(Box):
    with pytest.raises(ValueError, match="already registered"):
        pytree.register_pytree_node(Box, pytree._dict_flatten, pytree._dict_unflatten)
    with pytest.raises(ValueError, match="flatten_with_keys_fn"):
        pytree.tree_flatten_with_path(Box(a=1))


def test_a_constant_is_part_of_the_structure():
    @dataclass(frozen=True)
    class Options:
        size: int

    pytree.register_constant(Options)
    assert pytree.tree_map(str, [Options(1), 2]) == [Options(1), "2"]
    assert pytree.tree_structure(Options(1)) != pytree.tree_structure(Options(2))


def test_a_structure_can_be_built_by_hand():
    leaf = pytree.LeafSpec()
    spec = pytree.TreeSpec(dict, ["a", "b"], [leaf, pytree.TreeSpec(list, None, [leaf])])
    assert pytree.tree_unflatten([[1], 2], spec) == {"a": [1], "b": [2]}
    assert {spec} == {pytree.tree_structure({"a": 0, "b": [0]})}
    with pytest.raises(ValueError, match="length 3"):
        spec.unflatten([1, 2, 3])


@pytest.mark.parametrize(
    ("path", "feature"),
    [
        ("torch.onnx.export", "ONNX"),
        ("torch.ao.quantization.QuantStub", "torchao"),
        ("torch.quantization.quantize_dynamic", "torchao"),
        ("torch.distributed.TCPStore", "stores"),
        ("torch.distributed.tensor.DTensor", "DTensor"),
        ("torch.distributed.fsdp.FullyShardedDataParallel", "FSDP"),
        ("torch.nn.attention.flex_attention.flex_attention", "FlexAttention"),
    ],
)
def test_an_absent_feature_imports_and_refuses_to_run(path, feature):
    module, _, name = path.rpartition(".")
    found = getattr(paths.load(module), name)
    assert isinstance(found, type) == name[0].isupper()
    with pytest.raises(NotImplementedError, match=feature):
        found(torch.ones(1))


def test_advice_to_a_compiler_leaves_what_a_function_does():
    compiler, dynamo = torch.compiler, torch._dynamo
    for advise in (compiler.disable, compiler.disable(recursive=False), dynamo.allow_in_graph):
        assert advise(abs)(-1) == 1
        with pytest.raises(AssertionError, match="callable"):
            advise(3)


@pytest.mark.parametrize("name", ["float4_e2m1fn_x2", "qint8", "uint4"])
def test_no_tensor_has_a_dtype_that_is_only_a_name(name):
    dtype, x = getattr(torch, name), torch.ones(4, dtype=torch.uint8)
    assert str(dtype) == f"torch.{name}"
    for make in (lambda: torch.zeros(2, dtype=dtype), lambda: x.to(dtype), lambda: x.view(dtype)):
        with pytest.raises(NotImplementedError, match=name):
            make()


@pytest.mark.parametrize("before", ["pass", "gc.disable()", "gc.freeze()"])
def test_importing_leaves_the_garbage_collector_as_it_was(before):
    code = f"""
import gc
{before}
settings = lambda: (gc.isenabled(), bool(gc.get_freeze_count()))
found = settings()
import rushlight
assert settings() == found
"""
    subprocess.run([sys.executable, "-c", code], check=True)
