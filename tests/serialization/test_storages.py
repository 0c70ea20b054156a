import copy
import pickle

import pytest

import rushlight as torch
from rushlight import UntypedStorage


def test_bytes_and_slices_share_memory_with_tensors():
    t = torch.arange(6, dtype=torch.uint8)
    storage = t.untyped_storage()
    part = storage[2:-1]
    part[0], storage[-1] = 9, -1
    assert (t.tolist(), list(part), storage[2]) == ([0, 1, 9, 3, 4, 255], [9, 3, 4], 9)
    torch.asarray(part, dtype=torch.uint8).zero_()
    assert t.tolist() == [0, 1, 0, 0, 0, 255] and storage[4:99].nbytes() == 2
    assert storage.fill_(1).copy_(UntypedStorage(range(6))).tolist() == t.tolist() == [*range(6)]


@pytest.mark.parametrize(
    "duplicate",
    [copy.copy, copy.deepcopy, lambda s: s.clone(), lambda s: pickle.loads(pickle.dumps(s))],
)
def test_copies_share_nothing(duplicate):
    for storage in (UntypedStorage([1, 2]), torch.ShortStorage([1, 2])):
        twin = duplicate(storage)
        storage.fill_(0)
        assert twin.tolist() == [1, 2] and twin.element_size() == storage.element_size()


def test_typed_storages():
    t = torch.arange(3.0)
    storage = t.storage()
    storage[0] = 5
    assert isinstance(storage, torch.FloatStorage) and not isinstance(storage, torch.IntStorage)
    assert (len(storage), storage.nbytes(), storage.data_ptr()) == (3, 12, t.data_ptr())
    assert storage.long().tolist() == t.tolist() == [5, 1, 2] and torch.is_storage(storage)
    assert torch.empty(0).set_(storage, 1, (2,)).tolist() == [1, 2]
    assert torch.FloatTensor(storage).data_ptr() == t.data_ptr() != torch.tensor(storage).data_ptr()
    assert t.storage_type() is torch.FloatStorage and len(storage.resize_(5)) == 5


def test_from_buffer_and_from_file(tmp_path):
    assert torch.ShortStorage.from_buffer(b"\0\0\1\0\2", "big", 1, 1).tolist() == [1]
    shared = torch.FloatStorage.from_file(path := tmp_path / "a", shared=True, size=2)
    shared.fill_(3)
    private = UntypedStorage.from_file(path, nbytes=8)
    assert torch.asarray(private, dtype=torch.float32).add_(1).tolist() == [4, 4]
    assert shared.tolist() == [3, 3] and not private.resizable()


def test_bad_input(tmp_path):
    (path := tmp_path / "a").write_bytes(b"abc")
    storage, meta = UntypedStorage(3), UntypedStorage(3, device="meta")
    for call, error, phrase in [
        (lambda: storage[3], IndexError, "out of bounds"),
        (lambda: storage[::2], RuntimeError, "step"),
        (lambda: storage.copy_(UntypedStorage(1)), RuntimeError, "size does not match"),
        (lambda: storage.copy_(meta), RuntimeError, "no data"),
        (lambda: storage.byteswap(torch.int16), RuntimeError, "multiple of 2"),
        (lambda: storage[:2].resize_(9), RuntimeError, "not resizable"),
        (lambda: storage.cuda(), RuntimeError, "no CUDA"),
        (lambda: UntypedStorage(-1), RuntimeError, "count of bytes"),
        (lambda: UntypedStorage.from_file(path, nbytes=4), RuntimeError, "smaller"),
        (lambda: UntypedStorage.from_file(tmp_path / "b"), RuntimeError, "unable to open"),
        (lambda: torch.ShortStorage.from_buffer(b"abc", "little"), ValueError, "whole"),
        (lambda: torch.ShortStorage.from_buffer(b"ab"), RuntimeError, "byte_order"),
        (lambda: torch.empty(0).set_(torch.IntStorage(1)), RuntimeError, "Storage of type"),
    ]:
        with pytest.raises(error, match=phrase):
            call()
