"""search() beside PostgreSQL's own text search and tantivy, and the start-up of the command."""

import random
import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from statistics import median

import tantivy
from bench import Bench, Row, p95s, timed

from netcopy import db
from netcopy import search as netcopy

_TEXTS = "SELECT url, title, text FROM pages WHERE state = 'indexed'"
# A tsvector holds at most a megabyte.
_BUILD_GIN = f"""
    CREATE TABLE IF NOT EXISTS rival AS
    SELECT url, setweight(to_tsvector('english', title), 'A')
                || to_tsvector('english', left(text, 1000000)) AS words
    FROM ({_TEXTS}) texts;
    CREATE INDEX IF NOT EXISTS rival_words ON rival USING gin (words)
"""
_ASK_GIN = """
    SELECT url FROM rival, plainto_tsquery('english', %s) query WHERE words @@ query
    ORDER BY ts_rank(words, query) DESC LIMIT 10
"""
_SAMPLE = """
    SELECT title, left(text, 20000) FROM page_view WHERE id = ANY (ARRAY(
        SELECT page_id FROM document JOIN page ON page.id = page_id
        WHERE verdict = 'indexed' ORDER BY md5(substring(url FROM '//[^/]*(.*)')) LIMIT 400))
    ORDER BY md5(substring(url FROM '//[^/]*(.*)')), url
"""


def queries_from(conn: db.Connection, count: int = 200) -> list[str]:
    """One to four words in a row, by turns from the title and from the text of a random page."""
    choose, found = random.Random(2), []
    for title, text in conn.execute(_SAMPLE):
        size = len(found) // 2 % 4 + 1
        words = re.findall(r"[^\W\d]\w{2,}", text if len(found) % 2 else title)
        if len(words) >= size:
            start = choose.randrange(len(words) - size + 1)
            found.append(" ".join(words[start : start + size]).lower())
    return found[:count]


def _tantivy(bench: Bench, conn: db.Connection) -> Callable[[str], object]:
    schema = tantivy.SchemaBuilder()
    schema.add_text_field("url", stored=True, tokenizer_name="raw")
    for field in ("title", "text"):
        schema.add_text_field(field, tokenizer_name="en_stem")
    index = tantivy.Index(schema.build(), path=str(bench.folder()))
    writer = index.writer()
    for row in conn.cursor().stream(_TEXTS):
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
            home.run("up", "--once", "--delay", 0, *bench.web.seeds.values())
        with home.connect() as conn:
            conn.execute(_BUILD_GIN)
            conn.execute("VACUUM ANALYZE")
            asks = (
                partial(netcopy.search, conn),
                lambda query: conn.execute(_ASK_GIN, (query,), prepare=False).fetchall(),
                _tantivy(bench, conn),
            )
            ours, gin, library = p95s(asks, queries_from(conn))
        work = f"`search()` on {home.ask('SELECT count(*) FROM rival'):,} pages, against"
    yield Row(f"{work} GIN", f"p95 {ours:.0f} and {gin:.0f} ms", ours / gin, at_most=1)
    yield Row(f"{work} tantivy", f"p95 {ours:.0f} and {library:.1f} ms", ours / library)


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
