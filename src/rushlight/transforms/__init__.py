"""Function transforms, fake tensors and tracing."""
