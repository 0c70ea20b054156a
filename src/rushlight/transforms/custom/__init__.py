"""Custom `autograd.Function`s, under ordinary autograd and under each transform."""
