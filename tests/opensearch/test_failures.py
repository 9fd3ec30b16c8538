"""Against a mock, for the answers that a healthy cluster does not give."""

import base64
import json
import re
import socket
import ssl
import threading
from types import SimpleNamespace

import pytest
import trustme

from netcopy import db
from netcopy.errors import NetcopyError
from netcopy.indexer import opensearch_feed
from netcopy.indexer.bot import Indexer
from netcopy.opensearch import client
from netcopy.settings import SearchSettings
from tests.support.corpus import page, with_front
from tests.support.web import Reply

PAGES = with_front({f"/{n}": page(n, "<p>plum") for n in range(3)})


class Mock:
    """Takes everything, but for the items that `statuses` still holds an answer for."""

    def __init__(self):
        self.statuses, self.taken, self.search_answer = [], set(), None

    def __call__(self, hit):
        answer = {}
        if hit.path.startswith("/_bulk"):
            lines = map(json.loads, hit.body.splitlines())
            actions = [line for line in lines if line.keys() & {"index", "delete"}]
            answer = {"items": [self._item(*action) for each in actions for action in each.items()]}
        elif hit.path.startswith("/_msearch"):
            answer = {"responses": [self.search_answer] * 2}
        return Reply(json.dumps(answer), headers={"Content-Type": "application/json"})

    def _item(self, verb, action):
        if verb == "index" and self.statuses:
            error = {"type": "some_exception", "reason": "it is so"}
            return {
                verb: {"_id": str(action["_id"]), "status": self.statuses.pop(), "error": error}
            }
        if verb == "index":
            self.taken.add(action["_id"])
        return {verb: {"_id": str(action["_id"]), "status": 201 if verb == "index" else 404}}


@pytest.fixture
def mock(home, serve, monkeypatch):
    monkeypatch.setattr(opensearch_feed, "_MAX_BACK_OFF_ONCE", 0)
    home.configure(search__opensearch_url=serve(fallback=(mock := Mock())).origin)
    return mock


def waiting(home):
    return len(home.sql("SELECT DISTINCT page_id FROM ready_to_feed"))


def test_an_item_that_gets_429_is_sent_again(home, serve, mock):
    mock.statuses = [429, 429]
    home.up(serve(PAGES).url())
    assert (len(mock.taken), waiting(home), mock.statuses) == (3, 0, [])


def test_it_needs_no_rights_on_other_indexes(home, serve, mock):
    """The security plugin takes a request that names no index for one about all of them."""
    guarded = serve(
        fallback=lambda hit: (
            mock(hit)
            if re.match(r"/(netcopy-|_bulk|_msearch|_aliases)", hit.path)
            else Reply("", 403)
        )
    )
    home.configure(search__opensearch_url=guarded.origin)
    home.up(serve(PAGES).url())
    assert opensearch_feed.read_state(home.conn).live_index


def test_an_item_that_fails_stays_queued_and_the_others_do_not(home, serve, mock, cli):
    home.up(serve(PAGES).url())
    home.conn.execute("INSERT INTO ready_to_feed (page_id) SELECT page_id FROM fed_state")
    mock.statuses = [503]
    home.index()
    assert waiting(home) == 1
    assert "some_exception (it is so); pages waiting for it: 1" in cli("status").stdout
    home.index()
    assert (waiting(home), "OpenSearch" in cli("status").stdout) == (0, False)


@pytest.mark.parametrize(
    "answer",
    [
        {"timed_out": False, "_shards": {"total": 2, "successful": 1, "failed": 1}},
        {"timed_out": True},
        {"error": {"type": "x"}},
    ],
)
def test_a_partial_answer_is_not_shown_as_the_whole(home, serve, mock, cli, start, answer):
    mock.search_answer = answer
    home.up(serve(PAGES).url())
    assert (
        len(json.loads(cli("search", "plum", "--json").stdout)) == 3
    )  # from PostgreSQL's postings
    home.configure(search__keep_postings=False)
    home.index()
    assert "OpenSearch" in cli("search", "plum", exits=1).stderr
    assert start(home).get("/api/search", q="plum").status_code == 503


def test_while_it_is_away_pages_are_indexed_and_wait(home, serve, mock, cli):
    url = home.settings.search.opensearch_url
    home.configure(
        search__opensearch_url="http://me:hunter2@127.0.0.1:9", search__keep_postings=False
    )
    home.up(serve(PAGES).url())
    assert "cannot be reached" in cli("reindex", exits=1).stderr
    assert len(json.loads(cli("search", "plum", "--json").stdout)) == 3
    assert "hunter2" not in cli("status").output
    home.configure(search__opensearch_url=url)
    home.index()
    assert (len(mock.taken), waiting(home)) == (3, 0)


def test_it_verifies_the_certificate_and_signs_in(home, serve, mock, cli, tmp_path, monkeypatch):
    authority, tls = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert("127.0.0.1").configure_cert(tls)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    login = "Basic " + base64.b64encode(b"me:p@ss,word").decode()
    guarded = serve(
        fallback=lambda hit: (
            mock(hit) if hit.headers.get("Authorization") == login else Reply("", 401)
        ),
        address="127.0.0.1",
        tls=tls,
    )
    home.configure(search__opensearch_url=f"https://me:wrong@{guarded.name}")
    home.up(serve(PAGES).url())
    assert "certificate is not trusted" in cli("status").stdout
    monkeypatch.setenv("HOME", str(tmp_path))
    home.configure(search__opensearch_ca_file="~/ca.pem")
    home.index()
    assert "refuses the user" in cli("status").stdout
    home.configure(search__opensearch_url=f"https://me:p%40ss%2Cword@{guarded.name}")
    home.index()
    assert len(mock.taken) == 3


@pytest.mark.parametrize(
    "url",
    [
        *("localhost:9200", "http://me:a/b@c", "http://[::1", "ftp://a", "http://me@127.0.0.1:9"),
        *("http://me:12/b@c", "http://me:#b@c", "http://me:?b@c", "http://me:a@b/c@d"),
    ],
)
def test_a_bad_url_names_the_setting(url):
    with pytest.raises(NetcopyError, match=r"invalid setting search\.opensearch_url"):
        client.connect(SearchSettings(opensearch_url=url), 1)


@pytest.mark.parametrize("name", ["missing.pem", "empty.pem"])
def test_a_bad_ca_file_names_the_setting(tmp_path, name):
    (tmp_path / "empty.pem").touch()
    given = {"opensearch_url": "https://127.0.0.1:9", "opensearch_ca_file": str(tmp_path / name)}
    with pytest.raises(NetcopyError, match=r"invalid setting search\.opensearch_ca_file"):
        client.connect(SearchSettings(**given), 1)


def test_a_refusal_gives_its_reason(home, serve, mock, cli):
    error = {"type": "validation_exception", "reason": "this action would add 200 shards"}
    refusal = Reply(json.dumps({"error": error}), 400, {"Content-Type": "application/json"})
    full = serve(fallback=lambda hit: Reply("", 404) if hit.method == "HEAD" else refusal)
    home.configure(search__opensearch_url=full.origin)
    assert "would add 200 shards" in cli("reindex", exits=1).stderr


def test_https_to_a_node_without_tls_is_not_blamed_on_a_certificate():
    with socket.create_server(("127.0.0.1", 0)) as node:

        def answer_in_the_clear():
            with node.accept()[0] as line:
                line.recv(65536)
                line.sendall(b"HTTP/1.0 400 Bad Request\r\n\r\n")

        threading.Thread(target=answer_in_the_clear, daemon=True).start()
        url = f"https://127.0.0.1:{node.getsockname()[1]}"
        with pytest.raises(NetcopyError, match="http://"), client.failures():
            client.connect(SearchSettings(opensearch_url=url), 5).info()


def test_a_running_indexer_does_not_undo_the_settings_of_a_later_one(home, serve, mock):
    home.up(serve(PAGES).url())
    earlier = Indexer(home.settings, SimpleNamespace(once=False, bot_id=1))
    with db.connect(home.settings) as conn:
        earlier.prepare(conn)
        earlier.work(conn)
        home.configure(search__keep_postings=False)
        home.index()
        earlier.work(conn)
    assert opensearch_feed.read_state(home.conn).drops_postings
