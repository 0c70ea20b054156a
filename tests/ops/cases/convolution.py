from op_table import Case

REAL = ("float32", "float64")
EXACT = (*REAL, "int64", "complex128")


def conv(name, shapes, *, dims=2, **options):
    def call(m, *tensors):
        return getattr(m, f"conv{dims}d")(*tensors, **options)

    return Case(f"conv{dims}d-{name}", call, shapes, dtypes=EXACT)


def conv_gradients(m, grad, x, weight, mask=(True, True, True)):
    settings = [2, 1], [1, 0], [1, 1], False, [0, 0], 2
    results = m.ops.aten.convolution_backward(grad, x, weight, [4], *settings, list(mask))
    return [result for result, wanted in zip(results, mask) if wanted]


def channels_last(m, x):
    return x.permute(0, 3, 1, 2)


def pool(name, shapes, *args, label="", **options):
    def call(m, x):
        return getattr(m.nn.functional, name)(x, *args, **options)

    return Case(f"{name}{label}", call, shapes, dtypes=(*REAL, "bfloat16"))


def pool_gradient(name, *args):
    def call(m, grad, x):
        extra = m.ops.aten.max_pool2d_with_indices(x, *args)[1:] if "max" in name else ()
        return getattr(m.ops.aten, name)(grad, x, *args, *extra)

    return Case(name, call, [[(2, 2, 2, 2), (2, 2, 3, 4)], [(2, 2, 2), (2, 3, 4)]], dtypes=REAL)


GRADIENTS = [[(2, 4, 2, 2), (2, 2, 3, 3), (4, 1, 3, 2)]]

CASES = [
    conv("plain", [[(2, 2, 4, 3), (3, 2, 2, 2), (3,)], [(2, 3, 3), (1, 2, 1, 1)]]),
    conv("empty", [[(0, 2, 3, 3), (2, 2, 2, 2), (2,)]]),
    conv("spaced", [[(1, 2, 5, 4), (2, 2, 2, 2)]], stride=(2, 1), padding=(1, 2), dilation=2),
    conv("groups", [[(2, 4, 3, 3), (2, 2, 2, 2), (2,)], [(1, 2, 3, 3), (4, 1, 2, 2)]], groups=2),
    conv("same", [[(1, 2, 3, 4), (2, 2, 3, 1), (2,)]], padding="same"),
    conv("strided", [[(2, 2, 7), (3, 2, 3), (3,)]], dims=1, stride=2, padding=1),
    conv("valid", [[(1, 2, 3, 2, 3), (2, 2, 2, 1, 2), (2,)]], dims=3, padding="valid"),
    Case(
        "conv2d-channels_last",
        lambda m, x, w: m.conv2d(channels_last(m, x.contiguous()), w, padding=1),
        [[(2, 3, 3, 2), (3, 2, 2, 2)]],
        dtypes=REAL,
    ),
    Case("convolution_backward", conv_gradients, GRADIENTS, dtypes=REAL),
    Case(
        "convolution_backward-input",
        lambda m, *tensors: conv_gradients(m, *tensors, (True, False, False)),
        GRADIENTS,
        dtypes=REAL,
    ),
    pool("max_pool2d", [(2, 2, 4, 5), (2, 4, 4), (0, 1, 2, 2)], 2),
    pool("max_pool2d", [(1, 2, 6, 5)], (3, 2), 2, 1, (1, 2), True, True, label="-options"),
    pool("max_pool1d", [(2, 2, 7), (2, 5)], 3, 2, 1, return_indices=True),
    pool("avg_pool2d", [(2, 2, 4, 5), (2, 4, 4), (0, 1, 2, 2)], 2),
    pool("avg_pool2d", [(1, 2, 6, 5)], 3, 2, 1, True, label="-padded"),
    pool("avg_pool2d", [(1, 2, 6, 5)], 3, 2, 1, True, False, label="-unpadded"),
    pool("avg_pool2d", [(1, 2, 4, 5)], 2, 3, divisor_override=3, label="-divisor"),
    pool("avg_pool1d", [(2, 2, 7), (2, 5)], 3, 2, 1),
    pool("adaptive_avg_pool2d", [(2, 2, 5, 4), (1, 2, 2)], (3, None)),
    pool("adaptive_avg_pool2d", [(2, 2, 3, 4)], 1, label="-global"),
    pool("adaptive_avg_pool1d", [(2, 2, 7), (2, 2)], 5),
    pool_gradient("max_pool2d_with_indices_backward", [2, 2], [1, 2], [0, 0], [1, 1], False),
    pool_gradient("avg_pool2d_backward", [2, 2], [1, 2], [0, 0], False, True, None),
    pool_gradient("_adaptive_avg_pool2d_backward"),
    Case("pad", lambda m, x: m.nn.functional.pad(x, (1, 2, -1, 1), value=1), [(2, 3, 2), (1, 0)]),
    Case(
        "linear",
        lambda m, *tensors: m.nn.functional.linear(*tensors),
        [[(2, 3), (4, 3), (4,)], [(3,), (4, 3), (4,)], [(2, 2, 3), (4, 3), (4,)], [(2, 3), (3,)]],
        dtypes=EXACT,
    ),
    Case(
        "embedding",
        lambda m, w: m.nn.functional.embedding(m.tensor([[0, 2], [2, 1]]), w),
        [(4, 3)],
    ),
]
