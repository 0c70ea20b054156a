import errno
import io
import itertools
import os
import stat
import subprocess
import sys
import tempfile
import threading

import pytest

import rushlight as torch

each = pytest.mark.parametrize


@pytest.fixture(params=["unnamed", "named", "unlinkable"])
def path(request, tmp_path, monkeypatch):
    """An existing checkpoint, on systems with each kind of temporary file."""
    if request.param == "named":
        monkeypatch.delattr(os, "O_TMPFILE", raising=False)
    if request.param == "unlinkable":
        monkeypatch.setattr(os, "link", failing(errno.ENOENT))
    torch.save("old", tmp_path / "a.pt")
    return tmp_path / "a.pt"


def failing(code):
    def fail(*args, **kwargs):
        raise OSError(code, os.strerror(code))

    return fail


def assert_alone_with(path, value):
    assert torch.load(path) == value and os.listdir(path.parent) == [path.name]


def test_an_object_that_cannot_be_pickled(path):
    with pytest.raises(Exception, match="lambda"):
        torch.save([torch.ones(1), lambda: 0], path)
    assert_alone_with(path, "old")


@each("error", [OSError(errno.ENOSPC, "No space left on device"), KeyboardInterrupt()])
def test_a_failure_at_each_write_or_sync(path, monkeypatch, error):
    new, threads = torch.ones(600_000), threading.active_count()

    def guarded(function):
        def call(fd, *args):
            if stat.S_ISREG(os.fstat(fd).st_mode) and next(calls) == last:
                raise error
            return function(fd, *args)

        return call

    monkeypatch.setattr(os, "write", guarded(os.write))
    monkeypatch.setattr(os, "fsync", guarded(os.fsync))
    for last in itertools.count():  # noqa: B007
        calls = itertools.count()
        try:
            torch.save(new, path)
            break
        except type(error):
            assert_alone_with(path, "old")
    assert last > 4 and torch.equal(torch.load(path), new) and threading.active_count() == threads


KILLS = """
import os, random, resource, signal, sys, time
import rushlight as torch

path, rng, kept = sys.argv[1], random.Random(0), 0
states = [torch.full((300_000,), float(n)) for n in range(3)]
torch.save(states[0], path)
start = time.perf_counter()
torch.save(states[0], path)
duration = min(time.perf_counter() - start, 0.01)
for _ in range(200):
    ready, signal_ready = os.pipe()
    if not (child := os.fork()):
        os.write(signal_ready, b"!")
        while True:
            for state in states:
                torch.save(state, path)
    os.read(ready, 1)
    time.sleep(rng.uniform(0, 3 * duration))
    os.kill(child, signal.SIGKILL)
    assert os.waitpid(child, 0)[1] == signal.SIGKILL
    os.close(ready), os.close(signal_ready)
    back = torch.load(path)
    assert torch.equal(back, states[int(back[0])])

resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))
try:
    torch.save(back + 1, path)
except OSError:
    pass
assert torch.equal(torch.load(path), back)
"""


def test_200_kills_and_a_quota(tmp_path):
    subprocess.run([sys.executable, "-c", KILLS, tmp_path / "a.pt"], check=True, timeout=240)


def test_the_data_is_synced_before_the_rename_and_the_folder_after(path, monkeypatch):
    events, replace = [], os.replace
    monkeypatch.setattr(os, "fsync", lambda fd: events.append(stat.filemode(os.fstat(fd)[0])[0]))
    monkeypatch.setattr(os, "replace", lambda *paths: (events.append("rename"), replace(*paths)))
    torch.save("new", path)
    assert events[-3:] == ["-", "rename", "d"]


def test_permissions_are_kept_and_symlinks_followed(path, tmp_path_factory):
    umask = os.umask(0)
    os.umask(umask)
    assert stat.S_IMODE(path.stat().st_mode) == 0o666 & ~umask
    path.chmod(0o640)
    (link := tmp_path_factory.mktemp("links") / "latest").symlink_to(path)
    torch.save("new", link)
    assert link.is_symlink() and stat.S_IMODE(path.stat().st_mode) == 0o640
    assert_alone_with(path, "new")
    path.unlink()
    torch.save("newer", link)
    assert_alone_with(path, "newer")


@pytest.mark.skipif(os.geteuid() == 0, reason="root may write to anything")
def test_a_read_only_file_is_left_alone(path):
    path.chmod(0o444)
    with pytest.raises(PermissionError):
        torch.save("new", path)
    assert_alone_with(path, "old")


def test_a_file_that_is_a_mount_point_is_overwritten_with_a_warning(path, monkeypatch):
    monkeypatch.setattr(os, "replace", failing(errno.EBUSY))
    with pytest.warns(UserWarning, match="cannot be replaced") as caught:
        torch.save("new", path)
    assert caught[0].filename == __file__
    assert_alone_with(path, "new")


def test_if_overwriting_fails_too_the_new_checkpoint_is_kept(path, monkeypatch):
    def refuse(*paths):
        monkeypatch.setattr(os, "write", failing(errno.ENOSPC))
        failing(errno.EBUSY)()

    monkeypatch.setattr(os, "replace", refuse)
    with pytest.warns(UserWarning), pytest.raises(OSError, match="No space") as caught:
        torch.save("new", path)
    assert torch.load(caught.value.__notes__[0].split()[-1]) == "new"


def test_an_open_temporary_file_sees_what_is_saved_to_its_name():
    with tempfile.NamedTemporaryFile() as file:
        torch.save("new", file.name)
        assert torch.load(file) == "new"


def test_a_pipe_is_written_to_and_not_replaced(tmp_path):
    os.mkfifo(path := tmp_path / "pipe")
    writer = threading.Thread(target=torch.save, args=(torch.arange(3), path), daemon=True)
    writer.start()
    assert torch.load(path).tolist() == [0, 1, 2] and path.is_fifo()
    writer.join()


def test_the_longest_name(tmp_path):
    torch.save(1, path := tmp_path / ("n" * 255))
    assert_alone_with(path, 1)


def test_bad_destinations(tmp_path):
    with pytest.raises(RuntimeError, match=r"Parent directory .*missing does not exist"):
        torch.save(1, tmp_path / "missing" / "a.pt")
    for folder in (tmp_path, f"{tmp_path}/missing/", ""):
        with pytest.raises(IsADirectoryError):
            torch.save(1, folder)
    with pytest.raises(AttributeError, match=r"save\(obj, f\)"):
        torch.save("a.pt", {"a": 1})
    with pytest.raises(TypeError, match="'wb'"):
        torch.save(1, io.StringIO())
    assert not os.listdir(tmp_path)
