import json
from datetime import UTC, datetime, timedelta, timezone

import pytest
from hypothesis import given
from hypothesis import strategies as st
from msgspec.structs import astuple, replace

from netcopy.tracker.log_line import LogLine
from netcopy.tracker.log_parser import parse

COMMON = '192.0.2.1 - - [09/Mar/2024:23:30:05 -0700] "GET /a?b=c HTTP/1.1" 200 512'
COMBINED = f'{COMMON} "-" "Plum"'
AT = datetime(2024, 3, 10, 6, 30, 5, tzinfo=UTC).timestamp()
NOISE = ' "\\[]:/-+09x\0é٣'
WHOLE = LogLine(None, "192.0.2.1", AT, "GET", "/a?b=c", 200, "-", "Plum", None)


@pytest.mark.parametrize(
    ("text", "differences"),
    [
        (COMBINED, {}),
        (COMMON.replace("512", "-"), {"referrer": None, "agent": None}),
        (f"{COMMON} 1234", {"referrer": None, "agent": None}),
        (f'{COMBINED} "10.0.0.1" rt=0.2 host="a"', {"forwarded_for": "10.0.0.1"}),
        (f"example.org:443 {COMBINED}", {"host": "example.org"}),
        (COMBINED.replace("192.0.2.1", "2001:db8::1"), {"client": "2001:db8::1"}),
        (COMBINED.replace("192.0.2.1", "pc.example.org"), {"client": "pc.example.org"}),
        (COMBINED.replace("- -", "- Ada Lovelace"), {}),
        (COMBINED.replace(" HTTP/1.1", ""), {}),
        (COMBINED.replace("/a?b=c", r"/caf\xC3\xa9"), {"target": "/caf%C3%a9"}),
        (COMBINED.replace("Plum", r"a \"b\" \x22c\x22"), {"agent": 'a "b" "c"'}),
        (COMBINED.replace("GET /a?b=c HTTP/1.1", "-"), {"method": "-", "target": ""}),
    ],
)
def test_what_servers_write_is_read(text, differences):
    assert parse(text) == replace(WHOLE, **differences)


PREFIXES = [
    "",
    "Mar  9 23:30:05 web1 nginx: ",
    "<190>Mar  9 23:30:05 10.0.0.7 apache2[812]: ",
    "2024-03-09T23:30:05.120-07:00 web1.example.net nginx[812]: ",
    "<190>1 2024-03-09T23:30:05Z web1.example.net nginx - - - ",
    "<190>1 2024-03-09T23:30:05Z 10.0.0.5 - - - - ",
    '<190>1 2024-03-09T23:30:05Z 10.0.0.5 nginx 812 - [meta sequenceId="1"] ',
    "Mar  9 23:30:05 web1 nginx:",
    "access.log:",
    "/var/log/nginx/access.log.1:",
    "web-1  | ",
    "2024-03-10T06:30:05.123456789Z ",
    "2024-03-10T06:30:05.123456789Z stdout F ",
]


@pytest.mark.parametrize("prefix", PREFIXES)
@pytest.mark.parametrize("client", ["192.0.2.1", "2001:db8::1", "pc.example.org"])
@pytest.mark.parametrize("user", ["-", "ada", "Ada Lovelace"])
def test_a_prefix_is_never_taken_for_the_client(prefix, client, user):
    text = COMBINED.replace("192.0.2.1 - -", f"{client} - {user}")
    hosts = {
        "": None,
        "example.org ": "example.org",
        "wiki:80 ": "wiki",
        "10.0.0.7:80 ": "10.0.0.7",
        "[2001:db8::7]:443 ": "[2001:db8::7]",
    }
    for written, host in hosts.items():
        assert parse(prefix + written + text) == replace(WHOLE, client=client, host=host)


@pytest.mark.parametrize("host", ["", "example.org:443 "])
def test_a_clients_port_is_dropped(host):
    for written, client in {"192.0.2.1:51234": "192.0.2.1", "[::2]:51234": "::2"}.items():
        assert parse(host + COMBINED.replace("192.0.2.1", written)).client == client


def test_a_list_of_forwarders_stands_for_its_first():
    assert parse(COMBINED.replace("192.0.2.1", "192.0.2.1, 10.0.0.1, 10.0.0.2")) == WHOLE


def caddy(**request):
    headers = {"User-Agent": ["Plum"], "Referer": ["-"], "Status": ["404"]}
    request |= {"method": "GET", "host": "example.org:8443", "uri": "/a?b=c", "headers": headers}
    return {"level": "info", "ts": AT, "msg": "handled request", "request": request, "status": 200}


NGINX = {"remote_addr": "192.0.2.1", "status": "200", "host": "example.org"}
NGINX |= {"http_referer": "", "http_user_agent": "Plum"}
REQUEST = {"request": "GET /a?b=c HTTP/1.1"}
JSON_LINES = [
    caddy(remote_ip="10.0.0.1", client_ip="192.0.2.1"),
    caddy(remote_addr="192.0.2.1:50312") | {"ts": int(AT * 1000)},
    caddy(client_ip="192.0.2.1") | {"ts": "2024/03/10 06:30:05"},
    {"remote_addr": "192.0.2.1", "status": 200, "server_name": "example.org", "msec": AT}
    | {"method": "GET", "uri": "/a", "args": "b=c", "referer": "", "useragent": "Plum"},
    NGINX | REQUEST | {"time_local": "09/Mar/2024:23:30:05 -0700"},
    NGINX | REQUEST | {"msec": f"{AT:.3f}", "status": 200, "uri": "/a"},
    NGINX
    | {"time_iso8601": "2024-03-09T23:30:05-07:00"}
    | {"request_method": "GET", "request_uri": "/a?b=c"},
    {"ClientHost": "192.0.2.1", "StartUTC": "2024-03-10T06:30:05.000000001Z"}
    | {"RequestMethod": "GET", "RequestHost": "example.org", "RequestPath": "/a?b=c"}
    | {"DownstreamStatus": 200, "request_User-Agent": "Plum", "request_Referer": "-"},
]


@pytest.mark.parametrize("fields", JSON_LINES)
def test_json_is_read(fields):
    for prefix in PREFIXES:
        line = parse(prefix + json.dumps(fields))
        assert line == replace(WHOLE, host="example.org", forwarded_for="-")


@pytest.mark.parametrize("time", ["2024/03/10 06:30:05.000", str(AT), "09/Mar/2024:23:30:05 -0700"])
def test_caddys_console_format_is_read(time):
    fields = json.dumps({"request": caddy(client_ip="192.0.2.1")["request"], "status": 200})
    line = parse(f"{time}\t\x1b[34mINFO\x1b[0m\thttp.log.access.log0\thandled request\t{fields}")
    assert line == replace(WHOLE, host="example.org", forwarded_for="-")


def test_a_line_is_found_inside_dockers_json():
    assert parse(json.dumps({"log": COMBINED + "\n", "stream": "stdout"})) == WHOLE


@given(
    st.sampled_from(JSON_LINES),
    st.integers(0, 20),
    st.sampled_from(
        [None, [], {}, {"headers": 1}, True, -1, 1e300, "nan", "inf", "", "0001-01-01"]
    ),
)
def test_no_json_value_raises(fields, place, value):
    line = parse(json.dumps(fields | {list(fields)[place % len(fields)]: value}))
    assert line is None or line.at >= 0


def test_an_impossible_date_is_refused():
    for day in ("31/Feb/2024", "09/Mrz/2024", "09/Mar/0000"):
        assert parse(COMBINED.replace("09/Mar/2024", day)) is None


def test_a_line_that_is_cut_and_runs_into_the_next_yields_no_mixture():
    for cut in range(len(COMBINED)):
        line = parse(COMBINED.replace("/a?", "/z?")[:cut] + COMBINED)
        assert line is None or astuple(line)[2:] == astuple(WHOLE)[2:], cut


@given(st.integers(0, len(COMBINED)), st.integers(0, 5), st.text(NOISE, max_size=8))
def test_no_line_raises(place, dropped, noise):
    line = parse(COMBINED[:place] + noise + COMBINED[place + dropped :])
    assert line is None or line.at >= 0


@given(
    st.ip_addresses().map(str),
    st.integers(10**6, 2**32),
    st.integers(-12 * 60, 14 * 60),
    st.text("/?&=%.aZ9", max_size=12).map("/".__add__),
    st.integers(100, 599),
    st.text(' "[]:/();aZ9', min_size=1, max_size=12),
)
def test_whatever_a_server_writes_is_read_back(client, clock, offset, target, status, agent):
    at = datetime.fromtimestamp(clock, timezone(timedelta(minutes=offset)))
    escaped = agent.replace('"', r"\"")
    text = f'{client} - - [{at:%d/%b/%Y:%T %z}] "GET {target} HTTP/2.0" {status} 1 "-" "{escaped}"'
    assert parse(text) == LogLine(None, client, clock, "GET", target, status, "-", agent, None)
