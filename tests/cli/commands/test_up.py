"""`up` and `down`, as real processes."""

import os
import signal
from collections import Counter
from pathlib import Path

from netcopy import db, settings
from netcopy.db.cluster import Cluster
from tests.cli.processes import bots, read_until, wait_for
from tests.support.web import Reply, html, redirect
from tests.web.serving import client_for


def has_ended(pid):
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return True
    try:  # in a container, nobody may be there to reap an orphan
        return Path(f"/proc/{pid}/stat").read_text().rpartition(") ")[2].startswith("Z")
    except OSError:
        return False


def test_up_once_goes_from_a_url_to_search(home, fruit_site):
    done = home.run("up", "--once", "--delay", 0, fruit_site.url())

    assert (done.returncode, done.stdout) == (0, "")
    lines = done.stderr.splitlines()
    assert lines[0] == f"Added {fruit_site.url()}; scope: everything under {fruit_site.url()}"
    assert lines[-1] == "Done: 3 pages indexed. Try: netcopy search WORDS"
    assert home.found("plum") == ["/plum", "/pear"]
    assert list((home.folder / "run").iterdir()) == []


def test_pages_are_searchable_during_the_crawl_and_ctrl_c_loses_nothing(home, cli, chain):
    up = home.start("up", start_new_session=True)
    read_until(up, " queued")
    wait_for(lambda: home.found("forged2"))
    os.killpg(up.pid, signal.SIGINT)
    assert up.communicate(timeout=120)[1].endswith("Stopped. `netcopy up` resumes.\n")
    assert up.returncode == 0
    assert "queued" in home.states().values()

    chain.growing = False
    cli("up", "--once")
    assert set(home.states().values()) == {"indexed"}
    assert max(Counter(chain.paths).values()) == 1


def test_up_once_names_the_cause_when_no_seed_could_be_fetched(home, cli, serve):
    closed, elsewhere = serve(), serve({"/": html("Elsewhere")})
    closed.close()
    missing = serve()
    forbidding = serve({"/robots.txt": Reply("User-agent: *\nDisallow: /"), "/": html("No")})
    moved = serve({"/": redirect(elsewhere.url())})
    seeds = [site.url() for site in (closed, missing, forbidding, moved)]

    output = cli("up", "--once", "--delay", 0, *seeds, exits=1).stderr

    causes = output.partition("netcopy: no seed could be fetched\n")[2].splitlines()
    cause_of = dict(line.strip().split(": ", 1) for line in causes)
    assert "refused" in cause_of[closed.url()]
    assert cause_of[missing.url()] == "HTTP 404 Not Found"
    assert cause_of[forbidding.url()] == "the site's robots.txt disallows it"
    assert cause_of[moved.url()].endswith(f"run: netcopy add {elsewhere.url()}")
    assert elsewhere.paths == []


def test_one_good_seed_is_success_and_the_bad_one_is_named(cli, serve, fruit_site):
    bad = serve().url()
    output = cli("up", "--once", "--delay", 0, bad, fruit_site.url()).stderr
    assert output.count(f"{bad}: HTTP 404 Not Found\n") == 1
    assert "Done: 3 pages indexed, 1 failed." in output


def test_a_bot_that_cannot_start_ends_up_with_its_message(home, cli, fruit_site):
    home.configure(crawler__proxy="socks5://127.0.0.1:1")
    output = cli("up", fruit_site.url(), exits=1).stderr
    assert "invalid setting crawler.proxy" in output
    assert output.endswith(("the crawler could not go on\n", "the proctor could not go on\n"))


def test_a_killed_bot_is_restarted_and_a_killed_up_leaves_no_bot(home, fruit_site):
    up = home.start("up")
    pages = client_for(up)
    for pid in wait_for(lambda: bots(home, "crawler")):
        os.kill(pid, signal.SIGKILL)
    read_until(up, "The crawler was killed by signal 9; starting it again")
    home.add(fruit_site.url())
    wait_for(lambda: home.found("prune"))

    def servers():
        assert "Plum" in pages.get("/search", q="prune").text
        return [int(file.suffix[1:]) for file in (home.folder / "run").glob("web.*")]

    os.kill(*servers(), signal.SIGKILL)
    read_until(up, "The web was killed")

    children = bots(home) + servers()
    up.kill()
    up.communicate()
    wait_for(lambda: all(map(has_ended, children)))


def test_searches_go_before_the_crawl_and_words_before_vectors(home):
    up = home.start("up")
    client_for(up)
    names = ("crawler", "indexer", "compressor", "embedder")
    pids = [up.pid, *(wait_for(lambda name=name: bots(home, name))[0] for name in names)]
    niceness = [os.getpriority(os.PRIO_PROCESS, pid) for pid in pids]
    assert niceness == [max(each, os.nice(0)) for each in (0, 5, 10, 15, 19)]
    assert set(map(os.getsid, pids)) == {os.getsid(up.pid)}  # or Linux may ignore the niceness


def test_a_stopped_bot_is_not_taken_for_a_finished_one(home, chain):
    up = home.start("up", "--once")
    wait_for(lambda: chain.paths)
    for pid in bots(home, "crawler"):
        os.kill(pid, signal.SIGTERM)
    read_until(up, "The crawler was stopped; starting it again")
    chain.growing = False

    up.communicate(timeout=120)
    assert (up.returncode, set(home.states().values())) == (0, {"indexed"})


def test_down_stops_everything_and_no_waiting_bot_starts_the_cluster(home, cli):
    del home.environ["NETCOPY_DATABASE_URL"]
    chosen = settings.load(environ={**os.environ, **home.environ})
    try:
        up, indexer = home.start("up"), home.start("indexer")
        with db.connect(chosen) as conn:
            running = "SELECT FROM running_bot WHERE pid = %s"
            wait_for(lambda: conn.execute(running, (indexer.pid,)).rowcount)
        read_until(up, "0 fetched")
        assert cli("down").stderr == "Stopped the bots and the database\n"
        assert (up.wait(120), indexer.wait(120)) == (0, 0)
        assert cli("down").stderr == "Nothing was running\n"

        indexer = home.start("indexer")
        with db.connect(chosen) as conn:
            wait_for(lambda: conn.execute(running, (indexer.pid,)).rowcount)
        assert Cluster(chosen).stop()
        read_until(indexer, "Lost the database")
        # A bot that is told to stop tries once more to connect.
        assert cli("down").stderr == "Stopped the bots\n"
        assert indexer.wait(120) == 0
    finally:
        cli("down")
