"""What both the store and the cluster need of a file system."""

import errno
import os
from pathlib import Path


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
