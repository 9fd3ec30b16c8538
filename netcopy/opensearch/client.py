"""The official client, set up from the settings, and its failures as one error."""

import logging
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from netcopy.ca_file import load_ca_file
from netcopy.errors import NetcopyError
from netcopy.settings import SearchSettings

if TYPE_CHECKING:
    from opensearchpy import OpenSearch

_MAX_CONNECTIONS = 40  # to a node; as many as web.connections can be
_DEAD_SECONDS = 5  # a node that failed is left alone for so long, and then twice as long
_MAX_DOUBLINGS = 3


class OpenSearchError(NetcopyError):
    """It is away, or refuses. The message has no password."""


class IndexLostError(OpenSearchError):
    pass


def connect(settings: SearchSettings, timeout: float) -> "OpenSearch":
    """Makes no request. A request that one node fails goes to the next."""
    try:
        from opensearchpy import OpenSearch
    except ImportError:
        raise NetcopyError(
            "search.opensearch_url needs the extra `opensearch`; in netcopy's clone, run: "
            "pip install '.[opensearch]'"
        ) from None
    for name in ("opensearch", "opensearchpy"):  # they would log each retry, with its query
        logging.getLogger(name).setLevel(logging.CRITICAL)
    nodes = [_checked(url) for url in re.split(r"[\s,]+", settings.opensearch_url.strip(" ,"))]
    with failures():
        return OpenSearch(
            nodes,
            ca_certs=_checked_ca_file(settings.opensearch_ca_file),
            timeout=timeout,
            retry_on_timeout=True,
            max_retries=len(nodes) - 1,
            pool_maxsize=_MAX_CONNECTIONS,
            dead_timeout=_DEAD_SECONDS,
            timeout_cutoff=_MAX_DOUBLINGS,
        )


def _checked(url: str) -> str:
    try:
        parts = urlsplit(url)
        # After a bare / ? or # in a password, the user's name would be taken for the host.
        has_whole_login = "@" not in url or (
            parts.password is not None and url.count("@") == parts.netloc.count("@")
        )
        if (
            parts.scheme in ("http", "https")
            and parts.hostname
            and parts.port != 0
            and has_whole_login
        ):
            return url
    except ValueError:
        pass
    raise NetcopyError(
        "invalid setting search.opensearch_url: write it as https://USER:PASSWORD@HOST:9200, with "
        "commas between nodes, and any @ / ? # , % or space in the password percent-encoded"
    )


def _checked_ca_file(given: str) -> str | None:
    if not given:
        return None
    return load_ca_file(ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT), given, "search.opensearch_ca_file")


@contextmanager
def failures() -> Iterator[None]:
    from opensearchpy import exceptions

    try:
        yield
    except exceptions.SSLError as error:
        cause = f"its certificate is not trusted ({error.error}); see search.opensearch_ca_file"
        if re.search("WRONG_VERSION_NUMBER|RECORD_LAYER_FAILURE", str(error.error)):
            cause = "it does not speak TLS; search.opensearch_url may need http:// for https://"
        raise OpenSearchError(f"OpenSearch cannot be used: {cause}") from None
    except exceptions.ConnectionTimeout:
        raise OpenSearchError("OpenSearch did not answer in time") from None
    except exceptions.ConnectionError:
        raise OpenSearchError("OpenSearch cannot be reached at search.opensearch_url") from None
    except (exceptions.AuthenticationException, exceptions.AuthorizationException) as error:
        raise OpenSearchError(
            f"OpenSearch refuses the user of search.opensearch_url ({error.status_code})"
        ) from None
    except exceptions.TransportError as error:
        told = error.info.get("error") if isinstance(error.info, dict) else None
        reason = told.get("reason") if isinstance(told, dict) else None
        kind = " ".join(str(error.error).split())  # it may be a page of some other server
        raise refusal({"type": kind, "reason": reason or error.status_code}) from None
    except (exceptions.OpenSearchException, exceptions.ImproperlyConfigured, OSError) as error:
        raise OpenSearchError(f"OpenSearch cannot be used: {str(error)[:200]}") from None


def refusal(error: Any) -> OpenSearchError:
    """From the `error` of a response, or of one item in it."""
    kind, reason = (
        (error.get("type"), error.get("reason")) if isinstance(error, dict) else (error, "")
    )
    if kind == "index_not_found_exception":
        return IndexLostError("OpenSearch has lost netcopy's index; the indexer fills a new one")
    return OpenSearchError(f"OpenSearch answers {str(kind)[:100]} ({str(reason)[:200]})")


def require_all_shards(response: dict[str, Any]) -> None:
    """A partial answer would look complete. A shard that no node has is not counted as `failed`."""
    if response["timed_out"] or response["_shards"]["successful"] < response["_shards"]["total"]:
        raise OpenSearchError("OpenSearch could not search all its shards")
