"""What a process does when it wakes from a freeze between its checks and its request."""

import time

import pytest

from netcopy.fetch import Request, sockets
from netcopy.politeness.host_state import HostLease
from netcopy.politeness.rate_limiter import RateLimiter
from netcopy.politeness.session import FetchContext, HostSession, LeaseEndedError
from netcopy.settings import Settings


@pytest.fixture
def get_after(serve, monkeypatch, tmp_path):
    """Makes a request, and runs a function just as it has connected."""
    site, context = serve({"/": "page"}), FetchContext.of(Settings(tmp_path))
    lease = HostLease(1, site.origin, "here", [site.address], 0, None, None, 0, 0, b"")
    session, connect = HostSession(lease, context, time.monotonic() + 60), sockets.connect

    def get(meanwhile):
        def slow_connect(*arguments):
            connected = connect(*arguments)
            meanwhile(session, context.rate_limiter)
            return connected

        monkeypatch.setattr(sockets, "connect", slow_connect)
        session.get(Request(site.url(), allow_private=True), 1, 0, must=True)

    get.site = site
    yield get
    session.close()


def test_no_request_is_sent_under_a_lease_that_ran_out_meanwhile(get_after):
    with pytest.raises(LeaseEndedError):
        get_after(lambda session, _: setattr(session, "leased_until", 0))
    assert get_after.site.hits == []


def test_a_late_request_waits_for_the_gap_after_one_that_overtook_it(get_after):
    overtaken_at = []

    def overtake(_, limiter):
        limiter.acquire({"network here": 0.3}, time.sleep).answered()
        overtaken_at.append(time.monotonic())

    get_after(overtake)
    assert get_after.site.hits[0].at - overtaken_at[0] > 0.29


def test_a_lapsed_permit_does_not_wait_for_itself():
    limiter = RateLimiter()
    permit = limiter.acquire({"address": 60}, pytest.fail)
    limiter.renew(permit, pytest.fail)
    assert limiter.wait_for({"address": 0}) > 60
