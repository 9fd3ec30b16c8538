"""Imports a library without the optional ones that it would load if it found them."""

import contextlib
import sys
from collections.abc import Iterator
from typing import Any


@contextlib.contextmanager
def hiding(*packages: str) -> Iterator[None]:
    modules: dict[str, Any] = sys.modules
    hidden = [name for name in packages if name not in modules]
    modules.update(dict.fromkeys(hidden))  # importing a module that is None fails
    try:
        yield
    finally:
        for name in hidden:
            del modules[name]
