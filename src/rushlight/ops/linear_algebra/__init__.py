"""Factorizations, solvers, and the products beyond matmul."""

from . import contraction, covariance, cross, distances, products, results, twins  # noqa: F401
