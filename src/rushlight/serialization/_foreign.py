"""Says what a file is, when it is not a checkpoint."""

from __future__ import annotations

from ._source import quoted

HEAD_SIZE = 512

_UNPACK = "Unpack it first."
_BY_PREFIX = {
    b"version https://git-lfs": (
        "a Git LFS pointer, and not the file that it stands for. Run `git lfs pull`."
    ),
    b"/annex/objects/": "a git-annex pointer. Run `git annex get`.",
    b"\x1f\x8b": f"compressed with gzip. {_UNPACK}",
    b"BZh": f"compressed with bzip2. {_UNPACK}",
    b"\xfd7zXZ\0": f"compressed with xz. {_UNPACK}",
    b"\x28\xb5\x2f\xfd": f"compressed with Zstandard. {_UNPACK}",
    b"7z\xbc\xaf": f"a 7-Zip archive. {_UNPACK}",
    b"Rar!": f"a RAR archive. {_UNPACK}",
    b"PK\5\6": "an empty zip archive.",
    b"\x93NUMPY": "a NumPy array. Use `numpy.load`.",
    b"\x89HDF": "an HDF5 file, such as Keras writes.",
    b"GGUF": "a GGUF model.",
}


def describe(head: bytes) -> str:
    """From a file's first bytes, a sentence about it."""
    for prefix, what in _BY_PREFIX.items():
        if head.startswith(prefix):
            return f"it is {what}"
    words = head.removeprefix(b"\xef\xbb\xbf").lstrip().lower()
    if words.startswith(b"<"):
        markup = "an XML document" if words.startswith(b"<?xml") else "an HTML page"
        return f"it is {markup}, perhaps the error from a failed download."
    if head[257:262] == b"ustar":
        return (
            "it is a tar archive. Unpack it, or if it is in PyTorch's earliest format, load and "
            "save it again there."
        )
    if b"PK\3\4".startswith(head):
        return "it is truncated, after its first bytes."
    if head[:1] == b"\x80" and head[1:2] in (b"\2", b"\3", b"\4", b"\5"):
        return (
            "it is a plain pickle, or a checkpoint whose start is truncated or damaged (Invalid "
            "magic number). If you trust it, try `pickle.load`."
        )
    if not any(head):
        return "it begins with zeros, as when a write or a download was interrupted."
    text = head.decode("utf-8", "ignore")
    if 2 * len(text) > len(head) and "".join(text.split()).isprintable():
        kind = "JSON" if words.startswith((b"{", b"[")) else "text"
        return f"it is {kind}, and not a checkpoint. It begins '{quoted(text[:60])}'."
    return f"it is not a checkpoint, or its start is damaged. It begins {head[:12]!r}."


def describe_zip(names: list[str]) -> str:
    """From the names in a zip file, a sentence about it."""
    inner = {name.partition("/")[2] for name in names}
    if "constants.pkl" in inner:
        return (
            "it is a TorchScript archive, from `torch.jit.save`, which rushlight cannot run. "
            "In PyTorch, load it and save its `state_dict()`."
        )
    if "archive_format" in inner or "serialized_exported_program.json" in names:
        return "it is a program from `torch.export.save`, and not a checkpoint."
    if ".data/extern_modules" in inner:
        return "it is a `torch.package` archive, and not a checkpoint."
    if names and all(name.endswith(".npy") for name in names):
        return "it is a NumPy .npz archive. Use `numpy.load`."
    some = ", ".join(quoted(name) for name in names[:3])
    return (
        "it is a zip archive, but damaged or not a checkpoint: it needs one folder with a data.pkl "
        f"in it, and has {some or 'nothing'}{', ...' if len(names) > 3 else ''}."
    )
