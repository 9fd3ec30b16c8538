"""Indexing and search at 500,000 generated pages, against 50,000."""

import contextlib
import fcntl
import io
import math
import subprocess
from collections.abc import Iterator
from functools import cache, partial
from itertools import cycle
from statistics import mean

import numpy as np
import psutil
import queries
from bench import Bench, Home, Row, latencies
from harness import clean_environment
from synthetic import PageGenerator
from warcio import StatusAndHeaders, WARCWriter

from netcopy import db
from netcopy.embedder.quantization import to_planes
from netcopy.indexer import opensearch_feed
from netcopy.search import search
from netcopy.settings import SearchSettings

_press = cache(PageGenerator)

_PAGES_OF_A_LOADED_SITE = 5000
_EXACT_QUERIES = 60  # of each kind, since one takes seconds
# For as long as its transaction lasts, search() reads every posting and every vector, and scores
# the best 2,000 of the 20,000 pages with the highest sums. Scoring every match would take hours.
# An IMMUTABLE function would be folded into cached plans, which would outlast the transaction.
_LIFT_BUDGETS = """
    CREATE OR REPLACE FUNCTION posting_budget() RETURNS integer STABLE RETURN 2 ^ 30;
    CREATE OR REPLACE FUNCTION vector_budget() RETURNS integer STABLE RETURN 2 ^ 30;
    CREATE OR REPLACE FUNCTION check_budget() RETURNS integer STABLE RETURN 2 ^ 30;
    CREATE OR REPLACE FUNCTION candidate_budget() RETURNS integer STABLE RETURN 5000;
    CREATE OR REPLACE FUNCTION cosine_budget() RETURNS integer STABLE RETURN 20000
"""
_WORD_VECTORS = """
    SELECT id, nibbles, document_frequency(term_of_word(id))
    FROM word JOIN word_vector USING (spelling)
"""
_TOP_TERMS = """
    SELECT page_id, version_id, site_id, words FROM document JOIN top_terms ON document_id = id
"""


def _load(home: Home, pages: int) -> None:
    """As WARC files, through pipes to several importers."""
    command = list(map(str, home.command("import", "--no-index", "-")))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
    with contextlib.ExitStack() as stack:
        importers = [
            stack.enter_context(subprocess.Popen(command, env=clean_environment(), **pipes))
            for _ in range(psutil.cpu_count() + 1)
        ]
        for importer in importers:  # so that one importer's pause for the database stops no other
            fcntl.fcntl(importer.stdin, fcntl.F_SETPIPE_SZ, 1 << 20)
        writers = cycle([WARCWriter(importer.stdin, gzip=False) for importer in importers])
        made = _press().pages(pages, _PAGES_OF_A_LOADED_SITE)
        for writer, (site, name, body) in zip(writers, made, strict=False):
            head = StatusAndHeaders("200 OK", [("Content-Type", "text/html")], "HTTP/1.1")
            url = f"http://127.50.{site}.1/{name}"
            record = writer.create_warc_record(url, "response", io.BytesIO(body), http_headers=head)
            writer.write_record(record)


def indexing_ms(home: Home, pages: int) -> float:
    """For each page, on all cores. Not a number for a kept home that has an index already."""
    if home.pages() < pages:
        _load(home, pages)
    was_empty = not home.ask("SELECT count(*) FROM document")
    with home.connect() as conn:
        if was_empty:  # as if OpenSearch were away, so that `back-ends` can feed it later
            opensearch_feed.prepare_rebuild(conn, SearchSettings(opensearch_url="later"))
    seconds = home.run("indexer", "--once")
    if home.indexed() != pages:
        raise SystemExit(f"{home.folder} could not be filled")
    return 1000 * seconds / pages if was_empty else math.nan


def generate_vectors(home: Home) -> None:
    """The model would take hours, so a page's vector is the sum of its top terms' vectors."""
    with home.connect() as conn, home.connect() as writer:
        if conn.execute("SELECT FROM page_vector LIMIT 1").rowcount:
            return
        # An embedder for a language that no page has stores only the model's vocabulary.
        (home.folder / "netcopy.toml").write_text('embedder.languages = ["zz"]\n')
        home.run("embedder", "--once")
        pages, of_word = home.indexed(), {}
        for word, nibbles, frequency in conn.execute(_WORD_VECTORS):
            both = np.frombuffer(nibbles, np.uint8)
            weight = math.log(pages / max(frequency, 1)) ** 0.5
            of_word[word] = (np.concatenate((both >> 4, both & 15)) - np.float32(7.5)) * weight
        with writer.cursor().copy("COPY page_vector FROM STDIN") as copy:
            for *ids, words in conn.cursor().stream(_TOP_TERMS):
                if known := [of_word[word] for word in words if word in of_word]:
                    copy.write_row((*ids, 0, *to_planes(sum(known))))
    home.run("embedder", "--once")  # clusters them


def _share_of_exact(conn: db.Connection, asked: list[str]) -> float:
    """A page that ties with the exact tenth is as good as that one."""
    found = [search(conn, query) for query in asked]
    with conn.transaction(force_rollback=True):
        conn.execute(_LIFT_BUDGETS)
        exact = [search(conn, query, 20) for query in asked]
    return mean(
        len({r.url for r in ours} & {r.url for r in best if r.score >= best[:10][-1].score})
        / len(best[:10])
        for ours, best in zip(found, exact, strict=True)
        if best
    )


def kinds_of_queries(conn: db.Connection) -> dict[str, list[str]]:
    return {
        "One to four words": queries.words(conn),
        "Questions": queries.questions(),
        "Phrases": queries.phrases(conn),
        "Filters": queries.filtered(conn),
    }


def scale(bench: Bench) -> Iterator[Row]:
    work = "at 500,000 pages, against 50,000"
    with bench.home("synthetic-50000") as few, bench.home("synthetic-500000") as many:
        small, large = indexing_ms(few, 50_000), indexing_ms(many, 500_000)
        measured = f"{large:.2f} and {small:.2f} ms a page"
        yield Row(f"Indexing {work}", measured, large / small, at_most=1.3)
        for home in (few, many):
            generate_vectors(home)
        with few.connect() as in_few, many.connect() as in_many:
            for conn in (in_few, in_many):
                conn.execute("VACUUM ANALYZE")
            for kind, asked in kinds_of_queries(in_few).items():
                asks = [partial(search, in_few), partial(search, in_many)]
                small, large = (each.p95 for each in latencies(asks, asked))
                measured = f"{large:.0f} and {small:.0f} ms"
                yield Row(f"{kind}: p95 {work}", measured, large / small, at_most=2)
                kept = _share_of_exact(in_many, asked[:_EXACT_QUERIES])
                yield Row(f"{kind}: share of the exact top ten", f"{kept:.1%}", kept, at_least=0.95)
