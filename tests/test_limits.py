"""Keeps the table in docs/reference/limits.md true to the settings and constants."""

import re
from datetime import timedelta
from operator import attrgetter
from pathlib import Path

from netcopy import settings

ROOT = Path(__file__).parents[1]
UNITS = {"MB": 10**6, "KiB": 2**10, "MiB": 2**20, "hours": 3600}
# A row, and the constants behind the first numbers of its limit.
CONSTANTS = {
    "Response headers": "fetch.lenient_response MAX_HEAD_BYTES MAX_HEAD_LINES",
    "Content encodings of one body": "fetch.content_encoding MAX_LAYERS",
    "Cookies kept along redirects": "fetch.cookies MAX_COOKIES MAX_COOKIE_BYTES",
    "Quick tries of a failing page": "frontier.tasks QUICK_TRIES",
    "Any URL, and its host": "parse.urls MAX_URL_LENGTH MAX_HOST_LENGTH",
    "A loose file's name": "store.url_paths MAX_NAME_BYTES MAX_FOLDERS_BYTES MAX_DEPTH",
    "Nesting of assets": "crawler.scope MAX_ASSET_DEPTH",
    "The gap added for a slow server": "politeness.backoff _MAX_BACKOFF",
    "Nesting of HTML": "parse.html.parser MAX_DEPTH",
    "A title": "parse.cleaning MAX_TITLE_LENGTH",
    "Link texts for one target": "parse.links MAX_TEXTS MAX_TEXT_LENGTH",
    "Words of link text": "indexer.links.anchor_text _MAX_WORDS",
    "A word, and its parts": "parse.tokenizer _MAX_TOKEN_LENGTH _MAX_PARTS",
    "A section's anchor": "parse.html.fragments _MAX_LENGTH",
    "Reading a document,": "parse.documents.isolation MAX_SECONDS MAX_MEMORY",
    "Reading all of a PDF": "parse.documents.assembly MAX_PDF_SECONDS",
    "A document's text": "parse.documents.messages MAX_CHARACTERS",
    "Results that the filters count": "reports.search_filters MAX_COUNTED",
    "Times that a page may kill": "indexer.analyzer _MAX_ATTEMPTS",
    "robots.txt": "parse.robots MAX_BYTES",
    "Redirects of robots.txt": "politeness.robots_txt _MAX_REDIRECTS",
    "A sitemap or feed": "parse.sitemaps MAX_BYTES MAX_ENTRIES",
    "Elements in a sitemap": "parse.xml_records MAX_ELEMENTS",
    "One entry's elements": "parse.xml_records MAX_RECORD_ELEMENTS",
    "Nesting of sitemap indexes": "crawler.discovery _MAX_LISTING_DEPTH",
    "Layers of gzip": "parse.compression MAX_GZIP_LAYERS",
    "A URL list": "parse.url_lists.list_files MAX_BYTES",
    "A URL in a list": "parse.urls MAX_URL_LENGTH",
    "A WARC record's header": "warc.record_reader _MAX_FIELDS",
    "HTTP headers in a WARC record": "fetch.lenient_response MAX_HEAD_BYTES",
    "A WARC date": "warc.captures _CLOCK_SKEW",
    "A line of an access log": "tracker.log_files _MAX_LINE_LENGTH",
    "What a page loads": "crawler.rendering.interceptor _MAX_BYTES",
    "A page's waits": "crawler.rendering.interceptor _SLOW_SERVER_TIMEOUTS",
    "Examples in a category": "crawler.focus.training _MIN_EXAMPLES",
    "An example or page": "crawler.focus.features _MAX_BYTES",
    "A classifier's terms": "crawler.focus.fitting _MAX_TERMS _MAX_WEIGHTS",
    "Links that a live search holds": "crawler.live.priority_queue _MAX_QUEUED",
    "Pins of a query": "curation.pins MAX_PINS MAX_QUERY_LENGTH",
    "Synonyms in a set": "curation.synonyms MAX_PHRASES MAX_WORDS",
    "A file of seeds": "seed_file.schema MAX_BYTES",
    "Pages of results": "web.search.results_page LAST_PAGE",
    "A form": "web.middleware MAX_BODY_BYTES",
    "Connections to the tracker": "tracker.pixel_server _MAX_CONNECTIONS",
    "A hit's User-Agent": "tracker.pixel_server _MAX_HEADER_LENGTH",
}
# These bound what netcopy makes, not what it is given.
NO_LIMITS_ON_INPUT = r".*_votes|tracker\.max_share|archiver\.max_chain|notifier\.max_wait"


def rows():
    lines = (ROOT / "docs/reference/limits.md").read_text().splitlines()
    cells = [[cell.strip() for cell in line.split("|")] for line in lines if line.startswith("| ")]
    return [(what, numbers(limit), name.strip("`")) for _, what, limit, name, _, _ in cells[1:]]


def numbers(limit):
    found = re.findall(r"(\d[\d,.]*) ?(\w*)", limit)
    return [float(number.replace(",", "")) * UNITS.get(unit, 1) for number, unit in found]


def constant(module, name):
    """Read from the source, since importing all these modules takes seconds."""
    source = (ROOT / "netcopy" / f"{module.replace('.', '/')}.py").read_text()
    [expression] = re.findall(rf"^{name} = (.*)", source, re.MULTILINE)
    value = eval(expression, {"MB": settings.MB, "timedelta": timedelta})
    return value.total_seconds() if isinstance(value, timedelta) else value


def test_a_row_with_a_setting_shows_its_default():
    defaults = settings.Settings(Path())
    for what, shown, name in rows():
        if name:
            default = attrgetter(name)(defaults)
            assert shown == ([] if default is None else [default]), what


def test_every_setting_that_is_a_maximum_has_a_row():
    maxima = {name for name in settings.names() if ".max_" in name}
    wanted = {name for name in maxima if not re.fullmatch(NO_LIMITS_ON_INPUT, name)}
    assert wanted - {name for _, _, name in rows()} == set()


def test_a_row_with_constants_shows_their_values():
    table = rows()
    for start, place in CONSTANTS.items():
        module, *names = place.split()
        [shown] = [shown for what, shown, _ in table if what.startswith(start)]
        values = [constant(module, name) for name in names]
        assert shown[: len(values)] == values, start
