"""Following redirects one hop at a time, each through the frontier and so through every check."""

import shlex

from msgspec.structs import replace

from netcopy.crawler.records import Cause, Cookie, Facts, Offer, Refusal, Task, Trail, Visit
from netcopy.crawler.selection import Selection
from netcopy.fetch import Response
from netcopy.parse import urls

_MOST_COOKIES = 50


def cookie_header(trail: Trail | None) -> str:
    """The cookies that a trail's next request carries."""
    if trail is None:
        return ""
    host = urls.host(trail.url)
    return "; ".join(
        f"{cookie.name}={cookie.value}"
        for cookie in trail.cookies
        if cookie.domain == host or (cookie.domain[0] == "." and f".{host}".endswith(cookie.domain))
    )


def with_cookies(headers: dict[str, str], trail: Trail | None) -> dict[str, str]:
    if cookies := cookie_header(trail):
        return headers | {"Cookie": "; ".join(filter(None, (headers.get("Cookie"), cookies)))}
    return headers


def extend(task: Task, response: Response, target: str, most_hops: int) -> Trail | Refusal:
    """The trail that goes on to `target`, unless it has gone round or on for too long."""
    before = task.trail or Trail(task.url)
    cookies = {(cookie.domain, cookie.name): cookie for cookie in before.cookies}
    for name, value in response.headers:
        if name.lower() == "set-cookie" and (cookie := _cookie(value, before.url)):
            cookies[cookie.domain, cookie.name] = cookie
    trail = Trail(target, (*before.asked, _request(before)), (*cookies.values(),)[-_MOST_COOKIES:])
    if _request(trail) in trail.asked:
        return Refusal(Cause.REDIRECT_LOOP, "its redirects form a loop")
    if len(trail.asked) > most_hops:
        reason = f"more than {most_hops} redirects in a row (crawler.max_redirects)"
        return Refusal(Cause.REDIRECT_LOOP, reason)
    return trail


def follow(
    task: Task, trail: Trail, status: int, permanent: bool, selection: Selection, again_in: float
) -> Visit:
    """Record a redirect and offer its target. Content belongs only to the URL that serves it."""
    target = urls.without_noise(trail.url, selection.settings.drop_parameters)
    moves_seed = task.starts_seed and urls.domain(target) == urls.domain(task.url)
    onward = _onward(task, target, selection, moves_seed)
    if onward and urls.key(target) == urls.key(task.url):
        # The same page, in another spelling or with a cookie.
        onward = replace(onward, trail=trail, insist="respell")
        return Visit(task.page_id, Facts(), next_in=0, onward=onward, moves_seed=moves_seed)

    reason = f"it redirects to {target}"
    if onward is None:
        where = "on another domain" if task.starts_seed else "out of scope"
        reason += f", which is {where}; to crawl that, run: netcopy add {shlex.quote(target)}"
    else:
        onward.trail = trail
        onward.insist = "refetch" if moves_seed else "unless fetched" if trail.cookies else None
    facts = Facts(
        state="redirect",
        cause=None,
        reason=reason,
        http_status=status,
        etag=None,
        last_modified=None,
        redirect_url=target,
        redirect_key=urls.key(target),
        redirect_is_permanent=permanent,
    )
    return Visit(task.page_id, facts, again_in, onward=onward, moves_seed=moves_seed)


def _onward(task: Task, target: str, selection: Selection, moves_seed: bool) -> Offer | None:
    seed = selection.seeds.get(task.seed_id or 0)
    if seed and moves_seed:
        # As the seed's new start it is spared the filters for links, like a listing.
        return replace(selection.offer_under(seed, target, 0, "listing"), role="page")
    if task.role == "page":
        return selection.offer(target, task.seed_id, task.depth)
    if task.role == "asset":
        return selection.offer_asset(target, task.seed_id, task.depth)
    if seed and (urls.site(target) == urls.site(task.url) or selection.seed_for(target, seed.id)):
        return selection.offer_under(seed, target, task.depth, task.role)
    return None


def _request(trail: Trail) -> str:
    return f"{trail.url} {cookie_header(trail)}"


def _cookie(header: str, url: str) -> Cookie | None:
    pair, *attributes = header.split(";")
    name, equals, value = pair.partition("=")
    domain = urls.host(url)
    for attribute in attributes:
        label, _, wanted = attribute.strip().lower().partition("=")
        wanted = f".{wanted.lstrip('.')}"
        within_reach = f".{domain}".endswith(wanted) and wanted.endswith(f".{urls.domain(url)}")
        if label == "domain" and within_reach:
            domain = wanted
            break
    return Cookie(name.strip(), value.strip(), domain) if equals and len(pair) <= 4096 else None
