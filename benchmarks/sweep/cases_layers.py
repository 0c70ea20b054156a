"""Nonlinearities, dropout, losses, look-ups and attention. "-back" adds the gradient."""

from collections.abc import Callable
from typing import Any

from inputs import noise, positions, positive


def case(name: str, make: Callable[[Any], tuple[Any, ...]], back: int | None = None) -> Any:
    """`back` is the place of the argument to differentiate by."""

    def build(m: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        function, args = getattr(m.nn.functional, name), make(m)
        if back is None:
            return function, args
        leaf = args[back].requires_grad_()
        seed = function(*args).detach().clone()
        return lambda: m.autograd.grad(function(*args), leaf, seed), ()

    return build


def layer(make: Callable[[Any], Any], *shape: int) -> Any:
    """A training step's forward and backward passes."""

    def build(m: Any) -> tuple[Callable[..., Any], tuple[Any, ...]]:
        module, x = make(m.nn), noise(m, *shape)
        return lambda: module(x)[0].sum().backward(), ()

    return build


def one(m: Any) -> tuple[Any, ...]:
    return (noise(m),)


def two(m: Any) -> tuple[Any, ...]:
    return noise(m), noise(m, seed=1)


def classes(m: Any) -> tuple[Any, ...]:
    return noise(m), positions(m, 1024, 1024)


def logits(m: Any) -> tuple[Any, ...]:
    return noise(m), noise(m, seed=1).sigmoid()


def table(m: Any) -> tuple[Any, ...]:
    return positions(m, 8192, 256, 32), noise(m, 8192, 128)


def speech(m: Any) -> tuple[Any, ...]:
    labels = positions(m, 63, 32, 40) + 1
    return noise(m, 512, 32, 64).log_softmax(2), labels, [512] * 32, [40] * 32


def heads(m: Any) -> tuple[Any, ...]:
    return tuple(noise(m, 8, 8, 256, 64, seed=seed) for seed in range(3))


UNARY = "relu gelu silu leaky_relu elu hardswish relu6 mish softplus logsigmoid glu dropout"
CASES = {
    **{name: case(name, one) for name in UNARY.split()},
    "gelu-back": case("gelu", one, 0),
    "softmax": case("softmax", lambda m: (noise(m), -1)),
    "softmax-first": case("softmax", lambda m: (noise(m), 0)),
    "log_softmax": case("log_softmax", lambda m: (noise(m), -1)),
    "prelu-back": case("prelu", lambda m: (noise(m), positive(m, 1024)), 0),
    "cross_entropy-back": case("cross_entropy", classes, 0),
    "mse_loss": case("mse_loss", two),
    "mse_loss-back": case("mse_loss", two, 0),
    "l1_loss": case("l1_loss", two),
    "smooth_l1_loss-back": case("smooth_l1_loss", two, 0),
    "bce_with_logits-back": case("binary_cross_entropy_with_logits", logits, 0),
    "bce-back": case("binary_cross_entropy", lambda m: (noise(m).sigmoid(), logits(m)[1]), 0),
    "kl_div": case("kl_div", lambda m: (*logits(m), None, None, "batchmean")),
    "cosine_similarity": case("cosine_similarity", two),
    "embedding": case("embedding", table),
    "embedding-back": case("embedding", table, 1),
    "embedding_bag": case("embedding_bag", table),
    "ctc_loss-back": case("ctc_loss", speech, 0),
    "attention": case("scaled_dot_product_attention", heads),
    "attention-causal": case(
        "scaled_dot_product_attention", lambda m: (*heads(m), None, 0.0, True)
    ),
    "lstm-back": layer(lambda nn: nn.LSTM(128, 256), 64, 32, 128),
    "encoder_layer-back": layer(lambda nn: nn.TransformerEncoderLayer(256, 4, 1024), 128, 16, 256),
}
