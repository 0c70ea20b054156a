"""`jit`, absent devices, switches, and what is said of names that rushlight lacks."""

import pickle
import subprocess
import sys

import pytest

import rushlight as torch


def test_jit_runs_python_and_refuses_only_archives(tmp_path):
    def f(x):
        return x + 1 if x.sum() > 0 and not torch.jit.is_scripting() else -x

    assert torch.jit.trace(torch.jit.script(f), torch.ones(1))(-torch.ones(1)).item() == 1
    assert torch.jit.ignore(f) is torch.jit.ignore(drop=True)(f) is torch.jit.unused(f) is f
    assert torch.jit.wait(torch.jit.fork(f, torch.ones(1))).item() == 2
    assert torch.jit.isinstance({"a": [1]}, dict[str, list[int]] | None)
    assert not torch.jit.isinstance((1, "a"), tuple[int, int])
    with pytest.raises(NotImplementedError, match="state_dict"):
        torch.jit.save(torch.nn.ReLU(), tmp_path / "model.pt")
    with pytest.raises(NotImplementedError, match="TorchScript"):
        torch.jit.load(tmp_path / "model.pt")
    assert not list(tmp_path.iterdir())


def test_import_paths_under_the_alias(tmp_path):
    (tmp_path / "script.py").write_text("""
import torch.jit, torch.backends.cuda, torch.distributed as dist
from torch.jit import Final, script
from torch.jit.annotations import BroadcastingList2, List
from torch.cuda.amp import GradScaler, autocast
from torch.distributions.normal import Normal
from torch.types import Device
assert torch.jit.script is script and not dist.is_initialized()
assert torch.distributions.normal.Normal is Normal
assert torch.randn(300, 300).exp().shape == (300, 300)
try:
    import torch.sparse
except ImportError as error:
    print(error)
""")
    command = [sys.executable, "-m", "rushlight", "run", "script.py"]
    assert "lacks sparse tensors" in subprocess.check_output(command, cwd=tmp_path, text=True)


def test_there_is_no_accelerator():
    backends = torch.backends
    for module in (torch.cuda, torch.mps, torch.xpu, torch.accelerator, backends.mps, backends.mkl):
        assert module.is_available() is False
    assert torch.version.cuda is torch.accelerator.current_accelerator() is None
    assert torch.get_device_module() is torch.cpu
    assert not isinstance(torch.ones(1), torch.cuda.FloatTensor)
    for call in (torch.cuda.synchronize, torch.cuda.Event, torch.cuda.device(0).__enter__):
        with pytest.raises(RuntimeError, match="no CUDA support"):
            call()


@pytest.mark.parametrize(
    ("owner", "name", "feature"),
    [
        (torch, "sparse_coo_tensor", "sparse tensors"),
        (torch.ones(1), "to_sparse", "sparse tensors"),
        (torch.cuda, "nvtx", "GPU support"),
    ],
)
def test_a_lacking_name_says_so(owner, name, feature):
    with pytest.raises(AttributeError, match=f"rushlight lacks {feature}"):
        getattr(owner, name)


def test_the_version_compares_as_a_version():
    version = torch.__version__
    assert version > "2.4"
    assert (2, 13) <= version < "2.13.1"
    assert version > "2.13.0rc1"
    assert type(pickle.loads(pickle.dumps(version))) is str


def test_switches_keep_their_values_and_refuse_nonsense():
    try:
        torch.set_deterministic_debug_mode("warn")
        torch.set_default_tensor_type("torch.DoubleTensor")
        assert torch.is_deterministic_algorithms_warn_only_enabled()
        assert torch.typename(torch.ones(1)) == "torch.DoubleTensor"
    finally:
        torch.use_deterministic_algorithms(False)
        torch.set_default_tensor_type(torch.FloatTensor)
    assert torch.get_deterministic_debug_mode() == 0
    with pytest.raises(TypeError, match="dense CPU"):
        torch.set_default_tensor_type(torch.cuda.FloatTensor)
    with pytest.raises(IndexError, match="too far"):
        torch._check_index(False, lambda: "too far")
    assert repr(torch.sym_max(1.0, 2)) == "2.0"


def test_what_a_tensor_says_of_its_layout():
    x = torch.zeros(2, 3, 4, 5)
    assert x.permute(2, 0, 3, 1).dim_order() == (1, 3, 0, 2)
    assert x.contiguous(memory_format=torch.channels_last).dim_order() == (0, 2, 3, 1)
    assert [x.is_set_to(y) for y in (x.detach(), x.clone(), x[1:])] == [True, False, False]
    with pytest.raises(RuntimeError, match="unique dim order"):
        x[:1].dim_order(ambiguity_check=True)


def test_map_writes_nothing_if_the_function_fails():
    x = torch.tensor([[4.0, 6.0]])
    assert x.map_(torch.tensor([2.0, 3.0]), lambda a, b: a / b).tolist() == [[2, 2]]
    with pytest.raises(ZeroDivisionError):
        x.map_(torch.tensor([2.0, 0.0]), lambda a, b: a / b)
    assert x.apply_(lambda a: a + 1).tolist() == [[3, 3]]
