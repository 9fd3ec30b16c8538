"""Lists and reads the files of a folder. No symbolic link below its top is followed."""

import os
import stat
import time
from collections.abc import Iterator
from contextlib import ExitStack, suppress
from dataclasses import dataclass, field
from pathlib import Path, PurePath
from typing import NamedTuple

_SYSTEM_FILES = {"thumbs.db", "desktop.ini", "$recycle.bin", "system volume information", "@eadir"}
_NOT_THE_USERS = ("lost+found", "__macosx")
# How long after a change a second one may get the same time, on fine and on coarse file systems.
_TICK_NS, _COARSE_TICK_NS = 20_000_000, 2_000_000_000


class UnavailableError(Exception):
    """The folder, or the drive that held a file, is not there. Nothing is known to be deleted."""


class NotReadError(Exception):
    """The entry is of a kind that is never read."""


class File(NamedTuple):
    size: int
    modified_at: float
    stamp: str | None  # equal as long as the file is unchanged; None if that is not yet certain
    body: bytes | None = None

    @classmethod
    def of(cls, found: os.stat_result) -> "File":
        changed = found.st_ctime_ns
        is_recent = (
            0 <= time.time_ns() - changed < (_TICK_NS if changed % 10**9 else _COARSE_TICK_NS)
        )
        stamp = None if is_recent else f"{found.st_size}-{found.st_mtime_ns}-{changed}"
        return cls(found.st_size, found.st_mtime, stamp)


def is_hidden(name: str) -> bool:
    """With Office's lock files, editors' backups, and what operating systems leave."""
    lower = name.lower()
    is_system = lower in _SYSTEM_FILES or lower in _NOT_THE_USERS
    return is_system or name.startswith((".", "~$")) or name.endswith("~")


@dataclass
class Tree:
    root: Path
    home: Path  # never read, as it has credentials and the store's copy of every file
    unreadable: dict[str, str] = field(default_factory=dict)  # folders, with the reason

    def check(self, *, had_files: bool) -> None:
        """An empty folder is what an unmounted drive leaves."""
        try:
            with os.scandir(self.root) as entries:
                is_empty = all(is_hidden(entry.name) for entry in entries)
        except OSError as error:
            raise UnavailableError(
                f"the folder {self.root} is unavailable ({error.strerror}); is its drive mounted?"
            ) from None
        if is_empty and had_files:
            raise UnavailableError(f"the folder {self.root} is empty; is its drive mounted?")

    def scan(self) -> Iterator[tuple[str, str | None]]:
        """Each entry that is no folder, with its stamp."""
        waiting = [str(self.root)]
        while waiting:
            folder = waiting.pop()
            try:
                with os.scandir(folder) as listed:
                    entries = [each for each in listed if not is_hidden(each.name)]
            except OSError as error:
                self.unreadable[folder] = error.strerror or str(error)
                continue
            for entry in entries:
                with suppress(OSError):  # a visit to the file finds out why
                    if not entry.is_dir(follow_symlinks=False):
                        yield entry.path, File.of(entry.stat(follow_symlinks=False)).stamp
                    elif entry.path != str(self.home):
                        waiting.append(entry.path)

    def read(self, path: Path, known_stamp: str | None, max_bytes: int) -> File:
        """Without its body if it has the known stamp, or is too large. Raises OSError too."""
        *folders, name = parts = path.relative_to(self.root).parts
        if any(map(is_hidden, parts)) or path.is_relative_to(self.home):
            raise NotReadError("it is a hidden file")
        with ExitStack() as stack:
            # Each name is opened in its parent, so that no link can be swapped in on the way.
            parent = os.open(self.root, os.O_RDONLY | os.O_DIRECTORY)
            for each in folders:
                stack.callback(os.close, parent)
                parent = os.open(each, os.O_RDONLY | os.O_DIRECTORY | os.O_NOFOLLOW, dir_fd=parent)
            stack.callback(os.close, parent)
            found = os.stat(name, dir_fd=parent, follow_symlinks=False)
            if stat.S_ISLNK(found.st_mode):
                raise NotReadError("it is a symbolic link, and those are not followed")
            if stat.S_ISDIR(found.st_mode):
                raise FileNotFoundError
            if not stat.S_ISREG(found.st_mode):
                raise NotReadError("it is not a regular file")
            file = File.of(found)
            if file.size > max_bytes or (file.stamp and file.stamp == known_stamp):
                return file
            flags = os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK
            with os.fdopen(os.open(name, flags, dir_fd=parent), "rb") as stream:
                return file._replace(body=stream.read(max_bytes))


def mount_depth(path: Path) -> int:
    """How many folders deep lies the mount point of a file's drive."""
    return next(len(folder.parts) for folder in path.parents if os.path.ismount(folder))


def check_drive(path: Path, depth: int) -> None:
    """For a file that is missing, and was on a drive mounted at that depth."""
    if not os.path.ismount(mount_point := PurePath(*path.parts[:depth])):
        raise UnavailableError(f"no drive is mounted at {mount_point} any more")
