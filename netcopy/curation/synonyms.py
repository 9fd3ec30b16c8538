"""Synonyms: sets of words and phrases that each find the others. A set goes by its first."""

from collections.abc import Sequence

from netcopy.db import Connection, Queries, fetch_column
from netcopy.errors import InputError
from netcopy.search import sanitize

_queries = Queries.beside(__file__)

MAX_PHRASES = 20
MAX_WORDS = 5  # of a phrase, as in synonym_variants()
_MAX_LENGTH = 200


def checked(conn: Connection, phrases: Sequence[str]) -> dict[str, str]:
    """By their stems. "PTO, holiday" counts as two."""
    parts = (part for phrase in phrases for part in sanitize(phrase).replace(";", ",").split(","))
    typed = [" ".join(part.split()) for part in parts if part.strip()]
    if len(typed) > MAX_PHRASES:
        raise InputError(f"a set can have {MAX_PHRASES} synonyms at most")
    by_stems: dict[str, str] = {}
    for phrase in typed:
        by_stems.setdefault(_stems(conn, phrase), phrase)
    if len(by_stems) < 2:
        raise InputError("give two synonyms or more, which differ in more than their endings")
    return by_stems


def add(conn: Connection, phrases: Sequence[str], *, replaces: bool = False) -> list[str]:
    """If a set starts with the same phrase, they join it or, with `replaces`, take its place."""
    new = checked(conn, phrases)
    with conn.transaction():
        if not replaces:
            known = fetch_column(conn, str, _queries.phrases_of, (next(iter(new)),))
            new = checked(conn, [*known, *(each for each in new.values() if each not in known)])
        conn.execute(_queries.save, (list(new.values()), list(new)))
    return list(new.values())


def remove(conn: Connection, phrase: str) -> int:
    """Takes it out of every set, and returns how many those were."""
    stems = _stems(conn, sanitize(phrase))
    with conn.transaction():
        sets = fetch_column(conn, list[str], _queries.take_sets_with, (stems,))
        for phrases in sets:
            if (rest := [each for each in phrases if _stems(conn, each) != stems])[1:]:
                add(conn, rest)
    return len(sets)


def remove_set(conn: Connection, first: str) -> None:
    conn.execute(_queries.remove_set, (_stems(conn, sanitize(first)),))


def find(conn: Connection) -> list[list[str]]:
    return fetch_column(conn, list[str], _queries.find)


def _stems(conn: Connection, phrase: str) -> str:
    [stems] = fetch_column(conn, str, _queries.stems, (phrase[: _MAX_LENGTH + 1],))
    if not stems:
        raise InputError(f"{phrase[:_MAX_LENGTH]!r} has no word in it")
    if stems.count(" ") >= MAX_WORDS or len(phrase) > _MAX_LENGTH:
        raise InputError(
            f"a synonym can have {MAX_WORDS} words and {_MAX_LENGTH} characters at most"
        )
    return stems
