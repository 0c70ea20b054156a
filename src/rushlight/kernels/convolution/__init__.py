"""Convolution and its gradients. `paths` chooses among the kernels. See docs/convolution.md."""
