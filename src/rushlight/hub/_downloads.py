"""Downloads that appear whole or not at all."""

from __future__ import annotations

import contextlib
import hashlib
import os
import re
import secrets
import shutil
import sys
import tempfile
import zipfile
from collections.abc import Iterator
from http.client import HTTPException
from typing import IO, Any
from urllib.parse import urlparse
from urllib.request import Request, urlopen

from tqdm import tqdm

from ..serialization import load
from ._cache import get_dir

#: Finds the start of a file's SHA-256 in its name, as in `resnet18-f37072fd.pth`.
HASH_REGEX = re.compile(r"-([a-f0-9]*)\.")
#: Seconds for which a server may send nothing.
PATIENCE = 60.0
_CHUNK = 1 << 17


@contextlib.contextmanager
def _replacing(path: str) -> Iterator[IO[bytes]]:
    """A file that becomes `path` if the block ends well, and otherwise vanishes."""
    folder = os.path.dirname(os.path.abspath(path))
    partial = os.path.join(folder, f".{secrets.token_hex(8)}.partial")
    try:
        # It has no name until it is whole, so even a killed process leaves nothing behind.
        with tempfile.TemporaryFile(dir=folder) as received:
            yield received
            received.seek(0)
            with open(partial, "xb") as named:
                shutil.copyfileobj(received, named, 8 * _CHUNK)
                named.flush()
                os.fsync(named.fileno())
        os.replace(partial, path)
    finally:
        with contextlib.suppress(FileNotFoundError):
            os.remove(partial)


def receive(url: str | Request, file: IO[bytes], progress: bool) -> str:
    """Write all that `url` holds to `file`, and return its SHA-256."""
    request = Request(url, headers={"User-Agent": "torch.hub"}) if isinstance(url, str) else url
    digest, count = hashlib.sha256(), 0
    with urlopen(request, timeout=PATIENCE) as response:
        declared = response.headers.get("Content-Length", "").strip()
        size = int(declared) if declared.isdecimal() else None
        with tqdm(total=size, disable=not progress, unit="B", unit_scale=True) as bar:
            try:
                while chunk := response.read(_CHUNK):
                    file.write(chunk)
                    digest.update(chunk)
                    count += len(chunk)
                    bar.update(len(chunk))
                whole = size is None or count >= size
            except HTTPException:  # a chunked reply that broke off
                whole = False
    if not whole:
        raise ConnectionError(
            f"the download of {request.full_url} broke off after {count} bytes"
            f"{f' of {size}' if size else ''}. Nothing was kept: try again."
        )
    return digest.hexdigest()


def download_url_to_file(
    url: str, dst: str | os.PathLike[str], hash_prefix: str | None = None, progress: bool = True
) -> None:
    """Fetch `url` to `dst`, which changes only if all of it arrives.

    With `hash_prefix`, its SHA-256 must start with those digits.
    """
    path = os.path.expanduser(dst)
    if os.path.isdir(path):
        raise IsADirectoryError(f"cannot download to {path}: it is a folder")
    with _replacing(path) as file:
        digest = receive(url, file, progress)
        if hash_prefix is not None and not digest.startswith(hash_prefix.lower()):
            raise RuntimeError(f'invalid hash value (expected "{hash_prefix}", got "{digest}")')


def load_state_dict_from_url(
    url: str,
    model_dir: str | os.PathLike[str] | None = None,
    map_location: Any = None,
    progress: bool = True,
    check_hash: bool = False,
    file_name: str | None = None,
    weights_only: bool = False,
) -> Any:
    """Load the checkpoint at `url`, fetching it unless `model_dir` already has it.

    That folder is by default `checkpoints` in `get_dir()`. With `check_hash`, a download must
    match the digits in its name: `name-<start of the SHA-256>.ext`.
    """
    name = os.path.basename(urlparse(url).path) if file_name is None else file_name
    if name in ("", ".", ".."):
        raise ValueError(f"cannot tell what to call the file at {url}: pass `file_name`")
    folder = os.path.join(get_dir(), "checkpoints") if model_dir is None else model_dir
    path = os.path.join(os.path.expanduser(folder), name)
    if not os.path.exists(path):
        os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        digits = HASH_REGEX.search(name) if check_hash else None
        print(f'Downloading: "{url}" to {path}', file=sys.stderr)
        download_url_to_file(url, path, digits[1] if digits else None, progress)
    if zipfile.is_zipfile(path):
        with zipfile.ZipFile(path) as archive:
            # A checkpoint has several members, so this is one that was zipped by hand.
            if len(members := archive.infolist()) == 1 and not members[0].is_dir():
                with archive.open(members[0]) as file:
                    return load(file, map_location=map_location, weights_only=weights_only)
    return load(path, map_location=map_location, weights_only=weights_only)
