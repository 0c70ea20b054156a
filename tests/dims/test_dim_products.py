"""A product that is then summed runs as a matrix product."""

import tracemalloc

import pytest

import rushlight as torch
from rushlight.kernels.buffers import pool
from rushlight.transforms.dims import dims

each = pytest.mark.parametrize
SIZE = 192
MATRIX = SIZE * SIZE * 8


def peak_bytes(call):
    call()  # kernels are compiled and scratch is allocated once
    pool.trim(0)
    tracemalloc.start()
    try:
        call()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_the_full_product_is_never_built(rand):
    a, b = rand(SIZE, SIZE), rand(SIZE, SIZE)
    i, j, k = dims()
    plain = peak_bytes(lambda: a @ b)
    assert plain >= MATRIX
    assert peak_bytes(lambda: (a[i, k] * b[k, j]).sum(k).order(i, j)) < plain + MATRIX / 4
    assert peak_bytes(lambda: (a[i, k] * b[k, j]).mean(dim=k)) < plain + 1.25 * MATRIX
    assert peak_bytes(lambda: (a[i, k] * b[0, k]).sum(k)) < plain
    # These keep a copy of each operand.
    assert peak_bytes(lambda: torch.sum(torch.mul(a[i, k], b[k, j]), k)) < plain + 2.5 * MATRIX
    assert peak_bytes(lambda: (a[i, k] * b[k, j] * a[0, k] * 2).sum(k)) < plain + 6 * MATRIX


def test_nor_is_it_built_for_the_gradient(rand):
    a, b = rand(SIZE, SIZE).requires_grad_(), rand(SIZE, SIZE).requires_grad_()
    i, j, k = dims()
    assert peak_bytes(lambda: (a[i, k] * b[k, j]).sum(k).sum((i, j)).backward()) < 12 * MATRIX


@each("summed", ["k", "i", "ik", "bk", "bijk", "0", "k1", "j01"])
@each("reduction", ["sum", "mean"])
def test_any_choice_of_dims_and_positions(summed, reduction, rand, close):
    x, y = rand(2, 3, 4, 1, 6).requires_grad_(), rand(5, 4, 2, 7, 6).requires_grad_()
    b, i, j, k = dims()
    named = dict(zip("bijk01", (b, i, j, k, 0, 1)))
    product = x[b, i, k] * y[j, k, b]
    got = getattr(product, reduction)([named[name] for name in summed])
    kept = [named[name] for name in "bijk" if name not in summed]
    got = got.order(*kept) if kept else got
    full = x[:, :, None] * y.permute(2, 0, 1, 3, 4)[:, None]
    want = getattr(full, reduction)(["bijk01".index(name) for name in summed])
    close(got, want)
    seed = rand(*want.shape)
    for mine, theirs in zip(*(torch.autograd.grad(t, (x, y), seed) for t in (got, want))):
        close(mine, theirs)
    close(product.order(b, i, j, k), full)


def test_longer_products(rand, close):
    a, b, c = rand(3, 4), rand(4, 5), rand(5, 6)
    i, j, k, m = dims()
    close((2 * (a[i, k] * b[k, j]) * c[j, m]).sum((k, j)).order(i, m), 2 * a @ b @ c)
    power = a[i, k] * b[k, j]
    for _ in range(9):
        power = power * b[k, j]
    close(power.sum(k).order(i, j), a @ b**10)


@each("left", [torch.bool, torch.int8, torch.int64, torch.bfloat16, torch.complex64], ids=str)
@each("right", [torch.int8, torch.float32], ids=str)
def test_dtypes_are_those_of_the_full_product(left, right, close):
    a, b = (torch.arange(20).view(4, 5) % 7).to(left), (torch.arange(30).view(5, 6) % 13).to(right)
    i, j, k = dims()
    close((a[i, k] * b[k, j]).sum(k).order(i, j), (a[..., None] * b).sum(1))
    close((a[i, k] * b[k, j] * 0.5).sum(k).order(i, j), (a[..., None] * b * 0.5).sum(1))


def test_empty_dims_and_other_arguments(rand, close):
    i, j, k, none = dims()
    close((rand(3, 0)[i, none] * rand(0, 5)[none, j]).sum(none).order(i, j), rand(3, 5) * 0)
    a, b = rand(3, 4), rand(4, 5)
    close((a[i, k] * b[k, j]).sum(k, dtype=torch.float32).order(i, j), (a @ b).float())
    with pytest.raises(ValueError, match="does not contain none"):
        (a[i, k] * b[k, j]).sum(none)
    with pytest.raises(ValueError, match="more than once"):
        (a[i, k] * b[k, j]).sum((k, k))
    with pytest.raises(RuntimeError, match="must match"):
        a[i] * b[k]


def test_a_later_write_to_an_operand_changes_nothing(rand, close):
    a, b = rand(3, 4), rand(4, 5)
    want = a[..., None] * b
    i, j, k = dims()
    product = a[i, k] * b[k, j]

    def overwrite_and_give_k():
        a.zero_()
        b.numpy()[:] = 0
        return k

    close((a[i, k] * b[k, j]).sum(overwrite_and_give_k()).order(i, j), want.sum(1))
    close(product.sum(k).order(i, j), want.sum(1))
    close(product.order(i, k, j), want)


def test_a_write_to_the_product_is_summed(rand, close):
    a, b = rand(3, 4), rand(4, 5)
    i, j, k = dims()
    product = a[i, k] * b[k, j]
    product += 1
    close(product.sum(k).order(i, j), a @ b + 4)


def test_grad_mode_is_that_of_the_multiplication(rand, close):
    a, b = rand(3, 4).requires_grad_(), rand(4, 5)
    i, j, k = dims()
    left = a[i, k]
    tracked = left * b[k, j]
    with torch.no_grad():
        untracked = left * b[k, j]
        assert not (left * b[k, j]).sum(k).requires_grad
        assert not tracked.sum(k).requires_grad
        tracked.exp()
    assert tracked.requires_grad and not untracked.requires_grad
    assert not (untracked.sum(k).requires_grad or untracked.exp().requires_grad)
    tracked.order(i, j, k).sum().backward()
    close(a.grad, b.sum(1).expand(3, 4))


def test_first_use_inside_a_transform_leaves_no_wrapper_behind(rand, close):
    a, b = rand(3, 4), rand(4, 5)
    i, j, k = dims()
    product = a[i, k] * b[k, j]
    gradient = torch.func.grad(lambda s: (product + s).sum((i, j, k)))(rand())
    assert gradient.item() == 60
    close(product.order(i, k, j), a[..., None] * b)
