"""nDCG@10 on judged collections, served as sites and crawled, beside stemmed BM25 from bm25s.

A collection is a folder with docs.jsonl (id, title, text; maybe authors and keywords),
queries.jsonl (id, text), qrels.tsv (query, document, grade) and maybe links.tsv (citing, cited).
"""

import argparse
import contextlib
import json
import math
import threading
from collections import defaultdict
from collections.abc import Iterator
from html import escape
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from socketserver import TCPServer
from statistics import mean
from typing import Any

import bm25s
import Stemmer
from harness import crawled

from netcopy.search import search

DEPTH = 10
Ranking = dict[str, list[str]]  # each query's documents, best first


class Collection:
    def __init__(self, folder: Path) -> None:
        self.documents = {each["id"]: each for each in _json_lines(folder / "docs.jsonl")}
        self.grades: defaultdict[str, dict[str, int]] = defaultdict(dict)
        for query, document, grade in _rows(folder / "qrels.tsv"):
            if int(grade) > 0:
                self.grades[query][document] = int(grade)
        queries = _json_lines(folder / "queries.jsonl")
        self.queries = {each["id"]: each["text"] for each in queries if each["id"] in self.grades}
        self.citations = defaultdict(list)
        for citing, cited, *_ in _rows(folder / "links.tsv"):
            self.citations[citing].append(cited)

    def paragraphs(self, number: str) -> list[str]:
        document = self.documents[number]
        authors = "; ".join(document.get("authors", ()))
        return [text for text in (document["text"], authors, document.get("keywords")) if text]

    def page(self, number: str) -> str:
        """No link has text, so both rankers get the same words."""
        title = escape(self.documents[number]["title"])
        body = "".join(f"<p>{escape(text)}</p>" for text in self.paragraphs(number))
        links = "".join(f'<a href="{cited}.html"></a>' for cited in self.citations[number])
        head = f"<!doctype html><meta charset=utf-8><title>{title}</title>"
        return f"{head}<h1>{title}</h1>{body}{links}"

    def ndcg(self, ranking: Ranking) -> float:
        def gain(grades: list[int]) -> float:
            return sum(grade / math.log2(2 + rank) for rank, grade in enumerate(grades[:DEPTH]))

        return mean(
            gain([self.grades[query].get(document, 0) for document in found])
            / gain(sorted(self.grades[query].values(), reverse=True))
            for query, found in ranking.items()
        )


def rank_by_bm25(collection: Collection) -> Ranking:
    def tokenize(texts: list[str]) -> Any:
        return bm25s.tokenize(texts, stopwords="en", stemmer=english, show_progress=False)

    english, numbers = Stemmer.Stemmer("english"), list(collection.documents)
    texts = [[collection.documents[n]["title"], *collection.paragraphs(n)] for n in numbers]
    ranker = bm25s.BM25()
    ranker.index(tokenize(["\n".join(each) for each in texts]), show_progress=False)
    queries = tokenize(list(collection.queries.values()))
    rows, _ = ranker.retrieve(queries, k=DEPTH, show_progress=False)
    return {q: [numbers[i] for i in row] for q, row in zip(collection.queries, rows, strict=True)}


def rank_by_netcopy(collection: Collection, kept_home: Path | None) -> Ranking:
    with served(collection) as url, crawled([url], kept_home) as conn:
        return {
            query: [Path(result.url).stem for result in search(conn, text, DEPTH)]
            for query, text in collection.queries.items()
        }


@contextlib.contextmanager
def served(collection: Collection) -> Iterator[str]:
    pages = {f"/{number}.html": collection.page(number) for number in collection.documents}
    contents = "".join(f'<a href="{path}"></a>' for path in pages)
    pages["/"] = f'<!doctype html><meta name="robots" content="noindex">{contents}'

    class Handler(BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"
        disable_nagle_algorithm = True

        def do_GET(self) -> None:
            body = pages.get(self.path, "").encode()
            self.send_response(200 if body else 404)
            self.send_header("Content-Type", "text/html")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_: object) -> None:
            pass

    class Server(ThreadingHTTPServer):
        server_bind = TCPServer.server_bind  # HTTPServer's own asks DNS for a name

    with Server(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_address[1]}/"
        server.shutdown()


def _json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def _rows(path: Path) -> list[list[str]]:
    return [line.split("\t") for line in path.read_text().splitlines()] if path.exists() else []


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="holds the collections' folders")
    parser.add_argument("--keep", type=Path, help="keep the homes here, and crawl only once")
    arguments = parser.parse_args()
    folders = sorted(path.parent for path in arguments.folder.glob("*/qrels.tsv"))
    if not folders:
        parser.error(f"no folder in {arguments.folder} has a qrels.tsv")

    print(f"{'collection':12}{'queries':>8}{'BM25':>8}{'netcopy':>9}{'ratio':>8}")
    scores = []
    for folder in folders:
        collection = Collection(folder)
        kept_home = arguments.keep and arguments.keep / folder.name
        theirs = collection.ndcg(rank_by_bm25(collection))
        ours = collection.ndcg(rank_by_netcopy(collection, kept_home))
        scores.append((theirs, ours))
        _print_row(f"{folder.name:12}{len(collection.queries):8}", theirs, ours)
    _print_row("mean", *map(mean, zip(*scores, strict=True)))


def _print_row(label: str, theirs: float, ours: float) -> None:
    print(f"{label:20}{theirs:8.3f}{ours:9.3f}{ours / theirs:8.3f}")


if __name__ == "__main__":
    main()
