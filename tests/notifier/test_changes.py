import pytest

from tests.support.web import Reply, html, redirect


def shop(price="£10", advert="Buy hats", token="a1", visitors=5):
    return (
        f"<title>Plums</title><p>{advert}<div id=offer><p>Plums cost {price}"
        f"<p>Seen by {visitors} people</div><form><input type=hidden name=csrf value={token}>"
    )


def test_a_changed_price_sends_one_message_with_both_prices(home, publish, watch, hook, mailbox):
    site = publish({"/shop": shop()})
    watch(site.url("/shop"), selector="#offer", notify=[hook.url, mailbox.url])
    site.pages["/shop"] = shop("£12")
    home.recrawl()
    home.notify()
    home.notify()
    [mail], [posted] = mailbox, hook.messages
    assert mail["Subject"] == posted["title"] == "Changed: Plums"
    for text in (mail.get_body(("plain", "html")).get_content(), posted["message"]):
        assert text.index("£10") < text.index("£12")
        assert "http://netcopy.test/diff?url=" in text


@pytest.mark.parametrize(
    ("wish", "later"),
    [
        ({"selector": "#offer"}, shop(advert="Buy gloves")),
        ({}, shop(token="b2")),
        ({"ignore": [r"Seen by \d+"]}, shop(visitors=6)),
        ({"selector": "#offer"}, Reply("Sorry", 503)),
    ],
    ids=["advert", "token", "counter", "outage"],
)
def test_what_is_no_change_sends_nothing(publish, watch, hook, revisit, wish, later):
    site = publish({"/shop": shop()})
    watch(site.url("/shop"), **wish)
    site.pages["/shop"] = later
    site.hits.clear()
    revisit()
    assert "/shop" in site.paths
    assert hook.messages == []


def test_a_selector_that_stops_matching_is_reported_once(publish, watch, hook, revisit):
    site = publish({"/shop": shop()})
    watch(site.url("/shop"), selector="#offer")
    for text in ("A new design for our shop", "Another design for the shop"):
        site.pages["/shop"] = html("Plums", text)
        revisit()
    assert hook.titles == ["The selector does not match: Plums"]
    site.pages["/shop"] = shop("£14")
    revisit()
    assert "£14" in hook.messages[1]["message"]


def test_500_changed_pages_send_one_digest(publish, watch, hook, revisit):
    def pages(colour):
        names = [f"{a}{b}{c}" for a in "bcdfg" for b in "aeiouywxzq" for c in "hjklmnprst"]
        return {f"/{name}": html(f"Plum {name}", f"The {name} is {colour}") for name in names}

    site = publish(pages("green"))
    watch(site.url())
    site.pages |= pages("purple")
    revisit()
    assert hook.titles == ["500 changes"]
    assert "The bah is purple" in hook.text
    assert "more: http://netcopy.test/changes" in hook.text


def test_a_folders_first_crawl_is_no_news_but_later_pages_are(home, serve, watch, hook, revisit):
    home.configure(crawler__delay=0)
    site = serve({"/docs/": html("Docs", "", ["a", "b"]), "/other": html("Other")})
    site.pages |= {"/docs/a": html("Apple", "crisp"), "/docs/b": html("Beet", "red")}
    watch(site.url("/docs/"))
    home.up()
    home.notify()
    assert hook.messages == []
    site.pages |= {
        "/docs/": html("Docs", "", ["a", "b", "c"]),
        "/docs/a": Reply(status=410),
        "/docs/b": redirect("/docs/"),
        "/docs/c": html("Cherry", "sour"),
    }
    revisit()
    for heading in ("Deleted: Apple", "Redirects: Beet", "New page: Cherry"):
        assert heading in hook.text


def test_a_query_fires_for_new_or_changed_pages_that_match(publish, watch, hook, revisit):
    site = publish({"/a": html("A", "security advisory"), "/b": html("B", "x"), "/c": html("C")})
    watch(query="security advisory")
    site.pages |= {"/b": html("B", "A security advisory is out"), "/c": html("C", "security")}
    revisit()
    assert hook.titles == ["Changed: B"]


def test_a_page_that_forbids_copies_gives_no_lines(publish, watch, hook, revisit):
    site = publish({"/shop": shop()})
    watch(site.url("/shop"))
    site.pages["/shop"] = "<meta name=robots content=noarchive>" + shop("£12")
    revisit()
    assert (hook.titles, "£" in hook.text) == (["Changed: Plums"], False)


def test_a_pages_text_mentions_nobody(publish, watch, hook, revisit):
    site = publish({"/shop": shop()})
    watch(site.url("/shop"))
    site.pages["/shop"] = shop("@everyone &lt;!channel>")
    revisit()
    assert "everyone" in hook.text
    assert "@everyone" not in hook.text
    assert "<!channel" not in hook.text


def test_every_sets_the_next_visit(home, publish, watch, cli):
    def hours(path):
        statement = "SELECT extract(epoch FROM next_visit_at - now()) FROM pages WHERE url = %s"
        return round(home.sql(statement, site.url(path))[0][0] / 3600, 1)

    site = publish({"/a": html("A", "apple"), "/b": html("B", "beet")})
    watch(site.url("/a"), every=1800)
    cli("add", site.url(), "--every", "2h")
    assert (hours("/a"), hours("/b")) == (0.5, 2)
    home.recrawl()
    assert (hours("/a"), hours("/b")) == (0.5, 2)


@pytest.mark.parametrize("options", [[], ["--purge"]])
def test_remove_names_the_watches_that_it_leaves_with_no_page(publish, watch, cli, options):
    site = publish({"/plum": html("Plum"), "/pear": html("Pear")})
    page, whole = watch(site.url("/plum")), watch(site.url())
    for path, left in (("/plum", page), ("/", whole)):
        said = cli("remove", site.url(path), *options).stdout
        assert said.count("has no page left") == (1 if left is page else 2)
        assert f"Watch {left.id} has no page left" in said
