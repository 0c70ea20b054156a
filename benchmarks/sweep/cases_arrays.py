"""Indexing, sorting, scans, reductions and copies."""

from inputs import noise, positions

FLAT = 1 << 20


def embedding_gradient(m):
    table, rows = m.zeros(4096, 256), positions(m, 4096, 4096)
    return table.index_add_, (0, rows, noise(m, 4096, 256))


def accumulate(m):
    indices = positions(m, 1024, FLAT), positions(m, 1024, FLAT, seed=1)
    return noise(m).index_put_, (indices, noise(m, FLAT), True)


CASES = {
    "transposed_copy": lambda m: (noise(m).t().contiguous, ()),
    "channels_last": lambda m: (noise(m, 16, 64, 32, 32).permute(0, 2, 3, 1).contiguous, ()),
    "cat": lambda m: (m.cat, ([noise(m, 1024, 512), noise(m, 1024, 512)], 1)),
    "stack": lambda m: (m.stack, ([noise(m, 128, 128) for _ in range(64)],)),
    "flip": lambda m: (m.flip, (noise(m), (1,))),
    "tril": lambda m: (m.tril, (noise(m),)),
    "arange": lambda m: (m.arange, (FLAT,)),
    "repeat_interleave": lambda m: (m.repeat_interleave, (noise(m, 1024, 256), 4, 1)),
    "index_select": lambda m: (m.index_select, (noise(m, 4096, 256), 0, positions(m, 4096, 4096))),
    "gather": lambda m: (m.gather, (noise(m), 1, positions(m, 1024))),
    "scatter_add": lambda m: (noise(m).scatter_add_, (1, positions(m, 1024), noise(m))),
    "index_add": embedding_gradient,
    "index_put_accumulate": accumulate,
    "masked_select": lambda m: (m.masked_select, (noise(m), noise(m, seed=1) > 0)),
    "nonzero": lambda m: (m.nonzero, (noise(m) > 0,)),
    "sort": lambda m: (m.sort, (noise(m),)),
    "topk": lambda m: (m.topk, (noise(m), 8)),
    "median": lambda m: (m.median, (noise(m), 1)),
    "unique": lambda m: (m.unique, (positions(m, 1000),)),
    "bucketize": lambda m: (m.bucketize, (noise(m), m.linspace(-3, 3, 256))),
    "bincount": lambda m: (m.bincount, (positions(m, 1000, FLAT),)),
    "cumsum": lambda m: (m.cumsum, (noise(m), 1)),
    "cumsum_columns": lambda m: (m.cumsum, (noise(m), 0)),
    "sum": lambda m: (m.sum, (noise(m),)),
    "sum_columns": lambda m: (m.sum, (noise(m), 0)),
    "sum_bools": lambda m: (m.sum, (noise(m) > 0,)),
    "mean_rows": lambda m: (m.mean, (noise(m), 1)),
    "var_rows": lambda m: (m.var, (noise(m), 1)),
    "max": lambda m: (m.max, (noise(m),)),
    "amax_rows": lambda m: (m.amax, (noise(m), 1)),
    "amax_columns": lambda m: (m.amax, (noise(m), 0)),
    "argmax_rows": lambda m: (m.argmax, (noise(m), 1)),
    "argmax_columns": lambda m: (m.argmax, (noise(m), 0)),
}
