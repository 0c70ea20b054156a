"""Kernels over the positions of sequences, images and volumes."""
