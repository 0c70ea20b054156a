"""Checkpoints pass both ways between rushlight and PyTorch."""

import io
import pickle
import subprocess
import sys

import numpy as np
import pytest
import torch
from serialization.samples import Run, described, everything, passed

import rushlight
from rushlight.serialization import _names, _zip_writer

each = pytest.mark.parametrize
both_ways = each(("writer", "reader"), [(torch, rushlight), (rushlight, torch)], ids=["in", "out"])
pytestmark = pytest.mark.filterwarnings("ignore:TypedStorage is deprecated")


@both_ways
@each("zipped", [True, False])
@each("weights_only", [True, False])
def test_everything(writer, reader, zipped, weights_only):
    saving = {"_use_new_zipfile_serialization": zipped}
    back = passed(writer, reader, everything(writer), saving, weights_only=weights_only)
    assert described(back) == described(everything(reader))


@both_ways
@each("protocol", [3, 4, 5])
def test_later_protocols(writer, reader, protocol):
    saving = {"pickle_protocol": protocol}
    back = passed(writer, reader, everything(writer), saving, weights_only=False)
    assert described(back) == described(everything(reader))


@both_ways
@each("zip64", [False, True])
def test_paths_and_mmap(writer, reader, zip64, tmp_path, monkeypatch):
    if zip64:
        monkeypatch.setattr(_zip_writer, "_ZIP64_FROM", 90)
    writer.save([everything(writer), writer.arange(3_000_000)], tmp_path / "é.pt")
    for mmap in (False, True):
        back, large = reader.load(tmp_path / "é.pt", mmap=mmap)
        assert described(back) == described(everything(reader))
        assert reader.equal(large, reader.arange(3_000_000))


def test_pytorch_needs_no_rushlight(tmp_path):
    rushlight.save([everything(rushlight), Run(rushlight, 0).train(1).state()], tmp_path / "a")
    code = "import sys; sys.modules['rushlight'] = None; import torch; torch.load(sys.argv[1])"
    subprocess.run([sys.executable, "-c", code, tmp_path / "a"], check=True)


@both_ways
@each("optimizer", ["SGD", "AdamW", "Adagrad", "NAdam", "RMSprop", "ASGD", "Rprop", "Adafactor"])
def test_a_run_continues_in_the_other(writer, reader, optimizer):
    unbroken = Run(writer, 0, optimizer).train(7).state()
    halfway = passed(writer, reader, Run(writer, 0, optimizer).train(3).state(), weights_only=True)
    resumed = Run(reader, 1, optimizer).resume(halfway).train(4).state()
    for name, want in unbroken["model"].items():
        np.testing.assert_allclose(resumed["model"][name].numpy(), want.numpy(), atol=1e-8)
    assert resumed["scheduler"]["_last_lr"] == unbroken["scheduler"]["_last_lr"]
    assert resumed["rng"].tolist() == unbroken["rng"].tolist()


@both_ways
def test_whole_models_optimizers_and_generators(writer, reader):
    run = Run(writer, 0).train(2)
    run.model.functions = writer.nn.functional.relu, writer.nn.functional.gelu, writer.exp
    value = run.model.eval(), run.optimizer, run.generator
    model, optimizer, generator = passed(writer, reader, value, weights_only=False)
    outputs = [m(f.ones(2, 6).double()).tolist() for m, f in ((model, reader), (value[0], writer))]
    np.testing.assert_allclose(*outputs, atol=1e-12)
    assert type(optimizer) is reader.optim.AdamW and len(optimizer.state) == 5
    assert model.functions == (reader.nn.functional.relu, reader.nn.functional.gelu, reader.exp)
    assert generator.get_state().tolist() == run.generator.get_state().tolist()


def test_classes_have_pytorchs_names_in_files():
    def packages(m):
        return m.nn, m.optim, m.optim.lr_scheduler

    checked = 0
    for ours, theirs in zip(packages(rushlight), packages(torch)):
        for name in set(dir(ours)) & set(dir(theirs)):
            if isinstance(cls := getattr(ours, name), type) and cls.__module__[:9] == "rushlight":
                wanted = getattr(theirs, name).__module__, getattr(theirs, name).__name__
                assert _names.name_in_files(cls) == wanted and _names.find(*wanted) is cls
                checked += 1
    assert checked > 80


def test_lazy_conjugates_and_negations_are_resolved():
    z = torch.tensor([[1 + 2j, 3 - 4j]])
    value = [z, z.conj().t(), z.conj().imag]
    with pytest.raises(RuntimeError, match="different types"):
        passed(torch, rushlight, value)
    value[2] = z.clone().conj().imag
    assert [t.tolist() for t in passed(torch, rushlight, value)] == [t.tolist() for t in value]


def test_pytorch_reads_what_it_could_not_have_written():
    x = rushlight.arange(4.0)
    narrow = x.to(rushlight.float8_e5m2).requires_grad_()
    value = [x, x.view(rushlight.int32), x.view(rushlight.uint16), narrow]
    assert described(passed(rushlight, torch, value)) == described(value)


def subclasses(m):
    class Tagged(m.Tensor):
        pass

    class Boxed(m.Tensor):
        def __new__(cls, inner):
            box = m.Tensor._make_wrapper_subclass(cls, inner.shape, dtype=inner.dtype)
            box.inner = inner
            return box

        @classmethod
        def __torch_dispatch__(cls, *args):
            raise NotImplementedError

    Tagged.__qualname__, Boxed.__qualname__ = "Tagged", "Boxed"
    return Tagged, Boxed


@both_ways
def test_subclasses(writer, reader, monkeypatch):
    theirs, ours = subclasses(writer), subclasses(reader)
    for cls in theirs:
        monkeypatch.setitem(globals(), cls.__name__, cls)
    value = [writer.ones(2).as_subclass(theirs[0]), theirs[1](writer.arange(3))]
    with reader.serialization.safe_globals(list(ours)):
        tagged, box = passed(writer, reader, value)
    assert (type(tagged), type(box)) == ours
    assert (tagged.tolist(), box.shape, box.inner.tolist()) == ([1, 1], (3,), [0, 1, 2])


def test_pytorchs_plain_pickles_load():
    unpickler = rushlight.serialization._unpicklers.trusting_unpickler(pickle)
    value = torch.nn.Parameter(torch.arange(4.0)[1:])
    assert described(unpickler(io.BytesIO(pickle.dumps(value))).load()) == described(value)


def test_what_we_cannot_hold_is_named():
    with pytest.warns(DeprecationWarning):
        torch.jit.save(torch.jit.trace(torch.nn.Linear(1, 1), torch.ones(1)), file := io.BytesIO())
    with pytest.raises(RuntimeError, match="TorchScript"):
        rushlight.load(io.BytesIO(file.getvalue()))
    with pytest.raises(NotImplementedError, match="sparse"):
        passed(torch, rushlight, torch.eye(2).to_sparse())


@each(
    "program",
    [
        lambda m: m.tensor([1, 258], dtype=m.int16).untyped_storage(),
        lambda m: m.tensor([1.5, 2]).storage(),
        lambda m: m.tensor([1.5, 2]).storage().int(),
        lambda m: m.tensor([1.5, 2]).storage().type(),
        lambda m: m.UntypedStorage([1, 2, 3])[1:].float(),
        lambda m: m.UntypedStorage(2, device="meta"),
        lambda m: m.UntypedStorage.from_buffer(b"abcd", "big", dtype=m.int16),
        lambda m: m.LongTensor(m.LongStorage([4, 5])),
        lambda m: m.asarray(m.UntypedStorage([1, 2]), dtype=m.uint8),
        lambda m: m.ones(1).half().storage_type(),
    ],
)
def test_storages(program):
    assert repr(program(rushlight)) == repr(program(torch))
