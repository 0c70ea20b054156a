"""The largest error of float32 normalization against float64, in rushlight and in PyTorch.

PYTHON_WITH_BOTH benchmarks/norm_accuracy.py
"""

from typing import Any

import numpy as np
import torch

import rushlight

assert torch.__name__ == "torch", "the peer must be the real PyTorch: run without `rushlight run`"

MEANS = (0, 1e3, 1e4, 1e5)
IMAGES, ROWS = (16, 32, 28, 28), (12544, 32)
CASES = [
    ("batch", "contiguous", IMAGES),
    ("batch", "channels-last", IMAGES),
    ("batch", "(N, C)", ROWS),
    ("group", "contiguous", IMAGES),
    ("group", "channels-last", IMAGES),
    ("layer", "contiguous", IMAGES),
]


def exact(kind: str, x: np.ndarray) -> np.ndarray:
    wide = x.astype(np.float64)
    units = wide if kind == "batch" else wide.reshape(len(x), 4 if kind == "group" else 1, -1)
    axes = (0, *range(2, x.ndim)) if kind == "batch" else 2
    centred = units - units.mean(axes, keepdims=True)
    return (centred / np.sqrt((centred**2).mean(axes, keepdims=True) + 1e-5)).reshape(x.shape)


def error(m: Any, kind: str, layout: str, x: np.ndarray) -> float:
    t, functional = m.tensor(x), m.nn.functional
    if layout == "channels-last":
        t = t.contiguous(memory_format=m.channels_last)
    if kind == "batch":
        out = functional.batch_norm(t, None, None, training=True)
    else:
        out = (
            functional.group_norm(t, 4)
            if kind == "group"
            else functional.layer_norm(t, t.shape[1:])
        )
    return float(np.abs(out.numpy() - exact(kind, x)).max())


if __name__ == "__main__":
    print(f"| Norm | Layout | {' | '.join(f'Mean {mean:g}' for mean in MEANS)} |")
    print("|---" * (2 + len(MEANS)) + "|")
    for kind, layout, shape in CASES:
        noise = np.random.default_rng(0).standard_normal(shape)
        inputs = [(noise + mean).astype(np.float32) for mean in MEANS]
        cells = [
            " / ".join(f"{error(m, kind, layout, x):.0e}" for m in (rushlight, torch))
            for x in inputs
        ]
        print(f"| {kind} | {layout} | {' | '.join(cells)} |")
