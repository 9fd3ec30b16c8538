"""The disk backend: files under one root, never overwritten and never reached through a symlink.

Each path component is opened relative to its parent's descriptor with O_NOFOLLOW, which rules out
races between check and use. An open directory is then cached for a second. The root itself may be
a symlink, which lets an operator put the tree on another disk.
"""

import errno
import os
import shutil
import stat
import weakref
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from threading import Lock
from typing import NamedTuple

from cachetools import TTLCache

from netcopy.disk import sync_folder
from netcopy.store.url_paths import folder_names

Parts = tuple[str, ...]

# The errors for opening a folder when a file or a symlink has its name.
NOT_A_FOLDER = (errno.ENOTDIR, errno.ELOOP)

_FOLDER = os.O_RDONLY | os.O_DIRECTORY
_TO_READ = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK  # or a pipe in its place would hang us
_LABEL = "user.netcopy"
_HAS_XATTRS = hasattr(os, "setxattr")  # Python offers them on Linux only
_MAX_DURABLE = 50_000
_MAX_OPEN = 16
_OPEN_SECONDS = 1.0  # then the path is walked again, in case a symlink has replaced part of it


class FileStat(NamedTuple):
    identity: str
    written_at: float
    size: int


class _OpenFolder:
    """Closes its descriptor when the last reference to it is dropped."""

    def __init__(self, descriptor: int) -> None:
        weakref.finalize(self, os.close, descriptor)
        self.descriptor = descriptor
        self.identity = os.fstat(descriptor)


class FileTree:
    """Thread- and process-safe. Raises OSError."""

    def __init__(self, root: Path) -> None:
        self.root = root
        # Walking to a page's folder takes 20 or more system calls.
        self._open_folders: TTLCache[Parts, _OpenFolder] = TTLCache(_MAX_OPEN, _OPEN_SECONDS)
        self._unsynced: set[Parts] = set()
        # Folders whose own and whose ancestors' directory entries are durable,
        # or will be after the next sync.
        self._durable: set[Parts] = set()
        self._state_lock = Lock()
        self._sync_lock = Lock()

    def subtree(self, name: str) -> "FileTree":
        return FileTree(self.root / name)

    def create(
        self,
        folders: Sequence[str],
        names: Iterable[str],
        content: bytes,
        label: bytes = b"",
        *,
        reuse: bool = False,
    ) -> Parts:
        """Write and fsync a new file, under the first of `names` that is free.

        With `reuse`, a name also serves if its file has this content already.
        """
        folder, directory = self._open(tuple(folders), create=True)
        for name in names:
            if _write_new(folder.descriptor, name, content, label) or (
                reuse and self._holds((*directory, name), content)
            ):
                self._mark_unsynced(directory)
                return (*directory, name)
        raise FileExistsError(errno.EEXIST, "File exists")

    def sync(self) -> None:
        """Fsync the directories above every file that was created or removed."""
        with self._sync_lock:  # A second caller's entries may be among those still being synced.
            with self._state_lock:
                unsynced, self._unsynced = self._unsynced, set()
            try:
                for directory in unsynced:
                    sync_folder(self.root.joinpath(*directory))
                if () in unsynced:
                    sync_folder(self.root.parent)
            except BaseException:
                with self._state_lock:
                    self._unsynced |= unsynced
                raise

    def read(self, path: Parts, start: int = 0, length: int | None = None) -> bytes:
        folder, _ = self._open(path[:-1])
        file = os.open(path[-1], _TO_READ, dir_fd=folder.descriptor)
        try:
            if not stat.S_ISREG(os.fstat(file).st_mode):
                raise FileNotFoundError(errno.ENOENT, "Not a regular file")
            if length is not None:
                return os.pread(file, length, start)
            with open(file, "rb", buffering=0, closefd=False) as stream:
                stream.seek(start)
                return stream.readall()
        finally:
            os.close(file)

    def read_label(self, path: Parts) -> bytes:
        with suppress(OSError):
            if _HAS_XATTRS:
                return os.getxattr(self.root.joinpath(*path), _LABEL, follow_symlinks=False)
        return b""

    def write_label(self, path: Parts, label: bytes) -> None:
        """Does nothing where the file system cannot keep it."""
        folder, _ = self._open(path[:-1])
        file = os.open(path[-1], _TO_READ, dir_fd=folder.descriptor)
        try:
            _set_label(file, label)
        finally:
            os.close(file)

    def stat(self, path: Parts) -> FileStat:
        folder, _ = self._open(path[:-1])
        found = os.stat(path[-1], dir_fd=folder.descriptor, follow_symlinks=False)
        return FileStat(f"{found.st_ino} {found.st_mtime_ns}", found.st_mtime, found.st_size)

    def remove(self, path: Parts) -> None:
        """Empty folders stay, since another process may be about to write in them."""
        folder, _ = self._open(path[:-1])
        os.unlink(path[-1], dir_fd=folder.descriptor)
        with self._state_lock:
            self._unsynced.add(path[:-1])

    def paths(self) -> Iterator[str]:
        for folder, _, names in os.walk(self.root):
            yield from (Path(folder, name).relative_to(self.root).as_posix() for name in names)

    def move_out(self, path: Parts, target: Parts) -> None:
        """The target is relative to the root's parent."""
        moved = self.root.parent.joinpath(*target)
        moved.parent.mkdir(parents=True, exist_ok=True)
        shutil.move(self.root.joinpath(*path), moved)  # the root may be on another disk

    def _holds(self, path: Parts, content: bytes) -> bool:
        with suppress(OSError):  # such as a folder of that name
            return self.read(path) == content
        return False

    def _open(self, wanted: Parts, *, create: bool = False) -> tuple[_OpenFolder, Parts]:
        """Open a folder. Also returns its path, which differs if a file had one of the names."""
        with self._state_lock:
            cached = self._open_folders.get(wanted)
        full_path = "/".join((str(self.root), *wanted, ""))
        with suppress(OSError):  # the cached folder must still be the one at that path
            if cached and os.path.samestat(cached.identity, os.lstat(full_path)):
                return cached, wanted
        descriptor, path = self._walk(wanted, create)
        folder = _OpenFolder(descriptor)
        with self._state_lock:
            self._open_folders[path] = folder
        return folder, path

    def _walk(self, wanted: Parts, create: bool) -> tuple[int, Parts]:
        folder = self._open_root(create)
        path: Parts = ()
        try:
            for name in wanted:
                parent = folder
                if create:
                    folder, name = self._open_or_create(parent, path, name)
                else:
                    folder = _open_folder(parent, name)
                os.close(parent)
                path += (name,)
        except BaseException:
            os.close(folder)
            raise
        return folder, path

    def _open_root(self, create: bool) -> int:
        try:
            return os.open(self.root, _FOLDER)
        except FileNotFoundError:
            if self.root.is_symlink():  # The files are unreachable, but not lost.
                message = f"{self.root} is a link to nothing; is its disk mounted?"
                raise OSError(errno.ENODEV, message) from None
            if not create:
                raise
        self.root.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        self.root.mkdir(exist_ok=True)
        return os.open(self.root, _FOLDER)

    def _open_or_create(self, parent: int, directory: Parts, wanted: str) -> tuple[int, str]:
        names = folder_names(wanted)
        name = next(names)
        while True:
            try:
                return _open_folder(parent, name), name
            except FileNotFoundError:
                with suppress(FileExistsError):
                    os.mkdir(name, dir_fd=parent)
                self._mark_unsynced(directory)
            except OSError as error:
                if error.errno not in NOT_A_FOLDER:
                    raise
                name = next(names)

    def _mark_unsynced(self, directory: Parts) -> None:
        with self._state_lock:
            if len(self._durable) > _MAX_DURABLE:
                self._durable.clear()
            self._unsynced.add(directory)
            # Another process may have made the ancestors without syncing them, so sync each once.
            while directory and directory not in self._durable:
                self._durable.add(directory)
                directory = directory[:-1]
                self._unsynced.add(directory)


def _open_folder(parent: int, name: str) -> int:
    return os.open(name, _FOLDER | os.O_NOFOLLOW, dir_fd=parent)


def _write_new(folder: int, name: str, content: bytes, label: bytes) -> bool:
    """False if the name is taken. The file system decides, as it may ignore case."""
    try:
        file = os.open(name, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o666, dir_fd=folder)
    except FileExistsError:
        return False
    try:
        rest = memoryview(content)
        while rest:
            rest = rest[os.write(file, rest) :]
        _set_label(file, label)
        os.fsync(file)
    except BaseException:
        with suppress(OSError):
            os.unlink(name, dir_fd=folder)
        raise
    finally:
        os.close(file)
    return True


def _set_label(file: int, label: bytes) -> None:
    if label and _HAS_XATTRS:
        with suppress(OSError):  # not every file system has them, or room for a long one
            os.setxattr(file, _LABEL, label)
