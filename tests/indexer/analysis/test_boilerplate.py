from netcopy.indexer.analysis import boilerplate
from tests.support.corpus import link, page, with_front

NOTICE = "<p>Plums are sold by the crate in this part of the shop."


def test_a_site_s_sample_goes_first_so_that_its_other_pages_are_indexed_once(home, serve):
    """The pages that the crawl meets first all have a notice which the site at large lacks."""
    home.configure(indexer__batch_pages=200)
    pages = {f"/{n}": page(n, NOTICE if n < 70 else "", size=10) for n in range(600)}
    site = serve(with_front({"/0": pages["/0"]}))
    home.add(site.url())
    home.crawl()
    home.index()
    pages["/more"] = "<title>More</title>" + "".join(map(link, pages))
    site.pages |= pages
    home.add(site.url("/more"))
    home.crawl()
    home.index()
    assert len(home.search("crate", limit=100)) == 70
    [(documents, written)] = home.sql("SELECT count(*), max(id) FROM document")
    assert documents == written == 602


def test_pages_that_wait_to_be_indexed_again_bring_on_no_sample(home, publish):
    """With `noindex` pages in it, it differs from the final one, and each would undo the other."""
    noindex = '<meta name="robots" content="noindex">'
    publish({f"/{n}": page(n, head=noindex * (n % 4 == 0), size=3) for n in range(240)})
    home.conn.execute("INSERT INTO ready_to_parse (page_id) SELECT page_id FROM document")
    assert boilerplate.next_sample(home.conn) is None
