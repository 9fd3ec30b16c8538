"""Parses one line of an access log: the common or combined format of nginx and Apache, or JSON."""

import re
from functools import lru_cache

from netcopy.ip import addresses
from netcopy.tracker import json_log, log_line
from netcopy.tracker.log_line import LogLine

_QUOTED = r'"([^"\\]*+(?:\\.[^"\\]*+|(?!))*+)"'
_LINE = re.compile(
    r"((?:[^\[]++|\[[\w:.]+\]|(?!))++)"  # in brackets: a process id, or an IPv6 address
    rf"\[{log_line.TIME}\] {_QUOTED} (\d{{3}}) (?:\d+|-)"
    # Fields may follow either format, but not the start of another line.
    rf'(?: {_QUOTED} {_QUOTED}(?: {_QUOTED})?(?: (?!.*\] ").*)?|(?: [^"\[]*)?)',
    re.ASCII,
)
_ESCAPE = re.compile(r"\\(?:x([0-9A-Fa-f]{2})|(.))")
_VIRTUAL_HOST = re.compile(
    r"(?:(?!\S*\d\d:\d\d:\d\d)\S*?:)??"  # what grep or syslog joins to it, but no time
    r"(?:([\w.-]+|\[[\da-fA-F:.]+\]):\d+|([\w-]+\.[\w.-]+))",
    re.ASCII,
)
# RFC 5424's header has "-" for what it lacks, and so can look like a client with no identity.
_SYSLOG_HEADER = re.compile(r"(?:<\d+>)?1 (?:\d{4}-\S+|-) (?:\S+ ){4}(?:-|(?:\[[^\]]*\])+) ")
_MAX_PREFIXES = 3


def parse(text: str) -> LogLine | None:
    if header := _SYSLOG_HEADER.match(text):
        text = text[header.end() :]
    if text.endswith("}") and (fields := json_log.decode(text)):
        wrapped = fields.get("log")  # by Docker, in a container's log file
        return parse(wrapped.strip()) if isinstance(wrapped, str) else json_log.read(fields)
    if not (found := _LINE.fullmatch(text)):
        return None
    head, *time, request, status, referrer, agent, forwarded_for = found.groups()
    at, parties = log_line.timestamp(*time), _host_and_client(head.split())
    if at is None or not parties:
        return None
    method, target = log_line.method_and_target(request)
    if "\\" in text:
        # A byte that the server logged as \xNN is %NN in a URL.
        target = _ESCAPE.sub(lambda it: it[2] or f"%{it[1]}", target)
        agent = agent and _ESCAPE.sub(lambda it: it[2] or chr(int(it[1], 16)), agent)
    return LogLine(*parties, at, method, target, int(status), referrer, agent, forwarded_for)


def _host_and_client(words: list[str]) -> tuple[str | None, str] | None:
    """The words before the time are the client, its identity (nearly always "-") and its user.

    A virtual host may come first, and before that whatever syslog or a container's runtime adds.
    """
    if len(words) == 3 and words[1] == "-":
        return None, _address(words[0]) or _name(words[0])
    places = range(len(words) - 2)
    before_identity = [n for n in places if words[n + 1] == "-" != words[n]]
    is_address = [_address(word) is not None for word in words]
    likeliest_first = [
        *(n for n in before_identity if is_address[n]),
        *reversed(before_identity),  # a client logged by name
        *(n for n in reversed(places) if is_address[n]),
    ]
    if not likeliest_first:
        return None
    client = likeliest_first[0]
    while client and words[client - 1].endswith(","):  # X-Forwarded-For, logged in its place
        client -= 1
    named = _VIRTUAL_HOST.fullmatch(words[client - 1][:500]) if client else None
    word = words[client].rstrip(",")
    return named and (named[1] or named[2]), _address(word) or _name(word)


@lru_cache(maxsize=4096)
def _address(word: str) -> str | None:
    """Without a port, or what grep or syslog joins to it by a colon: `access.log:12:192.0.2.1`."""
    for _ in range(_MAX_PREFIXES + 1):
        if addresses.parse(bare := log_line.without_port(word)):
            return bare
        word = word.partition(":")[2]
    return None


def _name(word: str) -> str:
    return log_line.without_port(word).rpartition(":")[2] or word
