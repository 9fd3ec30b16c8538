import pytest

from netcopy.crawler.seeds import manage
from netcopy.indexer.dedupe.docs_versions import parse
from tests.support.corpus import page


def install(seed, words=""):
    return page(seed, f"<p>install the sprayer {words}", title="Install")


def versions(result):
    return [each["version"] for each in result.other_versions or ()]


@pytest.mark.parametrize(
    ("path", "label"),
    [
        *(("/v1/a", "v1"), ("/en/latest/a", "latest"), ("/docs/15/a", "15"), ("/3/lib/a", "3")),
        *(("/2.x/a", "2.x"), ("/en/5.0/releases/4.2/", "5.0"), ("/x/1.0-rc1/", "1.0-rc1")),
        *(("/4.0.0-SNAPSHOT/a", "4.0.0-SNAPSHOT"), ("/3.2.RELEASE/a", "3.2.RELEASE")),
        *(("/2024/05/a", None), ("/issues/12/a", None), ("/releases/v1.2/", None)),
        *(("/shop/12/a", None), ("/12/a", None), ("/a/v1", None), ("/chapter/1.2/a", None)),
    ],
)
def test_which_folders_are_versions(path, label):
    versioned = parse(f"http://a.test{path}")
    assert (versioned and versioned.label) == label


def test_the_current_version_is_shown_unless_another_is_named_or_alone_matches(home, publish):
    site = publish(
        {
            "/v1/install": install("same", "install sprayer"),
            "/v2/install": install("two", "install sprayer nozzle"),
            "/v10/install": install("same", "install sprayer"),
            "/latest/install": install("new"),
            "/v1/gone": page("gone", "<p>sprayer"),
        }
    )
    first, second = home.search("install sprayer")
    assert (first.url, versions(first)) == (site.url("/latest/install"), ["v10", "v2", "v1"])
    assert first.other_versions[0]["url"] == site.url("/v10/install")
    assert (second.url, versions(second)) == (site.url("/v1/gone"), [])
    for query, shown in {
        "install v1": "v1",
        "install sprayer 2": "v2",
        "install nozzle": "v2",
        f"install site:{site.name}/v1/": "v1",
        "install sort:date": "latest",
        "latest install": "latest",
    }.items():
        assert [p for p in home.found(query) if "install" in p] == [f"/{shown}/install"], query

    manage.remove(home.conn, home.settings, site.url("/latest/"))
    home.index()
    first = home.search("install sprayer")[0]
    assert (first.url, versions(first)) == (site.url("/v10/install"), ["v2", "v1"])


def test_a_page_without_a_version_is_current_beside_numbered_ones_only(home, publish):
    paths = ("/docs/a", "/docs/2.x/a", "/docs/next/a", "/dev/b", "/main/b", "/b", "/v1/", "/v2/")
    publish({path: install(path) for path in paths})
    shown = {r.url.split("/", 3)[3]: versions(r) for r in home.search("sprayer")}
    assert shown == {"docs/a": ["2.x", "next"], "dev/b": [], "main/b": [], "b": [], "v2/": ["v1"]}


def test_plain_numbers_are_versions_only_if_titles_agree(home, publish):
    titles = {
        "/guide/1.1/": "Setup",
        "/guide/1.2/": "Loops",
        "/3.9/a": "A 3.9",
        "/3.11/a": "A 3.11",
    }
    publish({path: page(path, "<p>sprayer", title=title) for path, title in titles.items()})
    assert sorted(home.found("sprayer")) == ["/3.11/a", "/guide/1.1/", "/guide/1.2/"]


def test_many_old_versions_crowd_out_no_page(home, publish):
    pages = {
        f"/v{v}/{n}": install(f"{v} {n}", "sprayer " * (v < 25))
        for v in range(1, 26)
        for n in range(11)
    }
    publish(pages)
    assert sorted(home.found("sprayer", limit=20)) == sorted(f"/v25/{n}" for n in range(11))


def test_the_search_page_and_the_shell_name_the_other_versions(home, publish):
    publish({f"/{name}/install": install(name) for name in ("v1", "stable")})
    assert "Other versions: v1" in home.run("search", "sprayer").stdout
