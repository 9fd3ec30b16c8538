"""One check of one site."""

import time
from typing import NamedTuple

from netcopy.proctor.prober import Prober
from netcopy.proctor.references import References
from netcopy.proctor.verdicts import Connectivity, Verdict, judge
from netcopy.proctor.watchlist import Site
from netcopy.settings import Settings


class Check(NamedTuple):
    verdict: Verdict
    seen_at: float  # on our own clock: its first failure, or its good answer


def check(
    site: Site, settings: Settings, prober: Prober, references: References, *, once: bool
) -> Check:
    """The references come before the last try, so a site is down only if our connection works.

    Unless `once`, a retry sits out a Crawl-delay of any length, or its site could never be down.
    """
    rules = settings.proctor
    answer = prober.probe_site(site)
    first_answer_at = time.monotonic()
    connectivity = Connectivity.NO_ANSWER
    for tries_left in reversed(range(rules.tries - 1)):
        if answer.is_up or answer.is_local_failure:
            break
        if (answer.retry_after or 0) > rules.timeout:  # the site has confirmed it in so many words
            connectivity = references.connectivity(site, first_answer_at)
            break
        prober.sleep(rules.retry_gap)
        if not tries_left and not answer.is_missing:
            connectivity = references.connectivity(site, first_answer_at)
        answer = prober.probe_site(site, 0 if once else site.host_gap)
    verdict = judge(answer, connectivity, through_proxy=prober.uses_proxy(site))
    verdict = verdict._replace(certificate_expires_at=answer.certificate_expires_at)
    return Check(verdict, time.monotonic() if answer.is_up else first_answer_at)
