"""`SummaryWriter` logs what PyTorch's does, as TensorBoard reads it."""

import io

import numpy as np
import pytest
import torch
import torch.utils.tensorboard
from PIL import Image
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from tensorboard.backend.event_processing.event_file_loader import LegacyEventFileLoader
from tensorboard.util.tensor_util import make_ndarray

import rushlight

VALUES = np.random.default_rng(0).random((10, 3, 4, 5), np.float32)
CALLS = {
    "scalar": lambda w, x: w.add_scalar("a", x.max(), 3),
    "new scalar": lambda w, x: w.add_scalar("a", 0.1, 3, new_style=True, double_precision=True),
    "scalars": lambda w, x: w.add_scalars("a/b", {"x": 1, "y": x.min()}, 2),
    "text": lambda w, x: w.add_text("a", "héllo", 1),
    "histogram": lambda w, x: w.add_histogram("a", x - 0.5, 1),
    "few bins": lambda w, x: w.add_histogram("a", x, bins=20, max_bins=6),
    "image": lambda w, x: w.add_image("a", x[0]),
    "grey": lambda w, x: w.add_image("a", (x[0, 0] * 255).byte(), dataformats="HW"),
    "images": lambda w, x: w.add_images("a", x),
    "audio": lambda w, x: w.add_audio("a", x.flatten(), sample_rate=8000),
    "curve": lambda w, x: w.add_pr_curve("a", x[0].flatten() > 0.5, x[1].flatten(), 1, 11),
    "layout": lambda w, x: w.add_custom_scalars_marginchart(["a", "b", "c"]),
    "hparams": lambda w, x: w.add_hparams({"lr": 0.1, "name": "x"}, {"loss": 2}, run_name="r"),
}


def logged(folder):
    for path in sorted(folder.rglob("events.*")):
        for event in LegacyEventFileLoader(str(path)).Load():
            for v in event.summary.value:
                kind, plugin = v.WhichOneof("value"), v.metadata.plugin_data.plugin_name
                content = kind and getattr(v, kind)
                if kind == "image":
                    content = np.array(Image.open(io.BytesIO(content.encoded_image_string)))
                elif kind == "histo":
                    content = np.array([content.sum, *content.bucket, *content.bucket_limit], "f4")
                elif kind == "tensor":
                    content = make_ndarray(content)
                yield str(path.parent.relative_to(folder)), event.step, v.tag, plugin, content


@pytest.mark.parametrize("name", CALLS)
def test_a_summary_is_pytorch_s(name, tmp_path):
    for side in (torch, rushlight):
        with side.utils.tensorboard.SummaryWriter(tmp_path / side.__name__) as writer:
            CALLS[name](writer, side.tensor(VALUES))
    expected = list(logged(tmp_path / "torch"))
    assert expected
    np.testing.assert_equal(list(logged(tmp_path / "rushlight")), expected)


def test_a_graph_an_embedding_and_a_video(tmp_path):
    nn, x = rushlight.nn, rushlight.tensor(VALUES)
    net = nn.Sequential(nn.Linear(5, 2), nn.ReLU())
    with rushlight.utils.tensorboard.SummaryWriter(tmp_path) as writer:
        writer.add_graph(net, x[0, 0])
        writer.add_embedding(x[:, 0, 0], list("abcdefghij"), x)
        writer.add_video("clip", x[None])
        writer.add_image_with_boxes("boxes", x[0], rushlight.tensor([[0, 0, 2, 2]]), rescale=2)
        with pytest.raises(AssertionError, match="10 points"):
            writer.add_embedding(x[:, 0, 0], ["a"], tag="bad")
    assert net.training
    log = EventAccumulator(str(tmp_path)).Reload()
    *_, relu, output = log.Graph().node
    assert relu.name.startswith("Sequential/1/relu")
    assert output.input == [relu.name]
    assert Image.open(io.BytesIO(log.Images("clip")[0].encoded_image_string)).n_frames == 10
    assert log.Images("boxes")[0].width == 10
    [folder] = (tmp_path / "00000").iterdir()
    np.testing.assert_equal(np.loadtxt(folder / "tensors.tsv", "f4"), VALUES[:, 0, 0])
    assert Image.open(folder / "sprite.png").size == (20, 16)
