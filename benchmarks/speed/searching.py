"""search() beside OpenSearch, PostgreSQL's own text search and tantivy, and its start-up."""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import opensearch
import queries
import tantivy
from bench import Bench, Row, latencies, timed

from netcopy import db
from netcopy import search as netcopy

# A tsvector holds at most a megabyte.
_BUILD_GIN = f"""
    CREATE TABLE IF NOT EXISTS rival AS
    SELECT url, setweight(to_tsvector('english', title), 'A')
                || to_tsvector('english', left(text, 1000000)) AS words
    FROM ({opensearch.TEXTS}) texts;
    CREATE INDEX IF NOT EXISTS rival_words ON rival USING gin (words)
"""
_ASK_GIN = """
    SELECT url FROM rival, plainto_tsquery('english', %s) query WHERE words @@ query
    ORDER BY ts_rank(words, query) DESC LIMIT 10
"""


def _tantivy(bench: Bench, conn: db.Connection) -> Callable[[str], object]:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw")
    for field in ("title", "text"):
        schema.add_text_field(field, tokenizer_name="en_stem")
    index = tantivy.Index(schema.build(), path=str(bench.folder()))
    writer = index.writer()
    for row in conn.cursor().stream(opensearch.TEXTS):
        writer.add_document(tantivy.Document(**row._asdict()))
    writer.commit()
    writer.wait_merging_threads()
    index.reload()
    searcher = index.searcher()

    def ask(query: str) -> object:
        hits = searcher.search(index.parse_query(query, ["title", "text"]), 10, count=False).hits
        return [searcher.doc(address) for _, address in hits]

    return ask


def search(bench: Bench) -> Iterator[Row]:
    with bench.home("realweb") as home:
        if not home.pages():
            home.turn_embedder_off()  # neither peer ranks by meaning
            home.run("up", "--once", "--delay", 0, *bench.web.seeds.values())
        with home.connect() as conn:
            conn.execute(_BUILD_GIN)
            conn.execute("VACUUM ANALYZE")
            asks = (
                partial(netcopy.search, conn),
                lambda query: conn.execute(_ASK_GIN, (query,), prepare=False).fetchall(),
                _tantivy(bench, conn),
            )
            ours, gin, library = (each.p95 for each in latencies(asks, queries.words(conn)))
        work = f"`search()` on {home.ask('SELECT count(*) FROM rival'):,} pages, against"
    yield Row(f"{work} GIN", f"p95 {ours:.0f} and {gin:.0f} ms", ours / gin, at_most=1)
    yield Row(f"{work} tantivy", f"p95 {ours:.0f} and {library:.1f} ms", ours / library)


def latency(bench: Bench) -> Iterator[Row]:
    with bench.four_sites() as home:
        with home.connect() as conn, opensearch.running() as peer:
            conn.execute("VACUUM ANALYZE")
            peer.load(opensearch.texts(conn))
            peer.merge()
            kinds = {
                "One to four words": queries.words(conn),
                "Questions": queries.questions(),
                "Phrases": queries.phrases(conn),
            }
            for kind, asked in kinds.items():
                ours, theirs = latencies([partial(netcopy.search, conn), peer.search], asked)
                for name, goal, a, b in zip(("median", "p95"), (1.5, 1), ours, theirs, strict=True):
                    work = f"{kind}: {name}, against OpenSearch"
                    yield Row(work, f"{a:.1f} and {b:.1f} ms", a / b, at_most=goal)

        def first_and_second(query: str) -> Iterator[float]:
            with home.connect() as fresh:
                for _ in range(2):
                    started = time.perf_counter()
                    netcopy.search(fresh, query)
                    yield 1000 * (time.perf_counter() - started)

        pairs = [list(first_and_second(query)) for query in kinds["One to four words"][:40]]
    first, second = map(median, zip(*pairs, strict=True))
    work = "A connection's first query, against the same again"
    yield Row(work, f"{first:.0f} and {second:.0f} ms", first / second)


def start(bench: Bench) -> Iterator[Row]:
    with bench.home() as home:
        home.run("up", "--once", "--delay", 0, bench.web.seeds["postgres"])
        pairs = [
            (home.run("search", "create index"), timed(sys.executable, "-c", "import psycopg"))
            for _ in range(15)
        ]
    ours, bare = (1000 * median(times) for times in zip(*pairs, strict=True))
    work = "`netcopy search`, against importing psycopg"
    yield Row(work, f"{ours:.0f} and {bare:.0f} ms", ours / bare, at_most=3)
