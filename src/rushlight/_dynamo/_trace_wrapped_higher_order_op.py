"""A name that libraries import in order to index tensors under `vmap`."""


class TransformGetItemToIndex:
    """In PyTorch, lets a batched scalar serve as an index in a `with` block. Here it always can."""

    def __enter__(self) -> "TransformGetItemToIndex":
        return self

    def __exit__(self, *error: object) -> None:
        pass
