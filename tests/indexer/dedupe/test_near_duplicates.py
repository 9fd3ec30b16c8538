from netcopy import reports
from netcopy.indexer.dedupe import near_duplicates
from tests.support.corpus import filler, page, with_front

ARTICLE = f"<p>kiwi {filler('article', 400)}"


def copy(extra="", *, title="Kiwis", **options):
    return page(0, ARTICLE, extra, title=title, size=0, **options)


def test_duplicates_collapse_into_one_result_and_are_still_found_by_what_sets_them_apart(
    home, serve, publish
):
    first = publish(
        {
            "/long/way/down": copy(),
            "/kiwis": copy(),
            "/print": copy("<p>printed", title="Kiwis (print)"),
        }
    )
    thief = serve({"/": copy("<p>plagiarised", title="My own work", lang="de")})
    home.up(thief.url())

    assert [result.url for result in home.search("kiwi")] == [first.url("/kiwis")]
    assert home.page(thief.url()).reason == f"has the same text as {first.url('/kiwis')}"
    for query in (f"kiwi site:{thief.name}", "kiwi lang:de", "plagiarised", "kiwi plagiarised"):
        assert [result.url for result in home.search(query)] == [thief.url()], query
    listed = reports.copies(home.conn, home.settings, thief.url())
    assert [each.site for each in listed] == [first.name] * 3 + [thief.name]
    assert [each.first for each in listed] == [True, False, False, False]

    first.pages["/kiwis"] = page("rewritten")
    home.recrawl(first.url("/kiwis"))
    assert home.found(filler("article", 1)) == ["/print"]
    assert home.states()["/kiwis"] == "indexed"


def test_a_shared_template_or_a_sibling_subject_is_no_duplicate(home, publish):
    template = f"<div>{filler('template', 600)}</div>"
    pages = {f"/{n}": page(n, template, size=12) for n in range(4)}
    for name in ("i32", "i64"):
        pages[f"/{name}"] = page(9, f"<h1>{name}</h1>", f"<p>A {name}.", title=name, size=400)
    for name in ("stub", "draft"):
        pages[f"/{name}"] = page(name, f"<nav>{filler('menu', 99)}</nav><main>To do</main>", size=0)
    publish(pages)
    assert {path for path, state in home.states().items() if state != "indexed"} == {"/"}


def test_a_canonical_link_counts_only_for_an_indexed_page_with_the_same_text(home, serve):
    def canonical(path):
        return f'<link rel="canonical" href="{path}">'

    pages = {
        "/a": copy("<p>zqa", title="Fruit of the day", head=canonical("/the/real/one")),
        "/the/real/one": copy(),
        "/other": page("other", head=canonical("/the/real/one")),
        "/orphan": page("orphan", head=canonical("/missing")),
    }
    home.up(serve(with_front(pages)).url())
    assert [home.states()[path] for path in pages] == ["duplicate", "indexed", "indexed", "indexed"]


def test_one_title_everywhere_or_one_text_thrice_does_not_confuse_the_template(home, publish):
    footer = f"<div>{filler('footer', 400)}</div>"
    pages = {
        f"/p{n}": page(n, f"<h2>Item {n}</h2>", footer, title="Shop", size=9) for n in range(5)
    }
    pages |= {f"/c{n}": copy(title=filler(f"c{n}", 2)) for n in range(3)}
    publish(pages)
    assert [home.states()[path] for path in pages] == ["indexed"] * 6 + ["duplicate"] * 2
    assert home.search("kiwi")[0].snippet.startswith("⟦kiwi⟧")


def test_a_page_is_never_left_a_duplicate_of_one_that_it_is_unlike(home, serve):
    text = filler("base", 240).split()

    def edited(count):
        words = [
            f"edit{at}" if at % 20 == 0 and at < 20 * count else w for at, w in enumerate(text)
        ]
        return page(0, "<p>" + " ".join(words), size=0)

    site = serve({"/middle": edited(3), "/far-end": edited(6), "/a": edited(0)})
    for path in site.pages:
        home.up(site.url(path))
    assert home.states() == {"/a": "indexed", "/middle": "duplicate", "/far-end": "indexed"}


def test_a_large_cluster_stays_one_as_its_original_changes(home, serve, monkeypatch):
    monkeypatch.setattr(near_duplicates, "_LARGE_CLUSTER", 3)
    home.configure(indexer__batch_pages=2)
    paths = [f"/{'x' * length}" for length in range(12, 0, -1)]
    site = serve(with_front(dict.fromkeys(paths, copy())))
    home.up(site.url(), trap_limits=False)
    assert home.found("kiwi") == ["/x"]

    site.pages["/x"] = page("other")
    home.recrawl(site.url("/x"))
    assert len(home.found("kiwi")) == 1
    site.pages["/x"] = copy()
    home.recrawl(site.url("/x"))
    assert home.found("kiwi") == ["/x"]
    assert list(home.states().values()).count("duplicate") == 11
