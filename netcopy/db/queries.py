"""Named SQL statements, kept in a file beside the code that runs them."""

import re
from pathlib import Path
from typing import LiteralString, Self

# The description goes with the heading, as psycopg would take a "%" in it for a placeholder.
_HEADING = re.compile(r"^-- name: *(\w+) *\n(?: *(?:--(?! name:).*)?\n)*", re.MULTILINE)


class Queries:
    """The statements of a `.sql` file, as attributes. Each is written like this:

    -- name: count_pages
    -- What the statement is for.
    SELECT count(*) FROM pages WHERE site = %(site)s
    """

    def __init__(self, path: Path | str) -> None:
        self._path = Path(path)
        _preamble, *parts = _HEADING.split(self._path.read_text(encoding="utf-8") + "\n")
        for name, statement in zip(parts[::2], parts[1::2], strict=True):
            if name in vars(self):
                raise ValueError(f"{path} has two queries named {name}")
            if not statement.strip():
                raise ValueError(f"{path}: the query {name} has no statement")
            setattr(self, name, statement.strip())

    @classmethod
    def beside(cls, module_file: str) -> Self:
        """The queries of the `.sql` file that is named like a module."""
        return cls(Path(module_file).with_suffix(".sql"))

    def __getattr__(self, name: str) -> LiteralString:
        raise AttributeError(f"{vars(self).get('_path')} has no query named {name}")
