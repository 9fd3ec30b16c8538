"""The TLS context. Loading certificate authorities is slow, so all clients share one."""

import re
import ssl
from collections.abc import Iterable
from functools import lru_cache
from threading import Lock
from typing import Any

from requests.utils import DEFAULT_CA_BUNDLE_PATH
from urllib3.util.ssl_match_hostname import CertificateError

from netcopy.ca_file import load_ca_file
from netcopy.fetch.fetch_error import Cause, FetchError

_loading = Lock()

# Python's own, and then those that browsers still offer: with SHA-1, or without forward secrecy.
_CIPHERS = (
    "@SECLEVEL=2:ECDH+AESGCM:ECDH+CHACHA20:ECDH+AES:DHE+AES:RSA+AESGCM:RSA+AES"
    ":!aNULL:!eNULL:!aDSS:!AESCCM:!PSK:!SRP"
)
# OpenSSL's X509_V_ERR_ codes.
_UNKNOWN_ISSUER = {2, 19, 20, 21}
_SELF_SIGNED = 18
_WEAK_CERTIFICATE = {66, 67, 68}
_OUTDATED = re.compile(
    "HANDSHAKE_FAILURE|PROTOCOL_VERSION|UNSUPPORTED_PROTOCOL|KEY_TOO_SMALL|INSUFFICIENT_SECURITY"
    "|LEGACY_RENEGOTIATION|WRONG_SIGNATURE_TYPE"
)


def context(
    ca_file: str,
    socket_class: type[ssl.SSLSocket] = ssl.SSLSocket,
    host: str = "",
    intermediates: str = "",
) -> ssl.SSLContext:
    """Trusts the system's authorities, those that come with requests, and those in `ca_file`."""
    with _loading:
        return _load(ca_file, socket_class, "_" in host, intermediates)  # type: ignore[arg-type]


def lacks_issuer(error: Exception) -> bool:
    return getattr(error, "verify_code", None) in _UNKNOWN_ISSUER


def failure(error: Exception) -> FetchError:
    if isinstance(error, CertificateError):
        return FetchError(Cause.TLS, "bad certificate: it is not valid for this host's name")
    if isinstance(error, ssl.SSLCertVerificationError):
        message = f"bad certificate: {error.verify_message.rstrip('.')}"
        if lacks_issuer(error):
            remedy = (
                "the server leaves out an intermediate certificate, or its authority is a private "
                "one; name that certificate in crawler.ca_file"
            )
            return FetchError(Cause.TLS_SETUP, f"{message}: {remedy}")
        if error.verify_code == _SELF_SIGNED:
            return FetchError(
                Cause.TLS_SETUP, f"{message}: to trust it, name it in crawler.ca_file"
            )
        if error.verify_code in _WEAK_CERTIFICATE:
            return FetchError(Cause.TLS_SETUP, f"{message}; its owner must replace it")
        return FetchError(Cause.TLS, message)
    reason = getattr(error, "reason", None) if isinstance(error, ssl.SSLError) else None
    message = "TLS failed" + (f": {reason.replace('_', ' ').lower()}" if reason else "")
    if reason and _OUTDATED.search(reason):
        remedy = (
            "the server has only outdated versions, ciphers or keys, or wants a client "
            "certificate; update it, or put a proxy in front of it"
        )
        return FetchError(Cause.TLS_SETUP, f"{message}: {remedy}")
    return FetchError(Cause.TLS, message)


class _SharedContext(ssl.SSLContext):
    def set_alpn_protocols(self, alpn_protocols: Iterable[str]) -> None:
        """urllib3 calls this for each connection, but a context in use must not be changed."""

    def wrap_socket(self, *args: Any, **kwargs: Any) -> ssl.SSLSocket:
        # Encoded here, since ssl leaks the socket when it fails to encode a name.
        kwargs["server_hostname"] = kwargs["server_hostname"].encode("idna")
        return super().wrap_socket(*args, **kwargs)


@lru_cache(maxsize=32)
def _load(
    ca_file: str, socket_class: type[ssl.SSLSocket], has_underscore: bool, intermediates: str
) -> ssl.SSLContext:
    trust = _SharedContext(ssl.PROTOCOL_TLS_CLIENT)
    trust.sslsocket_class = socket_class
    ssl.SSLContext.set_alpn_protocols(trust, ["http/1.1"])
    trust.set_ciphers(_CIPHERS)
    # OpenSSL lets no wildcard match an underscore. With this off, urllib3 checks the name.
    trust.check_hostname = not has_underscore
    if intermediates:  # these must lead to a root
        trust.verify_flags &= ~ssl.VERIFY_X509_PARTIAL_CHAIN
        trust.load_verify_locations(cadata=intermediates)
    else:  # while one in `ca_file` is trusted as it is
        trust.verify_flags |= ssl.VERIFY_X509_PARTIAL_CHAIN
    if ca_file:
        load_ca_file(trust, ca_file, "crawler.ca_file")
    trust.load_default_certs()
    trust.load_verify_locations(DEFAULT_CA_BUNDLE_PATH)
    return trust
