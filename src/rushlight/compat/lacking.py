"""Says why one of PyTorch's names is missing."""

import re

_REASONS = {
    r"sparse|^(h?s|hsp|sp|ds|ssp?add|sadd)mm$|_indices_copy$": "sparse tensors",
    r"cuda|cudnn|miopen|nccl|mtia|^(Stream|Event)$": "GPU support",
    r"^(fsdp|_composable)$": "FSDP",
    r"^(rpc|pipelining|elastic)$": "RPC, pipelines and elastic jobs",
    r"^(ao|quantization)$|^q_|^qu?int|^Q\w+Storage|^quantize|^qscheme|^per_(channel|tensor)_": (
        "PyTorch's older quantization (it has torchao's)"
    ),
    r"^(nested|jagged)$": "nested tensors",
    r"mkldnn|fbgemm": "oneDNN and FBGEMM",
    r"^Script|^jit$": "TorchScript",
    r"^(onnx|export)$": "model export",
}


def feature(path: str) -> str | None:
    """The absent feature that a dotted name belongs to, if it is a known one."""
    for part in path.split(".")[1:]:
        for pattern, name in _REASONS.items():
            if re.search(pattern, part):
                return name
    return None
