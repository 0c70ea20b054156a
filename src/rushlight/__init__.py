"""rushlight runs PyTorch programs on the CPU."""
