"""Making dims and dim lists, and giving them sizes."""

import pickle
import types

import pytest

import rushlight as torch
from rushlight.compat import paths
from rushlight.transforms.dims import Dim, DimensionBindError, DimList, Tensor, dimlists, dims


def names(values):
    return " ".join(map(repr, values))


def test_the_import_path_is_pytorchs():
    assert paths.load("functorch.dim").dims is dims
    assert paths.load("functorch").dim.Dim is Dim


def test_names_and_count_come_from_any_kind_of_target():
    batch, row, column = dims()
    alone = dims()
    (only,) = dims()
    captured, free = dims(2)
    holder = types.SimpleNamespace()
    holder.left, holder.right = dims()
    assert names([batch, row, column, alone, only]) == "batch row column alone only"
    assert names([(lambda: captured)(), free]) == "captured free"
    assert names(vars(holder).values()) == "left right"


def test_names_at_module_level_and_beyond_256_variables():
    targets = [f"n{k}" for k in range(300)]
    scope = {"dims": dims}
    exec(f"{', '.join(targets)} = dims()", scope)
    assert [repr(scope[name]) for name in targets] == targets


def test_dims_without_a_variable_are_numbered():
    both = dims(2)
    first, *others = dims(3)
    assert (names(both), names([first, *others]), dims(0)) == ("d0 d1", "d0 d1 d2", ())


def test_bad_counts_and_sizes():
    with pytest.raises(SyntaxError, match="must be assigned"):
        dims()
    with pytest.raises(ValueError, match="expected 2 sizes but found 1"):
        dims(2, sizes=[3])
    with pytest.raises(ValueError, match="negative"):
        dims(-1)
    with pytest.raises(ValueError, match="negative"):
        dims(sizes=[-2])
    with pytest.raises(TypeError):
        dims(sizes=[2.5])


def test_an_unbound_dim_says_how_to_bind_it():
    i = dims()
    for use in (lambda: i.size, lambda: i + 1, lambda: torch.ones(2).expand(i)):
        with pytest.raises(ValueError, match="i is unbound: index a tensor"):
            use()


def test_a_conflict_is_raised_at_once_and_binds_nothing():
    i, j = dims(sizes=[None, 4])
    with pytest.raises(DimensionBindError, match=r"'j'.* size 4 .* size 3"):
        torch.ones(2, 3)[i, j]
    with pytest.raises(DimensionBindError, match=r"'i'.* size 2 .* size 3"):
        torch.ones(2, 3)[i, i]
    assert not i.is_bound


def test_a_bound_dim_list_refuses_other_sizes_and_lengths():
    rest = dimlists()
    torch.ones(2, 3)[rest]
    assert (names(rest), len(rest), rest[-1].size) == ("rest0 rest1", 2, 3)
    with pytest.raises(DimensionBindError, match=r"size 3 .* size 4"):
        torch.ones(2, 4)[rest]
    with pytest.raises(DimensionBindError, match="has size 2"):
        rest.bind_len(3)
    with pytest.raises(IndexError, match="too many indices"):
        torch.ones(2)[rest]


def test_dim_lists_from_lengths_and_sizes():
    by_length, by_sizes, later = dimlists(sizes=[2, [3, 4], None])
    assert [d.is_bound for d in by_length] == [False, False]
    assert [d.size for d in by_sizes] == [3, 4]
    with pytest.raises(DimensionBindError, match="not bound"):
        len(later)
    with pytest.raises(DimensionBindError, match="at most one"):
        torch.ones(2, 3)[later, ...]
    later.bind([5])
    assert later[0].size == 5
    assert DimList(by_sizes[:1])[0] is by_sizes[0]


def test_what_a_tensor_with_dims_says_of_itself():
    i = dims()
    x = torch.arange(6).view(2, 3)[:, i]
    assert isinstance(x, Tensor) and isinstance(x, torch.Tensor) and not isinstance(i, Tensor)
    assert (x.dims, x.shape, x.size(i), x.stride(), x.device.type) == ((i,), (2,), 3, (3,), "cpu")
    assert f"{x}".endswith("[2, 5]])\nwith dims=(i, 0) sizes=(3, 2)")
    assert f"{i}" == "i"


def test_functions_still_pickle():
    assert pickle.loads(pickle.dumps(torch.softmax)) is torch.softmax
