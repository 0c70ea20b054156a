"""`hub`, against a server of our own on the loopback interface."""

import hashlib
import io
import json
import os
import subprocess
import sys
import threading
import zipfile
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.error import HTTPError

import pytest

import rushlight as torch
from rushlight import hub
from rushlight.hub import _cache, _downloads, _repositories

HUBCONF = '''
dependencies = ["json"]
def ones(n, scale=1):
    """Some ones."""
    from hub_neighbour import FACTOR
    return [scale * FACTOR] * n
def _private(): ...
'''


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        path, _, fault = self.path.partition("?")
        self.server.asked.append(path)
        body = self.server.files.get(path)
        if body is None:
            return self.send_error(404)
        self.send_response(200)
        if fault == "chunked":
            self.send_header("Transfer-Encoding", "chunked")
            body = b"%x\r\n" % (2 * len(body)) + body
        else:
            self.send_header("Content-Length", len(body) + (fault in ("short", "stall")))
        self.end_headers()
        self.wfile.write(body)
        if fault == "stall":
            self.server.stalled.set()
            self.server.over.wait(30)

    def log_message(self, *args):
        pass


@pytest.fixture
def server(tmp_path, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.asked = {}, []
        server.stalled, server.over = threading.Event(), threading.Event()
        server.url = f"http://127.0.0.1:{server.server_port}"
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.delenv("GITHUB_TOKEN", raising=False)
        monkeypatch.setattr(_cache, "_chosen", str(tmp_path))
        monkeypatch.setattr(_repositories, "SITE", server.url)
        monkeypatch.setattr(_repositories, "API", server.url)
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.over.set()
        server.shutdown()


def checkpoint():
    file = io.BytesIO()
    torch.save({"w": torch.arange(3)}, file)
    return file.getvalue()


def zipped(members):
    file = io.BytesIO()
    with zipfile.ZipFile(file, "w") as archive:
        for name, content in members.items():
            archive.writestr(name, content)
    return file.getvalue()


def test_the_cache_follows_the_environment(monkeypatch):
    monkeypatch.setattr(_cache, "_chosen", None)
    monkeypatch.delenv("TORCH_HOME", raising=False)
    monkeypatch.setenv("XDG_CACHE_HOME", "caches")
    assert hub.get_dir() == os.path.join("caches", "torch", "hub")
    monkeypatch.setenv("TORCH_HOME", "home")
    assert hub.get_dir() == os.path.join("home", "hub")
    hub.set_dir("chosen")
    assert hub.get_dir() == "chosen"


@pytest.mark.parametrize("wrap", [bytes, lambda body: zipped({"inner.pth": body})])
def test_weights_are_fetched_once(server, tmp_path, wrap):
    body = wrap(checkpoint())
    name = f"net-{hashlib.sha256(body).hexdigest()[:8]}.pth"
    server.files[f"/{name}"] = body
    for load in (hub.load_state_dict_from_url, torch.utils.model_zoo.load_url):
        assert load(f"{server.url}/{name}", check_hash=True)["w"].tolist() == [0, 1, 2]
    assert len(server.asked) == 1
    assert os.listdir(tmp_path / "checkpoints") == [name]


@pytest.mark.parametrize(
    ("name", "error", "message"),
    [
        ("net.pth?short", ConnectionError, "broke off"),
        ("net.pth?chunked", ConnectionError, "broke off"),
        ("net.pth?stall", TimeoutError, "timed out"),
        ("net-0123abcd.pth", RuntimeError, "invalid hash value"),
        ("absent.pth", HTTPError, "404"),
    ],
)
def test_a_failed_download_leaves_nothing(server, tmp_path, monkeypatch, name, error, message):
    server.files["/net.pth"] = server.files["/net-0123abcd.pth"] = checkpoint()
    if error is TimeoutError:
        monkeypatch.setattr(_downloads, "PATIENCE", 0.2)
    with pytest.raises(error, match=message) as caught:
        hub.load_state_dict_from_url(f"{server.url}/{name}", check_hash=True)
    if error is HTTPError:
        caught.value.close()
    assert os.listdir(tmp_path / "checkpoints") == []


def test_a_failed_download_keeps_the_old_file(server, tmp_path):
    server.files["/a"] = b"new"
    (tmp_path / "a").write_text("old")
    with pytest.raises(ConnectionError):
        hub.download_url_to_file(f"{server.url}/a?short", tmp_path / "a")
    assert (tmp_path / "a").read_text() == "old"


def test_a_killed_download_leaves_nothing(server, tmp_path):
    server.files["/a"] = bytes(1 << 20)
    code = "import sys, rushlight; rushlight.hub.download_url_to_file(*sys.argv[1:], None, False)"
    arguments = [f"{server.url}/a?stall", tmp_path / "a"]
    with subprocess.Popen([sys.executable, "-c", code, *arguments]) as child:
        assert server.stalled.wait(30)
        child.kill()
    assert os.listdir(tmp_path) == []


def test_a_repository_runs_only_once_trusted(server, tmp_path, monkeypatch):
    members = {"top/hubconf.py": HUBCONF, "top/hub_neighbour.py": "FACTOR = 2"}
    server.files["/me/nets/zipball/master"] = zipped(members)
    monkeypatch.setattr("builtins.input", lambda prompt: "")
    with pytest.raises(RuntimeError, match="trust_repo=True"):
        hub.load("me/nets", "ones", 2)
    assert server.asked == []
    path = list(sys.path)
    assert hub.load("me/nets", "ones", 2, scale=3, trust_repo=True) == [6, 6]
    server.files["/me/nets/zipball/master"] = b"no archive"
    with pytest.raises(zipfile.BadZipFile):
        hub.list("me/nets", force_reload=True)
    assert sorted(os.listdir(tmp_path)) == ["me_nets_master", "trusted_list"]
    assert hub.list("me/nets") == ["ones"]
    assert hub.help("me/nets", "ones") == "Some ones."
    assert hub.load(tmp_path / "me_nets_master", "ones", 1, source="local") == [2]
    with pytest.raises(RuntimeError, match="Cannot find callable twos"):
        hub.load("me/nets", "twos")
    assert sys.path == path


def test_a_ref_must_be_the_repository_s_own(server):
    tags = [{"name": "v1", "commit": {"sha": "abc123"}}]
    server.files["/repos/me/nets/branches"] = b"[]"
    server.files["/repos/me/nets/tags"] = json.dumps(tags).encode()
    for ref in ("v1", "f00"):
        server.files[f"/me/nets/zipball/{ref}"] = zipped({"top/hubconf.py": HUBCONF})
    assert hub.list("me/nets:v1", trust_repo=True) == ["ones"]
    with pytest.raises(ValueError, match="Cannot find f00"):
        hub.list("me/nets:f00")
    assert hub.list("me/nets:f00", skip_validation=True) == ["ones"]


@pytest.mark.parametrize("name", ["nets", "./a/b", "me/..", "me/nets:../x"])
def test_a_malformed_repository_is_refused(server, name):
    with pytest.raises(ValueError, match="owner/name"):
        hub.list(name, trust_repo=True)
    assert server.asked == []
