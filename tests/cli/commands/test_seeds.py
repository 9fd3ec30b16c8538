import json
from base64 import b64encode

import pytest

from tests.support.web import html


def options(home):
    return {row.url: row.options for row in home.sql("SELECT url, options FROM seed")}


def test_add_prints_the_scope_and_makes_no_request(cli, fruit_site):
    result = cli("add", fruit_site.url("/trees/plum.html"))
    assert result.stdout == (
        f"Added {fruit_site.url('/trees/plum.html')}; "
        f"scope: everything under {fruit_site.url('/trees/')}\n"
    )
    assert (result.stderr, fruit_site.paths) == ("", [])


def test_options_stay_until_they_are_changed_or_reset(home, cli, fruit_site):
    url = fruit_site.url()
    cli("add", url, "--delay", 0, "--exclude", "*.pdf", "--priority", "/a?b=*=-3")
    cli("add", url, "--max-depth", 0, "--no-trap-limits")
    assert options(home)[url] == {
        "delay": 0,
        "exclude": ["*.pdf"],
        "priorities": [["/a?b=*", -3]],
        "max_depth": 0,
        "trap_limits": False,
    }
    cli("add", url, "--reset", "--scope", "host")
    assert options(home)[url] == {"scope": "host"}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_files_bad_line_is_reported_and_the_rest_go_in(home, cli, tmp_path, encoding):
    file = tmp_path / "my seeds.txt"
    lines = ["# mine", "http://127.0.0.2/a/", "", "ftp://127.0.0.3/", "127.0.0.4:8080/b/"]
    file.write_bytes("\r\n".join(lines).encode(encoding))
    result = cli("add", file)
    assert set(options(home)) == {"http://127.0.0.2/a/", "http://127.0.0.4:8080/b/"}
    assert result.stderr.startswith(f"{file}, line 4: ")
    assert result.stderr.count("\n") == 1


def test_a_sitemap_may_come_on_standard_input(home, cli):
    entries = "".join(f"<url><loc>http://127.0.0.2/{n}/</loc></url>" for n in range(25))
    output = cli("add", "-", stdin=f"<urlset>{entries}</urlset>").stdout.splitlines()
    assert len(options(home)) == 25
    assert len(output) == 21
    assert output[-1].startswith("Added 25 seeds in all")


@pytest.mark.parametrize(
    ("content", "message"), [(b"# none\n", "holds no URLs"), (b"PK\x03\x04", "save it as CSV")]
)
def test_a_file_without_urls_is_a_failure(cli, tmp_path, content, message):
    (tmp_path / "seeds").write_bytes(content)
    assert message in cli("add", tmp_path / "seeds", exits=1).stderr


def basic(login):
    return f"Basic {b64encode(login.encode()).decode()}"


@pytest.mark.parametrize(
    ("login", "arguments", "header", "sent"),
    [
        ("ada:hunter2%40@", (), "Authorization", basic("ada:hunter2@")),
        ("hunter2@", (), "Authorization", basic("hunter2:")),
        ("", ("--auth", "ada:hunter2"), "Authorization", basic("ada:hunter2")),
        ("", ("--auth", "ada"), "Authorization", basic("ada:hunter2")),
        ("", ("--header", "x-key: hunter2"), "X-Key", "hunter2"),
        ("", ("--cookie", "a=hunter2", "--cookie", "b=1"), "Cookie", "a=hunter2; b=1"),
    ],
)
def test_credentials_are_sent_and_never_shown(
    home, cli, fruit_site, login, arguments, header, sent
):
    url = f"http://{login}{fruit_site.name}/"
    shown = cli("add", url, "--delay", 0, "--max-depth", 0, *arguments, stdin="hunter2\n").output
    shown += cli("crawler", "--once").output + cli("status", "--json").output
    shown += cli("why", url).output + cli("sql", "TABLE pages").output
    assert {hit.headers[header] for hit in fruit_site.hits if hit.path == "/"} == {sent}
    assert "hunter2" not in shown
    assert sent not in shown


def test_a_mistyped_credential_is_not_repeated(cli, tmp_path):
    for url in ("ada:hunter2@127.0.0.1/", "http://ada:hunter2/x@127.0.0.1/", "ftp://a:hunter2@b"):
        for command in ("add", "why", "cat", "copies", "remove", "recrawl"):
            assert "hunter2" not in cli(command, url, exits=2).output
    for option in ("--header", "--cookie"):
        assert "hunter2" not in cli("add", "127.0.0.1", option, "hunter2", exits=2).output


def test_remove_takes_pages_out_and_add_brings_them_back(home, cli, fruit_site):
    home.up(fruit_site.url())
    assert cli("remove", fruit_site.url("/plum")).stdout == (
        f"Removed {fruit_site.url('/plum')} and took 1 page out of search\n"
    )
    assert home.found("plum") == ["/pear"]
    assert cli("remove", fruit_site.url()).stdout.endswith(
        "(1 seed) and took 2 pages out of search\n"
    )
    assert home.found("plum") == []
    home.up(fruit_site.url())
    assert home.found("plum") == ["/plum", "/pear"]


def test_recrawl_makes_pages_due(home, cli, fruit_site):
    home.up(fruit_site.url())
    fruit_site.pages["/plum"] = html("Plum", "The damson is a small one.")
    assert cli("recrawl", fruit_site.url("/plum")).stdout.startswith("1 page due now")
    home.up()
    assert home.found("damson") == ["/plum"]
    assert fruit_site.paths.count("/pear") == 1
    assert cli("recrawl", "--all").stdout.startswith("3 pages due now")


def test_an_editor_dismisses_marks_and_unmarks(home, cli, fruit_site):
    def verdicts():
        listed = json.loads(cli("traps", "--json").stdout)
        return [(each["site"], each["kind"], each["verdict"]) for each in listed]

    assert cli("traps").stderr == "No trap warnings.\n"
    fruit_site.pages["/pear"] = html("Pear", "A pome.", ["/loop/loop/loop/loop/"])
    home.up(fruit_site.url())
    assert verdicts() == [(fruit_site.name, "repeating path", None)]
    assert "await a verdict: 1" in cli("status").stdout

    cli("traps", "dismiss", fruit_site.name)
    assert verdicts() == [(fruit_site.name, "repeating path", "dismissed")]
    cli("traps", "mark", fruit_site.url("/pear"))
    assert home.found("plum") == []
    cli("traps", "unmark", fruit_site.name)
    assert home.found("plum") == ["/plum"]


def test_the_columns_that_are_not_read_are_named(cli, tmp_path):
    file = tmp_path / "seeds.csv"
    file.write_text("Our sites\nDelay;URL;Note;Scope\n5;http://a.test/;;host\n")
    assert "not the columns 'Delay', 'Scope'; give options" in cli("add", file).stderr
    file.write_text("url\nhttp://a.test/\n")
    assert cli("add", file).stderr == ""


def test_remove_names_the_seeds_that_go_and_stay(cli):
    cli("add", *(f"http://a.test/{path}" for path in ("a/", "a/b/", "c/")))
    assert cli("remove", "http://a.test/a/").stdout.splitlines()[1:] == [
        "Kept the seed http://a.test/a/b/"
    ]
    assert sorted(cli("remove", "http://a.test/").stdout.splitlines()[1:]) == [
        f"Removed the seed http://a.test/{path}" for path in ("a/b/", "c/")
    ]
