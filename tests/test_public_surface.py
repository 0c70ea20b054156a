"""No public name or parameter is ever removed. `public_surface.txt` records them.

After adding some, run this file as a script. That only ever adds to the record.
"""

import importlib
import inspect
from pathlib import Path
from types import ModuleType

import pytest

import rushlight

RECORD = Path(__file__).with_name("public_surface.txt")
PACKAGES = """
    amp autograd autograd.forward_ad autograd.functional autograd.graph compiler distributed
    distributed.nn.functional distributed.optim distributions fft func futures fx hub library linalg
    multiprocessing nn nn.attention nn.functional nn.init nn.parallel nn.utils nn.utils.parametrize
    nn.utils.rnn optim optim.lr_scheduler optim.swa_utils overrides profiler quant random
    serialization signal.windows special testing utils.checkpoint utils.data
"""
CLASSES = ["Tensor", "Generator", "UntypedStorage", "nn.Module", "optim.Optimizer"]
#: Users are given these, and never make them.
GIVEN = ("Work", "ProcessGroup", "GradBucket")


def find(path):
    package, _, name = path.rpartition(".")
    if path in PACKAGES.split():
        return importlib.import_module(f"rushlight.{path}")
    return getattr(find(package) if package else rushlight, name) if path else rushlight


def parameters(thing):
    """Those that can be given by position, in order, and the rest. None if it takes any."""
    try:
        found = inspect.signature(thing).parameters.values()
    except (TypeError, ValueError):
        return None
    if any(p.kind is p.VAR_POSITIONAL for p in found):
        return None
    by_position = [p.name for p in found if p.kind is p.POSITIONAL_OR_KEYWORD]
    return by_position, [p.name for p in found if p.kind is p.KEYWORD_ONLY]


def recorded():
    lines = (line.partition(" ") for line in RECORD.read_text().splitlines())
    return {path: text for path, _, text in lines}


@pytest.mark.parametrize("owner", ["", *PACKAGES.split(), *CLASSES])
def test_nothing_is_removed(owner):
    own = {path: text for path, text in recorded().items() if path.rpartition(".")[0] == owner}
    assert own
    for path, text in own.items():
        by_position, keywords = (part.split() for part in text.partition("*")[::2])
        if now := parameters(find(path)):
            assert now[0][: len(by_position)] == by_position, path
            assert set(keywords) <= {*now[0], *now[1]}, path


def is_ours(thing):
    home = getattr(thing, "__module__", None) or "rushlight"
    return not isinstance(thing, ModuleType) and str(home).startswith("rushlight")


if __name__ == "__main__":
    record = recorded() if RECORD.exists() else {}
    for owner in ["", *PACKAGES.split(), *CLASSES]:
        holder = find(owner)
        for name in getattr(holder, "__all__", dir(holder)):
            if (
                name[0] != "_"
                and name != "TYPE_CHECKING"
                and (is_ours(thing := getattr(holder, name)) or owner in CLASSES)
            ):
                by_position, keywords = (name not in GIVEN and parameters(thing)) or ((), ())
                text = " ".join([*by_position, *["*"] * bool(keywords), *keywords])
                path = f"{owner}.{name}".lstrip(".")
                record[path] = max(record.get(path, ""), text, key=len)
    RECORD.write_text(
        "".join(f"{path} {text}".strip() + "\n" for path, text in sorted(record.items()))
    )
