"""The files that are in the store, whatever the database says."""

import os
import shutil
import time
from collections.abc import Iterator

from netcopy.store.store import TREES, Store

LOST_AND_FOUND = "lost+found"


def all_paths(store: Store) -> Iterator[str]:
    home = store.settings.home
    for tree in TREES:
        for folder, _, names in os.walk(home / tree):
            relative = os.path.relpath(folder, home)
            yield from (f"{relative}/{name}" for name in names)


def age(store: Store, path: str) -> float | None:
    """Seconds since a file was written, or None if it has gone."""
    try:
        return time.time() - store.locate(path).lstat().st_mtime
    except FileNotFoundError:
        return None


def set_aside(store: Store, path: str, batch: str) -> None:
    """Move a file out of the store. It may be somebody's only copy, so it is not deleted."""
    target = store.settings.home / LOST_AND_FOUND / batch / path
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.move(store.locate(path), target)  # a tree may be on another disk
