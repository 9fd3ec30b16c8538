"""Which folders may become seeds."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from netcopy.errors import InputError
from netcopy.parse import urls
from netcopy.settings import Settings

_FOR_SITES_ONLY = ("render", "assets", "focus")


def checked_folder(url: str, settings: Settings, options: Mapping[str, Any]) -> str:
    """The URL of the folder that a `file:` URL leads to, by way of any links."""
    path = Path(urls.to_path(url)).resolve()
    if path.is_relative_to(settings.home):
        raise InputError(f"{path} lies in netcopy's own home")
    if not path.is_dir():
        what = "is a file; add the folder that it is in" if path.exists() else "does not exist"
        raise InputError(f"{path} {what}")
    given = [name for name in _FOR_SITES_ONLY if options.get(name)]
    if given := given + ["scope"] * (options.get("scope", "folder") != "folder"):
        raise InputError(f"--{given[0]} is for web sites, and {path} is a folder")
    return urls.of_path(os.path.join(path, ""))  # noqa: PTH118 - for the final slash


def check_allowed(url: str, settings: Settings) -> str:
    """For those who have no shell on this machine. Tells nothing of what lies elsewhere."""
    path = Path(urls.to_path(url)).resolve()
    allowed = (
        (settings.home / Path(each).expanduser()).resolve() for each in settings.crawler.folders
    )
    if not any(map(path.is_relative_to, allowed)):
        raise InputError(
            f"{urls.to_path(url)} is not under a folder of the setting crawler.folders; "
            "`netcopy add FOLDER` adds any"
        )
    return urls.of_path(str(path))
