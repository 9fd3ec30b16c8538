"""The only code that touches page files."""

from netcopy.store.errors import DamagedError, DiskFullError, StoreError
from netcopy.store.store import Store, digest

__all__ = ["DamagedError", "DiskFullError", "Store", "StoreError", "digest"]
