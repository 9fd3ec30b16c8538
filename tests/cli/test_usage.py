"""What all commands share: --home, exit codes, and errors without a traceback."""

import json
import re
import subprocess
from pathlib import Path

import click
import pytest

from netcopy.cli import netcopy
from tests.support.web import Reply

URL = "http://127.0.0.1:9/"
WRONG_USAGE = {
    "serach plum": "Did you mean 'search'?",
    "add": "Give a URL, a folder or a file of URLs.",
    "add ftp://127.0.0.1/": "'ftp://127.0.0.1/' is not an http or https URL",
    f"add {URL} --delay -1": "--delay",
    f"add {URL} --delay nan": "it is not a number",
    f"add {URL} --scope world": "'folder', 'host', 'domain', 'web'",
    f"add {URL} --max-pages 0": "--max-pages",
    f"add {URL} --priority high": "--priority takes GLOB=N",
    f"add {URL} --header User-Agent:Mozilla": "--header cannot set User-Agent",
    f"add {URL} --auth ada": "--auth needs a password",
    "up --delay 0": "give a URL",
    "up --once --no-trap-limits": "give a URL",
    "recrawl": "Give either a URL or --all.",
    f"recrawl {URL} --all": "Give either a URL or --all.",
    "traps mark": "Name the site to mark.",
    "why http://[": "is not an http or https URL",
    "search plum --limit -1": "--limit",
    "search git commit --amend": "put the whole query in quotes",
}
FAILURES = {
    "up --once": "there is no seed to crawl",
    "add absent.txt": "cannot read absent.txt: No such file or directory",
    f"add {URL} --header @absent": "absent: No such file or directory",
    f"add {URL} --scope web": "--scope web needs the setting crawler.contact",
    f"remove {URL}": "is not a seed",
    f"recrawl {URL}": "is not being crawled",
    f"cat {URL}": "has not been crawled",
    f"copies {URL}": "has not been crawled",
    "traps mark 127.0.0.1": "no site is named 127.0.0.1",
    "sql selec": 'syntax error at or near "selec"',
}


@pytest.mark.parametrize(("status", "mistakes"), [(2, WRONG_USAGE), (1, FAILURES)])
def test_a_mistake_gets_a_message_and_changes_nothing(home, cli, status, mistakes):
    for line, message in mistakes.items():
        result = cli(*line.split(), exits=status)
        assert (result.stdout, message in result.stderr) == ("", True), result.stderr
    assert home.sql("SELECT url FROM seed") == []


def test_home_may_stand_before_or_after_the_command(home, cli, tmp_path):
    def chosen(*arguments):
        return json.loads(cli(*arguments, "--json").stdout)["home"]

    other = tmp_path / "another home"
    assert chosen("status") == str(home.folder)
    assert chosen("--home", other, "status") == chosen("status", "--home", other) == str(other)


def test_a_bad_setting_is_named(home, cli):
    home.configure(crawler__dealy=2)
    assert cli("status", exits=1).stderr == (
        "netcopy: NETCOPY_CRAWLER__DEALY: unknown setting crawler.dealy; "
        "did you mean crawler.delay?\n"
    )


def test_a_server_that_is_away_is_named_without_its_password(home, cli, serve):
    closed = serve()
    closed.close()
    home.environ["NETCOPY_DATABASE_URL"] = f"postgresql://ada:hunter2@{closed.name}/netcopy"
    output = cli("status", exits=1).stderr
    assert "NETCOPY_DATABASE_URL" in output
    assert "hunter2" not in output


def test_a_reader_that_leaves_early_gets_no_traceback(home, serve):
    site = serve({"/": Reply("plum " * 100_000, headers={"Content-Type": "text/plain"})})
    home.add(site.url())
    home.crawl()
    cat = home.start("cat", site.url())
    cat.stdout.close()
    assert (cat.stderr.read(), cat.wait(120)) == ("", 1)


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="there is no /dev/full")
def test_a_full_disk_is_a_failure(home):
    with Path("/dev/full").open("w") as full:
        done = home.run("dsn", stdout=full, stderr=subprocess.PIPE)
    assert (done.returncode, done.stderr) == (1, "netcopy: No space left on device\n")


def test_the_docs_list_every_command_and_option():
    docs = (Path(__file__).parents[2] / "docs/reference/commands.md").read_text()
    context = click.Context(netcopy)
    offered = {"--version", "--help"}
    for name in netcopy.list_commands(context):
        assert re.search(rf"^\| `{name}\b", docs, re.MULTILINE), name
        command = netcopy.get_command(context, name)
        parts = [command, *getattr(command, "commands", {}).values()]
        for option in (param for part in parts for param in part.params):
            if isinstance(option, click.Option) and not option.hidden:
                offered |= {*option.opts, *option.secondary_opts}
    assert set(re.findall(r"--[a-z][a-z-]*", docs)) == offered
