"""Peak memory of attention over 16,384 tokens, forward and backward. Exits 1 if it is too much.

Each case runs in a process of its own. The figure is how far its peak resident memory rises, from
before the inputs exist, over the size of the queries, keys and values and their gradients.
"""

import argparse
import resource
import subprocess
import sys

import rushlight as torch
from rushlight.nn.functional import scaled_dot_product_attention

LIMIT = 3.0
CASES = {
    "plain": {},
    "causal": {"is_causal": True},
    "causal, dropout": {"is_causal": True, "dropout_p": 0.1},
}


def peak_bytes() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (
        1 if sys.platform == "darwin" else 1024
    )


def step(case: str, heads: int, tokens: int, features: int) -> int:
    """Run both passes, and return the bytes of the inputs and their gradients."""
    inputs = [torch.randn(1, heads, tokens, features, requires_grad=True) for _ in range(3)]
    out = scaled_dot_product_attention(*inputs, **CASES[case])
    out.backward(torch.ones_like(out))
    return sum(t.nbytes + t.grad.nbytes for t in inputs)


def measure(case: str, heads: int, tokens: int, features: int) -> bool:
    step(case, 1, 256, features)  # loads the compiler
    before = peak_bytes()
    needed = step(case, heads, tokens, features)
    used = peak_bytes() - before
    print(f"{case}: {used / 2**20:.0f} MiB, {used / needed:.2f} times its {needed / 2**20:.0f} MiB")
    return used <= LIMIT * needed


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--case", choices=CASES)
    parser.add_argument("--heads", type=int, default=1)
    parser.add_argument("--tokens", type=int, default=16_384)
    parser.add_argument("--features", type=int, default=64)
    options = parser.parse_args()
    if options.case:
        return 0 if measure(**vars(options)) else 1
    runs = [subprocess.run([sys.executable, *sys.argv, "--case", case]) for case in CASES]
    return int(any(run.returncode for run in runs))


if __name__ == "__main__":
    sys.exit(main())
