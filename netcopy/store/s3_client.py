"""Makes the S3 client from the settings, and names the cause of each of its errors."""

import errno
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from netcopy.errors import NetcopyError
from netcopy.settings import StoreSettings

if TYPE_CHECKING:
    from obstore.store import S3Store

_MESSAGE = re.compile("<Message>(.*?)<")
_STATUS = re.compile(r"status code: (\d[\w ]*)")
_WRONG_REGION = re.compile(
    "redirect without LOCATION|<Code>(?:PermanentRedirect|IllegalLocationConstraint|InvalidRegion)"
    "|<Region>"
)
_REGION = re.compile(r"<Region>([\w-]+)<")
_CERTIFICATE = re.compile(r"InvalidCertificate\(\s*(\w+)")
_RETRIES: Any = {
    "max_retries": 4,
    "retry_timeout": timedelta(seconds=20),
    "backoff": {
        "init_backoff": timedelta(seconds=0.1),
        "max_backoff": timedelta(seconds=2),
        "base": 2,
    },
}
_CLIENT: Any = {"allow_http": True, "connect_timeout": "5s", "timeout": "5min"}


def connect(settings: StoreSettings) -> "S3Store":
    """Sends no request yet. Options that the settings omit come from the AWS_* variables."""
    try:
        from obstore.exceptions import BaseError
        from obstore.store import S3Store
    except ImportError:
        raise NetcopyError(
            "store.url needs the extra `s3`; in netcopy's clone, run: pip install '.[s3]'"
        ) from None
    if bool(settings.access_key) != bool(settings.secret_key) and not _has_keys_in_environment():
        raise NetcopyError("invalid settings: store.access_key and store.secret_key go together")
    try:
        url = urlsplit(settings.url)
        bucket, _, prefix = f"{url.netloc}{url.path}".strip("/").partition("/")
        endpoint = f"{url.scheme}://{url.netloc}" if url.scheme in ("http", "https") else None
        if endpoint:
            bucket, _, prefix = prefix.partition("/")
        if not (endpoint or url.scheme == "s3") or not bucket or "@" in url.netloc or url.query:
            raise ValueError
        return S3Store(
            bucket,
            prefix=prefix or None,
            config=_config(settings, endpoint),
            credential_provider=_credential_provider(settings),
            client_options=_CLIENT,
            retry_config=_RETRIES,
        )
    except (ValueError, BaseError):
        raise NetcopyError(
            "invalid setting store.url: write s3://BUCKET/FOLDER or https://HOST/BUCKET/FOLDER, "
            "with the keys in store.access_key and store.secret_key"
        ) from None


def _config(settings: StoreSettings, endpoint: str | None) -> Any:
    """Also has each option whose AWS_* variable would otherwise undo a setting."""
    given = {
        "region": settings.region,
        "access_key_id": settings.access_key,
        "secret_access_key": settings.secret_key,
    }
    config: dict[str, object] = {name: value for name, value in given.items() if value}
    # Files are deleted one by one, and not every store has the call that deletes many.
    config |= {"conditional_put": "etag", "disable_bulk_delete": True}
    if endpoint:
        config |= {"endpoint": endpoint, "aws_endpoint_url_s3": endpoint}
        config |= {"virtual_hosted_style_request": False, "s3_express": False}
    if settings.access_key or settings.machine_role:
        config["skip_signature"] = False
    elif not _has_keys_in_environment():
        config["skip_signature"] = True  # or obstore would query the instance metadata service
    return config


def _credential_provider(settings: StoreSettings) -> Any:
    """Keeps AWS_SESSION_TOKEN, which belongs to other keys, from being sent with ours."""
    if not (settings.access_key and settings.secret_key):
        return None
    keys = {"access_key_id": settings.access_key, "secret_access_key": settings.secret_key}
    return lambda: {**keys, "token": None, "expires_at": None}


def _has_keys_in_environment() -> bool:
    variables = ("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY", "AWS_WEB_IDENTITY_TOKEN_FILE")
    return any(map(os.getenv, variables))


@contextmanager
def as_os_error(permission: str) -> Iterator[None]:
    """Only NoSuchKey means a missing file. A missing bucket or a proxy's 404 is an outage."""
    from obstore.exceptions import BaseError

    try:
        yield
    except (BaseError, OSError) as error:
        message = str(error)
        if isinstance(error, FileNotFoundError) and "NoSuchKey" in message:
            raise FileNotFoundError(errno.ENOENT, "No such file") from None
        if re.search(r"507 Insufficient|QuotaExceeded|StorageFull", message):
            raise OSError(errno.ENOSPC, "The store is full") from None
        raise OSError(errno.EREMOTE, _cause(message, permission)) from None


def _cause(message: str, permission: str) -> str:
    if certificate := _CERTIFICATE.search(message):
        return (
            f"the store's certificate is not valid ({certificate[1]}); if your own authority "
            "signed it, name that one's PEM file in the variable SSL_CERT_FILE"
        )
    if _WRONG_REGION.search(message):
        region = _REGION.search(message)
        return "the bucket is in another region; set store.region" + (
            f" to {region[1]}" if region else ""
        )
    if "<Code>AccessDenied<" in message:
        return f"access is denied; the keys need {permission}"
    reason = _MESSAGE.search(message) or _STATUS.search(message)
    return reason[1] if reason else "the store does not answer"
