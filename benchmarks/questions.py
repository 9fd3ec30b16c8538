"""MRR@10 on everyday questions about real manuals, beside stemmed BM25 on the same pages' text.

A file of questions has the columns question, site and answers (paths, of which any one is right).
All its sites are crawled into one index. Each question falls in the tuning or the reporting half by
its digest, and a file of fewer than a hundred is reported whole.
"""

import argparse
import csv
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import mean
from typing import NamedTuple

import realweb
from baseline import rank_by_bm25
from harness import add_home_options, crawled_home, half_of, through_web_server, without_vectors

from netcopy import db
from netcopy.search import search

DEPTH = 10
_MIN_TO_HALVE = 100


class Question(NamedTuple):
    text: str
    site: str
    answers: set[str]  # URLs


def read(file: Path) -> list[Question]:
    with file.open(encoding="utf-8-sig", newline="") as lines:
        rows = list(csv.DictReader(lines, dialect="excel-tab", quoting=csv.QUOTE_NONE))
    questions = []
    for row in rows:
        root = f"http://{realweb.address_of(row['site'])}:{realweb.PORT}/"
        answers = {root + path for path in row["answers"].split()}
        questions.append(Question(row["question"], row["site"], answers))
    return questions


def mrr(questions: Sequence[Question], rankings: Sequence[Sequence[str]]) -> float:
    return mean(
        next((1 / rank for rank, url in enumerate(found, 1) if url in question.answers), 0)
        for question, found in zip(questions, rankings, strict=True)
    )


def measure(
    questions: list[Question], seeds: list[str], kept_home: Path | None, on_opensearch: bool
) -> Iterator[tuple[str, float]]:
    texts = [question.text for question in questions]
    with (
        crawled_home(seeds, kept_home, on_opensearch=on_opensearch) as chosen,
        db.connect(chosen) as conn,
    ):
        pages = "SELECT url, title || E'\\n' || text FROM pages WHERE state = 'indexed'"
        yield "BM25", mrr(questions, rank_by_bm25(dict(conn.execute(pages)), texts, DEPTH))

        def in_sql() -> list[list[str]]:
            return [[result.url for result in search(conn, text, DEPTH)] for text in texts]

        with without_vectors(conn):
            yield "no embedder", mrr(questions, in_sql())
        yield "SQL", mrr(questions, in_sql())
        with through_web_server(chosen.home) as ask:
            yield "web server", mrr(questions, [ask(text) for text in texts])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("files", nargs="+", type=Path, metavar="FILE.tsv")
    parser.add_argument("--tuning", action="store_true", help="use the tuning half")
    add_home_options(parser)
    arguments = parser.parse_args()

    print(f"{'file':14}{'questions':>10}  {'ranking':14}{'MRR@10':>7}{'ratio':>7}")
    for file in arguments.files:
        questions = read(file)
        sites = sorted({question.site for question in questions})
        if len(questions) >= _MIN_TO_HALVE:
            questions = [each for each in questions if half_of(each.text) != arguments.tuning]
        kept_home = arguments.keep and arguments.keep / "-".join(sites)
        with realweb.served(sites) as web:
            scores = dict(
                measure(questions, list(web.seeds.values()), kept_home, arguments.opensearch)
            )
        for ranking, score in scores.items():
            ratio = score / scores["BM25"]
            print(f"{file.name:14}{len(questions):10}  {ranking:14}{score:7.3f}{ratio:7.2f}")


if __name__ == "__main__":
    main()
