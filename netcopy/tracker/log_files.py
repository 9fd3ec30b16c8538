"""The lines of a log file, however it is compressed, in constant memory."""

import bz2
import gzip
import io
import lzma
import zlib
from collections.abc import Iterator
from typing import IO, Any

import zstandard

from netcopy.errors import NetcopyError

_LONGEST_LINE = 65_536
_ZSTD_BITE = 512  # which cannot unpack to more than 16 MB
_DAMAGE = (EOFError, OSError, zlib.error, lzma.LZMAError, zstandard.ZstdError)


class DamagedLogError(NetcopyError):
    pass


def lines(file: IO[bytes]) -> Iterator[str]:
    """Each has its newline, unless it is the last. One that is too long comes as `?`."""
    try:
        text = _decoded(_decompressed(io.BufferedReader(file)))  # type: ignore[arg-type]
        too_long = False
        while piece := text.readline(_LONGEST_LINE):
            ended = piece.endswith("\n") or len(piece) < _LONGEST_LINE
            # logrotate's copytruncate can leave a hole before a line, and `cat` a byte order mark.
            line = piece.lstrip("\0\ufeff")
            if ended:
                yield "?\n" if too_long else line
                too_long = False
            elif line:
                too_long = True
        if too_long:
            yield "?"
    except _DAMAGE as error:
        cause = getattr(error, "strerror", None)
        raise DamagedLogError(cause or "it is cut short or damaged") from None


def _decompressed(file: io.BufferedReader) -> Any:
    start = file.peek(6)
    if start.startswith(b"\x1f\x8b"):
        return gzip.open(file)
    if start.startswith(b"BZh"):
        return bz2.open(file)
    if start.startswith(b"\xfd7zXZ"):
        return lzma.open(file)
    if start.startswith(b"\x28\xb5\x2f\xfd"):
        return io.BufferedReader(_Zstandard(file))
    return file


class _Zstandard(io.RawIOBase):
    """The library's own reader takes a file that ends within a frame for a whole one."""

    def __init__(self, file: IO[bytes]) -> None:
        self._pieces = self._unpack(file)
        self._piece = io.BytesIO()

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        while not (size := self._piece.readinto(buffer)):
            if (piece := next(self._pieces, None)) is None:
                return 0
            self._piece = io.BytesIO(piece)
        return size

    @staticmethod
    def _unpack(file: IO[bytes]) -> Iterator[bytes]:
        packed = b""
        while packed := packed or file.read(_ZSTD_BITE):
            frame = zstandard.ZstdDecompressor().decompressobj()
            yield frame.decompress(packed)
            while not frame.eof:
                if not (packed := file.read(_ZSTD_BITE)):
                    raise EOFError
                yield frame.decompress(packed)
            packed = frame.unused_data


def _decoded(file: io.BufferedReader) -> IO[str]:
    utf16 = file.peek(2).startswith((b"\xff\xfe", b"\xfe\xff"))  # as PowerShell saves text
    return io.TextIOWrapper(file, "utf-16" if utf16 else "utf-8", errors="replace")
