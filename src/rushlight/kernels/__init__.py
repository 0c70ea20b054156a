"""CPU kernels. They see NumPy arrays, never tensors, and trust their callers to check sizes."""
