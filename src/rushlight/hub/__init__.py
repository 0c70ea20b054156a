"""Pretrained weights and published models, with a download cache. See docs/tools.md."""

from urllib.parse import urlparse as urlparse  # libraries import it from here

from tqdm import tqdm as tqdm

from ._cache import _get_torch_home as _get_torch_home
from ._cache import get_dir, set_dir
from ._downloads import HASH_REGEX as HASH_REGEX
from ._downloads import download_url_to_file, load_state_dict_from_url
from ._repositories import describe as help
from ._repositories import entry_points as list
from ._repositories import load

__all__ = [
    "download_url_to_file", "get_dir", "help", "list", "load", "load_state_dict_from_url",
    "set_dir",
]  # fmt: skip
