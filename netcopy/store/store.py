"""`Store`: reads and writes files on the disk or in S3, by the paths that the database records."""

import errno
import hashlib
import os
import secrets
import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from typing import Literal

from netcopy.settings import MB, Settings
from netcopy.store import labels, s3_client
from netcopy.store.errors import DamagedError, DiskFullError, FileError, StoreUnavailableError
from netcopy.store.filesystem import NOT_A_FOLDER, FileStat, FileTree, Parts
from netcopy.store.lru_cache import LruCache
from netcopy.store.s3 import S3Tree
from netcopy.store.url_paths import file_names, preferred_path

FileKind = Literal["pack", "chain"]

_LOOSE = "netcopy"
_FOLDERS: dict[FileKind, str] = {"pack": "packs", "chain": "archive"}
TREES = (_LOOSE, *_FOLDERS.values())
LOST_AND_FOUND = "lost+found"
ID_FILE = "store.id"

_MISSING = (errno.ENOENT, *NOT_A_FOLDER)
_FULL = (errno.ENOSPC, errno.EDQUOT)
_CACHE_BYTES = 24 * MB


def digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()


def new_path(kind: FileKind) -> str:
    """A random path, which is never reused and reveals nothing about the pages in the file."""
    name = secrets.token_hex(16)
    return f"{_FOLDERS[kind]}/{name[:2]}/{name[2:]}.{kind}"


def is_loose(path: str) -> bool:
    return path.startswith(f"{_LOOSE}/")


class Store:
    """Thread- and process-safe. Paths are relative to the home, or to `store.url`."""

    def __init__(self, settings: Settings) -> None:
        self.settings = settings
        self.cache = LruCache(_CACHE_BYTES)  # of packs' dictionaries and frames
        self._top: FileTree | S3Tree
        if url := settings.store.url:
            self._top = S3Tree(s3_client.connect(settings.store), url.rstrip("/"))
        else:
            self._top = FileTree(settings.home)
        self._trees = {name: self._top.subtree(name) for name in TREES}

    def identify(self, default: str | None = None) -> str | None:
        """The store's id. If it has none, it is given the default."""
        with _as_store_error("use the store", self._top.root), suppress(FileNotFoundError):
            # The second attempt must fail, which proves that the backend never overwrites.
            if default and self._create_id_file(default) and self._create_id_file(default):
                raise OSError(errno.ENOTSUP, "it ignores If-None-Match, and would overwrite pages")
            return self._top.read((ID_FILE,)).decode(errors="replace").strip()
        return None

    def save(
        self,
        url: str,
        body: bytes,
        digest: bytes,
        headers: Sequence[tuple[str, str]] = (),
        fetched_at: datetime | None = None,
    ) -> str:
        """Write a page to a file of its own. Call `sync` before committing a row for it."""
        folders, name = preferred_path(url)
        label = labels.encode(url, fetched_at or datetime.now(UTC), headers, digest)
        tree = self._trees[_LOOSE]
        with _as_store_error("save a page under", tree.root):
            parts = tree.create(folders, file_names(name, digest, url), body, label)
        return "/".join((_LOOSE, *parts))

    def write(self, path: str, content: bytes) -> str:
        """Write a pack or a chain at a `new_path`. Call `sync` before committing a row for it."""
        tree, parts = self._resolve(path)
        with _as_store_error("write", self.locate(path)):
            written = tree.create(parts[:-1], parts[-1:], content)
            if written != parts:
                tree.remove(written)
                raise NotADirectoryError(errno.ENOTDIR, "A file is in the way")
        return path

    def put_back(self, path: str, content: bytes, label: bytes) -> str:
        """Write a loose file from a backup, unless it is there. Returns its actual path: the name
        may have gone to a later version, and a bucket spells some names differently."""
        tree, parts = self._resolve(path)
        names = file_names(parts[-1], digest(content), path)
        with _as_store_error("write", self.locate(path)):
            written = tree.create(parts[:-1], names, content, label, reuse=True)
        return "/".join((_LOOSE, *written))

    def sync(self) -> None:
        """Make this Store's writes and deletions durable."""
        for tree in self._trees.values():
            with _as_store_error("sync", tree.root):
                tree.sync()

    def read(self, path: str, digest: bytes) -> bytes:
        """A loose page, verified against its digest."""
        body = self.read_part(path)
        if hashlib.sha256(body).digest() != digest:
            raise DamagedError(f"{self.locate(path)} has changed since it was saved")
        return body

    def read_part(self, path: str, start: int = 0, length: int | None = None) -> bytes:
        """Bytes of any file, unchecked. Without a length, all from `start` on."""
        tree, parts = self._resolve(path)
        try:
            return tree.read(parts, start, length)
        except OSError as error:
            if error.errno in _MISSING:
                raise DamagedError(f"{self.locate(path)} is missing") from error
            if error.errno == errno.EIO:
                raise DamagedError(f"the disk cannot read {self.locate(path)}") from error
            raise _store_error("read", self.locate(path), error) from error

    def read_label(self, path: str) -> bytes:
        """Empty if the file has none."""
        tree, parts = self._resolve(path)
        with _as_store_error("examine", self.locate(path)):
            return tree.read_label(parts)

    def write_label(self, path: str, label: bytes) -> bool:
        """False if the store cannot keep it. Hold `pause_deletions` meanwhile."""
        tree, parts = self._resolve(path)
        with _as_store_error("label", self.locate(path)):
            tree.write_label(parts, label)
            return tree.read_label(parts) == label

    def stamp(self, path: str) -> str:
        """Distinguishes a file from any later one of the same name. Empty if it is missing."""
        return " ".join(map(str, self._stat(path) or ()))

    def age(self, path: str) -> float | None:
        """Seconds since a file was written, or None if it is missing."""
        stat = self._stat(path)
        return time.time() - stat.written_at if stat else None

    def all_paths(self) -> Iterator[str]:
        """The files that exist, whatever the database says."""
        for name, tree in self._trees.items():
            with _as_store_error("list", tree.root):
                yield from (f"{name}/{path}" for path in tree.paths())

    def quarantine(self, path: str, batch: str) -> None:
        """Move a file to lost+found. It may be somebody's only copy, so it is not deleted."""
        tree, parts = self._resolve(path)
        with _as_store_error("move", self.locate(path)):
            tree.move_out(parts, (LOST_AND_FOUND, batch, *path.split("/")))

    def discard(self, path: str) -> None:
        """Remove a file that no row refers to. It may be missing already."""
        tree, parts = self._resolve(path)
        with _as_store_error("remove", self.locate(path), missing_ok=True):
            tree.remove(parts)

    def free_bytes(self) -> int:
        """Free space on the loose tree's disk, or 0 if it is out of inodes."""
        root = self.settings.home / _LOOSE
        with _as_store_error("measure the room in", root):
            disk = os.statvfs(next(path for path in (root, *root.parents) if path.exists()))
        return 0 if disk.f_files and not disk.f_favail else disk.f_bavail * disk.f_frsize

    def locate(self, path: str) -> str:
        """A file's absolute path or URL, for messages."""
        return f"{self._top.root}/{path}"

    def _create_id_file(self, store_id: str) -> bool:
        with suppress(FileExistsError):
            self._top.create((), [ID_FILE], f"{store_id}\n".encode())
            self._top.sync()
            return True
        return False

    def _stat(self, path: str) -> FileStat | None:
        tree, parts = self._resolve(path)
        with _as_store_error("examine", self.locate(path), missing_ok=True):
            return tree.stat(parts)
        return None

    def _resolve(self, path: str) -> tuple[FileTree | S3Tree, Parts]:
        top, *parts = path.split("/")
        if top not in self._trees or not parts or "\0" in path or {"", ".", ".."} & set(parts):
            raise FileError(f"{path!r} is not a path in the page store")
        return self._trees[top], tuple(parts)


@contextmanager
def _as_store_error(verb: str, path: Path | str, *, missing_ok: bool = False) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        if not (missing_ok and error.errno in _MISSING):
            raise _store_error(verb, path, error) from error


def _store_error(verb: str, path: Path | str, error: OSError) -> FileError | StoreUnavailableError:
    if error.errno in _FULL:
        return DiskFullError(f"cannot {verb} {path}: the disk is full; make room on it")
    kind = StoreUnavailableError if error.errno == errno.EREMOTE else FileError
    return kind(f"cannot {verb} {path}: {error.strerror}")
