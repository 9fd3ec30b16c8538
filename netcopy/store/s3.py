"""The S3 backend: one top-level folder of the store in a bucket, with `FileTree`'s interface."""

import base64
import errno
import secrets
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from netcopy.store.filesystem import FileStat, Parts
from netcopy.store.s3_client import as_os_error
from netcopy.store.url_paths import MAX_NAME_BYTES

if TYPE_CHECKING:
    from obstore.store import S3Store

_SUFFIX = ".page"
_WRITE_ID = "netcopy-write"  # an object's metadata: which call made it
_LABEL = "netcopy-label"
_MAX_LABEL_BYTES = 1400  # S3 allows 2 KB of metadata
_TO_READ = "s3:GetObject, and s3:ListBucket, without which a missing file looks forbidden"


@dataclass
class S3Tree:
    """Thread- and process-safe. Raises OSError. A write is durable when it returns."""

    _client: "S3Store"
    root: str  # its URL
    _folder: Parts = ()

    def subtree(self, name: str) -> "S3Tree":
        return S3Tree(self._client, f"{self.root}/{name}", (*self._folder, name))

    def create(
        self,
        folders: Sequence[str],
        names: Iterable[str],
        content: bytes,
        label: bytes = b"",
        *,
        reuse: bool = False,
    ) -> Parts:
        """Servers backed by a file system cannot hold both `doc` and `doc/a`. To keep the two
        apart, every file name here contains a dot and no folder name does."""
        prefix = tuple(folder.replace(".", "_") for folder in folders)
        for name in names:
            dotted = name if "." in name else name[: MAX_NAME_BYTES - len(_SUFFIX)] + _SUFFIX
            path = (*prefix, dotted)
            if self._put_if_absent(self._key(path), content, label) or (
                reuse and self.read(path) == content
            ):
                return path
        raise FileExistsError(errno.EEXIST, "File exists")

    def sync(self) -> None:
        pass

    def read(self, path: Parts, start: int = 0, length: int | None = None) -> bytes:
        if length == 0:
            return b""
        span: Any = (start, start + length) if length else {"offset": start}
        try:
            with as_os_error(_TO_READ):
                options: Any = {"range": span} if start or length else None
                return bytes(self._client.get(self._key(path), options=options).bytes())
        except OSError:
            # A range past the end is an error here, and a short read on a disk.
            if start and self._ends_before(path, start):
                return b""
            raise

    def read_label(self, path: Parts) -> bytes:
        with as_os_error(_TO_READ):
            found = self._client.get(self._key(path), options={"head": True})
        return base64.b64decode(found.attributes.get(_LABEL, ""))

    def write_label(self, path: Parts, label: bytes) -> None:
        """Metadata can only be set with the content. The caller must have paused deletions."""
        if metadata := _label_metadata(label):
            content = self.read(path)
            with as_os_error("s3:PutObject"):
                self._client.put(self._key(path), content, attributes=metadata, use_multipart=False)

    def stat(self, path: Parts) -> FileStat:
        from obstore.exceptions import BaseError

        with as_os_error(_TO_READ):
            try:
                found = self._client.head(self._key(path))
            except (FileNotFoundError, BaseError) as error:  # only a GET's response says why
                if "status code: 4" not in str(error):
                    raise
                found = self._client.get(self._key(path)).meta
        return FileStat(found["e_tag"] or "", found["last_modified"].timestamp(), found["size"])

    def remove(self, path: Parts) -> None:
        with as_os_error("s3:DeleteObject"):
            self._client.delete(self._key(path))

    def paths(self) -> Iterator[str]:
        start = len(self._key(("",)))
        with as_os_error("s3:ListBucket"):
            for page in self._client.list(self._key(()), chunk_size=1000):
                yield from (found["path"][start:] for found in page)

    def move_out(self, path: Parts, target: Parts) -> None:
        with as_os_error("s3:GetObject, s3:PutObject and s3:DeleteObject"):
            self._client.rename(self._key(path), "/".join(target))

    def _put_if_absent(self, key: str, content: bytes, label: bytes) -> bool:
        from obstore.exceptions import AlreadyExistsError

        metadata = {_WRITE_ID: secrets.token_hex(16), **_label_metadata(label)}
        with as_os_error("s3:PutObject"), suppress(AlreadyExistsError):
            self._client.put(key, content, mode="create", attributes=metadata)
            return True
        # If a PUT's response is lost, the client retries, and meets the object that it has made.
        with as_os_error(_TO_READ), suppress(FileNotFoundError):
            found = self._client.get(key, options={"head": True})
            return found.attributes.get(_WRITE_ID) == metadata[_WRITE_ID]
        return False

    def _ends_before(self, path: Parts, start: int) -> bool:
        with suppress(OSError):  # the error of the read itself is more informative
            return self.stat(path).size <= start
        return False

    def _key(self, path: Parts) -> str:
        return "/".join((*self._folder, *path))


def _label_metadata(label: bytes) -> dict[str, str]:
    return {_LABEL: base64.b64encode(label).decode()} if 0 < len(label) <= _MAX_LABEL_BYTES else {}
