"""WARC records as other tools write them."""

import base64
import gzip
import hashlib

from tests.support.web import html

URL = "http://archive.test/plum"


def sha1(data):
    return "sha1:" + base64.b32encode(hashlib.sha1(data).digest()).decode()


def page(word):
    return html("Fruit", f"All about the {word}.").encode()


def record(kind, block, day=1, url=URL, **fields):
    date = f"2020-01-{day:02}T12:00:00Z" if isinstance(day, int) else day
    fields = {"Type": kind, "Target-URI": url, "Date": date, "Block-Digest": sha1(block)} | fields
    head = "".join(f"WARC-{name.replace('_', '-')}: {value}\r\n" for name, value in fields.items())
    return f"WARC/1.0\r\n{head}Content-Length: {len(block)}\r\n\r\n".encode() + block + b"\r\n\r\n"


def response(body, day=1, url=URL, status=200, head="Content-Type: text/html", **fields):
    block = f"HTTP/1.1 {status} X\r\n{head}\r\n\r\n".encode("latin-1") + body
    return record("response", block, day, url, Payload_Digest=sha1(body), **fields)


def revisit(body, day, url=URL, **fields):
    return record("revisit", b"", day, url, Payload_Digest=sha1(body), **fields)


def chunked(body):
    pieces = [body[at : at + 7] for at in range(0, len(body), 7)]
    return b"".join(b"%x;a=b\r\n%s\r\n" % (len(piece), piece) for piece in [*pieces, b""])


def zipped(*records):
    return b"".join(gzip.compress(each, mtime=0) for each in records)
