"""What a process and its extraction worker send each other, as MessagePack after its length."""

from datetime import datetime
from typing import IO, TypeVar

import msgspec

from netcopy.parse.links import RawLink
from netcopy.parse.page import Block

T = TypeVar("T")

MAX_CHARACTERS = 8_000_000
IDENTIFY = "?"  # in place of a task's file type, it asks only for that
_LENGTH_BYTES = 8


class Task(msgspec.Struct):
    filetype: str
    body: bytes
    headers: list[tuple[str, str]] = []
    first_page: int = 1  # of a PDF
    ocr_languages: str = ""  # if given, only that page is read, by tesseract
    with_html: bool = False


class Part(msgspec.Struct):
    """A whole document; or a PDF's properties, or one of its pages."""

    filetype: str = ""  # the answer to IDENTIFY
    title: str = ""  # as declared
    heading: str = ""  # what could stand in for it
    published_at: datetime | None = None
    language: str = ""
    blocks: list[Block] = []
    links: list[RawLink] = []
    html: str = ""  # with the tables and listings that `blocks` have lost
    page_count: int = 0
    page_number: int = 0
    is_scan: bool = False
    is_cut_short: bool = False
    error: str = ""  # why this page, or without a number the document, cannot be read


def send(stream: IO[bytes], message: Task | Part | None) -> None:
    data = msgspec.msgpack.encode(message)
    stream.writelines((len(data).to_bytes(_LENGTH_BYTES), data))
    stream.flush()


def receive(stream: IO[bytes], kind: type[T]) -> T | None:
    """None ends a task's parts. Raises EOFError if the other side has gone."""
    length = int.from_bytes(stream.read(_LENGTH_BYTES))
    if not length or len(data := stream.read(length)) < length:
        raise EOFError
    return None if data == b"\xc0" else msgspec.msgpack.decode(data, type=kind)
