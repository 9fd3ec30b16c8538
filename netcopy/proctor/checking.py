"""One check of one site."""

import time
from typing import NamedTuple

from netcopy.proctor.asking import Asker
from netcopy.proctor.references import References
from netcopy.proctor.roster import Site
from netcopy.proctor.verdicts import Testimony, Verdict, judge
from netcopy.settings import Settings


class Check(NamedTuple):
    verdict: Verdict
    seen_at: float  # on our own clock: its first failure, or its good answer


def check(
    site: Site, settings: Settings, asker: Asker, references: References, *, hurried: bool
) -> Check:
    """The references are asked before the last try, so that a site is blamed only if it fails
    after our connection was seen to work.

    Unless `hurried`, a retry sits out a Crawl-delay of any length, or its site could never be down.
    """
    rules = settings.proctor
    answer = asker.ask_site(site)
    first_answer_at = time.monotonic()
    testimony = Testimony.SILENT
    for tries_left in reversed(range(rules.tries - 1)):
        if answer.is_up or answer.is_our_doing:
            break
        if (answer.retry_after or 0) > rules.timeout:  # the site has confirmed it in so many words
            testimony = references.testify(site, first_answer_at)
            break
        asker.sleep(rules.retry_gap)
        if not tries_left:
            testimony = references.testify(site, first_answer_at)
        answer = asker.ask_site(site, 0 if hurried else site.host_gap)
    verdict = judge(answer, testimony, through_proxy=bool(settings.crawler.proxy))
    return Check(verdict, time.monotonic() if answer.is_up else first_answer_at)
