"""Links that would end the session of a crawl with credentials."""

import re
from urllib.parse import unquote

from netcopy.crawler.seed import Seed
from netcopy.parse import urls
from netcopy.parse.page import Skim
from netcopy.store.versions import Version

_LOG_OUT = (
    r"(log|sign)[-_ ]?(me[-_ ]?)?(out|off)|end[-_ ]?session|abmelden|abmeldung|ausloggen"
    r"|(se )?d[ée]conne(xion|cter)|cerrar[-_ ]?sesi[oó]n|uitloggen|выйти|ログアウト"
)
# A whole segment or value, so that /docs/how-to-log-out is a page like any other. Programs'
# names are compounds: /j_spring_security_logout, /appLogout, /LogoutServlet.
_IN_URL = re.compile(
    rf"""(?i)[/?&=:;.](?:(do|user|account|auth|sso|saml|cas)?[-_]?({_LOG_OUT})"""
    r"|\w{1,40}(?:(?<=_)(?<!_to_)|(?-i:(?=[LS])))(logout|logoff|signout))"
    r"(_?(servlet|action|handler|controller|user))?(?![\w-])"
)
# The verb may have the user's name after it. "Sign-off" and "Logout API" are subjects.
_IN_TEXT = re.compile(
    rf"(?i)\W*(?!sign-?off)(({_LOG_OUT})\W*(\(.*\))?"
    r"|(log|sign) (out|off)\W+((of|from|as) .+|\S+))"
)
_MAX_LINK_TEXT = 60


def is_logout_url(url: str) -> bool:
    return bool(_IN_URL.search(unquote(urls.target(url))))


def by_text(page: Version, skim: Skim) -> set[str]:
    """The targets of links that say "Sign out", whatever their URLs."""
    # lxml is slow to import, and the scope does not need it.
    from netcopy.parse.html.link_labels import link_labels

    labels = link_labels(*page) if skim.links else ()
    return {url for url, text in labels if len(text) < _MAX_LINK_TEXT and _IN_TEXT.fullmatch(text)}


def links_to_follow(page: Version, skim: Skim, seed: Seed) -> list[str]:
    """A page's links, for a crawl under this seed."""
    logouts = by_text(page, skim) if seed.headers_for(page.url) else ()
    return [link for link in skim.links if link not in logouts]
