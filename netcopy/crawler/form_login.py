"""Signs in through a site's login form, and tells from a response that the session has ended."""

from collections.abc import Callable
from dataclasses import dataclass
from urllib.parse import urlencode

from netcopy.crawler.seed import LoginForm, Seed
from netcopy.fetch import Request, Response
from netcopy.fetch.cookies import Cookie, cookie_header, updated_cookies
from netcopy.parse import urls
from netcopy.parse.html.forms import Form, login_form

_MAX_REDIRECTS = 10


class SignInError(Exception):
    """Its message names no secret."""


def has_ended(form: LoginForm, response: Response) -> bool:
    if target := _redirect_of(response):
        is_local = urls.origin(target) == urls.origin(form.url)
        return is_local and urls.path(target).rstrip("/") == urls.path(form.url).rstrip("/")
    return response.status in (401, 403) or _shows_form(form, response)


def sign_in(seed: Seed, form: LoginForm, fetch: Callable[[Request], Response]) -> str:
    """The new session's Cookie header. Raises SignInError and FetchError."""
    browser = _Browser(seed, fetch)
    page = browser.go(form.url)
    found = _form_on(page, form) or Form(form.url, list(form.fields), {})  # a script may build it
    if unknown := [name for name in form.fields if name not in (*found.names, *found.values)]:
        raise SignInError(f"the form has no field {unknown[0]}, but {', '.join(found.names)[:200]}")
    if urls.origin(found.action) != urls.origin(seed.url):
        raise SignInError(f"the form is sent to another origin, {urls.origin(found.action)}")
    answer = browser.go(found.action, urlencode(found.values | form.fields).encode(), page.url)
    if answer.status >= 400:
        raise SignInError(f"the form was answered with the status {answer.status}")
    if _shows_form(form, answer):
        raise SignInError("the form came back, so the name or the password is wrong")
    if not (cookies := cookie_header(browser.cookies, seed.url)):
        raise SignInError("it set no cookie for the seed's URL")
    return cookies


@dataclass
class _Browser:
    seed: Seed
    fetch: Callable[[Request], Response]
    cookies: tuple[Cookie, ...] = ()

    def go(self, url: str, body: bytes | None = None, referrer: str = "") -> Response:
        """Follows redirects as long as they stay on the seed's origin."""
        for _ in range(_MAX_REDIRECTS):
            headers = self.seed.headers_for(url) | {"Cookie": cookie_header(self.cookies, url)}
            if body is not None:  # guards against forgery look for these
                headers |= {"Origin": urls.origin(url), "Referer": referrer}
            given = {name: value for name, value in headers.items() if value}
            response = self.fetch(Request(url, given, allow_private=True, form=body))
            self.cookies = updated_cookies(self.cookies, response, urls.domain(url))
            target = _redirect_of(response)
            if not target or urls.origin(target) != urls.origin(self.seed.url):
                return response
            url, body = target, body if response.status in (307, 308) else None
        raise SignInError("its redirects do not end")


def _redirect_of(response: Response) -> str | None:
    location = 300 <= response.status < 400 and response.header("location")
    return urls.resolve(location, response.url) if location else None


def _form_on(response: Response, form: LoginForm) -> Form | None:
    return login_form(response.url, response.body or b"", response.headers, form.fields)


def _shows_form(form: LoginForm, response: Response) -> bool:
    found = _form_on(response, form)
    return found is not None and {*form.fields} <= {*found.names, *found.values}
