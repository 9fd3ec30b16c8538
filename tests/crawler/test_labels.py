from netcopy import reports
from tests.support.web import html, new_network


def test_a_site_is_fetched_and_checked_only_under_its_label(home, serve):
    network = new_network()  # one network, so that neither site may stand in the other's way
    pages = {"/": html("Front", "fruit", ["/plum"]), "/plum": html("Plum")}
    far, near = (serve(pages, address=f"{network}.{host}") for host in (1, 2))
    home.add(far.url(), label="tokyo")
    home.add(near.url())

    home.crawl()
    home.proctor()
    assert (far.hits, "/plum" in near.paths) == ([], True)
    assert reports.status(home.conn, home.settings).notes == [
        "no running crawler has the label tokyo, so its sites wait"
    ]

    near.hits.clear()
    home.configure(crawler__label="tokyo")
    home.recrawl()
    home.proctor()
    assert (near.hits, far.paths.count("/"), "/plum" in far.paths) == ([], 2, True)

    home.add(near.url(), label="tokyo")
    home.add(far.url(), label="")
    far.hits.clear()
    home.recrawl()
    assert (far.hits, "/plum" in near.paths) == ([], True)


def test_a_host_takes_the_label_of_the_seed_that_led_to_it(home, serve):
    server = serve()
    home.names |= {"ab.test": [server.address], "docs.ab.test": [server.address]}
    server.pages["/"] = html("Front", "fruit", [f"http://docs.ab.test:{server.port}/"])
    home.configure(crawler__label="tokyo")
    home.add(f"http://ab.test:{server.port}/", scope="domain", label="tokyo")
    home.crawl()
    assert home.sql("SELECT name, label FROM host ORDER BY id") == [
        ("ab.test", "tokyo"),
        ("docs.ab.test", "tokyo"),
    ]


def test_sites_without_a_label_are_named_when_every_crawler_has_one(home, serve):
    def notes_after_starting_a_crawler(label):
        home.sql(
            "WITH me AS (INSERT INTO bot (name, machine, pid, label) VALUES ('crawler', 'a', 1, %s)"
            " RETURNING id) SELECT pg_advisory_lock(bot_locks(), id) FROM me",
            label,
        )
        return reports.status(home.conn, home.settings).notes

    home.add(serve().url())
    assert notes_after_starting_a_crawler("tokyo") == [
        "every running crawler has a label, so the sites without one wait"
    ]
    assert notes_after_starting_a_crawler("") == []
