"""Maps tokens to words and terms. PostgreSQL does all stemming, and this caches its answers."""

from collections.abc import Iterator, Sequence
from itertools import chain, count
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from netcopy.db import Connection, Queries, fetch_one, fetch_value
from netcopy.indexer.arrays import Flags, Ints, distinct
from netcopy.parse import tokenizer

_queries = Queries.beside(__file__)
_gc = Queries(Path(__file__).with_name("lexicon_gc.sql"))

_MAX_TOKENS = 200_000
FORM_BITS = 63  # of a word's id; the others are its term. See the table `word`.


class Occurrences(NamedTuple):
    """Parallel arrays with an element for each token, and one for each part of an identifier."""

    token: Ints  # the index of the token that the occurrence came from
    row: Ints  # for `Lexicon.spellings`
    word: Ints
    term: Ints
    stopword: Flags
    is_part: Flags

    @property
    def is_keyword(self) -> Flags:
        """A whole token that is no stop word."""
        return ~self.stopword & ~self.is_part


class _Learned(NamedTuple):
    ids: list[int]
    stopwords: list[bool]


class _Interner(dict[str, int]):
    """Gives a token its number on first sight. Later ones never leave the dictionary's C code."""

    def __init__(self, language: str, numbers: Iterator[int], new: list[tuple[str, str]]) -> None:
        # Not the lexicon itself: in a cycle, a full one would stay in memory beside the next.
        self._language, self._numbers, self._new = language, numbers, new

    def __missing__(self, token: str) -> int:
        self._new.append((self._language, token))
        number = self[token] = next(self._numbers)
        return number


class Lexicon:
    """Use in three steps: `intern` a batch's tokens, `learn` new ones, then read `occurrences`."""

    def __init__(self) -> None:
        self._interners: dict[str, _Interner] = {}
        self._numbers = count()
        self._unlearned: list[tuple[str, str]] = []
        self._checksums = np.empty(0, np.uint32)
        self._bounds = np.zeros(1, np.int64)  # token n has the rows bounds[n] to bounds[n + 1]
        self._rows = np.empty((0, 2), np.int64)  # word, stopword
        self._spellings: list[str] = []  # of each row
        self._listed: set[str] = set()

    @property
    def is_full(self) -> bool:
        return len(self._checksums) > _MAX_TOKENS

    def intern(self, language: str, tokens: Sequence[str]) -> Ints:
        if language not in self._interners:
            self._interners[language] = _Interner(language, self._numbers, self._unlearned)
        numbers = map(self._interners[language].__getitem__, tokens)
        return np.fromiter(numbers, np.int32, len(tokens))

    def learn(self, conn: Connection) -> None:
        """Commits by itself: the ids must stay good whatever becomes of the batch."""
        if not self._unlearned:
            return
        spelled = [[tokenizer.spelling(t), *tokenizer.parts(t)] for _, t in self._unlearned]
        sizes = list(map(len, spelled))
        forms = np.array(list(chain.from_iterable(spelled)), object)
        languages = np.repeat([language for language, _ in self._unlearned], sizes)
        rows = np.empty((len(forms), 2), np.int64)
        for language in self._interners:
            if (in_language := languages == language).any():
                rows[in_language] = _rows_of(conn, language, forms[in_language].tolist())
        ends = self._bounds[-1] + np.cumsum(sizes)
        checksums = np.array([crc32(whole.encode()) for whole, *_ in spelled], np.uint32)
        self._rows = np.concatenate((self._rows, rows))
        self._spellings += forms.tolist()
        self._bounds = np.concatenate((self._bounds, ends))
        self._checksums = np.concatenate((self._checksums, checksums))
        self._unlearned.clear()

    def occurrences(self, numbers: Ints) -> Occurrences:
        first = self._bounds[numbers]
        sizes = self._bounds[numbers + 1] - first
        token = np.repeat(np.arange(len(numbers)), sizes)
        nth = np.arange(len(token)) - (np.cumsum(sizes) - sizes)[token]
        row = first[token] + nth
        word, stopword = self._rows[row].T
        return Occurrences(token, row, word, word & ~FORM_BITS, stopword.astype(bool), nth > 0)

    def spellings(self, rows: Ints) -> list[str]:
        return list(map(self._spellings.__getitem__, rows.tolist()))

    def list_identifiers(self, conn: Connection, rows: Ints) -> None:
        """Add those of these rows that are identifiers to the table `word`, which omits most."""
        identifiers = rows[self._rows[rows, 0] & FORM_BITS == 0]
        if new := set(self.spellings(distinct(identifiers))) - self._listed:
            conn.execute(_queries.list_identifiers, (sorted(new),))
            self._listed |= new

    def checksums(self, numbers: Ints) -> Ints:
        """Of the tokens' spellings, so the same in every language and every database."""
        return self._checksums[numbers]


def collect_garbage(conn: Connection) -> None:
    """The caller holds the maintenance lock."""
    if fetch_value(conn, bool, _gc.is_due):
        with conn.transaction():
            conn.execute(_gc.lock)
            if conn.execute(_gc.start_generation).rowcount:
                conn.execute(_gc.delete_unused_words)


def _rows_of(conn: Connection, language: str, spellings: list[str]) -> Ints:
    index_of = {spelling: index for index, spelling in enumerate(dict.fromkeys(spellings))}
    arguments = (language, list(index_of))
    columns = fetch_one(conn, _Learned, _queries.learn_words, arguments, binary=True)
    return np.array(columns, np.int64).T[list(map(index_of.__getitem__, spellings))]
