"""Pages in and out of the home folder, by the paths that the database records."""

import errno
import hashlib
import os
from pathlib import Path

from netcopy.settings import Settings
from netcopy.store.errors import DamagedError, DiskFullError, StoreError
from netcopy.store.names import file_names, place_of
from netcopy.store.tree import NOT_A_FOLDER, Parts, Tree

_TREE = "netcopy"
_GONE = (errno.ENOENT, *NOT_A_FOLDER)
_FULL = (errno.ENOSPC, errno.EDQUOT)


def digest(body: bytes) -> bytes:
    return hashlib.sha256(body).digest()


class Store:
    """Safe across threads and processes. Paths are relative to the home."""

    def __init__(self, settings: Settings) -> None:
        self._home = settings.home
        self._tree = Tree(settings.home / _TREE)

    def save(self, url: str, body: bytes, digest: bytes) -> str:
        """Write a page to a file of its own. Call `sync` before committing a row that names it."""
        folders, name = place_of(url)
        try:
            parts = self._tree.create(folders, file_names(name, digest, url), body)
        except OSError as error:
            raise _failure("save a page under", self._tree.root, error) from error
        return "/".join((_TREE, *parts))

    def sync(self) -> None:
        """Make every page that this Store has saved survive a power cut."""
        try:
            self._tree.sync()
        except OSError as error:
            raise _failure("sync", self._tree.root, error) from error

    def read(self, path: str, digest: bytes) -> bytes:
        try:
            body = self._tree.read(_parts(path))
        except OSError as error:
            if error.errno in _GONE:
                raise DamagedError(f"{self._home / path} is missing") from error
            if error.errno == errno.EIO:
                raise DamagedError(f"the disk cannot read {self._home / path}") from error
            raise _failure("read", self._home / path, error) from error
        if hashlib.sha256(body).digest() != digest:
            raise DamagedError(f"{self._home / path} has changed since it was saved")
        return body

    def discard(self, path: str) -> None:
        """Remove a file that no row names. It may be gone already."""
        try:
            self._tree.remove(_parts(path))
        except OSError as error:
            if error.errno not in _GONE:
                raise _failure("remove", self._home / path, error) from error

    def free_bytes(self) -> int:
        """Room on the tree's disk. One that can take no more files has none."""
        root = self._tree.root
        try:
            disk = os.statvfs(next(path for path in (root, *root.parents) if path.exists()))
        except OSError as error:
            raise _failure("measure the room in", root, error) from error
        return 0 if disk.f_files and not disk.f_favail else disk.f_bavail * disk.f_frsize


def _parts(path: str) -> Parts:
    top, *parts = path.split("/")
    if top != _TREE or not parts or "\0" in path or {"", ".", ".."}.intersection(parts):
        raise StoreError(f"{path!r} is not a path in the page store")
    return tuple(parts)


def _failure(action: str, path: Path, error: OSError) -> StoreError:
    if error.errno in _FULL:
        return DiskFullError(f"cannot {action} {path}: the disk is full; make room on it")
    return StoreError(f"cannot {action} {path}: {error.strerror}")
