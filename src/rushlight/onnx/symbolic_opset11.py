"""The pieces that libraries' rules for ONNX export are written with. None is supported."""

from .._refusals import refuse

refuse(globals(), "ONNX export", "select squeeze unsqueeze")
