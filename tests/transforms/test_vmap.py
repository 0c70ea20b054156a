"""`vmap` itself: chunks, randomness, layout and refusals."""

import pytest
from op_table import assert_close

import rushlight as torch
import rushlight.nn.functional as F
from rushlight import vmap
from rushlight.core.state import local
from rushlight.fx.proxy_tensor import make_fx


def noise(*shape):
    return torch.randn(shape, dtype=torch.float64, generator=torch.Generator().manual_seed(1))


@pytest.mark.parametrize("size", [0, 1, 5])
@pytest.mark.parametrize("chunk_size", [1, 2, 5, 9])
def test_chunks_give_the_same_results_and_gradients(size, chunk_size):
    x, w, seen = noise(3, size).requires_grad_(), noise(3), []

    def f(x, w):
        seen.append(x._rl_inner.shape[0])
        return {"y": x.sin() * w, "shared": w * 2, "label": "text"}

    out_dims = {"y": 1, "shared": 0, "label": None}
    out = vmap(f, (1, None), out_dims, chunk_size=chunk_size)(x, w)
    assert max(seen) == min(size, chunk_size) and sum(seen) == size and out["label"] == "text"
    assert_close([out["y"], out["shared"]], [x.sin() * w[:, None], (w * 2).expand(size, 3)])
    assert_close(torch.autograd.grad(out["y"].sum(), x), [x.cos() * w[:, None]])


def test_chunks_write_to_their_input():
    x = torch.ones(5, 2)
    vmap(lambda row: row.mul_(3), chunk_size=2)(x)
    assert x.tolist() == [[3, 3]] * 5


def count_distinct(batch):
    return len({tuple(row) for row in batch.tolist()})


DRAWS = {
    "factory": lambda x: x + torch.rand(32),
    "in-place": lambda x: x.clone().normal_(),
    "like": lambda x: torch.rand_like(x).add_(x),
    "dropout": lambda x: F.dropout(x, 0.5),
    "bernoulli": torch.bernoulli,
    "multinomial": lambda x: x.multinomial(9),
    "randperm": lambda x: torch.randperm(32),
}


@pytest.mark.parametrize("draw", DRAWS.values(), ids=list(DRAWS))
def test_randomness_across_chunks_and_levels(draw):
    torch.manual_seed(0)
    x = torch.full((2, 3, 32), 0.5)
    for outer, rows in (("same", 1), ("different", 2)):
        for inner, columns in (("same", 1), ("different", 3)):
            each_row = vmap(draw, randomness=inner, chunk_size=2)
            out = vmap(each_row, randomness=outer, chunk_size=1)(x)
            assert count_distinct(out.flatten(0, 1)) == rows * columns


def test_chunks_share_the_draws_of_any_generator_and_of_a_trace():
    generator = torch.Generator().manual_seed(3)
    f = vmap(lambda x: x + torch.rand(4, generator=generator), randomness="same", chunk_size=2)
    assert count_distinct(torch.cat([f(torch.zeros(5, 4)), f(torch.zeros(5, 4))])) == 2
    x = torch.zeros(5, 32)
    traced = make_fx(vmap(DRAWS["factory"], randomness="same", chunk_size=2))(x)
    assert count_distinct(torch.cat([traced(x), traced(x)])) == 2


def test_each_member_gets_a_permutation():
    out = vmap(lambda x: torch.randperm(6, dtype=torch.int32), randomness="different")(noise(4))
    assert out.dtype is torch.int32 and out.sort().values.tolist() == [list(range(6))] * 4


@pytest.mark.parametrize("dim", [0, 1, 2, 3])
@pytest.mark.parametrize(
    "make",
    [torch.sin, torch.clone, torch.zeros_like, lambda x: x.float(), lambda x: x.flip(0) + x],
)
def test_a_result_has_the_layout_that_it_has_in_a_loop(make, dim):
    def f(x):
        y = make(x)
        assert y.is_contiguous()
        y.view(-1)[1] = 7
        return y.view(-1), y.as_strided((3,), (2,))

    x = noise(2, 3, 4, 5)
    assert_close(vmap(f, dim)(x), [torch.stack(c) for c in zip(*map(f, x.unbind(dim)))])


def test_shapes_are_those_of_a_member():
    def f(x):
        assert (x.shape, x.ndim, x.numel(), len(x), x.size(-1)) == ((2, 4), 2, 8, 2, 4)
        return x

    assert vmap(f, 1)(noise(2, 3, 4)).shape == (3, 2, 4)


@pytest.mark.parametrize(
    "change", [lambda x: x.t_(), lambda x: x.squeeze_(), lambda x: x.resize_(1), torch.Tensor.set_]
)
def test_geometry_does_not_change_in_place(change):
    x = noise(2, 1, 3)
    with pytest.raises(NotImplementedError, match="in place"):
        vmap(change)(x)
    assert x.shape == (2, 1, 3)


def test_a_write_through_a_view_is_noticed_by_grad():
    def f(x):
        y = x.exp()
        y[0].zero_()
        return y.sum()

    with pytest.raises(RuntimeError, match=r"in.?place"):
        vmap(torch.func.grad(f))(noise(2, 3))


def identity(x):
    return x


X = torch.ones(2, 3)
REFUSALS = [
    (ValueError, "got no inputs", lambda: vmap(identity)()),
    (ValueError, "at least one Tensor", lambda: vmap(identity, (None,))(X)),
    (ValueError, "chunk_size should be None or greater", lambda: vmap(identity, chunk_size=0)),
    (RuntimeError, "Only allowed values for randomness", lambda: vmap(identity, randomness="")),
    (ValueError, "expected `in_dims` to be int", lambda: vmap(identity, "0")(X)),
    (ValueError, "in_dims is not compatible", lambda: vmap(identity, (0, 0))(X)),
    (ValueError, "must be either an integer", lambda: vmap(identity, (0.0,))(X)),
    (ValueError, "Tensor of dimensionality 2", lambda: vmap(identity, 2)(X)),
    (ValueError, "vmap over non-Tensor", lambda: vmap(identity)(1)),
    (ValueError, "must only return Tensors", lambda: vmap(lambda x: 1)(X)),
    (ValueError, "out_dims is not compatible", lambda: vmap(identity, 0, (0, 0))(X)),
    (ValueError, "`out_dims` must be an int", lambda: vmap(identity, 0, "0")(X)),
    (ValueError, "when out_dim is None", lambda: vmap(identity, 0, None)(X)),
    (IndexError, "Dimension out of range", lambda: vmap(identity, 0, 2)(X)),
    (RuntimeError, r"calling \.item\(\) on a Tensor", lambda: vmap(lambda x: x[0].item())(X)),
    (RuntimeError, "data-dependent control flow", lambda: vmap(lambda x: x[0] and x)(X)),
    (RuntimeError, "dynamic shape", lambda: vmap(lambda x: x[x > 0])(X)),
    (RuntimeError, "<= 2 dimensions", lambda: vmap(torch.t)(torch.ones(1, 2, 3, 4))),
    (RuntimeError, r"\(1x3 and 1x3\)", lambda: vmap(lambda x: x[None].mm(x[None]))(X)),
    (
        RuntimeError,
        "different inplace randomness on an unbatched",
        lambda: vmap(lambda x: torch.ones(2).normal_(), randomness="different")(X),
    ),
    (RuntimeError, "p_in <= 1", lambda: vmap(torch.bernoulli, randomness="same")(X * 2)),
    (
        RuntimeError,
        "invalid multinomial",
        lambda: vmap(lambda x: x.multinomial(1), randomness="same")(-X),
    ),
]


@pytest.mark.parametrize(("kind", "phrase", "call"), REFUSALS)
def test_refusals(kind, phrase, call):
    with pytest.raises(kind, match=phrase):
        call()
    assert not local.state.levels
