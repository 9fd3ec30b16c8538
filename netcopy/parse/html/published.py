"""When a page says that it was published: in JSON-LD, a meta tag or a <time> element."""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from datetime import datetime

from netcopy.parse.dates import parse_publication_date
from netcopy.parse.html.elements import Attributes, names

_PUBLISHED = names("""
    article:published_time og:published_time datepublished pubdate publishdate publish_date
    publish-date publication_date citation_publication_date citation_date dc.date.issued
    dcterms.issued parsely-pub-date sailthru.date
""")
_DATED = names("date dc.date dcterms.date dc.date.created dcterms.created datecreated")
_PUBLISHED_CLASSES = names("published dt-published entry-date pubdate post-date")
# Reviews, comments and lists of other articles have dates too, under other keys.
_OWN_KEYS = ("@graph", "mainEntity", "mainEntityOfPage")
_MAX_MARKED_TIMES = 3  # a page with more is a list of others
_JSON_LD, _META, _MARKED_TIME, _VAGUE_META, _ANY_TIME = range(5)  # in order of trust


@dataclass(slots=True)
class DateClues:
    _found: list[list[str]] = field(default_factory=lambda: [[] for _ in range(5)])

    def add_meta(self, attributes: Attributes) -> None:
        for key in ("property", "name", "itemprop"):
            name = attributes.get(key, "").strip().lower()
            if name in _PUBLISHED or name in _DATED:
                trust = _META if name in _PUBLISHED else _VAGUE_META
                self._found[trust].append(attributes.get("content", ""))

    def add_time(self, attributes: Attributes, text: str, *, in_article: bool) -> None:
        is_marked = (
            "pubdate" in attributes
            or "datepublished" in attributes.get("itemprop", "").lower()
            or not _PUBLISHED_CLASSES.isdisjoint(attributes.get("class", "").split())
        )
        if is_marked or in_article:
            trust = _MARKED_TIME if is_marked else _ANY_TIME
            self._found[trust].append(attributes.get("datetime") or text)

    def add_json_ld(self, script: str) -> None:
        with suppress(ValueError, RecursionError):
            things = [json.loads(script, strict=False)]
            for thing in things:
                if isinstance(thing, list):
                    things += thing
                elif isinstance(thing, dict):
                    things += (thing[key] for key in _OWN_KEYS if key in thing)
                    if isinstance(date := thing.get("datePublished"), str):
                        self._found[_JSON_LD].append(date)

    def published_at(self) -> datetime | None:
        """Unmarked times count only if there are two at most, as for written and updated."""
        most = {_MARKED_TIME: _MAX_MARKED_TIMES, _ANY_TIME: 2}
        for trust, texts in enumerate(self._found):
            dates = list(filter(None, map(parse_publication_date, texts[:100])))
            if dates and len(set(dates)) <= most.get(trust, 100):
                return min(dates) if trust == _ANY_TIME else dates[0]
        return None
