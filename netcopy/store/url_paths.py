"""Maps a URL to a file path in the alphabetical tree. No I/O.

`www.catabatic.co.in/index.htm` maps to `www/c/a/t/a/b/a/t/i/c/dot/co/dot/in/index.htm`.
The paths exist for people to browse. Several URLs may map to the same one, and a path is never
turned back into a URL: the database records where each page is stored.
"""

import hashlib
import itertools
import re
import zlib
from collections.abc import Iterator
from typing import NamedTuple

MAX_NAME_BYTES = 255
# With a file's name, this leaves room for the home's path under macOS's limit of 1,024 bytes.
MAX_FOLDERS_BYTES = 600
MAX_DEPTH = 80

_URL = re.compile(r"[^/]*//(?:[^/?#]*@)?(\[[^/?#]*\]|[^/?#:]*)[^/?#]*/?([^?#]*)")
# Escaping a leading dot neutralizes `.` and `..`, and stops a site from creating a `.git` folder.
_UNSAFE = re.compile(r"[^A-Za-z0-9._~%+,=@()-]|\A\.|\.\Z")
# A path that begins `/dot/` would look like one more label of the host, so its `d` is escaped.
_LABEL_LOOKALIKE = re.compile(r"\Ad(?=ot(?:/|\Z))", re.IGNORECASE)
_EXTENSION = re.compile(r"(?:\.[A-Za-z0-9]{1,10})?\Z")
_EMPTY = "%"


class PagePath(NamedTuple):
    folders: tuple[str, ...]
    name: str


def preferred_path(url: str) -> PagePath:
    """The path that a URL gets unless it is taken. Scheme, port and query are ignored."""
    parts = _URL.match(url)
    if not parts:
        raise ValueError(f"{url!r} is not a URL")
    *folders, name = _LABEL_LOOKALIKE.sub(lambda d: _escape(d[0]), parts[2]).split("/")
    full = _host_folders(parts[1]) + [_sanitize(folder) for folder in folders]
    return PagePath(_limit_depth(full), _sanitize(name or "index.html"))


def file_names(name: str, digest: bytes, url: str) -> Iterator[str]:
    """An endless series of candidate names for a file, best first."""
    yield name
    tag = f"~{digest.hex()[:8]}"
    yield _tagged(name, tag)
    # Thousands of query strings may serve the same bytes. After a few tries each URL jumps to its
    # own range of numbers, so that it need not probe every name that the others took.
    first = 10 + zlib.crc32(url.encode(errors="replace"))
    for counter in itertools.chain(range(2, 10), itertools.count(first)):
        yield _tagged(name, f"{tag}-{counter}")


def folder_names(name: str) -> Iterator[str]:
    """Candidate names for a folder, in case a file has its name: `doc`, `doc~1`, `doc~2`..."""
    yield name
    for counter in itertools.count(1):
        tag = f"~{counter}"
        yield name[: MAX_NAME_BYTES - len(tag)] + tag


def _host_folders(host: str) -> list[str]:
    if not host:
        return ["file"]
    if host.startswith("["):
        return ["ipv6", _sanitize(host.strip("[]").replace(":", "-"))]
    labels = host.lower().removesuffix(".").split(".")
    folders = [labels.pop(0)] if labels[0] == "www" and len(labels) > 1 else []
    folders += [_sanitize(letter) for letter in labels[0]] or [_EMPTY]
    for label in labels[1:]:
        folders += ["dot", _sanitize(label)]
    return folders


def _limit_depth(folders: list[str]) -> tuple[str, ...]:
    """Replace the folders past the limits with a single one, named by their hash."""
    ends = itertools.accumulate(len(folder) + 1 for folder in folders[:MAX_DEPTH])
    kept = sum(end <= MAX_FOLDERS_BYTES for end in ends)
    if kept == len(folders):
        return tuple(folders)
    return (*folders[:kept], _short_hash("/".join(folders[kept:])))


def _sanitize(segment: str) -> str:
    """Escapes are added but never undone, so `%2e%2e` and `%2F` stay harmless letters."""
    name = _UNSAFE.sub(lambda unsafe: _escape(unsafe[0]), segment) or _EMPTY
    return name if len(name) <= MAX_NAME_BYTES else _tagged(name, _short_hash(name))


def _escape(character: str) -> str:
    return "".join(f"%{byte:02X}" for byte in character.encode(errors="replace"))


def _short_hash(text: str) -> str:
    return f"~{hashlib.sha256(text.encode()).hexdigest()[:12]}"


def _tagged(name: str, tag: str) -> str:
    """Put a tag before the extension, truncating the stem to make room."""
    stem = _EXTENSION.sub("", name, count=1)
    ending = tag + name[len(stem) :]
    return stem[: MAX_NAME_BYTES - len(ending)] + ending
