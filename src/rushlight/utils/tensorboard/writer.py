"""Writes event files."""

from __future__ import annotations

import atexit
import os
import socket
import time
from pathlib import Path
from typing import Any, NoReturn, Self

import numpy as np
from tensorboard.compat.proto.event_pb2 import Event, SessionLog
from tensorboard.summary.writer.event_file_writer import EventFileWriter

from . import _media, _structure, summary

__all__ = ["FileWriter", "SummaryWriter"]

Step = int | None
Time = float | None


class FileWriter:
    """One file of events, which a thread of tensorboard's writes."""

    def __init__(
        self, log_dir: Any, max_queue: int = 10, flush_secs: float = 120, filename_suffix: str = ""
    ) -> None:
        self.event_writer = EventFileWriter(str(log_dir), max_queue, flush_secs, filename_suffix)
        atexit.register(self.close)  # that thread would be stopped with events still waiting
        self._process = os.getpid()

    def get_logdir(self) -> str:
        return str(self.event_writer.get_logdir())

    def add_event(self, event: Any, step: Step = None, walltime: Time = None) -> None:
        event.wall_time = time.time() if walltime is None else walltime
        if step is not None:
            event.step = int(step)
        self.event_writer.add_event(event)

    def add_summary(self, summary: Any, global_step: Step = None, walltime: Time = None) -> None:
        self.add_event(Event(summary=summary), global_step, walltime)

    def flush(self) -> None:
        self.event_writer.flush()

    def close(self) -> None:
        atexit.unregister(self.close)
        if self._process == os.getpid():  # a forked child has no thread to wait for
            self.event_writer.close()


class SummaryWriter:
    """Logs values under tags, for `tensorboard --logdir`. It may be used again after `close`."""

    def __init__(
        self,
        log_dir: Any = None,
        comment: str = "",
        purge_step: Step = None,
        max_queue: int = 10,
        flush_secs: float = 120,
        filename_suffix: str = "",
    ) -> None:
        run = f"{time.strftime('%b%d_%H-%M-%S')}_{socket.gethostname()}{comment}"
        self.log_dir = log_dir or os.path.join("runs", run)
        self.max_queue, self.flush_secs = max_queue, flush_secs
        self.filename_suffix = filename_suffix
        self._files: dict[str, FileWriter] = {}
        edges = 1e-12 * 1.1 ** np.arange(774)  # each a tenth more than the last, up to 1e20
        self.default_bins = [*-edges[::-1], 0, *edges]
        file = self._get_file_writer()
        if purge_step is not None:
            file.add_event(Event(file_version="brain.Event:2"), purge_step)
            file.add_event(Event(session_log=SessionLog(status=SessionLog.START)), purge_step)

    def _get_file_writer(self, run: str = "") -> FileWriter:
        if run not in self._files:
            folder = f"{self.log_dir}/{run}" if run else self.log_dir
            self._files[run] = FileWriter(
                folder, self.max_queue, self.flush_secs, self.filename_suffix
            )
        return self._files[run]

    @property
    def file_writer(self) -> FileWriter | None:
        return self._files.get("")

    def _add(self, message: Any, step: Step = None, walltime: Time = None) -> None:
        self._get_file_writer().add_summary(message, step, walltime)

    def get_logdir(self) -> Any:
        return self.log_dir

    def add_scalar(
        self, tag: str, scalar_value: Any, global_step: Step = None, walltime: Time = None,
        new_style: bool = False, double_precision: bool = False,
    ) -> None:  # fmt: skip
        message = summary.scalar(tag, scalar_value, None, new_style, double_precision)
        self._add(message, global_step, walltime)

    def add_scalars(
        self, main_tag: str, tag_scalar_dict: dict[str, Any], global_step: Step = None,
        walltime: Time = None,
    ) -> None:  # fmt: skip
        """Several curves in one chart. Each is a run of its own."""
        messages = {tag: summary.scalar(main_tag, value) for tag, value in tag_scalar_dict.items()}
        for tag, message in messages.items():
            file = self._get_file_writer(f"{main_tag.replace('/', '_')}_{tag}")
            file.add_summary(message, global_step, walltime)

    def add_hparams(
        self, hparam_dict: dict[str, Any], metric_dict: dict[str, Any],
        hparam_domain_discrete: Any = None, run_name: str | None = None, global_step: Step = None,
    ) -> None:  # fmt: skip
        """A run of its own, with its settings and its results."""
        messages = [*summary.hparams(hparam_dict, metric_dict, hparam_domain_discrete)]
        messages += [summary.scalar(name, value) for name, value in metric_dict.items()]
        with SummaryWriter(os.path.join(self.log_dir, run_name or str(time.time()))) as run:
            for message in messages:
                run._add(message, global_step)

    def add_tensor(
        self, tag: str, tensor: Any, global_step: Step = None, walltime: Time = None
    ) -> None:
        self._add(summary.tensor_proto(tag, tensor), global_step, walltime)

    def add_text(
        self, tag: str, text_string: str, global_step: Step = None, walltime: Time = None
    ) -> None:
        self._add(summary.text(tag, text_string), global_step, walltime)

    def add_histogram(
        self, tag: str, values: Any, global_step: Step = None, bins: Any = "tensorflow",
        walltime: Time = None, max_bins: int | None = None,
    ) -> None:  # fmt: skip
        if isinstance(bins, str) and bins == "tensorflow":
            bins = self.default_bins
        self._add(summary.histogram(tag, values, bins, max_bins), global_step, walltime)

    def add_histogram_raw(
        self, tag: str, min: float, max: float, num: float, sum: float, sum_squares: float,
        bucket_limits: Any, bucket_counts: Any, global_step: Step = None, walltime: Time = None,
    ) -> None:  # fmt: skip
        totals = min, max, num, sum, sum_squares
        message = summary.histogram_raw(tag, *totals, bucket_limits, bucket_counts)
        self._add(message, global_step, walltime)

    def add_image(
        self, tag: str, img_tensor: Any, global_step: Step = None, walltime: Time = None,
        dataformats: str = "CHW",
    ) -> None:  # fmt: skip
        """Bytes, or floats from 0 to 1."""
        drawn = _media.picture(_media.pixels(img_tensor, dataformats))
        self._add(_media.image(tag, drawn), global_step, walltime)

    def add_images(
        self, tag: str, img_tensor: Any, global_step: Step = None, walltime: Time = None,
        dataformats: str = "NCHW",
    ) -> None:  # fmt: skip
        self.add_image(tag, img_tensor, global_step, walltime, dataformats)

    def add_image_with_boxes(
        self, tag: str, img_tensor: Any, box_tensor: Any, global_step: Step = None,
        walltime: Time = None, rescale: float = 1, dataformats: str = "CHW", labels: Any = None,
    ) -> None:  # fmt: skip
        """Each box is a row of left, top, right and bottom."""
        labels = [labels] if isinstance(labels, str) else labels
        if labels is not None and len(labels) != len(box_tensor):
            raise ValueError(f"there are {len(box_tensor)} boxes, but {len(labels)} labels")
        drawn = _media.picture(_media.pixels(img_tensor, dataformats))
        drawn = _media.with_boxes(drawn, box_tensor, labels, rescale)
        self._add(_media.image(tag, drawn), global_step, walltime)

    def add_figure(
        self, tag: str, figure: Any, global_step: Step = None, close: bool = True,
        walltime: Time = None,
    ) -> None:  # fmt: skip
        """A matplotlib figure, or a list of them."""
        figures = figure if isinstance(figure, list) else [figure]
        batch = np.stack([_media.figure_pixels(one, close) for one in figures])
        self.add_image(tag, batch, global_step, walltime, "NHWC")

    def add_video(
        self, tag: str, vid_tensor: Any, global_step: Step = None, fps: float = 4,
        walltime: Time = None,
    ) -> None:  # fmt: skip
        """Clips of the shape (N, T, C, H, W), side by side."""
        self._add(_media.video(tag, vid_tensor, fps), global_step, walltime)

    def add_audio(
        self, tag: str, snd_tensor: Any, global_step: Step = None, sample_rate: int = 44100,
        walltime: Time = None,
    ) -> None:  # fmt: skip
        """Samples from -1 to 1."""
        self._add(_media.audio(tag, snd_tensor, sample_rate), global_step, walltime)

    def add_graph(
        self, model: Any, input_to_model: Any = None, verbose: bool = False,
        use_strict_trace: bool = True,
    ) -> None:  # fmt: skip
        """The ops of one run of `model`, grouped by module."""
        graph = _structure.graph(model, input_to_model)
        if verbose:
            print(graph)
        self._get_file_writer().add_event(Event(graph_def=graph.SerializeToString()))

    def add_embedding(
        self, mat: Any, metadata: Any = None, label_img: Any = None, global_step: Step = None,
        tag: str = "default", metadata_header: Any = None,
    ) -> None:  # fmt: skip
        """Points for the projector, with a label or a picture for each."""
        root, step = Path(self.log_dir), int(global_step or 0)
        _structure.embedding(root, tag, step, mat, metadata, metadata_header, label_img)

    def add_pr_curve(
        self, tag: str, labels: Any, predictions: Any, global_step: Step = None,
        num_thresholds: int = 127, weights: Any = None, walltime: Time = None,
    ) -> None:  # fmt: skip
        message = summary.pr_curve(tag, labels, predictions, num_thresholds, weights)
        self._add(message, global_step, walltime)

    def add_pr_curve_raw(
        self, tag: str, true_positive_counts: Any, false_positive_counts: Any,
        true_negative_counts: Any, false_negative_counts: Any, precision: Any, recall: Any,
        global_step: Step = None, num_thresholds: int = 127, weights: Any = None,
        walltime: Time = None,
    ) -> None:  # fmt: skip
        message = summary.pr_curve_raw(
            tag, true_positive_counts, false_positive_counts, true_negative_counts,
            false_negative_counts, precision, recall, num_thresholds,
        )  # fmt: skip
        self._add(message, global_step, walltime)

    def add_custom_scalars(self, layout: dict[str, dict[str, Any]]) -> None:
        """Charts, as `{category: {title: ["Multiline" or "Margin", tags]}}`."""
        self._add(summary.custom_scalars(layout))

    def add_custom_scalars_multilinechart(
        self, tags: Any, category: str = "default", title: str = "untitled"
    ) -> None:
        self.add_custom_scalars({category: {title: ["Multiline", tags]}})

    def add_custom_scalars_marginchart(
        self, tags: Any, category: str = "default", title: str = "untitled"
    ) -> None:
        self.add_custom_scalars({category: {title: ["Margin", tags]}})

    def add_mesh(self, *args: Any, **kwargs: Any) -> NoReturn:
        raise NotImplementedError("SummaryWriter.add_mesh: rushlight cannot log meshes")

    def add_onnx_graph(self, prototxt: Any) -> NoReturn:
        raise NotImplementedError("SummaryWriter.add_onnx_graph: rushlight has no ONNX support")

    def flush(self) -> None:
        for file in self._files.values():
            file.flush()

    def close(self) -> None:
        while self._files:
            self._files.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()
