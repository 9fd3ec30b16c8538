"""Finds the URL under which the frontier knows a page that a user names."""

from netcopy.db import Connection, Queries, fetch_value
from netcopy.parse import urls
from netcopy.settings import Settings

_queries = Queries.beside(__file__)


def known_spelling(conn: Connection, settings: Settings, url: str) -> str:
    """Without tracking parameters, and with a route only if that is a page of its own."""
    url = urls.strip_tracking(url, settings.crawler.drop_parameters)
    if "#" in url and not fetch_value(conn, bool, _queries.is_known, (urls.key(url),)):
        return urls.without_route(url)
    if urls.is_file(url) and fetch_value(conn, bool, _queries.is_known, (urls.key(f"{url}/"),)):
        return f"{url}/"  # a folder that is not there to be recognised as one
    return url
