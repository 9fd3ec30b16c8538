import socket
import ssl
from contextlib import ExitStack, closing

import pytest
import trustme

from netcopy.fetch import Client, Request, Resolver
from netcopy.settings import CrawlerSettings
from tests.fetch.servers import RawServer


class LocalClient(Client):
    def fetch(self, url, **options):
        return self.get(Request(url, **{"allow_private": True, **options}))


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def dns():
    """The only names that resolve."""
    return {"site.test": ["127.0.0.1"]}


@pytest.fixture
def new_client(cleanup, dns):
    def make(**settings):
        resolver = Resolver(lambda host: dns.get(host, []))
        return cleanup.enter_context(LocalClient(CrawlerSettings(**settings), resolver))

    return make


@pytest.fixture
def client(new_client):
    return new_client()


@pytest.fixture
def raw(cleanup):
    return lambda *args: cleanup.enter_context(closing(RawServer(*args)))


@pytest.fixture
def closed_port(cleanup):
    sock = cleanup.enter_context(socket.socket())
    sock.bind(("127.0.0.1", 0))
    return sock.getsockname()[1]


@pytest.fixture
def black_hole(cleanup):
    """Makes a port at which connecting hangs, because its queue is full."""

    def make(address="127.0.0.1", port=0):
        listener = cleanup.enter_context(socket.create_server((address, port), backlog=0))
        for _ in range(3):
            filler = cleanup.enter_context(socket.socket())
            filler.setblocking(False)
            filler.connect_ex(listener.getsockname())
        return listener.getsockname()[1]

    return make


@pytest.fixture(scope="session")
def authority():
    return trustme.CA()


@pytest.fixture(scope="session")
def ca_file(authority, tmp_path_factory):
    file = tmp_path_factory.mktemp("tls") / "ca.pem"
    authority.cert_pem.write_to_path(file)
    return str(file)


@pytest.fixture
def certified(authority):
    """Makes a server's TLS context for some names."""

    def make(*names, **options):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names, **options).configure_cert(context)
        return context

    return make
