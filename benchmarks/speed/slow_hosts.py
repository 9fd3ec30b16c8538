"""Serves real pages, after 200 ms, from many hosts on separate networks: slow_hosts.py HOSTS PAGES

It prints the seeds, and when its input ends, the least gap between two requests to one host.
"""

import asyncio
import re
import resource
import sys
import time
from pathlib import Path

sys.path.append(str(Path(__file__).parents[1]))

import realweb

LATENCY = 0.2
PORT = 8482
HOSTS, PAGES = map(int, sys.argv[1:])
# Their own links would lead to pages that these hosts lack.
BODIES = [
    re.sub(rb'href="[^"]*"', b'href="/"', file.read_bytes())
    for file in sorted(realweb.folder_of("postgres").glob("*.html"))
]
CONTENTS = "".join(f'<a href="/{page}.html">page</a>' for page in range(1, PAGES)).encode()

asked_at: dict[int, float] = {}
gaps = [float("inf")]


def answer(host: int, path: bytes) -> bytes:
    numbered = re.fullmatch(rb"/(\d+)\.html", path)
    if not numbered and path != b"/":
        return b"HTTP/1.1 404 Not Found\r\nContent-Length: 0\r\n\r\n"
    body = BODIES[(host * PAGES + int(numbered[1])) % len(BODIES)] if numbered else CONTENTS
    head = b"HTTP/1.1 200 OK\r\nContent-Type: text/html\r\nContent-Length: %d\r\n\r\n" % len(body)
    return head + body


class Connection(asyncio.Protocol):
    def __init__(self, host: int) -> None:
        self._host = host

    def connection_made(self, transport: asyncio.Transport) -> None:
        self._transport = transport

    def data_received(self, request: bytes) -> None:
        now = time.monotonic()
        gaps[0] = min(gaps[0], now - asked_at.get(self._host, float("-inf")))
        asked_at[self._host] = now
        reply = answer(self._host, request.split(maxsplit=2)[1])
        asyncio.get_running_loop().call_later(LATENCY, self._transport.write, reply)


async def main() -> None:
    _, most = resource.getrlimit(resource.RLIMIT_NOFILE)
    resource.setrlimit(resource.RLIMIT_NOFILE, (most, most))
    loop = asyncio.get_running_loop()
    addresses = [f"127.{60 + host // 250}.{host % 250}.1" for host in range(HOSTS)]
    for host, address in enumerate(addresses):
        await loop.create_server(lambda host=host: Connection(host), address, PORT)
    print(*(f"http://{address}:{PORT}/" for address in addresses), flush=True)
    await asyncio.to_thread(sys.stdin.read)
    print(gaps[0])


asyncio.run(main())
