"""What one answer shows of being an interstitial: a login, a challenge or a maintenance page that
the server shows in place of the page. Nothing here does any I/O.
"""

import re
from dataclasses import dataclass, field, replace
from enum import StrEnum
from urllib.parse import quote, unquote

from netcopy.crawler.traps import fingerprint
from netcopy.fetch import Response, status_in_words
from netcopy.frontier.tasks import Task
from netcopy.parse import reader, urls
from netcopy.parse.media_types import HTML, XHTML, media_type
from netcopy.parse.page import Skim
from netcopy.parse.volatile_text import without_volatile_values
from netcopy.store.versions import Version


class Kind(StrEnum):
    LOGIN = "login"
    CHALLENGE = "challenge"
    MAINTENANCE = "maintenance"
    UNKNOWN = "unknown"


@dataclass(frozen=True)
class Signs:
    evidence: str
    kind: Kind = Kind.UNKNOWN
    signature: object = None  # a redirect's target, a status, or a hash of the words
    words: frozenset[bytes] = field(default=frozenset(), repr=False)  # unless there are many
    title: str = ""
    characters: int | None = None  # of a page's text, without its title and menus
    is_certain: bool = False  # of its kind, without a look at other pages
    is_changed: bool = True
    is_drastic: bool = True  # it is nothing like the stored copy
    is_permanent: bool = False  # a redirect that says so
    leads_back: bool = False  # a redirect that passes on the URL which was asked for

    @property
    def is_known(self) -> bool:
        return self.kind is not Kind.UNKNOWN

    @property
    def is_short(self) -> bool:
        return self.characters is not None and self.characters <= _SHORT_PAGE

    def certainly(self, kind: Kind) -> "Signs":
        return replace(self, kind=kind, is_certain=True)

    def resembles(self, other: "Signs") -> bool:
        """Whether both may be one interstitial. That may vary by a riddle or a ticket's name."""
        if self.signature == other.signature or (self.is_certain and other.is_certain):
            return True
        is_one_kind = self.is_known and self.kind is other.kind
        # Short pages that were only edited may differ by as little.
        may_vary = all(it.is_drastic if it.is_changed else is_one_kind for it in (self, other))
        leeway = min(_WORDS_THAT_VARY[is_one_kind], len(self.words & other.words)) * may_vary
        return bool(self.words) and len(self.words ^ other.words) <= leeway


# A phrase that runs on, as in "Human verification API", names a subject.
_ENDS = r"(?=\s*(?:$|[^\w\s]|(?:before|required|needed|please|to|is)\b))"
_PHRASES = {
    Kind.CHALLENGE: r"checking if the site connection|just a moment\W*$|pardon our interruption"
    r"|attention required\W+cloudflare|(verify(ing)?|confirm|prove) (that )?you('| a)re (a )?human"
    rf"|(checking your browser|(are you|you('| a)re not) a (ro)?bot|ddos.guard){_ENDS}"
    rf"|(human|bot) verification{_ENDS}",
    Kind.MAINTENANCE: r"(down for|under(going)?|closed for) (\w+ )?maintenance"
    r"|^\W*(site |scheduled )?maintenance\W*$|be (right )?back (soon|shortly)|be right back"
    rf"|temporarily unavailable|(maintenance mode|service unavailable|wartungsmodus){_ENDS}"
    r"|wartungsarbeiten|en (maintenance|mantenimiento)",
    Kind.LOGIN: rf"\b(log|sign)[ -]?(in|on)({_ENDS}| with\b)|unauthori[sz]ed{_ENDS}"
    r"|not (authenticated|logged in|signed in)|authentication (is )?required",
}
_SAYS = {kind: re.compile(phrases, re.IGNORECASE) for kind, phrases in _PHRASES.items()}
_SAYS_BESIDE_A_FORM = re.compile(
    r"(?i)\b(log|sign)[ -]?(in|on)\b|authenticat|anmeld|connexion|iniciar sesi|password"
)
# The names of interstitials, and those that a manual's chapter may have too.
_NAMES = {
    Kind.LOGIN: (r"\w*(log|sign)[-_]?(in|on)", "sso|saml2?|oauth2?|auth(ori[sz]e|enticate)?|idp"),
    Kind.CHALLENGE: ("(show)?captcha|challenge-platform", "challenge"),
    Kind.MAINTENANCE: ("maintenance|wartung|unavailable|50[023]", "offline"),
}
_IN_URL = {
    kind: re.compile(rf"(?i)[/.:_-](?:(?P<plain>{plain})|{vague})(?![^/.?;])")
    for kind, (plain, vague) in _NAMES.items()
}
_SSO_PARAMETER = re.compile(r"[?&](SAMLRequest|redirect_uri)=")
_RETURN_PARAMETER = re.compile(r"(?i)[?&](next|return|redir|continue|came_?from|back|dest)\w*=")
_PASSWORD_FIELD = re.compile(rb"""(?i)<input\b[^<>]{0,500}?\btype\s*=\s*["']?password""")
_MARGIN = re.compile(rb"(?is)<(nav|header|aside|footer)[\s>].*?(?:</\1|\Z)")
_STATES = {
    Kind.LOGIN: "behind a login",
    Kind.CHALLENGE: "behind a challenge for bots",
    Kind.MAINTENANCE: "closed for maintenance",
    Kind.UNKNOWN: "behind what may be a login, a challenge or a maintenance page",
}
_REMEDIES = {
    Kind.LOGIN: "; `netcopy add` takes new credentials",
    Kind.CHALLENGE: "; ask its owner to let netcopy in",
    Kind.MAINTENANCE: "",
    Kind.UNKNOWN: "; if the site now needs JavaScript, add it with --render, and if it has "
    "changed for good, remove its seed and add it again",
}
_WORDS_THAT_VARY = {True: 12, False: 4}  # by whether the kind is known
# In characters.
_NOTICE = 500
_SHORT_PAGE = 1500
_LONG_PAGE = 20_000


def of_page(stored: Task, shown: Version, skim: Skim, size: int) -> Signs:
    """For what is served in place of a stored page, at its URL or at the end of its redirects."""
    text = " ".join(skim.text.split())
    has_shrunk = size <= (stored.bytes or 0) / 2
    is_retitled = stored.title not in (None, skim.title or stored.url)
    is_drastic = is_retitled or has_shrunk or size >= 2 * (stored.bytes or 0)
    is_long = len(text) > _LONG_PAGE
    content = text.removeprefix(skim.title) if is_long or not is_drastic else _content(shown, skim)
    kind, is_plain = _kind_of(stored, shown.body, skim, content, has_shrunk)
    if kind is not Kind.UNKNOWN and is_drastic and stored.title and stored.title in skim.title:
        text = text.replace(stored.title, "")  # a paywall keeps each page's title
    words = fingerprint.lasting_words(stored.url, text if is_long else _masked(text, stored.url))
    return Signs(
        f"the page “{skim.title[:80]}”" if skim.title else "a page without a title",
        kind,
        signature=hash(words),
        words=frozenset() if is_long else words,
        title=skim.title,
        characters=len(content.strip()),
        is_certain=is_plain and is_drastic,
        is_drastic=is_drastic,
    )


def of_other_type(stored: Task, response: Response, served_type: str) -> Signs:
    """For a type that is not crawled, such as an API's error in JSON."""
    text = (response.body or b"")[:_LONG_PAGE].decode(errors="replace")
    words = fingerprint.lasting_words(stored.url, _masked(text, stored.url))
    said = (kind for kind, says in _SAYS.items() if says.search(text.replace("_", " ")))
    kind = next(said, Kind.UNKNOWN) if len(text) <= _NOTICE else Kind.UNKNOWN
    evidence = f"a body of the type {served_type[:80]}"
    return Signs(evidence, kind, (served_type, hash(words)), words, characters=len(text))


def is_challenge(skim: Skim) -> bool:
    """Sure enough to refuse a page that has no copy to compare with."""
    says = _SAYS[Kind.CHALLENGE].match
    return len(skim.text) <= _SHORT_PAGE and bool(says(skim.title) or says(skim.heading))


def of_redirect(source: str, target: str, status: int) -> Signs:
    """By the target's URL alone."""
    place, _, query = target.partition("?")
    query = unquote(unquote(query))
    leads_back = query.endswith(unquote(urls.target(source))) or f"{urls.path(source)}&" in query
    signs = Signs(
        f"a redirect to {place[:200]}",
        signature=place,
        is_permanent=status in (301, 308),
        leads_back=leads_back,
    )
    if _SSO_PARAMETER.search(target):
        return replace(signs.certainly(Kind.LOGIN), leads_back=True)
    for kind, named in _IN_URL.items():
        if (names := list(named.finditer(place))) and not named.search(source):
            is_plain = any(name["plain"] for name in names) and not signs.is_permanent
            return replace(signs, kind=kind, is_certain=leads_back or is_plain)
    is_login = leads_back and _RETURN_PARAMETER.search(target)
    return replace(signs, kind=Kind.LOGIN) if is_login else signs


def of_redirect_to(redirect: Signs, page: Signs) -> Signs:
    """What the target says counts for more than its URL, unless it says next to nothing."""
    signs = replace(page, evidence=redirect.evidence, is_permanent=redirect.is_permanent)
    if page.is_certain:
        return signs
    is_bare = (page.characters or 0) <= _NOTICE
    is_named = redirect.is_known and _has_plain_name(redirect)
    agrees = not page.characters or (is_bare and page.kind is redirect.kind)
    if redirect.is_certain and (redirect.leads_back or agrees):
        return signs.certainly(redirect.kind)
    if page.is_known:
        # A new front page may well have a login form.
        is_move = redirect.is_permanent and not (page.is_short or is_named)
        return replace(signs, kind=Kind.UNKNOWN) if is_move else signs
    return replace(signs, kind=redirect.kind) if is_bare and is_named else signs


def of_error(response: Response) -> Signs | None:
    if response.header("cf-mitigated") or response.header("x-amzn-waf-action"):
        kind = Kind.CHALLENGE
    elif response.status in (401, 403):
        kind = Kind.LOGIN
    else:
        return None
    return Signs(status_in_words(response.status), kind, response.status)


def of_page_in_words(signs: Signs) -> str:
    return f"it is {_STATES[signs.kind]}: the answer was {signs.evidence}"


def of_site_in_words(signs: Signs) -> str:
    return (
        f"the site is {_STATES[signs.kind]}: every page is answered with {signs.evidence}. "
        f"The stored copies stay in search{_REMEDIES[signs.kind]}"
    )


def _kind_of(
    stored: Task, body: bytes, skim: Skim, content: str, has_shrunk: bool
) -> tuple[Kind, bool]:
    """What a page may be, and whether it plainly says so."""
    # A form in the margin is on every page of its site.
    has_form = bool(_PASSWORD_FIELD.search(body) and _PASSWORD_FIELD.search(_MARGIN.sub(b"", body)))
    is_notice, is_short = len(content) <= _NOTICE, len(content) <= _SHORT_PAGE
    likely: list[Kind] = []
    for kind, says in (_SAYS | {Kind.LOGIN: _SAYS_BESIDE_A_FORM} if has_form else _SAYS).items():
        in_headline = says.search(skim.title) or says.search(skim.heading)
        in_text = is_short and says.search(content)
        if kind is Kind.LOGIN and not has_form:  # any page may offer to log in
            likely += [kind] if is_notice and (in_headline or in_text) else []
            continue
        is_own_subject = says.search(stored.title or "") or _IN_URL[kind].search(
            urls.path(stored.url)
        )
        is_plain = (in_headline and is_short) or (in_text and is_notice and has_shrunk)
        if is_plain and not is_own_subject:
            return kind, True
        likely += [kind] if in_headline or in_text or kind is Kind.LOGIN else []
    return next(iter(likely), Kind.UNKNOWN), False


def _has_plain_name(redirect: Signs) -> bool:
    names = _IN_URL[redirect.kind].finditer(str(redirect.signature))
    return redirect.leads_back or any(name["plain"] for name in names)


def _content(shown: Version, skim: Skim) -> str:
    """The text without the menus around it. This takes a full parse."""
    if media_type(shown.body, shown.headers, shown.url) not in (HTML, XHTML):
        return skim.text
    blocks = reader.read(*shown).blocks
    return " ".join(
        each.text for each in blocks if not each.navigation and each.linked < len(each.text)
    )


def _masked(text: str, url: str) -> str:
    """Without what may differ between two requests, such as their ids and their own URLs."""
    for echo in (url, quote(url, ""), urls.target(url), unquote(urls.target(url))):
        text = re.sub(rf"(?<![\w/]){re.escape(echo)}(?![\w/])", "", text)
    return without_volatile_values(text)
