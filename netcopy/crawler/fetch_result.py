"""All that one fetch found, as a host's worker reports it to the main thread."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

from netcopy.crawler.interstitial_signs import Signs
from netcopy.crawler.traps.fingerprint import Fingerprints
from netcopy.frontier.tasks import RedirectChain, Task
from netcopy.frontier.visits import Visit
from netcopy.parse.sitemaps import Entry


@dataclass(eq=False)
class FetchResult:
    task: Task
    compared_with: Task | None = None  # a stored page, if only the signs are wanted
    visit: Visit = field(init=False)
    links: Sequence[str] = ()
    assets: Sequence[str] = ()
    entries: Sequence[Entry] = ()
    linked_listings: Sequence[str] = ()
    declared_listings: Sequence[str] | None = None  # by robots.txt; None if that was not read
    fingerprints: Fingerprints | None = None  # of a page that was read
    may_be_missing: bool = False
    signs: Signs | None = None  # of an interstitial, if a stored page has changed
    redirect: RedirectChain | None = None  # where such a page now leads
    link_scores: Mapping[str, float] = field(default_factory=dict)  # of those that a focus follows
