"""`TorchAOBaseTensor`'s tables and helpers."""

import copy
import pickle
import re

import pytest

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import nn, quant
from rushlight.quant import utils
from rushlight.quant.safetensors import flatten_tensor_state_dict, unflatten_tensor_state_dict
from rushlight.quant.utils import TorchAOBaseTensor

aten = torch.ops.aten
EITHER_LEVEL = pytest.mark.parametrize("sine", [aten.sin.default, aten.sin, torch.sin])


def family():
    class Root(TorchAOBaseTensor):
        def __new__(cls):
            return torch.Tensor._make_wrapper_subclass(cls, (2,))

    return Root, type("Left", (Root,), {}), type("Right", (Root,), {})


def answer(cls, func, value):
    cls.implements(func)(lambda func, types, args, kwargs: torch.full((2,), value))


def answer_of(cls):
    return torch.sin(cls())[0].item()


@EITHER_LEVEL
def test_a_handler_registered_later_reaches_children_that_lack_their_own(sine):
    root, left, right = family()
    grandchild = type("Grandchild", (left,), {})
    answer(right, sine, 2)
    with pytest.raises(NotImplementedError):
        answer_of(grandchild)
    for value in (1, 3):
        answer(root, sine, value)
        assert list(map(answer_of, (root, left, grandchild, right))) == [value, value, value, 2]


@EITHER_LEVEL
def test_the_later_base_wins_but_an_override_beats_what_it_overrides(sine):
    root, left, right = family()
    both, swapped = type("Both", (left, right), {}), type("Swapped", (right, left), {})
    answer(root, sine, 0)
    answer(left, sine, 1)
    assert (answer_of(both), answer_of(swapped)) == (1, 1)
    answer(right, sine, 2)
    assert (answer_of(both), answer_of(swapped)) == (2, 1)


def test_a_missing_handler_names_the_op_the_class_and_the_argument_types():
    root, _, _ = family()
    with pytest.raises(NotImplementedError, match=r"Root.*aten.pow.Tensor_Scalar.*Root'>.*'int'"):
        root() ** 3
    with pytest.raises(NotImplementedError, match=r"Root.*aten.native_layer_norm"):
        F.layer_norm(root(), (2,))
    with pytest.raises(TypeError, match="not 'sin'"):
        root.implements("sin")


class Fields:
    tensor_data_names = ["codes", "scale"]  # noqa: RUF012
    tensor_attribute_names = ["label"]  # noqa: RUF012
    optional_tensor_attribute_names = ["note"]  # noqa: RUF012

    def __new__(cls, codes, scale, label, note=None):
        self = torch.Tensor._make_wrapper_subclass(cls, codes.shape, device=codes.device)
        self.codes, self.scale, self.label, self.note = codes, scale, label, note
        return self

    def __init__(self, *args, **kwargs):
        pass


class Derived(Fields, TorchAOBaseTensor):
    pass


class Standalone(Fields, torch.Tensor):
    __torch_dispatch__ = classmethod(utils._dispatch__torch_dispatch__)
    __torch_function__ = classmethod(utils._dispatch__torch_function__)
    __tensor_flatten__ = utils._tensor_flatten
    __tensor_unflatten__ = classmethod(utils._tensor_unflatten)
    __repr__ = utils._tensor_repr
    __setstate__ = utils._tensor_setstate


utils._implements_common_tensor_ops(Standalone)


def made(cls, fill=1, label="a"):
    return cls(torch.full((2, 3), fill, dtype=torch.int8), torch.full((2, 1), fill / 2), label)


@pytest.mark.parametrize("cls", [Derived, Standalone])
def test_declared_fields_serve_with_or_without_the_base(cls):
    t = made(cls)
    assert t.__tensor_flatten__() == (["codes", "scale"], {"label": "a", "note": None})
    assert re.fullmatch(rf"(?s){cls.__name__}\(codes=.*, scale=.*, label=a, note=None\)", repr(t))
    shared, apart = t.detach(), [t.clone(), t.to(copy=True), copy.deepcopy(t)]
    assert t.copy_(made(cls, 4)) is t
    assert [u.codes[0, 0].item() for u in (shared, *apart)] == [4, 1, 1, 1]
    assert utils._apply_fn_to_data(t, torch.neg).scale[0].item() == -2
    wide = nn.Parameter(t.double())
    assert (wide.dtype, wide.scale.dtype) == (torch.float64, torch.float64)
    assert wide.codes.dtype == torch.int8 and t.to("meta").codes.is_meta
    for other in (made(cls, label="b"), torch.ones(2, 3)):
        with pytest.raises(ValueError, match="metadata mismatch"):
            t.copy_(other)
    del t.note  # as in a file from before that field existed
    assert pickle.loads(pickle.dumps(t)).note is None


def test_a_parents_handler_beats_a_childs_default():
    parent = type("Parent", (Derived,), {})
    child = type("Child", (parent,), {"tensor_data_names": ["codes", "scale"]})
    answer(parent, aten.clone.default, 5)
    assert made(child).clone().tolist() == [5, 5] and type(made(Derived).clone()) is Derived


def test_a_users_class_flattens_for_safetensors_and_shards_wait_for_each_other():
    tensors, metadata = flatten_tensor_state_dict({"a.w": made(Derived, 3), "b": torch.ones(1)})
    assert list(tensors) == ["a._w_codes", "a._w_scale", "b"]
    last = {"a._w_scale": tensors.pop("a._w_scale")}
    state, left = unflatten_tensor_state_dict(tensors, metadata)
    assert (list(state), list(left)) == (["b"], ["a._w_codes"])
    state, left = unflatten_tensor_state_dict(left | last, metadata)
    assert (type(state["a.w"]), state["a.w"].label, left) == (Derived, "a", {})
    with pytest.raises(ValueError, match=r"cannot rebuild 'a.w'.*Missing"):
        unflatten_tensor_state_dict(tensors, metadata | {"a.w": '{"_type": "Missing"}'})


def test_fill_defaults():
    assert utils.fill_defaults(("x", 1), 5, [0, None, None, 1]) == ["x", 1, None, None, 1]
    with pytest.raises(RuntimeError, match="not enough defaults"):
        utils.fill_defaults((), 2, [0])


def test_a_registered_config_may_replace_layers():
    class Drop(quant.AOBaseConfig):
        pass

    quant.register_quantize_module_handler(Drop)(lambda module, config: nn.Identity())
    model = nn.Sequential(nn.Linear(2, 2), nn.Sequential(nn.Linear(2, 2), nn.ReLU()))
    quant.quantize_(model, Drop())
    assert list(map(type, (model[0], *model[1]))) == [nn.Identity, nn.Identity, nn.ReLU]
    with pytest.raises(ValueError, match="cannot replace the model itself"):
        quant.quantize_(nn.Linear(2, 2), Drop())
