"""The command that prints this home's secret, written so that it works in another shell."""

import os
import shlex
import shutil
import sys
from pathlib import Path

from netcopy.settings import Settings, default_home


def secret_command(settings: Settings) -> str:
    home = [] if settings.home == default_home() else ["--home", str(settings.home)]
    return shlex.join([*_program(), *home, "web", "--secret"])


def _program() -> list[str]:
    """A clone's command is not on PATH, and an activated environment's is in this shell only."""
    installed, on_path = Path(sys.executable).with_name("netcopy"), shutil.which("netcopy")
    if not installed.exists():
        return [sys.executable, "-m", "netcopy"]
    if on_path and installed.samefile(on_path) and "VIRTUAL_ENV" not in os.environ:
        return ["netcopy"]
    return [str(installed)]
