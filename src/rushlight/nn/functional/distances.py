"""Distances and similarities between rows, and the bilinear map."""

from ...ops.layers.distances import bilinear, cosine_similarity, pairwise_distance, pdist

__all__ = ["bilinear", "cosine_similarity", "pairwise_distance", "pdist"]
