"""Top-level names that libraries touch as they are imported. Each refuses when used."""

from ._refusals import refuse

refuse(
    globals(),
    "access to a checkpoint's raw records",
    "PyTorchFileReader PyTorchFileWriter",
    "Use torch.load(path, mmap=True), or the zipfile module.",
)
