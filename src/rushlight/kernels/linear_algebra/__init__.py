"""Factorizations and solvers, on arrays whose last two axes are matrices."""
