"""The kernel language, with its code cache, thread pool and call bridge."""
