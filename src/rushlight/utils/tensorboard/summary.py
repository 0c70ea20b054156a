"""Numbers, text and tables as TensorBoard's `Summary` messages."""

from __future__ import annotations

from typing import Any

import numpy as np
from tensorboard.compat.proto.summary_pb2 import HistogramProto, Summary, SummaryMetadata
from tensorboard.plugins.custom_scalar import layout_pb2
from tensorboard.plugins.hparams import api_pb2, plugin_data_pb2
from tensorboard.plugins.pr_curve.plugin_data_pb2 import PrCurvePluginData
from tensorboard.util.tensor_util import make_tensor_proto

from ...core.tensor import Tensor

__all__ = [
    "custom_scalars", "histogram", "histogram_raw", "hparams", "pr_curve", "pr_curve_raw", "scalar",
    "tensor_proto", "text",
]  # fmt: skip


def as_array(value: Any) -> Any:
    """A tensor, array or number as an array of one of NumPy's own types."""
    if isinstance(value, Tensor):
        value = value.detach().cpu()
        is_exotic = value.is_floating_point() and value.element_size() < 4
        return (value.float() if is_exotic else value).numpy(force=True)
    array = np.asarray(value)
    if array.dtype.kind not in "biufc":
        raise NotImplementedError(f"expected a tensor, array or number, not {type(value).__name__}")
    return array


def _for_plugin(tag: str, plugin: str, value: Any = None, content: Any = None) -> Any:
    data = SummaryMetadata.PluginData(
        plugin_name=plugin, content=b"" if content is None else content.SerializeToString()
    )
    tensor = None if value is None else make_tensor_proto(value)
    metadata = SummaryMetadata(plugin_data=data)
    return Summary(value=[Summary.Value(tag=tag, metadata=metadata, tensor=tensor)])


def scalar(
    name: str,
    tensor: Any,
    collections: Any = None,
    new_style: bool = False,
    double_precision: bool = False,
) -> Any:
    array = as_array(tensor)
    if array.size != 1:
        raise AssertionError(f"the scalar {name!r} should have one element, not {array.size}")
    number = float(array.item())
    if new_style:
        return _for_plugin(name, "scalars", np.array(number, "f8" if double_precision else "f4"))
    return Summary(value=[Summary.Value(tag=name, simple_value=number)])


def tensor_proto(tag: str, tensor: Any) -> Any:
    return _for_plugin(tag, "tensor", as_array(tensor))


def text(tag: str, text: str) -> Any:
    return _for_plugin(f"{tag}/text_summary", "text", [text.encode()])


def histogram_raw(
    name: str,
    min: float,
    max: float,
    num: float,
    sum: float,
    sum_squares: float,
    bucket_limits: Any,
    bucket_counts: Any,
) -> Any:
    if len(bucket_limits) != len(bucket_counts):
        raise ValueError("len(bucket_limits) != len(bucket_counts): give each bucket's upper limit")
    counted = HistogramProto(
        min=min, max=max, num=num, sum=sum, sum_squares=sum_squares,
        bucket_limit=bucket_limits, bucket=bucket_counts,
    )  # fmt: skip
    return Summary(value=[Summary.Value(tag=name, histo=counted)])


def histogram(name: str, values: Any, bins: Any, max_bins: int | None = None) -> Any:
    values = as_array(values).astype(np.float64).ravel()
    counts, edges = np.histogram(values, bins) if values.size else (np.zeros(0), np.zeros(1))
    if max_bins is not None and len(counts) > max_bins:
        starts = np.arange(0, len(counts), len(counts) // max_bins)
        counts, edges = np.add.reduceat(counts, starts), np.append(edges[starts], edges[-1])
    used = np.flatnonzero(counts)
    if not used.size:
        raise ValueError(f"The histogram {name!r} is empty: no value is finite and within the bins")
    # A bucket is known by its upper limit, so an empty one in front gives the first a lower limit.
    first, end = used[0], used[-1] + 1
    return histogram_raw(
        name, values.min(), values.max(), values.size, values.sum(), values @ values,
        edges[first : end + 1].tolist(), [0, *counts[first:end].tolist()],
    )  # fmt: skip


def pr_curve_raw(
    tag: str,
    tp: Any,
    fp: Any,
    tn: Any,
    fn: Any,
    precision: Any,
    recall: Any,
    num_thresholds: int = 127,
    weights: Any = None,
) -> Any:
    rows = np.stack([as_array(row) for row in (tp, fp, tn, fn, precision, recall)])
    content = PrCurvePluginData(num_thresholds=min(num_thresholds, 127))
    return _for_plugin(tag, "pr_curves", rows.astype(np.float32), content)


def pr_curve(
    tag: str, labels: Any, predictions: Any, num_thresholds: int = 127, weights: Any = None
) -> Any:
    count = min(num_thresholds, 127)
    truth = as_array(labels).astype(np.float64)
    weight = 1.0 if weights is None else as_array(weights)
    highest_passed = np.floor(as_array(predictions) * (count - 1))

    def passing(mass: Any) -> Any:
        at = np.histogram(highest_passed, count, (0, count - 1), weights=mass * weight)[0]
        return at[::-1].cumsum()[::-1]

    tp, fp = passing(truth), passing(1 - truth)
    precision, recall = tp / np.maximum(tp + fp, 1e-7), tp / max(tp[0], 1e-7)
    return pr_curve_raw(tag, tp, fp, fp[0] - fp, tp[0] - tp, precision, recall, count)


def custom_scalars(layout: dict[str, dict[str, Any]]) -> Any:
    page = layout_pb2.Layout()
    for category, charts in layout.items():
        section = page.category.add(title=category)
        for title, (kind, tags) in charts.items():
            chart = section.chart.add(title=title)
            if kind == "Margin":
                value, lower, upper = tags
                chart.margin.series.add(value=value, lower=lower, upper=upper)
            else:
                chart.multiline.tag.extend(tags)
    return _for_plugin("custom_scalars__config__", "custom_scalars", page.SerializeToString())


def hparams(
    hparam_dict: dict[str, Any],
    metric_dict: dict[str, Any],
    hparam_domain_discrete: dict[str, list[Any]] | None = None,
) -> tuple[Any, Any, Any]:
    """Three summaries: the experiment, the start of one run of it, and that run's end."""
    if not (isinstance(hparam_dict, dict) and isinstance(metric_dict, dict)):
        raise TypeError("hparam_dict and metric_dict should be dictionaries")
    experiment, start = api_pb2.Experiment(), plugin_data_pb2.SessionStartInfo()
    for name, value in hparam_dict.items():
        if isinstance(value, Tensor | np.generic):
            value = value.item()
        if value is None:
            continue
        if isinstance(value, bool):
            kind, field = api_pb2.DATA_TYPE_BOOL, "bool_value"
        elif isinstance(value, int | float):
            kind, field = api_pb2.DATA_TYPE_FLOAT64, "number_value"
        elif isinstance(value, str):
            kind, field = api_pb2.DATA_TYPE_STRING, "string_value"
        else:
            raise ValueError(f"{name!r}: value should be one of int, float, str, bool, or Tensor")
        setattr(start.hparams[name], field, value)
        info = experiment.hparam_infos.add(name=name, type=kind)
        if choices := (hparam_domain_discrete or {}).get(name):
            info.domain_discrete.extend(choices)
    for name in metric_dict:
        experiment.metric_infos.add(name=api_pb2.MetricName(tag=name))

    def part(name: str, message: Any) -> Any:
        content = plugin_data_pb2.HParamsPluginData(**{name: message})
        return _for_plugin(f"_hparams_/{name}", "hparams", content=content)

    end = plugin_data_pb2.SessionEndInfo(status=api_pb2.STATUS_SUCCESS)
    return (
        part("experiment", experiment), part("session_start_info", start),
        part("session_end_info", end),
    )  # fmt: skip
