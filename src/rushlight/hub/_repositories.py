"""Models that a repository publishes as the functions of its `hubconf.py`."""

from __future__ import annotations

import contextlib
import importlib.util
import json
import os
import re
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Callable, Iterator
from itertools import count
from pathlib import Path
from types import ModuleType
from typing import Any
from urllib.error import HTTPError
from urllib.parse import quote
from urllib.request import Request, urlopen

from ._cache import get_dir
from ._downloads import PATIENCE, receive

SITE, API = "https://github.com", "https://api.github.com"
_TRUSTED_OWNERS = ("facebookincubator", "facebookresearch", "fairinternal", "pytorch")
_REPOSITORY = re.compile(r"(\w[\w-]*)/(?!\.+(?::|$))([\w.-]+)(?::([^\s:\\]+))?")
Trust = bool | str | None


def _ask(path: str) -> Any:
    request = Request(f"{API}/repos/{path}", headers={"Accept": "application/vnd.github+json"})
    if token := os.environ.get("GITHUB_TOKEN"):
        request.add_unredirected_header("Authorization", f"token {token}")
    with urlopen(request, timeout=PATIENCE) as response:
        return json.load(response)


def _check_ref(repository: str, ref: str) -> None:
    """GitHub serves a fork's commits under the parent's name, which would lend them its trust."""
    for kind in ("branches", "tags"):
        for page in count(1):
            rows = _ask(f"{repository}/{kind}?per_page=100&page={page}")
            if any(row["name"] == ref or row["commit"]["sha"].startswith(ref) for row in rows):
                return
            if len(rows) < 100:
                break
    raise ValueError(
        f"Cannot find {ref} in {SITE}/{repository}. If it is a commit of a fork, name the fork."
    )


def _check_trust(owner: str, name: str, trust: Trust) -> None:
    record, key = Path(get_dir(), "trusted_list"), f"{owner}_{name}"
    listed = record.exists() and key in record.read_text().split()
    if trust is False or (trust is not True and not listed and owner not in _TRUSTED_OWNERS):
        try:
            answer = input(f"Loading {owner}/{name} runs its code. Do you trust it (y/N)? ")
        except (EOFError, OSError):
            answer = ""
        if answer.strip().lower() not in ("y", "yes"):
            raise RuntimeError(
                f"Untrusted repository: to run the code of {owner}/{name}, pass trust_repo=True"
            )
    if not listed:
        with record.open("a") as file:
            print(key, file=file)


def _unpack(url: str, folder: Path) -> None:
    """Make `folder` the one folder in the archive at `url`. A failure leaves it as it was."""
    with tempfile.TemporaryFile(dir=folder.parent) as file:
        print(f'Downloading: "{url}" to {folder}', file=sys.stderr)
        receive(url, file, progress=False)
        with zipfile.ZipFile(file) as archive, tempfile.TemporaryDirectory(dir=folder.parent) as at:
            fresh = Path(at, "fresh")
            archive.extractall(fresh)  # which keeps every member inside
            tops = list(fresh.iterdir()) if fresh.exists() else []
            if len(tops) != 1 or not tops[0].is_dir():
                raise RuntimeError(f"{url} is not the archive of a repository")
            if folder.exists():
                shutil.move(folder, Path(at, "stale"))
            tops[0].rename(folder)


def _fetch(github: str, reload: bool, trust: Trust, verbose: bool, skip_validation: bool) -> Path:
    """The folder in the cache that holds "owner/name[:ref]"."""
    if not (match := _REPOSITORY.fullmatch(github)) or ".." in (match[3] or ""):
        raise ValueError(
            f'expected a repository as "owner/name" or "owner/name:ref", not {github!r}. '
            'For a folder, pass source="local".'
        )
    if trust not in (True, False, "check", None):
        raise ValueError(f'trust_repo must be True, False or "check", not {trust!r}')
    owner, name, named_ref = match.groups()
    refs = [named_ref] if named_ref else ["main", "master"]
    folders = [Path(get_dir(), f"{owner}_{name}_{ref.replace('/', '_')}") for ref in refs]
    os.makedirs(get_dir(), exist_ok=True)
    cached = next(filter(Path.exists, folders), None)
    if cached is None or trust in (True, False):  # what is in the cache was trusted once
        _check_trust(owner, name, trust)
    if cached and not reload:
        if verbose:
            print(f"Using cache found in {cached}", file=sys.stderr)
        return cached
    if named_ref and not skip_validation:
        _check_ref(f"{owner}/{name}", named_ref)
    for ref, folder in zip(refs, folders):
        try:
            _unpack(f"{SITE}/{owner}/{name}/zipball/{quote(ref)}", folder)
        except HTTPError as error:
            if error.code != 404:
                raise
            error.close()
        else:
            return folder
    raise ValueError(f"Cannot find {' or '.join(refs)} in {SITE}/{owner}/{name}")


@contextlib.contextmanager
def _configuration(folder: str | os.PathLike[str]) -> Iterator[ModuleType]:
    """A repository's `hubconf.py`. For the block, its neighbours can be imported."""
    root = os.path.abspath(os.path.expanduser(folder))
    spec = importlib.util.spec_from_file_location("hubconf", os.path.join(root, "hubconf.py"))
    assert spec and spec.loader
    sys.path.insert(0, root)
    try:
        module = importlib.util.module_from_spec(spec)
        spec.loader.exec_module(module)
        yield module
    finally:
        with contextlib.suppress(ValueError):
            sys.path.remove(root)


def _entry(module: ModuleType, model: str) -> Callable[..., Any]:
    if not isinstance(model, str):
        raise ValueError(f"Invalid input: model must be a function's name, not {model!r}")
    needed = getattr(module, "dependencies", None) or ()
    if missing := [package for package in needed if importlib.util.find_spec(package) is None]:
        raise RuntimeError(f"Missing dependencies: {', '.join(missing)}")
    if not callable(function := getattr(module, model, None)):
        raise RuntimeError(f"Cannot find callable {model} in hubconf")
    return function


def entry_points(
    github: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: Trust = "check",
    verbose: bool = True,
) -> list[str]:
    """The names of the models that the repository "owner/name[:ref]" publishes."""
    folder = _fetch(github, force_reload, trust_repo, verbose, skip_validation)
    with _configuration(folder) as module:
        return sorted(n for n, value in vars(module).items() if callable(value) and n[0] != "_")


def describe(
    github: str,
    model: str,
    force_reload: bool = False,
    skip_validation: bool = False,
    trust_repo: Trust = "check",
) -> str | None:
    """The docstring of one of a repository's models."""
    with _configuration(_fetch(github, force_reload, trust_repo, True, skip_validation)) as module:
        return _entry(module, model).__doc__


def load(
    repo_or_dir: Any,
    model: str,
    *args: Any,
    source: str = "github",
    trust_repo: Trust = "check",
    force_reload: bool = False,
    verbose: bool = True,
    skip_validation: bool = False,
    **kwargs: Any,
) -> Any:
    """Call the function `model` of a GitHub repository, or of a folder if `source` is "local"."""
    if source.lower() not in ("github", "local"):
        raise ValueError(f'Unknown source: "{source}". Allowed values: "github" | "local".')
    if source.lower() == "github":
        repo_or_dir = _fetch(repo_or_dir, force_reload, trust_repo, verbose, skip_validation)
    with _configuration(repo_or_dir) as module:
        return _entry(module, model)(*args, **kwargs)
