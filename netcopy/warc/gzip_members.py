"""Reading a gzipped WARC file member by member, so that damage costs only its own record.

The gzip module cannot resume after an error, and by then has read past the next members.
"""

import io
import zlib
from typing import BinaryIO

BUFFER_BYTES = 64 * 1024
TRUNCATED = "the file ends in the middle of a record"

_CORRUPT = "the compressed data is corrupt"
_GZIP_MAGIC = b"\x1f\x8b\x08"


class DamageError(Exception):
    """Reading can go on after it."""


class MemberReader(io.RawIOBase):
    """Decompresses a file if it is gzipped. After an error it resumes at the next member."""

    def __init__(self, file: BinaryIO) -> None:
        self._file = file
        self._input = file.read(BUFFER_BYTES)
        self._is_gzipped = self._input.startswith(_GZIP_MAGIC)
        self._member: zlib._Decompress | None = None

    def starts_with(self, magic: bytes) -> bool:
        """To be asked before reading."""
        if not self._is_gzipped:
            return self._input.startswith(magic)
        try:
            inflater = zlib.decompressobj(16 + zlib.MAX_WBITS)
            return inflater.decompress(self._input, len(magic)) == magic
        except zlib.error:
            return False

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if self._is_gzipped:
            data = self._inflate(len(buffer))
        else:
            data = self._input[: len(buffer)] or self._file.read(len(buffer))
            self._input = self._input[len(buffer) :]
        buffer[: len(data)] = data
        return len(data)

    def _inflate(self, max_bytes: int) -> bytes:
        while member := self._member or self._next_member():
            self._input = self._input or self._file.read(BUFFER_BYTES)
            at_end, self._member = not self._input, None
            try:
                data = member.decompress(self._input, max_bytes)
            except zlib.error:
                self._input = self._input[1:]
                self._skip_to_member()
                raise DamageError(_CORRUPT) from None
            self._input = member.unused_data if member.eof else member.unconsumed_tail
            if at_end and not (data or member.eof):
                raise DamageError(TRUNCATED)
            self._member = None if member.eof else member
            if data:
                return data
        return b""

    def _next_member(self) -> "zlib._Decompress | None":
        if self._skip_to_member():
            raise DamageError(_CORRUPT)
        return zlib.decompressobj(16 + zlib.MAX_WBITS) if self._input else None

    def _skip_to_member(self) -> bool:
        """Returns whether that skipped anything but padding."""
        skipped = False
        while (at := self._input.find(_GZIP_MAGIC)) < 0 and (more := self._file.read(BUFFER_BYTES)):
            skipped |= any(self._input[:-2])
            self._input = self._input[-2:] + more
        at = len(self._input) if at < 0 else at
        skipped |= any(self._input[:at])
        self._input = self._input[at:]
        return skipped
