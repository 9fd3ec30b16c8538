"""Maps tokens to words and terms. PostgreSQL does all stemming, and this caches its answers."""

from collections.abc import Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple
from zlib import crc32

import numpy as np

from netcopy.db import Connection, Queries, fetch_one, fetch_value
from netcopy.indexer import arrays
from netcopy.indexer.arrays import Flags, Ints
from netcopy.parse import tokenizer

_queries = Queries.beside(__file__)
_gc = Queries(Path(__file__).with_name("lexicon_gc.sql"))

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
        return ~(self.stopword | self.is_part)


class _Learned(NamedTuple):
    ids: bytes
    stopwords: bytes


class _Interner(dict[str, int]):
    """Gives a string its number on first sight. Later ones never leave the dictionary's C code."""

    def __init__(self) -> None:
        self.new: list[str] = []

    def __missing__(self, string: str) -> int:
        self.new.append(string)
        number = self[string] = len(self)
        return number

    def numbers(self, strings: Sequence[str]) -> Ints:
        return np.fromiter(map(self.__getitem__, strings), np.intp, len(strings))


class Lexicon:
    """Of one language. `intern` a batch's tokens, `learn` the new ones, then read `occurrences`.

    A token as written has a row for its spelling, and one for each of its parts.
    """

    def __init__(self, language: str) -> None:
        self._language = language
        self._tokens = _Interner()
        self._checksums = np.empty(0, np.uint32)
        self._bounds = np.zeros(1, np.intp)  # token n has rows[bounds[n] : bounds[n + 1]]
        self._rows = np.empty(0, np.intp)
        self._row_of = _Interner()
        self._spellings: list[str] = []  # these three are by row
        self._words = np.empty(0, np.int64)
        self._stopwords = np.empty(0, bool)
        self._listed: set[int] = set()

    def __len__(self) -> int:
        return len(self._tokens)

    def intern(self, tokens: Sequence[str]) -> Ints:
        return self._tokens.numbers(tokens)

    def learn(self, conn: Connection) -> None:
        """Commits by itself: the ids must stay good whatever becomes of the batch."""
        spelled = [(tokenizer.spelling(t), *tokenizer.parts(t)) for t in self._tokens.new]
        rows = self._row_of.numbers(list(chain.from_iterable(spelled)))
        if new := self._row_of.new:
            arguments = (self._language, " ".join(new))
            learned = fetch_one(conn, _Learned, _queries.learn_words, arguments, binary=True)
            self._words = np.append(self._words, arrays.load(learned.ids))
            self._stopwords = np.append(self._stopwords, arrays.load(learned.stopwords, "b1"))
            self._spellings += new
            new.clear()
        if spelled:
            ends = self._bounds[-1] + np.cumsum(list(map(len, spelled)))
            checksums = np.array([crc32(each[0].encode()) for each in spelled], np.uint32)
            self._rows = np.append(self._rows, rows)
            self._bounds = np.append(self._bounds, ends)
            self._checksums = np.append(self._checksums, checksums)
            self._tokens.new.clear()

    def occurrences(self, numbers: Ints) -> Occurrences:
        first = self._bounds[numbers]
        sizes = self._bounds[1:][numbers] - first
        token = np.arange(len(numbers)).repeat(sizes)
        nth = np.arange(len(token)) - (sizes.cumsum() - sizes)[token]
        row = self._rows[first[token] + nth]
        word = self._words[row]
        return Occurrences(token, row, word, word & ~FORM_BITS, self._stopwords[row], nth > 0)

    def spellings(self, rows: Ints) -> list[str]:
        return list(map(self._spellings.__getitem__, rows.tolist()))

    def list_identifiers(self, conn: Connection, rows: Ints) -> None:
        """Add those of these rows that are identifiers to the table `word`, which omits most."""
        identifiers = rows[self._words[rows] & FORM_BITS == 0]
        if new := set(identifiers.tolist()) - self._listed:
            conn.execute(_queries.list_identifiers, (sorted(self._spellings[row] for row in new),))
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
