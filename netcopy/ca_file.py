"""Loads the certificate authorities that a setting names."""

import ssl
from pathlib import Path

from netcopy.errors import NetcopyError


def load_ca_file(trust: ssl.SSLContext, given: str, setting: str) -> str:
    """Returns the file's path, with `~` expanded."""
    try:
        trust.load_verify_locations(path := str(Path(given).expanduser()))
    except ssl.SSLError:
        why = "it holds no PEM certificate"
    except (OSError, ValueError, RuntimeError) as error:
        why = getattr(error, "strerror", None) or str(error)
    else:
        return path
    raise NetcopyError(f"invalid setting {setting}: {given}: {why}")
