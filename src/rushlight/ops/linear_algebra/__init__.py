"""Factorizations, solvers, and the products beyond matmul."""
