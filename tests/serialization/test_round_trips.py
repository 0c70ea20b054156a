import copy
import gzip
import io
import mmap
import os
import pickle
import subprocess
import sys
import threading
import types
import zipfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from fuzzing import records_of, safetensors_file, saved, zipped
from samples import Run, described, everything, passed

import rushlight as torch
from rushlight import nn, serialization
from rushlight.serialization import _zip_format, _zip_writer, safe_globals
from rushlight.transforms.fake import FakeTensor, FakeTensorMode

each = pytest.mark.parametrize
OLD = {"_use_new_zipfile_serialization": False}
STORED = Path(__file__).parent / "stored"


@each("weights_only", [True, False])
@each("protocol", [2, 3, 4, 5])
@each("zip_format", [True, False])
def test_everything_survives(zip_format, protocol, weights_only):
    value = everything(torch) | {"frames": [str(n) * 50 for n in range(600)] + [torch.int8]}
    saving = {"pickle_protocol": protocol, "_use_new_zipfile_serialization": zip_format}
    back = passed(torch, torch, value, saving, weights_only=weights_only)
    assert described(back) == described(value)
    assert back["views"][0] is back["views"][-1]


@each("name", ["0.1.0.pt", "0.1.0-non-zip.pt", "pytorch-2.13.pt", "pytorch-2.13-non-zip.pt"])
def test_stored_files_load(name):
    assert described(torch.load(STORED / name)) == described(everything(torch))


def test_a_stored_run_and_a_stored_model_continue():
    run = Run(torch, seed=9).resume(torch.load(STORED / "0.1.0-run.pt")).train(3)
    model = torch.load(STORED / "0.1.0-model.pt", weights_only=False)
    for steps, ours in ((7, run.model), (4, model)):
        for got, want in zip(ours.parameters(), Run(torch, 0).train(steps).model.parameters()):
            np.testing.assert_allclose(got.detach(), want.detach(), atol=1e-6)
    assert model(torch.ones(2, 6).double()).shape == (2, 3)


@each("optimizer", ["SGD", "AdamW", "NAdam", "RMSprop", "ASGD", "Adafactor"])
@each("mapped", [False, True])
def test_resuming_equals_not_stopping(tmp_path, optimizer, mapped):
    unbroken = Run(torch, 0, optimizer).train(7).state()
    torch.save(Run(torch, 0, optimizer).train(3).state(), tmp_path / "a")
    resumed = Run(torch, 1, optimizer).resume(torch.load(tmp_path / "a", mmap=mapped))
    assert described(resumed.train(4).state()) == described(unbroken)


def test_equal_objects_give_equal_files_that_any_zip_reader_takes():
    data = saved(everything(torch))
    assert data == saved(everything(torch))
    assert zipfile.ZipFile(io.BytesIO(data)).testzip() is None
    assert b"rushlight" not in data


@each("threads", [1, 3])
def test_large_tensors_are_cut_up_and_put_together(tmp_path, set_threads, threads):
    set_threads(threads)
    sizes = [1, 2**16, 2**16 + 1, 2**17, 2**20, 2**20 + 1, 2**23, 2**24 + 5]
    rng, before = np.random.default_rng(0), threading.active_count()
    arrays = [np.frombuffer(rng.bytes(size), np.uint8) for size in sizes]
    torch.save(list(map(torch.from_numpy, arrays)), path := tmp_path / "a")
    assert zipfile.ZipFile(path).testzip() is None
    for source in (path, io.BytesIO(path.read_bytes())):
        assert all(map(np.array_equal, torch.load(source), arrays))
    assert threading.active_count() == before


def test_checksums_join():
    data = np.random.default_rng(0).bytes(5000)
    for cut in (0, 1, 3, 4, 2048, 4999, 5000):
        parts = zlib.crc32(data[:cut]), zlib.crc32(data[cut:])
        assert _zip_format.join_checksums(*parts, 5000 - cut) == zlib.crc32(data)


def test_the_fields_for_files_over_4_gb(monkeypatch):
    monkeypatch.setattr(_zip_writer, "_ZIP64_FROM", 90)
    data = saved(everything(torch))
    assert _zip_format.END64_SIGNATURE in data
    assert zipfile.ZipFile(io.BytesIO(data)).testzip() is None
    assert described(torch.load(io.BytesIO(data))) == described(everything(torch))


def test_a_tensor_that_changes_during_the_save_leaves_a_whole_file():
    t = torch.zeros(3 << 20)

    class Meddling(io.BytesIO):
        def write(self, data):
            t.add_(1)
            return super().write(data)

    torch.save(t, file := Meddling())
    assert torch.load(io.BytesIO(file.getvalue())).shape == t.shape


class Trickle(io.RawIOBase):
    """Takes and gives a few bytes at a time, and cannot seek."""

    def __init__(self):
        self.data = bytearray()

    def write(self, data):
        self.data += data[:7]
        return len(data[:7])

    def readinto(self, buffer):
        taken, self.data = self.data[:7], self.data[7:]
        buffer[: len(taken)] = taken
        return len(taken)


@each("saving", [{}, OLD])
def test_file_objects(tmp_path, saving):
    value = {"a": torch.arange(5)}
    torch.save(value, trickle := Trickle(), **saving)
    with gzip.open(tmp_path / "a", "wb") as file:
        torch.save(value, file, **saving)
    with open(tmp_path / "b", "wb") as file:
        file.write(b"header")
        torch.save(value, file, **saving)
    with gzip.open(tmp_path / "a") as packed, open(tmp_path / "b", "rb") as behind_a_header:
        behind_a_header.read(6)
        for file in (trickle, packed, behind_a_header):
            assert described(torch.load(file)) == described(value)


@each("weights_only", [True, False])
def test_non_zip_checkpoints_can_follow_one_another(weights_only):
    file = io.BytesIO(saved(torch.ones(2), **OLD) + saved(torch.zeros(1), **OLD))
    assert [torch.load(file, weights_only=weights_only).tolist() for _ in "ab"] == [[1, 1], [0]]
    with pytest.raises(EOFError, match=r"seek\(0\)"):
        torch.load(file)


def test_repacked_files_load(tmp_path):
    value = everything(torch) | {"large": torch.zeros(1 << 20)}
    records = {"renamed/": b""}
    records |= {k.replace("archive", "renamed"): v for k, v in records_of(saved(value)).items()}
    for method in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        (path := tmp_path / str(method)).write_bytes(zipped(records, method))
        back = torch.load(path, mmap=True)
        assert torch.equal(back.pop("large"), value["large"])
        assert described(back) == described(everything(torch))


def test_the_other_byte_order():
    records = records_of(saved(torch.tensor([1 + 2j])))
    records["archive/byteorder"] = b"big"
    records["archive/data/0"] = np.array([3 + 4j], ">c8").tobytes()
    assert torch.load(io.BytesIO(zipped(records))).tolist() == [3 + 4j]


def test_mmap_is_lazy_private_and_outlives_a_new_save(tmp_path):
    torch.save([torch.zeros(4), torch.ones(1 << 14)], path := tmp_path / "a")
    first, second = torch.load(path, mmap=True)
    with open(path, "r+b") as file:
        file.seek(path.stat().st_size // 8 * 4)
        file.write(bytes(4))
    assert second.sum() == (1 << 14) - 1 and second.data_ptr() % 64 == 0
    first.add_(1)
    assert torch.load(path, mmap=True)[0].tolist() == [0] * 4
    torch.save([first, second[:1].clone()], path)
    assert second.sum() == (1 << 14) - 1
    with serialization.set_default_mmap_options(mmap.MAP_SHARED):
        torch.load(path, mmap=True)[0].add_(1)
    assert serialization.get_default_mmap_options() == mmap.MAP_PRIVATE
    assert torch.load(path, mmap=True)[0].tolist() == [2] * 4


def from_a_gpu(value):
    records = records_of(saved(value))
    on_gpu = records["archive/data.pkl"].replace(b"X\3\0\0\0cpu", b"X\6\0\0\0cuda:1")
    return io.BytesIO(zipped(records | {"archive/data.pkl": on_gpu}))


@each(
    ("rule", "device"),
    [
        ("cpu", "cpu"),
        (torch.device("cpu"), "cpu"),
        ({"cuda:1": "cpu"}, "cpu"),
        (lambda storage, location: storage if location == "cuda:1" else None, "cpu"),
        ("meta", "meta"),
        ({"cuda:1": torch.device("meta")}, "meta"),
    ],
)
def test_map_location(rule, device):
    value = [nn.Parameter(torch.ones(2)), Boxed(torch.ones(2))]
    with safe_globals([Boxed]):
        weight, box = torch.load(from_a_gpu(value), rule)
    assert {weight.device.type, box.device.type, box.inner.device.type} == {device}
    assert device == "meta" or weight.tolist() == [1, 1]


@each("rule", [None, "cuda", {"cuda:0": "cpu"}, lambda storage, location: None])
def test_a_gpu_checkpoint_says_to_pass_map_location(rule):
    with pytest.raises(RuntimeError, match=r"CUDA device.*map_location='cpu'"):
        torch.load(from_a_gpu(torch.ones(2)), rule)


def test_loading_ignores_the_default_device_and_grad_mode():
    data = saved(everything(torch))
    with torch.device("meta"), torch.no_grad():
        back = torch.load(io.BytesIO(data))
    assert described(back) == described(everything(torch))


def test_fake_mode_loads_fake_tensors_and_cannot_save_them():
    data = saved([torch.ones(2, 3).t(), nn.Parameter(torch.ones(1))])
    with FakeTensorMode():
        t, parameter = torch.load(io.BytesIO(data))
    assert isinstance(t, FakeTensor) and t.stride() == (1, 3)
    assert isinstance(parameter, FakeTensor) and isinstance(parameter, nn.Parameter)
    with pytest.raises(RuntimeError, match="fake tensor"):
        saved(t)


def test_one_storage_under_several_dtypes():
    x = torch.arange(4.0)
    value = [x.view(torch.uint16), x, x.view(torch.int32), x.untyped_storage()]
    *tensors, storage = passed(torch, torch, value)
    assert described(tensors) == described(value[:3]) and storage is tensors[0].untyped_storage()


def test_a_generator_continues():
    generator = torch.Generator().manual_seed(3)
    torch.randn(3, generator=generator)
    twin = passed(torch, torch, generator)
    assert torch.equal(torch.randn(3, generator=twin), torch.randn(3, generator=generator))


class Tagged(torch.Tensor):
    __slots__ = ("slot",)


class Stateful(torch.Tensor):
    def __getstate__(self):
        return [self.scale]

    def __setstate__(self, state):
        self.scale = state[0] + 1


class Boxed(torch.Tensor):
    def __new__(cls, inner):
        return torch.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)

    def __init__(self, inner):
        self.inner = inner

    @classmethod
    def __torch_dispatch__(cls, op, types, args=(), kwargs=None):
        return cls(op(args[0].inner, *args[1:], **kwargs or {}))


def test_subclasses_survive_once_allowed():
    tagged, stateful = Tagged([0, 1, 2]), Stateful([3])
    tagged.slot, tagged.note, stateful.scale = 1, 2, 3
    value = [tagged.requires_grad_(), stateful, nn.Parameter(Boxed(torch.ones(2)))]
    with pytest.raises(pickle.UnpicklingError, match=r"Weights only.*\.Tagged"):
        passed(torch, torch, value)
    with safe_globals([Tagged, Stateful, Boxed]):
        tagged, stateful, box = back = passed(torch, torch, value)
    assert list(map(type, back)) == [Tagged, Stateful, Boxed]
    assert (tagged.slot, tagged.note, stateful.scale, tagged.tolist()) == (1, 2, 4, [0, 1, 2])
    assert tagged.requires_grad and tagged.is_leaf
    assert isinstance(box, nn.Parameter) and box.requires_grad and box.inner.tolist() == [1, 1]


def test_a_fresh_process_loads_quantized_tensors_and_saves_as_it_exits(tmp_path):
    from rushlight import quant

    layer = nn.Sequential(nn.Linear(32, 4))
    quant.quantize_(layer, quant.Int8WeightOnlyConfig())
    torch.save(layer.state_dict(), path := tmp_path / "a")
    code = f"""if True:
        import atexit, rushlight
        state = rushlight.load({str(path)!r})
        atexit.register(rushlight.save, [state, rushlight.ones(1 << 20)], {str(path)!r})
    """
    subprocess.run([sys.executable, "-c", code], check=True)
    weight = torch.load(path)[0]["0.weight"]
    assert type(weight) is quant.Int8Tensor and torch.equal(weight.qdata, layer[0].weight.qdata)


def test_whole_models_and_optimizers():
    run = Run(torch, 0).train(2)
    run.model.activation = nn.functional.relu
    model, optimizer = passed(torch, torch, (run.model, run.optimizer), weights_only=False)
    assert described(model.state_dict()) == described(run.model.state_dict())
    assert optimizer.param_groups[0]["params"][0] is model[0].weight
    assert model.activation is nn.functional.relu
    with safe_globals([nn.Linear]):
        assert type(passed(torch, torch, nn.Linear(1, 1))) is nn.Linear


def test_another_pickle_module_keeps_its_own_rules():
    class Pickler(pickle._Pickler):
        def reducer_override(self, obj):
            return (str, ("a module",)) if obj is os else NotImplemented

    class Unpickler(pickle.Unpickler):
        def find_class(self, module, name):
            if name == "Linear":
                raise ValueError("refused")
            return super().find_class(module, name)

    module = types.SimpleNamespace(Pickler=Pickler, Unpickler=Unpickler)
    options = {"pickle_module": module}
    word, t = passed(torch, torch, [os, nn.Parameter(torch.ones(1))], options, **options)
    assert (word, t.item()) == ("a module", 1)
    with pytest.raises(ValueError, match="refused"):
        passed(torch, torch, nn.Linear(1, 1), options, **options)


@each("how", ["path", "mapped", "file"])
def test_safetensors_are_recognised_by_their_content(tmp_path, how):
    entries = [
        ("w", "F32", [2, 1], np.array([1, 2], "f4").tobytes()),
        ("byte", "U8", [], b"\7"),
        ("empty", "I64", [0, 3], b""),
        ("misaligned", "BF16", [1], b"\x80\x3f"),
    ]
    (path := tmp_path / "weights.bin").write_bytes(data := safetensors_file(entries))
    state = torch.load(io.BytesIO(data) if how == "file" else path, mmap=how == "mapped")
    assert {name: t.tolist() for name, t in state.items()} == {
        "w": [[1], [2]], "byte": 7, "empty": [], "misaligned": [1],
    }  # fmt: skip
    state["w"].mul_(2)
    assert path.read_bytes() == data and state["misaligned"].dtype is torch.bfloat16
    assert torch.load(path, "meta")["w"].is_meta


def test_the_safetensors_package_works_under_the_alias(tmp_path):
    (tmp_path / "program.py").write_text("""if True:
        import torch
        from safetensors import safe_open
        from safetensors.torch import load, load_file, save, save_file
        state = {"a": torch.arange(6.0).view(2, 3).bfloat16(), "b": torch.tensor(3)}
        save_file(state, "a.safetensors")
        for back in (load_file("a.safetensors"), torch.load("a.safetensors"), load(save(state))):
            assert all(torch.equal(back[name], t) for name, t in state.items())
        with safe_open("a.safetensors", "pt") as file:
            assert file.get_slice("a")[1:, 1:].tolist() == [[4, 5]]
    """)
    command = [sys.executable, "-m", "rushlight", "run", "program.py"]
    subprocess.run(command, cwd=tmp_path, check=True)


@each("duplicate", [copy.deepcopy, lambda value: pickle.loads(pickle.dumps(value))])
def test_pickle_and_deepcopy_keep_everything_too(duplicate):
    assert described(duplicate(everything(torch))) == described(everything(torch))
