import ssl
import threading
import time
from datetime import UTC, datetime

import pytest
import trustme

from netcopy.errors import NetcopyError
from netcopy.fetch import Cause, tls
from tests.fetch.servers import Peer, answering, fails, head, over, reply


@pytest.mark.parametrize("host", ["site.test", "site.test."])
def test_a_pinned_address_is_still_checked_by_name(new_client, serve, certified, ca_file, host):
    context, names = certified("site.test"), []
    context.sni_callback = lambda _socket, name, _context: names.append(name)
    site, client = serve({"/": "secret"}, tls=context), new_client(ca_file=ca_file)
    for _ in range(2):
        assert client.fetch(f"https://{host}:{site.port}/", address=site.address).body == b"secret"
    assert names == ["site.test"]


def test_a_certificate_for_an_address(new_client, serve, certified, ca_file):
    site = serve({"/": "x" * 300_000}, address="127.0.0.1", tls=certified("127.0.0.1"))
    assert new_client(ca_file=ca_file).fetch(site.url()).body == b"x" * 300_000


def test_an_unknown_authority(client, serve, certified):
    site = serve(address="127.0.0.1", tls=certified("127.0.0.1"))
    message = (
        "bad certificate: unable to get local issuer certificate: the server leaves out an "
        "intermediate certificate, or its authority is a private one; name that certificate in "
        "crawler.ca_file"
    )
    with fails(Cause.TLS_SETUP, message):
        client.fetch(site.url())
    assert site.hits == []


def test_a_self_signed_certificate(client, serve):
    own, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    with own.cert_pem.tempfile() as certificate, own.private_key_pem.tempfile() as key:
        context.load_cert_chain(certificate, key)
    message = "bad certificate: self-signed certificate: to trust it, name it in crawler.ca_file"
    with fails(Cause.TLS_SETUP, message):
        client.fetch(serve(address="127.0.0.1", tls=context).url())


def test_a_certificate_for_another_name(new_client, serve, certified, ca_file):
    site = serve(address="127.0.0.1", tls=certified("other.test", "127.0.0.1"))
    message = "bad certificate: Hostname mismatch, certificate is not valid for 'site.test'"
    with fails(Cause.TLS, message):
        new_client(ca_file=ca_file).fetch(f"https://site.test:{site.port}/")


def test_an_expired_certificate(new_client, serve, certified, ca_file):
    context = certified("127.0.0.1", not_after=datetime(2020, 1, 1, tzinfo=UTC))
    with fails(Cause.TLS, "bad certificate: certificate has expired"):
        new_client(ca_file=ca_file).fetch(serve(address="127.0.0.1", tls=context).url())


def test_a_server_that_speaks_no_tls(client, raw):
    server = raw(lambda peer: (peer.send(reply(status=400)), peer.stall()))
    with fails(Cause.TLS):
        client.fetch(f"https://{server.name}/")


@pytest.mark.parametrize("host", [".test", "a..test", "x" * 70 + ".test"])
def test_a_name_that_tls_cannot_carry(client, raw, host):
    with fails(Cause.TLS):
        client.fetch(f"https://{host}:{raw(Peer.stall).port}/", address="127.0.0.1")


def test_a_slow_handshake_and_body_arrive_whole(new_client, raw, certified, ca_file):
    secured = over(certified("127.0.0.1"), answering(head(), then=lambda p: p.drip(b"ok", 0.15)))
    server = raw(lambda peer: (time.sleep(0.15), secured(peer)))
    assert new_client(ca_file=ca_file).fetch(f"https://{server.name}/").body == b"ok"


def test_a_connection_closed_while_idle_is_replaced(new_client, raw, certified, ca_file):
    server, client = (
        raw(over(certified("127.0.0.1"), answering(reply()))),
        new_client(ca_file=ca_file),
    )
    assert [client.fetch(f"https://{server.name}/").body for _ in range(5)] == [b"hello"] * 5


def test_an_abort_does_not_pass_for_the_end_of_a_body(new_client, raw, certified, ca_file):
    client = new_client(ca_file=ca_file)
    server = raw(over(certified("127.0.0.1"), answering(head() + b"half", then=Peer.stall)))
    with fails(Cause.ABORTED):
        client.fetch(f"https://{server.name}/", on_sent=threading.Timer(0.05, client.abort).start)


def test_ca_file_adds_to_the_usual_authorities(ca_file):
    usual = tls.context("").cert_store_stats()["x509_ca"]
    assert usual > 50
    assert tls.context(ca_file).cert_store_stats()["x509_ca"] == usual + 1
    assert tls.context(ca_file) is tls.context(ca_file)


@pytest.mark.parametrize(
    ("content", "why"), [(None, "No such file or directory"), ("hi", "it holds no PEM certificate")]
)
def test_an_unusable_ca_file(new_client, tmp_path, content, why):
    file = tmp_path / "ca.pem"
    if content:
        file.write_text(content)
    with pytest.raises(NetcopyError) as caught:
        new_client(ca_file=str(file))
    assert str(caught.value) == f"invalid setting crawler.ca_file: {file}: {why}"
