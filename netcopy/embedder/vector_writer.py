"""Embeds batches of pages with one model, and keeps the tables of vectors that model's."""

import logging
from collections.abc import Sequence

from netcopy.db import Connection, Queries, as_json, fetch_column, fetch_optional, fetch_value
from netcopy.embedder import excerpts, work_queue
from netcopy.embedder.clustering import Clusters
from netcopy.embedder.model import Model
from netcopy.embedder.quantization import to_planes
from netcopy.embedder.word_vectors import WordEmbedder
from netcopy.embedder.work_queue import Job
from netcopy.errors import NetcopyError
from netcopy.settings import EmbedderSettings

log = logging.getLogger(__name__)

_queries = Queries.beside(__file__)

# Raise this with every change to how vectors are made. Embedders then make them anew.
FORMAT = 2

_TOP_TERMS = 12  # so many of each page's get a vector


class VectorWriter:
    def __init__(self, model: Model, settings: EmbedderSettings) -> None:
        self._model = model
        self._words = WordEmbedder(model)
        self._clusters = Clusters()
        self._identity = {
            "name": settings.model,
            "digest": model.digest,
            "recipe": as_json((FORMAT, sorted(settings.languages))),
            "dimensions": model.dimensions,
        }

    def adopt_model(self, conn: Connection) -> None:
        """Unless the stored vectors are this model's, delete them and queue every page."""
        with conn.transaction():
            conn.execute(_queries.lock)
            is_ours = fetch_value(conn, bool | None, _queries.is_current, self._identity)
            if is_ours is False:
                log.warning(
                    "Embedding all pages anew, for another model, other settings or a new release"
                )
            if not is_ours:
                conn.execute(_queries.forget_model)
                self._words.store_vocabulary(conn)
            conn.execute(_queries.set_model, self._identity)

    def embed(self, conn: Connection, bot_id: int, jobs: Sequence[Job]) -> None:
        picked = {}
        for job in filter(lambda job: job.is_needed, jobs):
            page = fetch_optional(conn, excerpts.OutlinedText, _queries.text, (job.document_id,))
            if page:  # else an indexer has replaced it
                picked[job.document_id] = excerpts.pick(page)
        rows = []
        if picked:
            vectors = excerpts.page_vectors(self._model, list(picked.values()))
            clusters = self._clusters.assign(conn, vectors)
            rows = list(zip(picked, clusters, map(to_planes, vectors), strict=True))
        words = fetch_column(
            conn, str, _queries.new_words, {"ids": list(picked), "top": _TOP_TERMS}
        )
        nibbles = self._words.encode(words)

        with conn.transaction(), conn.cursor() as cursor:
            cursor.execute(_queries.lock)
            self._check_model(conn)
            ours = work_queue.complete(conn, bot_id, jobs)
            kept = [(cluster, *planes, each) for each, cluster, planes in rows if each in ours]
            cursor.executemany(_queries.add_page, kept)
            cursor.execute(_queries.add_words, (words, nibbles))

    def delete_unused_words(self, conn: Connection) -> None:
        """So that a ranking depends on today's pages, and not on what they once were about."""
        conn.execute(_queries.delete_unused_words, {"top": _TOP_TERMS})

    def cluster(self, conn: Connection) -> bool:
        """Take a step of clustering. False if none is due, or another embedder is at it."""
        if not fetch_value(conn, bool, _queries.try_lock_clustering):
            return False
        try:
            self._check_model(conn)
            return self._clusters.maintain(conn)
        finally:
            conn.execute(_queries.unlock_clustering)

    def _check_model(self, conn: Connection) -> None:
        if not fetch_value(conn, bool | None, _queries.is_current, self._identity):
            raise NetcopyError("another embedder has changed the model; give this one its settings")
