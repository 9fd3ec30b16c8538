"""Resolves a page's links, and merges them by target with their anchor texts."""

import re
from collections.abc import Iterable
from functools import lru_cache
from urllib.parse import quote_from_bytes

from msgspec import Struct
from w3lib.encoding import resolve_encoding

from netcopy.parse import urls
from netcopy.parse.page import Link, LinkKind

MAX_TEXTS = 8  # for one target
MAX_TEXT_LENGTH = 200

_NOFOLLOW = re.compile(r"(?<![^\s,])(?:nofollow|ugc|sponsored)(?![^\s,])", re.IGNORECASE)
_NON_ASCII = re.compile(r"[^\0-\x7f]+")
_MAX_CACHED_LENGTH = 400

_resolve_cached = lru_cache(maxsize=16_384)(urls.resolve)


class RawLink(Struct, gc=False):
    """One link as written, before it is resolved."""

    reference: str
    kind: LinkKind = LinkKind.ANCHOR
    follow: bool = True
    text: str = ""
    navigation: bool = False


class LinkResolver:
    """Resolves references as a browser does on one page. A rendered page's links keep routes."""

    def __init__(
        self, url: str, base: str | None = None, encoding: str = "utf-8", is_rendered: bool = False
    ) -> None:
        self._keeps_routes = is_rendered
        self._page = urls.resolve(url, keep_route=is_rendered) or url
        self._codec = None if encoding.startswith("utf-") else resolve_encoding(encoding)
        self._base = (base and urls.resolve(base, self._page)) or self._page
        self._folder = urls.without_route(self._base).partition("?")[0].rpartition("/")[0] + "/"

    def resolve(self, reference: str) -> str | None:
        if self._codec and not reference.isascii():
            reference = _encode_query(self._codec, reference)
        path = reference.partition("#")[0].partition("?")[0]
        has_path = "/" in path or path[-1:].isalnum()
        if has_path and len(reference) + len(self._folder) <= _MAX_CACHED_LENGTH:
            # Only the base's folder matters then, and a folder's pages share most of their links.
            return _resolve_cached(reference, self._folder, self._keeps_routes)
        return urls.resolve(reference, self._base, self._keeps_routes)

    def resolve_outlink(self, reference: str) -> str | None:
        """The URL, unless it is the page's own."""
        url = self.resolve(reference)
        return None if url == self._page else url

    def without_fragment(self, reference: str) -> str:
        if self._keeps_routes and ("#/" in reference or "#!" in reference):
            return reference
        # The sign stays: a space before it is part of the URL, where a final space is not.
        return reference[: reference.find("#") + 1] or reference

    def targets(self, references: Iterable[str]) -> list[str]:
        """The distinct other pages that the references lead to, in order."""
        distinct = dict.fromkeys(map(self.without_fragment, dict.fromkeys(references)))
        return list(dict.fromkeys(filter(None, map(self.resolve_outlink, distinct))))


def is_followable(rel: str | None) -> bool:
    return not (rel and _NOFOLLOW.search(rel))


def merge_links(
    raw_links: Iterable[RawLink], resolver: LinkResolver, *, nofollow: bool
) -> list[Link]:
    """One `Link` for each target other than the page itself."""
    by_reference: dict[str, Link | None] = {}
    links: dict[str, Link] = {}
    for raw_link in raw_links:
        reference = resolver.without_fragment(raw_link.reference)
        if reference not in by_reference:
            url = resolver.resolve_outlink(reference)
            by_reference[reference] = (
                links.setdefault(url, Link(url, raw_link.kind, follow=False)) if url else None
            )
        if (link := by_reference[reference]) is None:
            continue
        follow = raw_link.follow and not nofollow
        link.follow |= follow
        describes = follow and reference == raw_link.reference and not raw_link.navigation
        if describes or len(link.texts) < MAX_TEXTS:
            _add_anchor_text(link, raw_link.text[:MAX_TEXT_LENGTH].rstrip(), describes)
    return list(links.values())


def _add_anchor_text(link: Link, text: str, describes: bool) -> None:
    if not text:
        return
    describes = describes and text not in link.descriptions and len(link.descriptions) < MAX_TEXTS
    if describes:
        link.descriptions.append(text)
    # A description gets in even after many links to the target's sections have filled the list.
    if (describes or len(link.texts) < MAX_TEXTS) and text not in link.texts:
        link.texts.append(text)


def _encode_query(codec: str, reference: str) -> str:
    """A browser sends the path in UTF-8, but the query in the page's own encoding."""

    def escape(character: str) -> str:
        try:
            return quote_from_bytes(character.encode(codec), safe="@[\\]^`{|}")
        except UnicodeError:
            return f"%26%23{ord(character)}%3B"

    path, mark, query = reference.partition("?")
    return path + mark + _NON_ASCII.sub(lambda run: "".join(map(escape, run[0])), query)
