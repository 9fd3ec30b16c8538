import json

import pytest

from netcopy.crawler.seeds import manage
from tests.support.corpus import page


def test_a_page_a_section_and_an_old_version(crawled):
    get, url = crawled.web.get, crawled.site.url
    plum = get("/api/page", url=url("/moved")).json()
    assert (plum["url"], plum["title"], plum["parts"]) == (url("/plum"), "Plum", 1)
    assert (
        f"# Plum\n\nThe plum is a green fruit.\n\n[Pear]({url('/pear#core')})" in plum["markdown"]
    )
    assert "a red fruit" in get("/api/page", url=url("/plum"), at="2021").json()["markdown"]

    core = get("/api/page", url=url("/pear#core")).json()
    assert core["markdown"] == "## The core\n\nIt ripens from within, this fruit, fibre."
    assert core["outline"] == [{"depth": 1, "heading": "The core", "anchor": "core", "part": 1}]
    assert get("/api/page", url=url("/pear"), anchor="core").json() == core


@pytest.mark.parametrize(
    ("path", "parameters", "status", "message"),
    [
        ("/secret", {}, 403, "noarchive"),
        ("/unknown", {}, 404, "no copy"),
        ("/pear#nowhere", {}, 404, "no section #nowhere"),
        ("/pear", {"part": 2}, 400, "the last is 1"),
        ("/pear", {"at": "1999"}, 404, "no version as early"),
        ("/pear", {"at": "soon"}, 400, "not a time"),
        ("/dot.svg", {}, 409, "no text to read"),
    ],
)
def test_a_refusal_names_its_cause(crawled, path, parameters, status, message):
    response = crawled.web.get("/api/page", url=crawled.site.url(path), **parameters)
    assert response.status_code == status
    assert message in response.json()["detail"]


def test_a_long_page_comes_in_parts_and_a_removed_one_not_at_all(shared_web, publish_shared):
    chapters = "".join(page(n, f"<h2 id=c{n}>Chapter {n}</h2>", size=100) for n in range(6))
    url, home = publish_shared({"/book": chapters}).url("/book"), shared_web.home
    first = shared_web.get("/api/page", url=url, max_tokens=600).json()
    assert [each["part"] for each in first["outline"]] == [1, 1, 2, 2, 3, 3]
    parts = [shared_web.get("/api/page", url=url, max_tokens=600, part=n).json() for n in (1, 2, 3)]
    assert "\n\n".join(each["markdown"] for each in parts) + "\n" == home.run("read", url).stdout
    second = home.run("read", url, "--part", 2, "--max-tokens", 600, "--json").stdout
    assert json.loads(second)["markdown"] == parts[1]["markdown"]
    assert home.run("read", f"{url}#c2", "--outline").stdout == "- Chapter 2 #c2\n"

    manage.remove(home.conn, home.settings, url)
    assert shared_web.get("/api/page", url=url).status_code == 403
