"""PyTorch's native readers and writers of checkpoint records, which libraries name."""

from ._refusals import refuse

refuse(
    globals(),
    "access to a checkpoint's raw records",
    "PyTorchFileReader PyTorchFileWriter",
    "Use torch.load(path, mmap=True), or the zipfile module.",
)
