"""The rarer ops that build, rearrange, index, search and summarize tensors."""
