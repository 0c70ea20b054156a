"""CPU kernels. They see NumPy arrays, never tensors, and trust their callers to check sizes."""

import importlib
import os

# After each product, OpenBLAS's workers spin for about 100 ms, on the cores that our pool needs.
# It reads this limit (2**21 cycles) only as it loads, so child processes need not inherit it.
if "OPENBLAS_THREAD_TIMEOUT" not in os.environ:
    os.environ["OPENBLAS_THREAD_TIMEOUT"] = "21"
    try:
        importlib.import_module("numpy")
    finally:
        del os.environ["OPENBLAS_THREAD_TIMEOUT"]
