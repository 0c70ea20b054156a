"""Some of the workloads again, for ONNX Runtime and jitted JAX. They have no targets."""

import os
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from registry import case, normal, token_ids

Step = Callable[[], Any]


@case("pretrained/minilm-1x16", 0, batch=1, length=16)
@case("pretrained/minilm-32x64", 0, batch=32, length=64)
def embedding(batch: int, length: int) -> Step:
    import onnxruntime
    from huggingface_hub import hf_hub_download

    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = os.cpu_count()
    path = hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx")
    session, ids = onnxruntime.InferenceSession(path, options), token_ids(batch, length)
    feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": ids * 0}
    return lambda: session.run(None, feed)[0].mean(1)


@case("foreach/adamw-fused-small", 0, kind="AdamW", count=1000, size=256)
@case("foreach/adamw-fused-medium", 0, kind="AdamW", count=200, size=16384)
@case("foreach/adamw-fused-large", 0, kind="AdamW", count=48, size=589824)
@case("foreach/sgd-default-medium", 0, kind="SGD", count=200, size=16384)
@case("foreach/rmsprop-default-medium", 0, kind="RMSprop", count=200, size=16384)
def optimizer_step(kind: str, count: int, size: int) -> Step:
    import jax
    import optax

    rule = {
        "AdamW": optax.adamw(1e-3, weight_decay=1e-2),
        "SGD": optax.sgd(1e-3, momentum=0.9),
        "RMSprop": optax.rmsprop(1e-3, 0.99, eps_in_sqrt=False),
    }[kind]
    params, grad = [jax.numpy.zeros(size) for _ in range(count)], normal(size)
    grads = [jax.numpy.asarray(grad + index / count) for index in range(count)]
    state = rule.init(params)

    @partial(jax.jit, donate_argnums=(0, 1))
    def update(params: Any, state: Any, grads: Any) -> Any:
        changes, state = rule.update(grads, state, params)
        return optax.apply_updates(params, changes), state

    def step() -> Any:
        nonlocal params, state
        params, state = update(params, state, grads)
        return params[-1].block_until_ready()

    return step


@case("norm/batch-train", 0, kind="batch", shape=[32, 64, 56, 56])
@case("norm/batch-train-7x7", 0, kind="batch", shape=[32, 256, 7, 7])
@case("norm/instance-train", 0, kind="instance", shape=[32, 64, 56, 56])
@case("norm/group-train", 0, kind="group", shape=[32, 64, 56, 56])
@case("norm/layer-train", 0, kind="layer", shape=[4096, 768])
@case("norm/layer-eval", 0, kind="layer", shape=[256, 768], train=False)
@case("norm/rms-train", 0, kind="rms", shape=[4096, 768])
def norm(kind: str, shape: list[int], train: bool = True) -> Step:
    import jax
    import jax.numpy as jnp

    affine = (shape[-1],) if len(shape) == 2 else (shape[1], 1, 1)
    weight, bias = (jnp.asarray(0.5 + normal(*affine, seed=seed) / 10) for seed in (10, 11))
    x, grad = jnp.asarray(normal(*shape)), jnp.asarray(normal(*shape, seed=1))

    def layer(x: Any, weight: Any, bias: Any) -> Any:
        if kind == "rms":
            return x * jax.lax.rsqrt((x * x).mean(-1, keepdims=True) + 2**-23) * weight
        grouped = x.reshape(shape[0], 8, -1) if kind == "group" else x
        axes = {"batch": (0, 2, 3), "instance": (2, 3)}.get(kind, -1)
        return jax.nn.standardize(grouped, axes, epsilon=1e-5).reshape(shape) * weight + bias

    def both_passes(grad: Any, *inputs: Any) -> Any:
        out, backward = jax.vjp(layer, *inputs)
        return *backward(grad), out

    jitted = jax.jit(both_passes if train else lambda grad, *inputs: (layer(*inputs),))
    return lambda: jax.block_until_ready(jitted(grad, x, weight, bias))[0]
