"""Content fingerprints for trap detection. They ignore numbers, dates and words from the URL.

Near-duplicates in the index are found otherwise, by MinHash (indexer/dedupe/).
"""

import re
import string
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from urllib.parse import unquote
from zlib import crc32

from netcopy.crawler.traps import url_patterns
from netcopy.parse import urls
from netcopy.parse.page import Skim

_PUNCTUATION = (string.punctuation.replace("_", "")).encode()
_PLAINER = bytes.maketrans(_PUNCTUATION, b" " * len(_PUNCTUATION)).lower()
_DATE_NAMES = """
    january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday
"""
_DATE_WORDS = frozenset(form.encode() for name in _DATE_NAMES.split() for form in (name, name[:3]))
# 17, 3rd, 25ms, the 01t12 of a time stamp, a request's id.
_NUMBER = re.compile(rb" (\d[^ ]*+|[a-f]++\d[0-9a-f]{5,}+(?![^ ]))")
_YEAR = re.compile(r"(?<!\d)[12]\d{3}(?!\d)")
# With this many numbers beyond a month's days, they are what a page is about.
_NUMBERS_OF_A_TABLE = 40
_NUMBERS_OF_A_LIST = 5
_MAX_DIVIDED_BYTES = 1_000_000


class Fingerprints(NamedTuple):
    exact: int  # of its words
    fingerprint: int  # of those that do not echo its URL
    passages: Sequence[tuple[int, int]] = ()  # the same two for each, if its URL has a query


def of_page(url: str, body: bytes, skim: Skim) -> Fingerprints:
    if not skim.text:
        return Fingerprints(crc32(body), crc32(body))
    target = urls.target(url)
    words = _words(skim.text.encode(errors="replace"))
    ignored = _DATE_WORDS | _incidental_numbers(url, words)
    words -= ignored
    values = _words(unquote(re.sub(r"\w+=", " ", target)).encode())
    exact = _fingerprint(words)
    whole = Fingerprints(exact, exact - _fingerprint(words & values))
    if "?" not in target or len(body) > _MAX_DIVIDED_BYTES:
        return whole
    return whole._replace(passages=[*_texts(target, skim, ignored), *_plain_links(url, skim)])


def lasting_words(url: str, text: str) -> frozenset[bytes]:
    """The words of a text that count for a fingerprint."""
    words = _words(text.encode(errors="replace"))
    return frozenset(words - _DATE_WORDS - _incidental_numbers(url, words))


def _incidental_numbers(url: str, words: set[bytes]) -> set[bytes]:
    numbers = set(_NUMBER.findall(b" " + b" ".join(words)))
    figures = {number for number in numbers if number.isdigit() and len(number) > 2}
    if url_patterns.is_paging(url):
        enough = _NUMBERS_OF_A_LIST
    else:
        enough = _NUMBERS_OF_A_TABLE
        if _YEAR.search(urls.target(url)):  # a calendar may offer a century to choose from
            figures = {figure for figure in figures if not _YEAR.match(figure.decode())}
    return numbers - figures if len(figures) >= enough else numbers


def _texts(target: str, skim: Skim, ignored: frozenset[bytes]) -> Iterator[tuple[int, int]]:
    echoes = _words(unquote(target).encode())
    for text in set(skim.passages or [skim.text]):
        if words := _words(text.encode(errors="replace")) - ignored:
            yield _fingerprint(words), _fingerprint(words - echoes)


def _plain_links(url: str, skim: Skim) -> Iterator[tuple[int, int]]:
    """A list is of use while it leads to new pages, even if it names them only by number."""
    for link in skim.links:
        if urls.path(link) != urls.path(url) and not re.search("[&%]", link.partition("?")[2]):
            yield (crc32(link.encode()),) * 2


def _words(text: bytes) -> set[bytes]:
    return set(text.translate(_PLAINER).split())


def _fingerprint(words: set[bytes]) -> int:
    return sum(map(crc32, words))
