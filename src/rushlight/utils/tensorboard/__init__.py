"""Logs for TensorBoard. It needs the `tensorboard` package. See docs/tools.md."""

try:
    from tensorboard.summary.writer.record_writer import RecordWriter
except ModuleNotFoundError as error:
    if (error.name or "").partition(".")[0] != "tensorboard":
        raise
    raise ModuleNotFoundError(
        "torch.utils.tensorboard needs the tensorboard package: pip install tensorboard",
        name="tensorboard",
    ) from None

from .writer import FileWriter, SummaryWriter

__all__ = ["FileWriter", "RecordWriter", "SummaryWriter"]
