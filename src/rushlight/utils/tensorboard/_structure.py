"""A model's graph, and embeddings for the projector."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any
from urllib.parse import quote

import numpy as np
from google.protobuf import text_format
from tensorboard.compat.proto.graph_pb2 import GraphDef
from tensorboard.plugins.projector.projector_config_pb2 import ProjectorConfig

from ...core import pytree
from ...core.grad_mode import no_grad
from ...core.modes import TorchDispatchMode
from ...core.tensor import Tensor
from ..module_tracker import ModuleTracker
from . import _media
from .summary import as_array


class _Recorder(TorchDispatchMode):
    """Makes a node of each op, named by the modules that it runs in."""

    def __init__(self, tracker: ModuleTracker) -> None:
        self.tracker, self.graph = tracker, GraphDef()
        self.graph.versions.producer = 22
        #: Holding each tensor keeps its id from being used again.
        self.sources: dict[int, tuple[str, Tensor]] = {}

    def add(self, name: str, op: str, inputs: Any, outputs: Any) -> None:
        known = (self.sources[id(t)][0] for t in _tensors(inputs) if id(t) in self.sources)
        node = self.graph.node.add(name=name, op=op, input=list(known))
        for t in _tensors(outputs):
            self.sources[id(t)] = name, t
            shape = node.attr["_output_shapes"].list.shape.add()
            for size in t.shape:
                shape.dim.add(size=size)

    def __torch_dispatch__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        out = func(*args, **(kwargs or {}))
        scope = max(self.tracker.parents - {"Global"}, key=len, default="Global").replace(".", "/")
        name = f"{scope}/{func._opname}_{len(self.graph.node)}"
        self.add(name, func._schema.name, (args, kwargs), out)
        return out


def _tensors(tree: Any) -> list[Tensor]:
    return [leaf for leaf in pytree.tree_flatten(tree)[0] if isinstance(leaf, Tensor)]


def graph(model: Any, inputs: Any) -> Any:
    """The ops of one run of `model` in evaluation mode."""
    args = inputs if isinstance(inputs, tuple | list) else (inputs,)
    recorder = _Recorder(ModuleTracker())
    for n, t in enumerate(_tensors(args)):
        recorder.add(f"input/{n}", "IO Node", (), t)
    for name, t in (*model.named_parameters(), *model.named_buffers()):
        recorder.add(f"{type(model).__name__}/{name.replace('.', '/')}", "Parameter", (), t)
    modes = [(module, module.training) for module in model.modules()]
    try:
        model.eval()
        with no_grad(), recorder.tracker, recorder:
            out = model(*args)
    finally:
        for module, training in modes:
            module.training = training
    for n, t in enumerate(_tensors(out)):
        recorder.add(f"output/{n}", "IO Node", t, ())
    return recorder.graph


def _cell(value: Any) -> str:
    value = value.item() if isinstance(value, Tensor) and value.numel() == 1 else value
    return " ".join(str(value).replace("\t", " ").splitlines())


def embedding(
    root: Path, tag: str, step: int, points: Any, labels: Any, header: Any, pictures: Any
) -> None:
    """Write one set of points, and list it in the projector's configuration."""
    points = as_array(points)
    if points.ndim != 2:
        raise AssertionError(f"mat should be 2D, with a row for each point, not {points.shape}")
    for name, rows in (("metadata", labels), ("label_img", pictures)):
        if rows is not None and len(rows) != len(points):
            raise AssertionError(f"{name} has {len(rows)} rows, but there are {len(points)} points")
    if header is not None and any(len(row) != len(header) for row in labels):
        raise AssertionError("each row of metadata must be as long as metadata_header")
    columns = math.ceil(math.sqrt(len(points)))
    sprite = None if pictures is None else _media.pixels(pictures, "NCHW", columns)

    listing, config = root / "projector_config.pbtxt", ProjectorConfig()
    if listing.exists():
        text_format.Parse(listing.read_text("utf-8"), config)
    title, folder = f"{tag}:{step:05}", f"{step:05}/{quote(tag, safe=' ').replace('.', '%2E')}"
    others = [entry for entry in config.embeddings if entry.tensor_name != title]
    config = ProjectorConfig(embeddings=others)
    entry = config.embeddings.add(tensor_name=title, tensor_path=f"{folder}/tensors.tsv")
    (root / folder).mkdir(parents=True, exist_ok=True)
    np.savetxt(root / entry.tensor_path, points, "%.9g", "\t")
    if labels is not None:
        table = [[label] for label in labels] if header is None else [header, *labels]
        entry.metadata_path = f"{folder}/metadata.tsv"
        lines = ("\t".join(map(_cell, row)) + "\n" for row in table)
        (root / entry.metadata_path).write_text("".join(lines), "utf-8")
    if sprite is not None:
        height, width = pictures.shape[2:]
        entry.sprite.image_path = f"{folder}/sprite.png"
        entry.sprite.single_image_dim.extend([width, height])
        square = np.pad(sprite, [(0, columns * height - len(sprite)), (0, 0), (0, 0)])
        _media.picture(square).save(root / entry.sprite.image_path)
    listing.write_text(text_format.MessageToString(config), "utf-8")
