import time
from email.utils import formatdate

import pytest

from netcopy.parse.urls import resolve
from tests.fetch.servers import head

NOON = "Date: Tue, 01 Jan 2030 12:00:00 GMT"


@pytest.mark.parametrize(
    ("sent", "followed"),
    [
        ("/café/à?q=図".encode(), "http://site.test/caf%C3%A9/%C3%A0?q=%E5%9B%B3"),
        ("http://bücher.test/".encode(), "http://xn--bcher-kva.test/"),
        (b"/caf\xe9", "http://site.test/caf%E9"),
        (b"/a%2Fb c", "http://site.test/a%2Fb%20c"),
    ],
)
def test_location_is_read_as_a_browser_does(client, raw, sent, followed):
    response = client.fetch(raw(head(f"Location: {sent.decode('latin-1')}", status=301)).url())
    assert resolve(response.location, "http://site.test/") == followed


@pytest.mark.parametrize("headers", [[], ["Location:"]])
def test_no_location(client, raw, headers):
    assert client.fetch(raw(head(*headers, status=301)).url()).location is None


@pytest.mark.parametrize("status", [429, 503])
@pytest.mark.parametrize(
    ("headers", "seconds"),
    [
        (["Retry-After: 120"], 120),
        (["Retry-After: 0"], 0),
        (["Retry-After: 1.5"], 1.5),
        (["Retry-After: " + "9" * 5000], 2**31),
        (["Retry-After: Tue, 01 Jan 2030 12:01:30 GMT", NOON], 90),
        (["Retry-After: Tuesday, 01-Jan-30 12:01:30 GMT", NOON], 90),
        (["Retry-After: Tue Jan  1 12:01:30 2030", NOON], 90),
        (["Retry-After: Tue, 01 Jan 2030 11:00:00 GMT", NOON], 0),
        (["Retry-After: Tue, 99 Jan 2030 12:00:00 GMT"], None),
        (["Retry-After: -5"], None),
        (["Retry-After: nan"], None),
        (["Retry-After: \xb2"], None),
        ([], None),
    ],
)
def test_retry_after(client, raw, status, headers, seconds):
    assert client.fetch(raw(head(*headers, status=status)).url()).retry_after == seconds


def test_retry_after_goes_by_our_clock_when_the_server_gives_none(client, raw):
    answer = head(f"Retry-After: {formatdate(time.time() + 600)}", "Date: soon", status=503)
    assert client.fetch(raw(answer).url()).retry_after == pytest.approx(600, abs=30)
