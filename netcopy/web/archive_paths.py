"""The paths of the archive's pages. Those under /web/ follow the Wayback Machine's scheme."""

import re
from datetime import UTC, datetime
from urllib.parse import quote, urlencode

from netcopy.notifier.messages import Event
from netcopy.reports.changes import Change

_ROUTE_SIGN = "%23%23"  # a browser would not send the # of a route, and a URL may have one %23


def escape_route(url: str) -> str:
    return re.sub("#(?=[/!])", _ROUTE_SIGN, url)


def with_route(escaped: str) -> str:
    return re.sub(f"{_ROUTE_SIGN}(?=[/!])", "#", escaped, count=1)


def timestamp(moment: datetime) -> str:
    utc = moment.astimezone(UTC)
    return f"{utc.year:04}{utc:%m%d%H%M%S}"


def memento_path(url: str, moment: datetime | None = None, mode: str = "") -> str:
    """Without a moment, the path of the TimeGate, which redirects to the latest memento."""
    return (
        f"/web/{timestamp(moment)}{mode}/{escape_route(url)}"
        if moment
        else f"/web/{escape_route(url)}"
    )


def timeline_path(url: str) -> str:
    return f"/web/*/{escape_route(url)}"


def timemap_path(url: str) -> str:
    return f"/web/timemap/link/{escape_route(url)}"


def diff_path(url: str, new: datetime) -> str:
    """A version's own time is given in full, since another may share its second."""
    exact = f"{new.astimezone(UTC):%Y-%m-%dT%H:%M:%S.%f}"
    return "/diff?" + urlencode({"url": url, "to": exact if new.microsecond else timestamp(new)})


def change_path(change: Change) -> str:
    """The page that best shows a change."""
    if change.change in ("deleted", "redirected"):
        return timeline_path(change.url)
    at = change.fetched_at
    return memento_path(change.url, at) if change.change == "created" else diff_path(change.url, at)


def event_link(origin: str, event: Event | None) -> str:
    """The address that best shows what a watch has seen, or else all changes."""
    if event is None:
        return f"{origin}/changes"
    if not event.is_archived or event.kind == "broken":
        return event.url
    if event.kind in ("deleted", "redirected"):
        return origin + timeline_path(event.url)
    show = diff_path if event.kind == "changed" else memento_path
    return origin + show(event.url, event.happened_at)


def changes_path(site: str | None) -> str:
    return f"/changes/{quote(site, ':')}" if site else "/web/"


def feed_path(site: str | None) -> str:
    return f"/changes/{quote(site, ':')}/feed.atom" if site else "/changes.atom"
