"""Writing to a file system so that a power cut loses nothing, and leaves nothing half done."""

import errno
import fcntl
import os
import secrets
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO


def sync_folder(path: Path) -> None:
    """Make the folder's entries survive a power cut."""
    try:
        folder = os.open(path, os.O_RDONLY | os.O_DIRECTORY)
    except (FileNotFoundError, NotADirectoryError):
        return  # Someone removed it. Failing for ever would not bring its files back.
    try:
        os.fsync(folder)
    except OSError as error:
        if error.errno != errno.EINVAL:  # Some network file systems cannot sync a folder.
            raise
    finally:
        os.close(folder)


@contextmanager
def staged_file(folder: Path, mode: int = 0o666) -> Iterator[BinaryIO]:
    """A new hidden file, which is removed at the end unless it was given to `publish`."""
    _remove_abandoned(folder)
    while True:
        path = folder / f".netcopy-{secrets.token_hex(4)}.partial"
        try:
            with open(path, "xb", opener=partial(os.open, mode=mode)) as file:
                with suppress(OSError):  # some network file systems have no locks
                    fcntl.flock(file, fcntl.LOCK_EX)
                if path.exists():  # else it was taken for abandoned before it was locked
                    yield file
                    return
        finally:
            path.unlink(missing_ok=True)


def _remove_abandoned(folder: Path) -> None:
    """A writer that was killed holds no lock."""
    for path in folder.glob(".netcopy-????????.partial"):
        with suppress(OSError), path.open("r+b") as file:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
            path.unlink()


def publish(file: BinaryIO, target: Path) -> None:
    """Atomically replace the target with a staged file of the same folder."""
    file.flush()
    os.fsync(file.fileno())
    Path(file.name).replace(target)
