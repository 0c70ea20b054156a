"""These tests import the real PyTorch, as their oracle, beside rushlight: `make parity`."""

import torch

assert torch.__name__ == "torch", (
    f"the oracle must be the real PyTorch, but `torch` is {torch.__name__}: "
    "run the parity tests without `rushlight run`"
)
assert torch.__version__.startswith("2.13."), (
    f"the oracle must be PyTorch 2.13, not {torch.__version__}"
)
