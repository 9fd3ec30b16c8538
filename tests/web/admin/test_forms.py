import pytest

from netcopy.crawler.traps import trappers
from tests.support.corpus import link, page
from tests.support.web import redirect
from tests.web.serving import main_text, texts


@pytest.mark.parametrize(
    ("form", "message"),
    [
        ({"urls": " "}, "Give a URL"),
        ({"urls": "http://a.test/\nplums and pears"}, "is not a URL"),
        ({"urls": "http://me:pw@a.test/"}, "needs a login"),
        ({"urls": "http://a.test/", "delay": "nan"}, "“Delay in seconds” must be a number."),
        ({"urls": "http://a.test/", "max_pages": "0"}, "“Most pages” must be at least 1."),
        ({"urls": "http://a.test/", "scope": "web"}, "crawler.contact"),
    ],
)
def test_a_bad_seed_is_refused_and_the_form_keeps_what_was_typed(crawled, admin, form, message):
    response = admin.send("/admin/seeds", **form)
    assert response.status_code == 400
    assert message in response.text
    assert f">{form['urls']}</textarea>" in response.text
    assert len(crawled.home.sql("SELECT FROM seed")) == 2


def test_seeds_take_options_and_many_are_paged(home, web):
    operator = web.client("operator")
    assert "There is none yet" in main_text(operator.page("/admin/seeds"))
    listed = "\r\n".join(f"http://127.0.0.1:1/{n}/" for n in range(52))
    operator.send("/admin/seeds", urls=listed, delay="0", scope="host", assets="yes")
    assert "Added 52 seeds" in main_text(operator.page("/admin/seeds"))
    operator.send("/admin/seeds", urls="http://127.0.0.1:1/0/", max_pages="5")
    ((options,),) = home.sql("SELECT options FROM seed WHERE url LIKE '%/0/'")
    assert options == {"delay": 0, "scope": "host", "assets": True, "max_pages": 5}
    assert len(operator.page("/admin/seeds", page=2).xpath("//tbody/tr")) == 2
    assert len(operator.page("/admin/seeds", q="/51/").xpath("//tbody/tr")) == 1


def notice_after(client, path, **form):
    response = client.send(path, **form)
    assert response.status_code == 303
    return texts(client.page(response.headers["Location"]), "//*[@role='status']")[0]


def test_removing_a_seed_twice_keeps_those_under_it_and_says_what_was_done(home, serve, web):
    site = serve({"/": page("front", "<p>plum"), "/team/": page("team", "<p>pear")})
    home.add(site.url("/team/"), secrets={"Cookie": "a=b"}, max_pages=7, exclude=("*.tmp",))
    home.up(site.url())
    operator = web.client("operator")
    assert notice_after(operator, "/admin/seeds/remove", url=site.url()) == (
        f"Removed {site.url()} and took 1 page out of search. Kept 1 seed under it."
    )
    again = notice_after(operator, "/admin/seeds/remove", url=site.url())
    assert again == f"{site.url()} is no longer a seed."
    assert (home.found("plum"), home.found("pear")) == ([], ["/team/"])
    shown = main_text(operator.page("/admin/seeds"))
    assert "--delay 0.0 --exclude '*.tmp' --max-pages 7 Has credentials" in shown
    assert "a=b" not in shown


def test_removing_a_seed_keeps_one_that_redirects_to_it(home, serve, web):
    site = serve({"/": page("front"), "/team/": redirect("/", 302)})
    home.up(site.url("/team/"), site.url())
    operator = web.client("operator")
    first, again = (notice_after(operator, "/admin/seeds/remove", url=site.url()) for _ in range(2))
    assert first.startswith(f"Removed {site.url()} and")
    assert again == f"{site.url()} is no longer a seed."
    assert home.sql("SELECT url FROM seed") == [(site.url("/team/"),)]


def test_a_verdict_from_an_old_tab_or_a_double_click_does_no_harm(home, publish, web):
    site, editor = publish({"/a/a/a/a/a/a/a/a/": "", "/b": page("b", "plum")}), web.client("editor")
    trappers.set_verdict(home.conn, site.name, "mark")
    stale = notice_after(editor, "/admin/traps", site=site.name, verdict="dismiss")
    assert stale.startswith(f"Nothing was changed: {site.name} is marked as a trapper")
    assert home.found("plum") == []
    for verdict, outcome in (
        ("mark", "is marked"),
        ("unmark", "is back"),
        ("dismiss", "dismissed"),
    ):
        for _ in range(2):
            assert outcome in notice_after(editor, "/admin/traps", site=site.name, verdict=verdict)


def test_crawl_again_is_offered_only_where_it_works(home, serve, web):
    site = serve({"/": link("/in") + link("/out"), "/in": "plum"})
    home.up(site.url(), exclude=("/out",))
    operator = web.client("operator")
    assert "1 page due now" in main_text(
        operator.press(f"/admin/why?url={site.url('/in')}", "Crawl again")
    )
    assert "Crawl again" not in main_text(operator.page("/admin/why", url=site.url("/out")))
    assert "cannot be crawled" in notice_after(operator, "/admin/recrawl", url=site.url("/out"))
