import json
import tomllib
from contextlib import closing

import pytest

from tests.support.home import Home

A, B = "http://127.0.0.1:9/docs/", "http://127.0.0.2:9/"
HOOK = "json://me:hunter2@127.0.0.1:9/hook"
SECRETS = {
    "AUTHORIZATION_127_0_0_1_9": "Bearer hunter2",
    "NOTIFY_JSON_127_0_0_1_9": HOOK,
}


@pytest.fixture
def other(postgres, schema_template, tmp_path_factory):
    with (
        postgres.database(f"TEMPLATE {schema_template}") as url,
        closing(Home(tmp_path_factory.mktemp("other"), url)) as home,
    ):
        yield home


@pytest.fixture
def exported(cli, tmp_path):
    (folder := tmp_path.parent / f"{tmp_path.name}-files").mkdir()
    options = ("--exclude", '*/"é"/*', "--priority", "a/*=5", "--every", "90m", "--keep", "main")
    cli("add", A, *options, "--boost", 2, "--header", "Authorization: Bearer hunter2")
    cli("add", B, "--scope", "host", "--no-trap-limits", "--delay", 0.5)
    cli("add", folder, "--collection", "Files,HR")
    cli("collection", "HR", "--groups", "hr,board")
    for path in ("z", "a"):
        cli("pin", "holiday policy", A + path)
    cli("synonyms", "add", "PTO", "paid time off")
    cli("boost", f"{A}old/", 0.2)
    cli("watch", "add", A, "--page", "--selector", ".price", "--notify", HOOK)
    cli("watch", "add", B, "--on", "links,outages", "--every", "1d")
    cli("watch", "add", "--query", "plum", "--notify", HOOK)
    return cli("seeds", "export").stdout


def test_an_export_applied_to_an_empty_home_exports_the_same(home, cli, exported, other):
    assert "hunter2" not in exported
    counts = {name: len(entries) for name, entries in tomllib.loads(exported).items()}
    assert counts == {"collection": 1, "seed": 3, "pin": 1, "synonyms": 1, "boost": 1, "watch": 3}
    assert cli("seeds", "apply", "-", "--prune", stdin=exported).stdout == "Nothing to change\n"

    home.environ = other.environ
    refused = cli("seeds", "apply", "-", stdin=exported, exits=2).stderr
    assert f"not set: {', '.join(SECRETS)}" in refused
    home.environ = other.environ | SECRETS
    assert (
        f"Would add the seed {A}\n"
        in cli("seeds", "apply", "-", "--dry-run", stdin=exported).stdout
    )
    assert cli("seeds", "export").stdout == ""
    cli("seeds", "apply", "-", stdin=exported)
    assert cli("seeds", "export").stdout == exported
    assert other.sql("SELECT url FROM recipient") == [(HOOK,)]
    listed = json.loads(cli("seeds", "--json").stdout)
    assert [seed["url"] for seed in listed if seed["has_credentials"]] == [A]


def test_a_backup_carries_it_all(home, cli, exported, other, tmp_path_factory):
    backup = tmp_path_factory.mktemp("backup") / "home.tar"
    cli("backup", backup)
    home.environ = other.environ
    cli("restore", backup)
    assert cli("seeds", "export").stdout == exported


def test_what_the_file_lacks_goes_only_with_prune(cli, exported):
    file = f"""
        [[Seeds]]
        URL = "{A}"
        max-pages = 5
        [[pins]]
        query = "policies for holidays"
        urls = ["{A}a"]
        [[watch]]
        query = "plum"
        [[watch]]
        url = "http://127.0.0.3:9/news/"
    """.replace("\n", "\r\n").encode("utf-8-sig")
    done = cli("seeds", "apply", "-", stdin=file)
    assert (
        f"Change the seed {A}: every, exclude, max_pages, priority, boost, keep, headers"
        in done.stdout
    )
    assert "Kept 7 items" in done.stderr
    assert B in cli("seeds").stdout
    assert cli("seeds", "apply", "-", "--prune", stdin=file).stdout.count("Remove the ") == 7
    assert tomllib.loads(cli("seeds", "export").stdout) == {
        "seed": [{"url": A, "max_pages": 5}, {"url": "http://127.0.0.3:9/news/"}],
        "pin": [{"query": "policies for holidays", "urls": [f"{A}a"]}],
        "watch": [{"query": "plum"}, {"url": "http://127.0.0.3:9/news/"}],
    }
    assert cli("seeds", "apply", "-", "--prune", stdin=file).stdout == "Nothing to change\n"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("[[seed]\n", "not TOML"),
        (f'[[seed]]\nurl = "{B}"\ndelai = 1', "unknown field `delai` - at seed 2"),
        (f'[[seed]]\nurl = "{B}"\nexclude = "a"', "`exclude` of seed 2"),
        (f'[[seed]]\nurl = "{A}"', "in the file twice"),
        ('[[seed]]\nurl = "http://me:hunter2@a.test/"', "a login belongs"),
        (f'[[seed]]\nurl = "{B}"\nheaders = {{ Host = "hunter2" }}', "cannot set Host"),
        (f'[[seed]]\nurl = "{B}"\nfocus = ["none:such"]', f"the seed {B}: "),
        (f'[[seed]]\nurl = "{B}"\nevery = "often"', "with its unit"),
        ('[[watch]]\nquery = "a"\nnotify = ["nosuch://hunter2"]', "cannot send"),
        ('[[collection]]\nname = ""', "not empty - at `name` of collection 1"),
        ("[[collection]]", "it lacks the required field `name`"),
        ('[[synonyms]]\nwords = ["one"]', "two synonyms"),
    ],
)
def test_a_mistake_is_named_and_nothing_is_applied(home, cli, text, message):
    refused = cli("seeds", "apply", "-", stdin=f'[[seed]]\nurl = "{A}"\n{text}', exits=2).stderr
    assert message in refused
    assert "hunter2" not in refused
    assert home.sql("TABLE seeds") == []


def test_an_empty_file_prunes_nothing(cli, exported):
    assert "it is empty" in cli("seeds", "apply", "-", "--prune", stdin="\n", exits=2).stderr
    assert cli("seeds", "export").stdout == exported
