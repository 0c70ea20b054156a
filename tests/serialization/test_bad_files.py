import gzip
import io
import pickle
import struct
import tarfile
import zipfile
from collections import OrderedDict

import numpy as np
import pytest
from fuzzing import Call, Payload, records_of, safetensors_file, saved, spring_trap, sprung, zipped
from samples import described, passed

import rushlight as torch
from rushlight import _tensor, _utils, nn, serialization
from rushlight.serialization import CheckpointError, safe_globals

each = pytest.mark.parametrize
OLD = {"_use_new_zipfile_serialization": False}
VALUE = {"w": torch.arange(4.0)}
RECORDS = records_of(saved(VALUE))


def load(data, **options):
    return torch.load(io.BytesIO(data), **options)


def with_pickle(opcodes):
    return zipped(RECORDS | {"archive/data.pkl": b"\x80\2" + opcodes + b"."})


def written(write, *args):
    write(file := io.BytesIO(), *args)
    return file.getvalue()


FOREIGN = {
    "empty": b"",
    "Git LFS": b"version https://git-lfs.github.com/spec/v1\noid sha256:ab\nsize 5\n",
    "HTML": b"\n<!DOCTYPE html><title>404</title>",
    "XML": b'<?xml version="1.0"?><Error>AccessDenied</Error>',
    "JSON": b'{"error": "Invalid username or password."}',
    "text.*Entry not found": b"Entry not found",
    "TorchScript": zipped(RECORDS | {"archive/constants.pkl": b""}),
    "torch.export": zipped({"model/archive_format": b"pt2"}),
    "npz": written(np.savez, np.ones(1)),
    "NumPy array": written(np.save, np.ones(1)),
    "zip archive.*photo.jpg": zipped({"photo.jpg": b""}),
    "gzip": gzip.compress(saved(VALUE)),
    "tar archive": tarfile.TarInfo("sys_info").tobuf(),
    "plain pickle": pickle.dumps(Payload()),
    "zeros": bytes(1000),
    "not a checkpoint": bytes(range(255, 0, -1)),
    "damaged safetensors": safetensors_file([("a", "F32", [2**40], bytes(4))]),
}


@each("what", FOREIGN)
@each("weights_only", [True, False])
def test_a_foreign_file_is_named(tmp_path, what, weights_only):
    (path := tmp_path / "model.pt").write_bytes(FOREIGN[what])
    with pytest.raises(CheckpointError, match=rf"model\.pt': it .*{what}"):
        torch.load(path, weights_only=weights_only)


@each("data", [saved(VALUE), saved(VALUE, **OLD), safetensors_file([("a", "U8", [2], b"ab")])])
def test_every_truncation_is_refused(data):
    for size in range(len(data)):
        with pytest.raises(CheckpointError, match="truncated" if size > 8 else None):
            load(data[:size])


def test_no_flipped_bit_changes_what_is_loaded():
    data, wanted, refused = saved(VALUE), described(VALUE), 0
    for bit in range(8 * len(data)):
        damaged = bytearray(data)
        damaged[bit // 8] ^= 1 << bit % 8
        try:
            assert described(load(damaged)) == wanted
        except CheckpointError:
            refused += 1
    assert refused > len(data)


@each("size", [1000, 3 << 20])
def test_checksums_and_their_switch(tmp_path, size):
    data = bytearray(saved(torch.zeros(size, dtype=torch.int32)))
    data[len(data) * 3 // 4] ^= 1
    (path := tmp_path / "a").write_bytes(data)
    for options in ({}, {"weights_only": False}, {"mmap": True, "verify_checksums": True}):
        with pytest.raises(CheckpointError, match=r"data/0 fails its CRC-32.*verify_checksums"):
            torch.load(path, **options)
    for options in ({"verify_checksums": False}, {"mmap": True}):
        assert (torch.load(path, **options) != 0).sum() == 1


def test_a_file_may_have_no_checksums():
    serialization.set_crc32_options(False)
    try:
        data = saved(torch.ones(1 << 19))
    finally:
        serialization.set_crc32_options(True)
    assert {entry.CRC for entry in zipfile.ZipFile(io.BytesIO(data)).infolist()} == {0}
    assert load(data).sum() == 1 << 19


@each("saving", [{}, OLD, {"pickle_protocol": 5}])
@each(
    "value",
    [
        Payload(),
        Payload,
        Call(_tensor._rebuild_from_type_v2, spring_trap, torch.Tensor, (), {}),
        Call(torch.load, "other.pt"),
        Call(getattr, torch.Tensor, "__class__"),
    ],
)
def test_nothing_else_is_called_or_even_imported(value, saving):
    data = saved([torch.ones(1), value], **saving)
    with pytest.raises(pickle.UnpicklingError, match="Weights only load failed: Unsupported glob"):
        load(data)
    assert serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(data)) and not sprung


STORAGE = torch.arange(4.0).storage()


def view(offset, size, stride, storage=STORAGE):
    return Call(_utils._rebuild_tensor_v2, storage, offset, size, stride, False, None)


def with_state(state):
    func, args, _ = view(0, (4,), (1,)).reduction
    return Call(_tensor._rebuild_from_type_v2, func, torch.Tensor, args, state)


@each(
    ("value", "phrase"),
    [
        (view(0, (5,), (1,)), "out of bounds"),
        (view(1, (2, 2), (2, 1)), "out of bounds"),
        (view(0, (2**62, 2**62), (0, 0)), "overflowed"),
        (view(0, (1,), (2**62,)), "overflowed"),
        (view(3, (2,), (-1,)), "from 0"),
        (view(-1, (1,), (1,)), "from 0"),
        (view(0, (1.0,), (1,)), "from 0"),
        (view(0, (1,) * 65, (1,) * 65), "65 sizes"),
        (view(0, (1,), ()), "1 sizes and 0 strides"),
        (view(0, (1,), (1,), b"1234"), "storage cannot be"),
        (Call(bytearray, 2**40), "expected a bytes"),
        (Call(bytes, 2**40), "invalid"),
        (Call(torch.Tensor, 2**40), "not called"),
        (Call(torch.FloatStorage, 2**40), "not called"),
        (Call(torch.UntypedStorage, 2**40), "not called"),
        (Call(set, view(0, (2**40,), (0,))), "expected a list"),
        (Call(torch.Size, view(0, (2**40,), (0,))), "expected a tuple"),
        (Call(torch.Generator, torch.device("cpu"), state=(0, None, None)), "ByteTensor"),
        (Call(torch.device, "cpu", state=(None, {"type": "meta"})), "state of a device"),
        (Call(OrderedDict, state={"items": set}), "attribute items"),
        (Call(OrderedDict, state={"__setstate__": bytearray}), "attribute __setstate__"),
        (with_state((None, {"_rl_shape": (99,)})), "attribute _rl_shape"),
        (with_state({"_rl_plain": False}), "attribute _rl_plain"),
        (with_state((None, {"data": 1})), "no slot"),
        (with_state({"stride": set}), "attribute stride"),
    ],
)
def test_allowed_functions_get_only_harmless_arguments(value, phrase):
    with pytest.raises(CheckpointError, match=phrase):
        load(saved(value))


def test_a_storage_cannot_claim_more_than_its_record():
    claim = RECORDS["archive/data.pkl"][2:-1].replace(b"cpuJ\4\0\0\0", b"cpuJ\4\0\0\x7f")
    with pytest.raises(CheckpointError, match=r"claims \d+ bytes, but record .* has 16"):
        load(with_pickle(claim))
    with pytest.raises(CheckpointError, match=r"claims \d+ bytes"):
        load(saved(VALUE, **OLD).replace(b"cpuJ\4\0\0\0", b"cpuJ\4\0\0\x7f"))


def test_a_record_cannot_claim_more_than_the_file():
    for method, field, phrase in ((0, 20, "more data"), (8, 24, "decompress to")):
        data = bytearray(zipped(RECORDS, method))
        for at in range(field, 28, 4):
            struct.pack_into("<I", data, data.rindex(b"PK\1\2") + at, 2**32 - 2)
        with pytest.raises(CheckpointError, match=phrase):
            load(data)


def integer(number):
    return pickle.dumps(number, 2)[2:-1]


LONG_TEXT = b"X" + struct.pack("<I", 10**5) + bytes(10**5)
ENUM = b"ctorchao.quantization.quant_primitives\nMappingType\n"
OPTION = b"ctorchao.quantization.granularity\nPerRow\n)\x81"
BOMBS = {
    "an enum of a deep key": (ENUM + b")" + b"\x85" * 200_000 + b"R", "expected a int"),
    "a changed enum": (ENUM + b"K\1\x85R}U\1aNsb", "state of a MappingType"),
    "an option with a container": (OPTION + b"}U\3dim)sb", "expected a int"),
    "deep lists": (b"]" * 5000 + b"a" * 4999, "nest more than 1000"),
    "a deep key": (b"})" + b"\x85" * 200_000 + b"Ns", "nest more than 1000"),
    "a key that doubles": (b"})" + b"2\x86" * 100 + b"Ns", "copy or hash"),
    "colliding keys": (
        b"}(" + b"".join(integer(n * (2**61 - 1)) + b"N" for n in range(1000)) + b"u",
        "one hash",
    ),
    "many copies": (
        b"c_codecs\nencode\nq\0" + LONG_TEXT + b"U\6latin1\x86q\1" + b"h\0h\1R" * 1000,
        "copy or hash",
    ),
    "a codec": (b"c_codecs\nencode\nU\1aU\5rot13\x86R", "codec rot13"),
    "a vast bytearray": (b"\x96" + struct.pack("<Q", 2**50), "ends too soon"),
    "vast text": (b"\x8d" + struct.pack("<Q", 2**50), "ends too soon"),
    "an instance": (b"(ifuzzing\nspring_trap\n", "unsupported pickle opcode"),
    "an extension": (b"\x82\1", "unsupported pickle opcode"),
    "a changed dtype": (b"ctorch\nint8\n}U\10itemsizeK\0sb", "state of a dtype"),
    "an escape code": (b"c\x1b[2J\nx\n", r"\\x1b\[2J"),
}


@each("name", BOMBS)
def test_limits(name):
    with pytest.raises(CheckpointError, match=BOMBS[name][1]):
        load(with_pickle(BOMBS[name][0]))


def test_what_is_within_the_limits_loads():
    assert isinstance(load(with_pickle(b"]" * 1000 + b"a" * 999)), list)
    assert load(with_pickle(b"Nr\xff\xff\xff\xff")) is None  # a far place in the memo
    cycle = [{(n, "a"): float(n) for n in range(3000)}, bytearray(2_000_000), b""]
    cycle.append(cycle)
    back = passed(torch, torch, cycle)
    assert back[:3] == cycle[:3] and back[3] is back


def test_python_2s_strings_and_containers():
    data = with_pickle(b"ccollections\nOrderedDict\n]](U\1\xe9I5\nea\x85R")
    assert load(data, encoding="latin1") == OrderedDict(é=5)
    with pytest.raises(CheckpointError, match="encoding='latin1'"):
        load(data)


def test_what_rushlight_lacks_is_named():
    for weights_only in (True, False):
        with pytest.raises(NotImplementedError, match="sparse tensors"):
            load(with_pickle(b"ctorch._utils\n_rebuild_sparse_tensor\n"), weights_only=weights_only)
    with pytest.raises(AttributeError, match=r"torch\.nn\.quantized\.Linear, which rushlight"):
        load(with_pickle(b"ctorch.nn.quantized\nLinear\n"), weights_only=False)


class Settings:
    def __init__(self, rate):
        self.rate = rate


def test_safe_globals():
    data, name = saved(Settings(0.5)), f"{__name__}.Settings"
    assert serialization.get_unsafe_globals_in_checkpoint(io.BytesIO(data)) == [name]
    with safe_globals([Settings]):
        with safe_globals([Settings]):
            assert serialization.get_safe_globals() == [Settings]
        assert load(data).rate == 0.5
    with pytest.raises(pickle.UnpicklingError, match=rf"add_safe_globals\(\[{name}\]\)"):
        load(data)
    serialization.add_safe_globals([(type("Renamed", (), {}), name)])
    assert type(load(data)).__name__ == "Renamed"
    serialization.clear_safe_globals()
    assert serialization.get_safe_globals() == []
    for bad in (Settings, [name], [(Settings,)]):
        with pytest.raises((TypeError, ValueError)):
            serialization.add_safe_globals(bad)


def test_numpy_can_be_allowed():
    with safe_globals([np.float64(1).__reduce__()[0], np.dtype, np.dtypes.Float64DType]):
        assert passed(torch, torch, np.float64(0.5)) == 0.5


def test_the_environment_can_force_either_way(monkeypatch):
    data = saved(Settings(1))
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    with pytest.warns(UserWarning, match="any code"):
        assert load(data).rate == 1
    with pytest.raises(CheckpointError):
        load(data, weights_only=True)
    monkeypatch.delenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    monkeypatch.setenv("TORCH_FORCE_WEIGHTS_ONLY_LOAD", "1")
    with pytest.raises(CheckpointError):
        load(data, weights_only=False)


def test_bad_arguments(tmp_path):
    data = saved(VALUE)
    torch.save(VALUE, tmp_path / "old", **OLD)
    for call, error, phrase in [
        (lambda: torch.load(data), TypeError, "BytesIO"),
        (lambda: torch.load(io.StringIO("a")), TypeError, "'rb'"),
        (lambda: torch.load(tmp_path / "missing"), FileNotFoundError, "missing"),
        (lambda: torch.load(tmp_path / "old", mmap=True), RuntimeError, "mmap can only"),
        (lambda: load(data, mmap=True), ValueError, "file path"),
        (lambda: load(data, map_location=0), TypeError, "map_location"),
        (lambda: load(data, map_location=lambda *_: "cpu"), RuntimeError, "return a storage"),
        (lambda: load(data, weight_only=True), TypeError, "weight_only"),
        (lambda: load(data, pickle_module=pickle, weights_only=True), RuntimeError, "safely"),
        (lambda: saved(VALUE, pickle_protocol=1), ValueError, "protocol 2"),
        (lambda: torch.vmap(saved)(torch.ones(2)), RuntimeError, "running vmap"),
    ]:
        with pytest.raises(error, match=phrase):
            call()


def test_load_state_dict_reports_keys_that_are_not_names():
    layer, state = nn.Linear(1, 1), nn.Linear(1, 1).state_dict() | {0: 1, "other": 2}
    before = described(layer.state_dict())
    with pytest.raises(RuntimeError, match=r'Unexpected key.*"0", "other"'):
        layer.load_state_dict(state)
    assert described(layer.state_dict()) == before
    assert layer.load_state_dict(state, strict=False).unexpected_keys == [0, "other"]


def test_an_optimizer_reports_all_its_mismatches():
    def made(*counts):
        return torch.optim.SGD([{"params": [torch.ones(1) for _ in range(n)]} for n in counts])

    optimizer = made(1, 2, 3)
    before = optimizer.state_dict()
    with pytest.raises(ValueError, match="2 against 1 in group 0, 1 against 3 in group 2"):
        optimizer.load_state_dict(made(2, 2, 1).state_dict())
    with pytest.raises(KeyError, match="not an optimizer's"):
        optimizer.load_state_dict(nn.Linear(1, 1).state_dict())
    assert optimizer.state_dict() == before
