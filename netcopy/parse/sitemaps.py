"""Discovery files: sitemaps and their indexes, ROR, Yahoo URL lists, RSS and Atom."""

import math
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, time, timedelta

from netcopy.parse import urls, xml_records
from netcopy.parse.charset import decode
from netcopy.parse.compression import gunzip
from netcopy.parse.dates import parse_date, parse_publication_date
from netcopy.parse.xml_records import Document, Element, attribute, child_text, local_name
from netcopy.settings import DAY, HOUR

MAX_BYTES = 50 * 1024 * 1024  # the sitemap protocol's limit, once unzipped
MAX_ENTRIES = 250_000  # five times the protocol's limit, which real sites overstep

_PERIODS = {"hour": HOUR, "day": DAY, "week": 7 * DAY, "month": 30 * DAY, "year": 365 * DAY}  # ROR
_PERIODS |= {f"{name}ly": seconds for name, seconds in _PERIODS.items() if name != "day"}
_PERIODS |= {"always": 60.0, "daily": DAY, "annually": 365 * DAY, "never": 3650 * DAY}
_LONGEST_DAY = timedelta(hours=36)
_ABSOLUTE_URL = re.compile(r"https?://\S+", re.IGNORECASE)
_LINE = re.compile(r"[^\s\ufeff][^\r\n]*")
_PAGE_URL = re.compile(r"(?i)(?:\.(?:[sx]?html?|pdf)|(?<!feed)(?<!rss)(?<!atom)/)\Z")


@dataclass(frozen=True, slots=True)
class Entry:
    url: str
    is_listing: bool = False  # another discovery file, not a page
    priority: float | None = None  # from 0 to 1
    modified: datetime | None = None
    change_period: float | None = None  # in seconds
    published: datetime | None = field(default=None, compare=False)  # by a feed

    @property
    def day_ends(self) -> datetime | None:
        """A bare date stands for a day in any time zone. This is when the last of them ends."""
        if self.modified is None or self.modified.time() != time.min:
            return None
        return self.modified + min(_LONGEST_DAY, datetime.max.replace(tzinfo=UTC) - self.modified)

    def may_change_unannounced(self, now: datetime) -> bool:
        ends = self.day_ends
        return ends is not None and timedelta(0) < ends - now < 2 * _LONGEST_DAY


@dataclass(frozen=True, slots=True)
class Sitemap:
    format: str  # sitemap, sitemap index, ror, rss, atom or url list
    entries: list[Entry]
    cut_short: bool = False  # the file broke off, or went beyond a limit


def parse_sitemap(url: str | None, body: bytes) -> Sitemap | None:
    """The entries of the file served at `url`, or None when it is no discovery file."""
    content, complete = gunzip(body, MAX_BYTES)
    text = decode(content)
    del content  # up to 50 MB
    return parse_xml_sitemap(url, text) or _read_text_listing(text, complete=complete)


def parse_xml_sitemap(url: str | None, text: str) -> Sitemap | None:
    """Like `parse_sitemap`, for the XML formats alone."""
    document = xml_records.open_document(text, _FORMATS)
    if document is None:
        return None
    name, read = _FORMATS[local_name(document.root)]
    if name == "rss" and re.search(r"(?i)rorweb\.com/0\.1|<ror:|<resource\b", text[:4096]):
        name = "ror"
    entries, all_taken = _limit_entries(read(document, _base(document.root, url)))
    return Sitemap(name, entries, cut_short=not (all_taken and document.complete))


def _read_text_listing(text: str, *, complete: bool) -> Sitemap | None:
    if not complete:
        text = text[: max(text.rfind("\n"), text.rfind("\r"), 0)]
    sample = list(_lines(text[:65_536]))
    url_count = sum(1 for line in sample if _ABSOLUTE_URL.match(line))
    if url_count == 0 or url_count < len(sample) / 2 or sample[0].startswith("<"):
        return None
    # Some generators add a date or a title after a tab.
    found = (_resolve(line.partition("\t")[0], None) for line in _lines(text))
    entries, all_taken = _limit_entries(Entry(url) if url else None for url in found)
    return Sitemap("url list", entries, cut_short=not (all_taken and complete))


def _lines(text: str) -> Iterator[str]:
    return (line[0].rstrip() for line in _LINE.finditer(text) if not line[0].startswith("#"))


def _limit_entries(entries: Iterable[Entry | None]) -> tuple[list[Entry], bool]:
    """The first entry for each URL, and whether all fitted. Bad lines (None) count as well."""
    taken: dict[str, Entry] = {}
    size = 0  # a long base URL can make the entries far larger than the file
    for count, entry in enumerate(entries):
        size += len(entry.url) if entry else 0
        if count == MAX_ENTRIES or size > MAX_BYTES:
            return list(taken.values()), False
        if entry:
            taken.setdefault(entry.url, entry)
    return list(taken.values()), True


def _sitemap_entries(document: Document, base: str | None) -> Iterator[Entry]:
    in_index = local_name(document.root) == "sitemapindex"
    for record in document.records({"url", "sitemap"}):
        location = _own_text(record, "loc")
        if not location and _ABSOLUTE_URL.fullmatch(bare := (record.text or "").strip()):
            location = bare
        if url := _resolve(location, base):
            priority = _number(_own_text(record, "priority"))
            yield Entry(
                url,
                is_listing=in_index or local_name(record) == "sitemap",
                priority=None if priority is None else min(max(priority, 0.0), 1.0),
                modified=parse_date(_own_text(record, "lastmod")),
                change_period=_PERIODS.get(_own_text(record, "changefreq").lower()),
            )


def _rss_entries(document: Document, base: str | None) -> Iterator[Entry]:
    """RSS 1.0 and 2.0, and ROR, which is either of them with more fields."""
    for record in document.records({"item", "resource", "link"}):
        if local_name(record) == "link":
            yield from _next_page(record, base)
            continue
        if url := _resolve(_item_link(record), base):
            depth = _number(child_text(record, "sortorder"))
            yield Entry(
                url,
                priority=None if depth is None or depth < 0 else 1 / (1 + depth),
                modified=parse_date(child_text(record, "updated", "modified", "pubdate", "date")),
                change_period=_PERIODS.get(child_text(record, "updateperiod").lower()),
                published=parse_publication_date(child_text(record, "pubdate", "date")),
            )
        for child in record:
            if local_name(child) == "seealso" and (
                url := _resolve(xml_records.text_of(child) or attribute(child, "resource"), base)
            ):
                yield Entry(url, is_listing=not _PAGE_URL.search(url))


def _item_link(item: Element) -> str:
    if link := _own_text(item, "link") or _own_text(item, "url") or _alternate_link(item, None):
        return link
    # Identifiers, which are often the address as well.
    names = (child_text(item, "guid"), attribute(item, "about"))
    return next((name for name in names if _ABSOLUTE_URL.fullmatch(name)), "")


def _atom_entries(document: Document, base: str | None) -> Iterator[Entry]:
    for record in document.records({"entry", "link"}):
        if local_name(record) == "link":
            yield from _next_page(record, base)
        elif url := _alternate_link(record, _base(record, base)):
            date = child_text(record, "updated", "modified", "published", "issued")
            published = parse_publication_date(child_text(record, "published", "issued", "updated"))
            yield Entry(url, modified=parse_date(date), published=published)


def _alternate_link(entry: Element, base: str | None) -> str | None:
    links = (
        _resolve(attribute(child, "href"), _base(child, base))
        for child in entry
        if local_name(child) == "link" and attribute(child, "rel").lower() in ("", "alternate")
    )
    return next(filter(None, links), None)


def _next_page(link: Element, base: str | None) -> Iterator[Entry]:
    if attribute(link, "rel").lower() in ("next", "prev-archive") and (
        url := _resolve(attribute(link, "href"), _base(link, base))
    ):
        yield Entry(url, is_listing=True)


def _own_text(record: Element, name: str) -> str:
    """A field of the record's own vocabulary, so `loc` but not `image:loc`."""
    for child in record:
        if (
            local_name(child) == name
            and xml_records.prefix(child) in ("", "ror", xml_records.prefix(record))
            and (text := xml_records.text_of(child))
        ):
            return text
    return ""


def _base(element: Element, outer: str | None) -> str | None:
    return _resolve(attribute(element, "base"), outer) or outer


def _resolve(reference: str, base: str | None) -> str | None:
    return urls.resolve(reference, base) if 0 < len(reference) <= urls.MAX_URL_LENGTH else None


def _number(text: str) -> float | None:
    try:
        number = float(text.replace(",", "."))
    except ValueError:
        return None
    return number if math.isfinite(number) else None


# By the name of the root element.
_FORMATS: dict[str, tuple[str, Callable[[Document, str | None], Iterator[Entry]]]] = {
    "urlset": ("sitemap", _sitemap_entries),
    "sitemapindex": ("sitemap index", _sitemap_entries),
    "rss": ("rss", _rss_entries),
    "rdf": ("rss", _rss_entries),
    "feed": ("atom", _atom_entries),
}
