from op_table import Case

REAL = ("float32", "float64")
SEQUENCE, IMAGE, VOLUME = (2, 2, 4), (2, 2, 3, 4), (1, 2, 3, 2, 3)
SHAPES = {1: SEQUENCE, 2: IMAGE, 3: VOLUME}


def row(name, shapes, *args, label="", dtypes=REAL, **options):
    def call(m, *tensors):
        return getattr(m.nn.functional, name)(*tensors, *args, **options)

    return Case(f"{name}-{label}", call, shapes, dtypes=dtypes)


def resize(mode, dims, **options):
    label = "-".join([mode, str(dims), *options])
    size = (5, 2, 3)[:dims]
    return row("interpolate", [SHAPES[dims]], size, label=label, mode=mode, **options)


def pad(mode, dims):
    padding = (2, 1, 1, 0, -1, 2)[: 2 * dims]
    return row("pad", [SHAPES[dims]], padding, mode, label=f"{mode}-{dims}")


def fractional(dims):
    def call(m, x):
        samples = m.arange(len(x) * 2 * dims, dtype=x.dtype).view(-1, 2, dims) * 0.37 % 1
        pool = getattr(m.nn.functional, f"fractional_max_pool{dims}d")
        return pool(x, (1, 2, 2)[-dims:], 2, return_indices=True, _random_samples=samples)

    return Case(f"fractional_max_pool{dims}d", call, [(1, 2, *(3, 4, 4)[-dims:])], dtypes=REAL)


def unpool(dims):
    def call(m, x):
        pooled = getattr(m.nn.functional, f"max_pool{dims}d")(x, 2, return_indices=True)
        return getattr(m.nn.functional, f"max_unpool{dims}d")(*pooled, 2, output_size=x.shape)

    return Case(f"max_unpool{dims}d", call, [SHAPES[dims]], dtypes=REAL)


def sample(shapes, mode, padding, aligned):
    return row("grid_sample", [shapes], mode, padding, aligned, label=f"{mode}-{padding}")


CASES = [
    row(
        "conv_transpose2d",
        [[(2, 4, 2, 3), (4, 1, 2, 2), (2,)]],
        stride=(2, 1),
        padding=(0, 1),
        output_padding=(1, 0),
        groups=2,
        dilation=(1, 2),
        dtypes=(*REAL, "complex128"),
    ),
    row("max_pool3d", [VOLUME], 2, 1, (0, 1, 0), return_indices=True),
    row("avg_pool3d", [VOLUME], 2, (1, 2, 2), 1, count_include_pad=False),
    row("adaptive_avg_pool3d", [VOLUME], (2, None, 2)),
    row("adaptive_max_pool2d", [IMAGE], (2, 3), True),
    row("adaptive_max_pool3d", [VOLUME], 2, True),
    *(build(dims) for build in (fractional, unpool) for dims in (2, 3)),
    *(pad(mode, dims) for mode in ("reflect", "replicate", "circular") for dims in (1, 2, 3)),
    *(resize(mode, dims) for mode in ("nearest", "nearest-exact") for dims in (1, 2, 3)),
    resize("linear", 1),
    resize("bilinear", 2, align_corners=True),
    resize("bicubic", 2),
    resize("trilinear", 3),
    *(resize(mode, 2, antialias=True) for mode in ("bilinear", "bicubic", "lanczos")),
    sample([(2, 2, 3, 4), (2, 1, 3, 2)], "bilinear", "reflection", False),
    sample([(1, 1, 3, 4), (1, 1, 2, 2)], "bicubic", "zeros", True),
    sample([(1, 2, 2, 3, 2), (1, 1, 2, 1, 3)], "bilinear", "border", True),
    row("affine_grid", [(2, 2, 3)], (2, 1, 2, 3), False),
    row("unfold", [IMAGE], 2, padding=(1, 0), stride=(1, 2)),
    row("fold", [(2, 4, 4)], (3, 3), 2),
    row("pixel_shuffle", [(1, 4, 2, 3)], 2),
    row("pixel_unshuffle", [(1, 2, 2, 4)], 2),
    row("channel_shuffle", [(2, 6, 2)], 2),
]
