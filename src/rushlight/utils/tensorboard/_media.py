"""Pictures and sound as TensorBoard's `Summary` messages."""

from __future__ import annotations

import io
import wave
from typing import Any

import numpy as np
from tensorboard.compat.proto.summary_pb2 import Summary

from .summary import as_array


def pixels(value: Any, layout: str, columns: int = 8) -> Any:
    """Bytes as height, width and colour. A batch becomes a grid; floats run from 0 to 1."""
    array, layout = as_array(value), layout.upper()
    if not (len({*layout}) == len(layout) == array.ndim and {*"HW"} <= {*layout} <= {*"NHWC"}):
        raise AssertionError(f"an image of shape {array.shape} cannot have dataformats {layout!r}")
    absent = [axis for axis in "NHWC" if axis not in layout]
    array = array.reshape(array.shape + (1,) * len(absent))
    array = array.transpose([[*layout, *absent].index(axis) for axis in "NHWC"])
    if array.dtype != np.uint8:
        array = np.nan_to_num(array.astype(np.float32) * 255).clip(0, 255).astype(np.uint8)
    if array.shape[3] == 1:
        array = array.repeat(3, 3)
    count, height, width, colours = array.shape
    if colours > 4 or not array.size:
        raise AssertionError(f"cannot draw {count} images of {height}x{width}, {colours} channels")
    columns = min(columns, count)
    array = np.pad(array, [(0, -count % columns), (0, 0), (0, 0), (0, 0)])
    grid = array.reshape(-1, columns, height, width, colours).swapaxes(1, 2)
    return grid.reshape(-1, columns * width, colours)


def picture(grid: Any) -> Any:
    from PIL import Image  # which tensorboard depends on

    return Image.fromarray(np.ascontiguousarray(grid))


def with_boxes(drawn: Any, boxes: Any, labels: Any, rescale: float) -> Any:
    from PIL import ImageDraw

    pen = ImageDraw.Draw(drawn)
    for n, (left, top, right, bottom) in enumerate(as_array(boxes).tolist()):
        pen.rectangle((left, top, right, bottom), outline="red", width=2)
        if labels:
            pen.text((left + 3, top + 2), str(labels[n]), fill="red")
    return drawn.resize((int(drawn.width * rescale), int(drawn.height * rescale)))


def image(tag: str, drawn: Any, format: str = "PNG", **options: Any) -> Any:
    file = io.BytesIO()
    drawn.save(file, format, **options)
    encoded = Summary.Image(
        height=drawn.height, width=drawn.width, colorspace=len(drawn.getbands()),
        encoded_image_string=file.getvalue(),
    )  # fmt: skip
    return Summary(value=[Summary.Value(tag=tag, image=encoded)])


def video(tag: str, clips: Any, fps: float) -> Any:
    array = as_array(clips)
    if array.ndim != 5:
        raise ValueError(f"a video must have the shape (N, T, C, H, W), not {array.shape}")
    first, *rest = (picture(pixels(frame, "NCHW")) for frame in array.swapaxes(0, 1))
    return image(tag, first, "GIF", save_all=True, append_images=rest, duration=1000 / fps, loop=0)


def figure_pixels(figure: Any, close: bool) -> Any:
    from matplotlib import pyplot
    from matplotlib.backends.backend_agg import FigureCanvasAgg

    canvas: Any = FigureCanvasAgg(figure)
    canvas.draw()
    colours = np.array(canvas.buffer_rgba())[..., :3]
    if close:
        pyplot.close(figure)
    return colours


def audio(tag: str, samples: Any, sample_rate: int) -> Any:
    array = as_array(samples).squeeze()
    if array.ndim != 1:
        raise AssertionError(f"a sound must have one channel, not the shape {array.shape}")
    file = io.BytesIO()
    with wave.open(file, "wb") as sound:
        sound.setparams((1, 2, sample_rate, 0, "NONE", ""))
        sound.writeframes((array.clip(-1, 1) * 32767).astype(np.int16).tobytes())
    encoded = Summary.Audio(
        sample_rate=sample_rate, num_channels=1, length_frames=len(array),
        encoded_audio_string=file.getvalue(), content_type="audio/wav",
    )  # fmt: skip
    return Summary(value=[Summary.Value(tag=tag, audio=encoded)])
