"""In a file, a secret is a reference to an environment variable: `${NAME}`."""

import re
from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from netcopy.errors import InputError
from netcopy.notifier import channels
from netcopy.parse import urls
from netcopy.seed_file.schema import SeedFile

_REFERENCE = re.compile(r"\$\{(\w+)\}", re.ASCII)


def conceal(file: SeedFile) -> tuple[SeedFile, dict[str, str]]:
    """The file with references, and the value of each variable."""
    values: dict[str, str] = {}

    def reference(subject: str, secret: str) -> str:
        name = stem = "_".join(re.findall(r"[A-Z0-9]+", subject.upper()))
        number = 1
        while values.setdefault(name, secret) != secret:
            name = f"{stem}_{(number := number + 1)}"
        return f"${{{name}}}"

    def references(secrets: dict[str, str], url: str) -> dict[str, str]:
        return {name: reference(f"{name} {urls.site(url)}", v) for name, v in secrets.items()}

    seeds = [
        replace(
            seed,
            headers=references(seed.headers, seed.url),
            login_fields=references(seed.login_fields, seed.url),
        )
        for seed in file.seed
    ]
    watches = [
        replace(watch, notify=[reference(f"notify {channels.masked(u)}", u) for u in watch.notify])
        for watch in file.watch
    ]
    return replace(file, seed=seeds, watch=watches), values


class Revealer:
    """A variable that is not set stands for what an entry already has under that name."""

    def __init__(self, environ: Mapping[str, str], stored: Mapping[str, str]) -> None:
        self._environ, self._stored = environ, stored
        self._missing: set[str] = set()

    def reveal(self, text: str, own_secrets: Iterable[str]) -> str | None:
        """None if a variable is missing, which `finish` then reports."""
        own = set(own_secrets)
        values = {
            name: self._environ.get(name)
            or (kept if (kept := self._stored.get(name)) in own else "")
            for name in _REFERENCE.findall(text)
        }
        self._missing.update(name for name, value in values.items() if not value)
        return _REFERENCE.sub(lambda f: values[f[1]] or "", text) if all(values.values()) else None

    def finish(self) -> None:
        if self._missing:
            raise InputError(f"these variables are not set: {', '.join(sorted(self._missing))}")
