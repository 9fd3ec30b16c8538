"""A page's base URL, language, canonical URL, refresh, feeds, date and robots meta tags."""

import re
from dataclasses import dataclass, field

from netcopy.parse.headers import Headers, header_values, primary_language
from netcopy.parse.html.elements import Attributes, names
from netcopy.parse.html.published import DateClues
from netcopy.parse.links import LinkResolver
from netcopy.parse.page import Directives
from netcopy.parse.robots_meta import AGENT_NAMES, directives

METADATA_TAGS = names("html base meta link")
# All that the base URL, directives, refresh and listings are read from.
CRAWLED_ATTRIBUTES = {
    "base": names("href data-rendered"),
    "link": names("href rel title type"),
    "meta": names("content http-equiv name"),
}

_FEED_TYPES = names("application/rss+xml application/atom+xml application/rdf+xml")
_CANONICAL_HEADER = re.compile(r"""<([^<>]*)>[^,<]*;\s*rel\s*=\s*"?canonical\b""", re.IGNORECASE)
# https://html.spec.whatwg.org/multipage/semantics.html#shared-declarative-refresh-steps
_REFRESH = re.compile(
    r"""(?aisx) \s*+ (?=[\d.]) (?P<seconds> \d*+ ) [\d.]*+ (?= [\s;,] | \Z ) \s*+ [;,]? \s*+
    (?: url \s*+ = \s*+ )? (?: "(?P<double>[^"]*) | '(?P<single>[^']*) | (?P<bare>.*) )"""
)
_MAX_DELAY = 1e9


@dataclass(slots=True)
class Metadata:
    """References stay as written until the page has been seen whole: <base> may come last."""

    headers: Headers
    base: str | None = None
    is_rendered: bool = False
    language: str = ""
    listings: list[str] = field(default_factory=list)
    dates: DateClues = field(default_factory=DateClues)
    _canonicals: list[str] = field(default_factory=list)
    _refreshes: list[str] = field(default_factory=list)
    _robots: list[str] = field(default_factory=list)

    def add(self, tag: str, attributes: Attributes) -> None:
        if tag == "meta":
            self._add_meta(attributes)
        elif tag == "link":
            self._add_link(attributes)
        elif tag == "html":
            declared = attributes.get("lang") or attributes.get("xml:lang", "")
            self.language = self.language or primary_language(declared)
        elif self.base is None:
            self.base = attributes.get("href")
            self.is_rendered = "data-rendered" in attributes  # see crawler/rendering/snapshot.js

    def resolver(self, url: str, encoding: str) -> LinkResolver:
        return LinkResolver(url, self.base, encoding, self.is_rendered)

    def directives(self) -> Directives:
        return directives(self.headers, self._robots)

    def canonical(self, resolver: LinkResolver) -> str | None:
        in_headers = _CANONICAL_HEADER.findall(",".join(self._header("link")))
        return next(filter(None, map(resolver.resolve, self._canonicals + in_headers)), None)

    def refresh(self, resolver: LinkResolver) -> tuple[str | None, float]:
        """Where the first well-formed refresh leads, unless to the page itself, and how soon."""
        for refresh in filter(None, map(_REFRESH.match, self._header("refresh") + self._refreshes)):
            reference = refresh["double"] or refresh["single"] or refresh["bare"]
            if reference and (url := resolver.resolve_outlink(reference)):
                return url, min(float(refresh["seconds"] or 0), _MAX_DELAY)
            break
        return None, 0.0

    def _add_meta(self, attributes: Attributes) -> None:
        content = attributes.get("content", "")
        pragma = attributes.get("http-equiv", "").strip().lower()
        if attributes.get("name", "").strip().lower() in AGENT_NAMES or pragma == "x-robots-tag":
            self._robots.append(content)
        elif pragma == "refresh":
            self._refreshes.append(content)
        elif pragma == "content-language":
            self.language = self.language or primary_language(content)
        else:
            self.dates.add_meta(attributes)

    def _add_link(self, attributes: Attributes) -> None:
        if not (reference := attributes.get("href")):
            return
        relations = attributes.get("rel", "").lower().split()
        if "canonical" in relations:
            self._canonicals.append(reference)
        elif "sitemap" in relations or ("alternate" in relations and _is_feed_or_ror(attributes)):
            self.listings.append(reference)

    def _header(self, name: str) -> list[str]:
        """URLs in headers are UTF-8 in practice."""
        raw = (value.encode("latin-1", "replace") for value in header_values(self.headers, name))
        return [value.decode(errors="replace") for value in raw]


def _is_feed_or_ror(link: Attributes) -> bool:
    kind = link.get("type", "").partition(";")[0].strip().lower()
    return kind in _FEED_TYPES or link.get("title", "").strip().upper() == "ROR"
