"""Dtypes, storage, `Tensor`, the op table, dispatch and the autograd engine."""
