"""What a classifier sees of a page: its words, and never its URL."""

from collections import Counter
from collections.abc import Iterable
from functools import lru_cache

from netcopy.parse import filetypes, media_types, reader, tokenizer
from netcopy.parse.page import Page
from netcopy.store.versions import Version

_MAX_BYTES = 1_000_000  # a page shows its subject long before this
_HEADING_WEIGHT = 3


def read(source: Version) -> Page:
    """Raises UnreadableError."""
    url, body, headers = source
    is_document = filetypes.is_document(media_types.media_type(body, headers, url))
    return reader.read(url, body if is_document else body[:_MAX_BYTES], headers)


def page_terms(page: Page) -> Counter[str]:
    """Menus are left out, since they name every subject of the site."""
    blocks = [block for block in page.blocks if not block.navigation] or page.blocks
    headings = [page.title, *(block.text for block in blocks if block.heading == 1)]
    return terms([*headings * _HEADING_WEIGHT, *(block.text for block in blocks)])


def terms(texts: Iterable[str]) -> Counter[str]:
    """Words in lower case. An identifier counts whole and by its parts."""
    found: Counter[str] = Counter()
    for token, times in Counter(tokenizer.tokens(" ".join(texts))).items():
        for term in _forms(token):
            found[term] += times
    return found


def without_numbers(counts: Counter[str]) -> Counter[str]:
    """Dates and section numbers tell where an example came from, not what it is about."""
    return Counter({term: n for term, n in counts.items() if not term.replace(".", "").isdigit()})


@lru_cache(maxsize=20_000)
def _forms(token: str) -> tuple[str, ...]:
    return (tokenizer.spelling(token), *tokenizer.parts(token))
