"""What a WARC record says about a page: that it had some body, had moved or was missing."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from functools import cached_property
from string import punctuation
from urllib.parse import quote
from uuid import UUID

from netcopy.frontier.tasks import Role
from netcopy.parse import urls
from netcopy.parse.dates import parse_date
from netcopy.parse.headers import header_values, without_credentials
from netcopy.settings import CrawlerSettings
from netcopy.warc import extensions, http_message
from netcopy.warc.extensions import PageState
from netcopy.warc.http_message import TOO_LARGE, TRUNCATED_BODY, Message, UnusableError
from netcopy.warc.record_reader import Digest, Record

ERROR_RESPONSE = "an error response"

_PAGE_RECORD_TYPES = ("response", "resource", "revisit")
_REDIRECTS = (301, 302, 303, 307, 308)
_BAD_STATE = "a page's state that cannot be read"
_IN_THE_FUTURE = "dated in the future"
_CLOCK_SKEW = timedelta(minutes=1)


@dataclass
class Capture:
    url: str
    at: datetime
    status: int = 200  # or 404 or 410
    headers: list[tuple[str, str]] = field(default_factory=list)
    body: bytes | None = None
    # With a body, the identifiers by which revisits may refer to it. Without, its original's.
    identifiers: list[str] = field(default_factory=list)
    # A revisit's original, for when that was stored before this import.
    original_url: str | None = None
    original_at: datetime | None = None
    payload_digest: str = ""
    # What only netcopy's own captures have.
    rendering: bytes | None = None
    due_at: datetime | None = None
    is_distinct: bool = False  # a version of its own, though the last may have the same bytes
    role: Role | None = None

    @cached_property
    def key(self) -> UUID:
        return urls.key(self.url)


def with_methods(records: Iterable[Record]) -> Iterator[tuple[Record, str]]:
    """Metadata, and each page's record with the method of the request before or after it."""
    request: Record | None = None
    pending: Record | None = None
    for record in records:
        if record.type == "metadata":
            yield record, ""
        if record.type not in ("request", *_PAGE_RECORD_TYPES):
            continue
        if pending:
            yield pending, _method(pending, request) or _method(pending, record) or "GET"
        if record.type == "request":
            request, pending = record, None
        else:
            request, pending = None if pending else request, record
    if pending:
        yield pending, _method(pending, request) or "GET"


def read_capture(
    record: Record, method: str, settings: CrawlerSettings
) -> Capture | tuple[str, PageState]:
    """Raises `UnusableError`, with the reason, for a record that tells nothing of a page."""
    fields = record.fields
    if not (url := _url(fields.get("target-uri", ""), settings)):
        raise UnusableError("not an http or https URL")
    if not (at := _date(fields.get("date", ""))):
        raise UnusableError("no valid WARC-Date")
    if at > datetime.now(UTC) + _CLOCK_SKEW:  # it would stay current whatever the crawler found
        raise UnusableError(_IN_THE_FUTURE)
    if method != "GET":
        raise UnusableError("the answer to a request other than GET")
    message = _message(record)
    if message.status in (404, 410):
        return Capture(url, at, message.status)
    if message.status in _REDIRECTS:
        location = next(iter(header_values(message.headers, "location")), "")
        target = _url(urls.resolve(quote(location, punctuation, "latin-1"), url) or "", settings)
        if not (location and target) or urls.key(target) == urls.key(url):
            raise UnusableError("a redirect to the same page, or to none")
        return url, redirect_state(target, message.status, at)
    headers = without_credentials(message.headers)
    if record.type == "revisit" and message.status in (200, 203, 304):
        original_url = _url(fields.get("refers-to-target-uri", ""), settings) or url
        original_at = _date(fields.get("refers-to-date", ""))
        return Capture(
            url,
            at,
            headers=[] if message.status == 304 else headers,
            identifiers=_identifiers(record, "refers-to", original_url, original_at),
            original_url=original_url,
            original_at=original_at,
            payload_digest=fields.get("payload-digest", ""),
        )
    if message.status not in (200, 203):
        is_error = not 200 <= message.status < 400
        raise UnusableError(ERROR_RESPONSE if is_error else "a partial or empty response")
    if "truncated" in fields or "segment-number" in fields:
        raise UnusableError(TRUNCATED_BODY)
    body = http_message.decoded_body(message, settings.max_page_bytes)
    capture = Capture(url, at, 200, headers, body, _identifiers(record, "record-id", url, at))
    capture.due_at = _date(fields.get(extensions.DUE_DATE.lower(), ""))
    capture.is_distinct = extensions.REPEATS.lower() in fields
    return capture


def read_state(record: Record, settings: CrawlerSettings) -> tuple[str, PageState] | None:
    """A page's URL and state, if netcopy wrote the metadata record. Raises `UnusableError`."""
    try:
        state = PageState.from_block(record.block or b"")
    except ValueError:
        raise UnusableError(_BAD_STATE) from None
    if state is None:
        return None
    url = _url(record.fields.get("target-uri", ""), settings)
    state.redirect_url = _url(state.redirect_url or "", settings)
    times = filter(None, (state.as_of, state.fetched_at, state.changed_at, state.redirected_at))
    is_whole = state.redirect_url if state.state == "redirect" else state.reason
    if not (url and state.role and (is_whole or state.state in ("queued", "fetched"))):
        raise UnusableError(_BAD_STATE)
    if any(at > datetime.now(UTC) + _CLOCK_SKEW for at in times):
        raise UnusableError(_IN_THE_FUTURE)
    return url, state


def redirect_state(target: str, status: int, at: datetime) -> PageState:
    return PageState(
        "redirect",
        as_of=at,
        reason=f"it redirects to {target}",
        http_status=status,
        redirect_url=target,
        redirect_is_permanent=status in (301, 308),
        redirected_at=at,
    )


def _message(record: Record) -> Message:
    if record.block is None:
        raise UnusableError(TOO_LARGE)
    if record.type == "revisit" and not record.block.strip():
        return Message(304, [], b"")
    declared = record.fields.get("content-type", "")
    if record.type != "resource" or declared.startswith("application/http"):
        return http_message.read_message(record.block)
    as_latin_1 = " ".join(declared.split()).encode().decode("latin-1")
    return Message(200, [("Content-Type", as_latin_1)] if declared else [], record.block)


def _date(text: str) -> datetime | None:
    """WARC 1.1 has fractions of a second, which `parse_date` drops."""
    at, fraction = parse_date(text), re.search(r":\d\d\.([0-9]{1,6})", text)
    return at.replace(microsecond=int(fraction[1].ljust(6, "0"))) if at and fraction else at


def _url(text: str, settings: CrawlerSettings) -> str | None:
    text = text.removeprefix("<").removesuffix(">") if text[:1] == "<" else text
    url = urls.resolve(text, text if urls.is_file(text) else None, keep_route=True)
    if url and urls.is_fetchable(url):
        return urls.strip_tracking(url, settings.drop_parameters)
    return None


def _identifiers(record: Record, id_field: str, url: str, at: datetime | None) -> list[str]:
    """The most exact comes first."""
    text = record.fields.get("payload-digest", "")
    digest = Digest.parse(text)
    identifiers = (
        record.fields.get(id_field, "").strip("<>"),
        digest.value.hex() if digest else text,
        at and f"{urls.key(url)} {at:%Y%m%d%H%M%S}",
    )
    return [name[:200] for name in identifiers if name]


def _method(response: Record, request: Record | None) -> str | None:
    if request is None or request.type != "request":
        return None
    for one, other in ((response, request), (request, response)):
        if one.fields.get("concurrent-to", "") == other.fields.get("record-id"):
            return (request.block or b"POST")[:20].partition(b" ")[0].decode("latin-1")
    return None
