"""The model's own vector of a query, for a process that can keep the model loaded."""

import logging
import re
import threading
import time
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from netcopy.db import Connection, Queries, fetch_one
from netcopy.embedder import model_files
from netcopy.embedder.model_files import ModelError
from netcopy.search import sanitize

if TYPE_CHECKING:
    from netcopy.embedder.model import Model

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

_MAX_TOKENS = 64
_RETRY_SECONDS = 60.0
# Filters and excluded words say nothing of what is sought. One letter after a dash is an option.
_OPERATORS = re.compile(
    r"(?<!\S)(?:[-+]?(?i:site|in|lang|filetype|after|since|before|sort):|-(?=[^\s-]\S))"
    r'(?:"[^"]*"?|\S+)|(?i:\bintitle:)|\bOR\b|"'
)


class _Stored(NamedTuple):
    name: str | None
    digest: str | None


class QueryEncoder:
    """Uses the model that made the pages' vectors, if this machine has it. Safe among threads."""

    def __init__(self, home: Path) -> None:
        self._home = home
        self._model: Model | None = None
        self._tried: _Stored | None = None
        self._retry_at = 0.0
        self._loading = threading.Lock()

    def encode(self, conn: Connection, query: str) -> list[float] | None:
        """None leaves search() to sum the vectors of the query's words."""
        text = _OPERATORS.sub(" ", sanitize(query)).strip()
        model = self.load(conn) if any(map(str.isalnum, text)) else None
        return model.embed([text], _MAX_TOKENS)[0].tolist() if model else None

    def load(self, conn: Connection) -> "Model | None":
        stored = fetch_one(conn, _Stored, _queries.stored_model)
        with self._loading:
            if stored != self._tried or not (self._model or time.monotonic() < self._retry_at):
                self._model = self._open(stored)
                self._tried, self._retry_at = stored, time.monotonic() + _RETRY_SECONDS
            return self._model

    def _open(self, stored: _Stored) -> "Model | None":
        if not stored.name:
            return None
        from netcopy.embedder.model import Model  # ONNX Runtime is slow to import

        try:
            files = model_files.find(stored.name, self._home, download=False)
            if (model := Model(files, threads=1)).digest == stored.digest:
                return model
            raise ModelError("its files here are not those that the embedder used")
        except ModelError as error:
            if stored != self._tried:
                log.warning("Queries are embedded without the model %s: %s", stored.name, error)
            return None
