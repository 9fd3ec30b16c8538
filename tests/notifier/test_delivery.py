import json
import threading

import pytest

from netcopy.notifier import channels
from tests.support.web import Reply, html


@pytest.fixture
def changed(home, publish, watch):
    site = publish({"/plum": html("Plum", "green")})
    watch(site.url("/plum"))
    site.pages["/plum"] = html("Plum", "purple")
    home.recrawl()
    return site


def test_a_failed_delivery_is_shown_and_tried_again(home, changed, hook, cli):
    hook.status = 500
    failed = home.run("notifier", "--once")
    shown = [
        failed.stderr,
        cli("status").stdout,
        cli("watch").stdout,
        cli("watch", "--json").stdout,
    ]
    shown += [str(home.sql(f"TABLE {view}")) for view in ("watches", "notifications")]
    assert f"notifications to json://{hook.site.name}/*** fail" in shown[1]
    assert not any("s3cretpath" in text for text in shown)
    hook.status = 200
    home.notify()
    assert hook.titles == ["Changed: Plum"]
    assert "notifications to" not in cli("status").stdout


def test_a_message_outlives_a_notifier_that_is_killed_while_sending(home, changed, hook):
    arrived, released = threading.Event(), threading.Event()
    take = hook.site.pages["/hook/s3cretpath"]
    hook.site.pages["/hook/s3cretpath"] = lambda _: arrived.set() or (released.wait(60) and Reply())
    process = home.start("notifier", "--once")
    assert arrived.wait(60)
    process.kill()
    process.communicate()
    released.set()
    hook.site.pages["/hook/s3cretpath"] = take
    assert home.run("notifier", "--once").returncode == 0
    assert hook.titles == ["Changed: Plum"]


def test_two_notifiers_send_once(home, changed, hook):
    for process in [home.start("notifier", "--once") for _ in range(2)]:
        process.communicate(timeout=60)
    assert hook.titles == ["Changed: Plum"]


def test_up_once_sends_before_it_ends(home, changed, hook):
    assert home.run("up", "--once").returncode == 0
    assert hook.titles == ["Changed: Plum"]


def test_a_site_that_always_has_due_pages_gets_its_digest(home, publish, watch, hook):
    site = publish({f"/{name}": html(name, "green") for name in "abcdefgh"})
    home.configure(notifier__quiet_time=0.5)
    home.add(site.url(), delay=0.3)
    watch(site.url(), every=1)
    site.pages |= {f"/{name}": html(name, "purple") for name in "ah"}
    home.start("crawler")
    home.start("notifier")
    assert hook.told.wait(30)
    assert hook.titles == ["2 changes"]


def test_a_removed_watch_takes_its_secret_and_its_outbox(home, changed, hook, cli):
    hook.status = 500
    home.notify()
    cli("watch", "remove", json.loads(cli("watch", "--json").stdout)[0]["id"])
    assert home.sql("TABLE recipient") == home.sql("TABLE delivery") == []


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("mailtos://me:hunter2@example.org", "mailtos://example.org/***"),
        ("mailto://me:hun/ter2@example.org", "mailto://***"),
        ("ntfy://secret-topic", "ntfy://***"),
        ("mailtos://me:hunter2@example.org?to=team@example.com", "mailtos://example.org/***"),
        ("mailto://me:12?3@example.org?to=team@example.com", "mailto://***"),
        ("https://hooks.slack.com/services/T1/B2/C3", "slack://***"),
        ("https://ntfy.sh/secret-topic", "ntfys://***"),
        ("https://example.org/secret", "https://***"),
    ],
)
def test_masking(url, shown):
    assert channels.masked(url) == shown


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["--query", "plum", "--on", "outages"], "only for changes"),
        (["--query=-plum"], "no page can match"),
        (["http://a.test/", "--query", "plum"], "either a URL or a query"),
        (["http://a.test/x", "--selector", "p >"], "not a CSS selector"),
        (["http://a.test/x", "--ignore", "("], "not a regular expression"),
        (["http://a.test/x", "--every", "5"], "with its unit"),
        (["http://a.test/x", "--on", "changes,fires"], "'fires' is not one of"),
        (["http://a.test/x", "--notify", "pigeon://hunter2"], "cannot send to pigeon://***"),
        (["ls"], "No such command"),
    ],
)
def test_a_bad_watch_is_refused_whole(home, cli, arguments, words):
    assert words in cli("watch", *arguments, exits=2).stderr
    assert home.sql("TABLE watches") == home.sql("TABLE seed") == []
