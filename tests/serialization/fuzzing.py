"""What the fuzzers share: `test_fuzzing.py`, and the guided one in tools/fuzz_checkpoints.py.

An input's first byte says how to present the rest, so that damage can get past the zip layer.
"""

import io
import json
import pickle
import zipfile
from collections import Counter, OrderedDict

import rushlight as torch
from rushlight import quant
from rushlight._utils import _rebuild_tensor_v2
from rushlight.serialization import CheckpointError, get_unsafe_globals_in_checkpoint
from rushlight.serialization._locations import LocationError

AS_FILE, AS_PICKLE, AS_PATH = range(3)
REFUSALS = (CheckpointError, LocationError, NotImplementedError)
sprung = []


def spring_trap(*args):
    sprung.append(args)


class Payload:
    def __reduce__(self):
        return spring_trap, ("reduce",)

    def __setstate__(self, state):
        spring_trap("state")


class Call:
    """Saves as any call, with any state."""

    def __init__(self, func, *args, state=None):
        self.reduction = func, args, state

    def __reduce__(self):
        return self.reduction


def saved(value, **options):
    file = io.BytesIO()
    torch.save(value, file, **options)
    return file.getvalue()


def zipped(records, compression=zipfile.ZIP_STORED):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w", compression) as archive:
        for name, data in records.items():
            archive.writestr(zipfile.ZipInfo(name), data, compression)
    return file.getvalue()


def records_of(data):
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def safetensors_file(tensors):
    """From (name, dtype code, shape, bytes)."""
    header, offset = {}, 0
    for name, code, shape, data in tensors:
        header[name] = {"dtype": code, "shape": shape, "data_offsets": [offset, offset + len(data)]}
        offset += len(data)
    text = json.dumps(header).encode()
    text += b" " * (-len(text) % 8)
    return len(text).to_bytes(8, "little") + text + b"".join(entry[3] for entry in tensors)


# Every sample names its storages in this order, so all fit the same records.
_GRID = torch.arange(12.0).view(3, 4)
_SHORTS = torch.arange(4).to(torch.uint16)
_RECORDS = records_of(saved([_GRID, _SHORTS, torch.Generator(), torch.ones(2) * 1j]))


def _samples():
    tagged = _GRID[1]
    tagged.note = {"a": 1}
    parameter = torch.nn.Parameter(_GRID)
    parameter.note = "b"
    state = OrderedDict(weight=_GRID.t()[1:], wide=_GRID[0].expand(2, 4))
    state._metadata = {"": {"version": 1}}
    negated = Call(_rebuild_tensor_v2, _GRID.storage(), 1, (2,), (3,), True, None, {"neg": True})
    return [
        _GRID,
        negated,
        state,
        [tagged, parameter, torch.nn.Parameter(_GRID), _SHORTS, torch.empty(2, device="meta")],
        [_GRID.storage(), _SHORTS.untyped_storage()],
        [{1, (2, 3)}, frozenset("a"), Counter(a=1), b"\xff", bytearray(b"a"), 1j, 2**70, -1.5],
        {(1, "a"): torch.Size([1]), None: (torch.device("cpu"), torch.int8, torch.strided)},
        [_GRID, Payload(), Payload, spring_trap],
    ]


def seeds():
    inputs = []
    for sample in _samples():
        data, old = saved(sample), saved(sample, _use_new_zipfile_serialization=False)
        inputs += [(AS_FILE, data), (AS_FILE, old), (AS_PATH, data)]
        for protocol in (2, 5):
            records = records_of(saved(sample, pickle_protocol=protocol))
            inputs.append((AS_PICKLE, records["archive/data.pkl"]))
    tensors = safetensors_file([("a", "F32", [2, 1], bytes(8)), ("b", "BF16", [], bytes(2))])
    layer = torch.nn.Sequential(torch.nn.Linear(4, 2, bias=False))
    torch.nn.init.ones_(layer[0].weight)
    quant.quantize_(layer, quant.Int8WeightOnlyConfig())
    inputs += [
        (AS_FILE, saved(layer[0].weight, _use_new_zipfile_serialization=False)),
        (AS_PICKLE, _RECORDS["archive/data.pkl"]),
        (AS_PICKLE, pickle.dumps(Payload(), 0)),
        (AS_FILE, zipped(records_of(saved(_GRID)), zipfile.ZIP_DEFLATED)),
        (AS_FILE, tensors),
        (AS_PATH, tensors),
    ]
    return [bytes([form]) + data for form, data in inputs]


def exercise(data, scratch):
    """Load one input, and raise unless it is cleanly refused or harmless. True if it loaded."""
    form, body = data[0] % 3 if data else AS_FILE, data[1:]
    if form == AS_PICKLE:
        body = zipped({**_RECORDS, "archive/data.pkl": body})
    try:
        if form == AS_PATH:
            scratch.unlink(missing_ok=True)  # an earlier result may still map it
            scratch.write_bytes(body)
            get_unsafe_globals_in_checkpoint(scratch)
            result = torch.load(scratch, "cpu", mmap=True, verify_checksums=False)
        else:
            result = torch.load(io.BytesIO(body), verify_checksums=bool(len(body) % 2))
    except REFUSALS:
        return False
    finally:
        assert not sprung, "a payload ran"
    _inspect(result)
    return True


def _inspect(result):
    waiting, seen = [result], set()
    while waiting:
        value = waiting.pop()
        if id(value) in seen:
            continue
        seen.add(id(value))
        assert value is not Payload and value is not spring_trap and type(value) is not Payload
        if isinstance(value, dict):
            waiting += [*dict.keys(value), *dict.values(value)]
        elif isinstance(value, list | tuple | set | frozenset):
            waiting += value
        elif type(value) in (torch.Tensor, torch.nn.Parameter):
            _inspect_tensor(value)


def _inspect_tensor(t):
    vars(t).clear()  # the file's attributes may hide the methods used here
    if t.numel():
        steps = zip(t.shape, t.stride())
        last = t.storage_offset() + sum((size - 1) * stride for size, stride in steps)
        assert min(t.stride(), default=0) >= 0 <= t.storage_offset()
        assert (last + 1) * t.element_size() <= t.untyped_storage().nbytes()
        if t._rl_array is not None and t.numel() < 10_000:
            t._rl_array.tobytes()
