"""Factorizations, solvers, and the products beyond matmul."""

from . import contraction, covariance, distances, products, results, twins  # noqa: F401
