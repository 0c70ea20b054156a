"""ONNX export is not supported. These names exist for the libraries that import them."""

from typing import Any

from .._refusals import refuse
from . import symbolic_helper as symbolic_helper
from . import symbolic_opset11 as symbolic_opset11


def is_in_onnx_export() -> bool:
    """False: nothing is ever being exported."""
    return False


def register_custom_op_symbolic(symbolic_name: str, symbolic_fn: Any, opset_version: int) -> None:
    """Accept a rule for exporting an op, as libraries do on import. Only `export` needs it."""


refuse(
    globals(),
    "ONNX export",
    "ONNXProgram OperatorExportTypes TrainingMode export",
    "Save the weights, and export them with PyTorch.",
)
