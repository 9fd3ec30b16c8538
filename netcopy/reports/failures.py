"""What a client is told of an error. It may be anonymous, so no file or server is named."""

import psycopg

from netcopy.search.remote import SearchUnavailableError
from netcopy.store.errors import NotKeptError, StoreError


def public_message(error: Exception) -> str:
    match error:
        case psycopg.errors.QueryCanceled():
            return "That took too long, and was stopped. A shorter query may do better."
        case psycopg.OperationalError():
            return "The database is not answering."
        case SearchUnavailableError():
            return "The search index is not answering. `netcopy status` tells why."
        case NotKeptError():
            return "That version is no longer kept."
        case StoreError():
            return "The stored copy cannot be read. `netcopy check` tells why."
    return str(error)
