import pytest

from netcopy.parse import urls
from tests.support.corpus import page
from tests.support.documents import SAVED
from tests.web.serving import main_text, texts

HITS = "//li[@class='hit']"


@pytest.fixture
def folder(home, tmp_path):
    (top := tmp_path / "share").mkdir()
    for name in ("report.pdf", "talk.pptx", "budget.xlsx"):
        (top / name).write_bytes(SAVED[name])
    home.up(urls.of_path(str(top)))
    return top


def test_a_result_names_its_place_and_opens_the_stored_copy_there(folder, web):
    places = {}
    for hit in web.page("/search", q="greengage").xpath(HITS):
        [address] = hit.xpath(".//a[@class='section']/@href")
        copy = web.page(address)
        [place] = texts(hit, ".//a[@class='section']/bdi")
        assert copy.get_element_by_id(address.partition("#")[2]).text == place
        assert "Greengage" in main_text(copy)
        [original] = copy.xpath("//a[. = 'Original file']/@href")
        assert web.get(original).content == SAVED[original.rpartition("/")[2]]
        places[texts(hit, ".//*[@class='badge']")[0]] = place, hit.xpath("h2/a/@href")[0]
    assert places == {
        "PDF": ("Page 2", f"/web/file://{folder}/report.pdf#page=2"),
        "PPTX": ("Slide 3", f"/web/file://{folder}/talk.pptx"),
        "XLSX": ("Sheet Yields", f"/web/file://{folder}/budget.xlsx"),
    }


def test_each_filters_count_is_the_number_of_its_results(folder, publish, web):
    publish({f"/{n}": page(n, "<p>greengage") for n in range(4)})

    def check(shown, depth):
        counted = shown.xpath("//aside//a[span]")
        for link in counted:
            narrowed = web.page(link.get("href"))
            assert len(narrowed.xpath(HITS)) == int(link[0].text), link.get("href")
            if depth:
                check(narrowed, depth - 1)
        return {link.text: int(link[0].text) for link in counted}

    counts = check(web.page("/search", q="greengage"), 1)
    assert counts.items() >= {"local files": 3, "HTML": 4, "PPTX": 1, "2014": 2}.items()
    [newest_first] = web.page("/search", q="greengage").xpath("//a[. = 'Newest first']/@href")
    assert texts(web.page(newest_first), f"{HITS}//time")[-1] == "9 Mar 2014"
    assert "must be a date" in main_text(web.page("/search", 400, q="a", since="2024-13"))


def test_the_desk_adds_only_the_folders_that_the_settings_allow(home, start, tmp_path):
    (allowed := tmp_path / "share" / "hr").mkdir(parents=True)
    (allowed / "out").symlink_to(tmp_path)
    operator = start(home, crawler__folders=f'["{allowed}"]').client("operator")
    for refused in (
        tmp_path,
        f"{allowed}/..",
        allowed / "out",
        f"file://{allowed}/%2e%2e/",
        f"{allowed}x",
    ):
        response = operator.send("/admin/seeds", urls=str(refused))
        assert (response.status_code, "crawler.folders" in response.text) == (400, True), refused
    assert home.sql("SELECT FROM seed") == []
    assert operator.send("/admin/seeds", urls=str(allowed)).status_code == 303
    assert "Removed" in main_text(operator.press("/admin/seeds", "Yes, remove it"))
