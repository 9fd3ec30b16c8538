"""The crawler and the indexer scan a page with different libraries, and must agree."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcopy.parse.html.parser import slices
from netcopy.parse.reader import read, skim

URL = "https://example.org/"
HTML = [("Content-Type", "text/html")]
PARTS = [
    "<a href=a>plum</a>",
    "<A HREF='b?x=1&amp;y=2'>pear</A>",
    "<a href=a rel='noopener,nofollow'>fig</a>",
    "<a rel=nofollowed href=c>",
    "<a href=d rel=ugc></a>",
    "<area href=e>",
    "<iframe src=f><a href=no></a></iframe>",
    "<iframe src=g rel=nofollow></iframe>",
    "<template><a href=a></a><a href=d rel=ugc></a><meta name=robots content=none></template>",
    "<template shadowrootmode=open><a href=h></a></template>",
    "<script>'<a href=no>'</script>",
    "<!-- <a href=no> -->",
    "<textarea><a href=no></textarea>",
    '<p title="<!-- <a href=no>">',
    "<svg><title>Icon</title></svg>",
    "<title>Fruit</title>",
    "<base href=/shop/>",
    "<meta name=ROBOTS content=noarchive>",
    "<div hidden>",
    "</div>",
    "<table><tr><td>",
    "</body></html>",
]
markups = st.lists(st.sampled_from(PARTS), max_size=12).map("".join)


@given(markups)
def test_both_see_the_same_links_and_directives(markup):
    page, found = read(URL, markup.encode(), HTML), skim(URL, markup.encode(), HTML)
    assert set(found.links) == {link.url for link in page.links if link.follow}
    assert found.directives == page.directives


@given(markups, st.integers(1, 5))
def test_slices_are_the_whole_and_cut_no_tag_comment_or_raw_text(markup, tags):
    parts = list(slices(markup.encode(), tags))
    assert b"".join(parts).replace(b"<", b" ") == markup.encode().replace(b"<", b" ")
    assert not any(link.endswith("/no") for part in parts for link in skim(URL, part, HTML).links)


@pytest.mark.parametrize("shift", range(4))
def test_a_large_page_has_all_its_links_and_no_others(shift):
    unit = "<script>'<a href=no>'</script><a title='<a href=no>' href={}>x</a>"
    markup = "<br>" * shift + "".join(map(unit.format, range(6000)))
    assert skim(URL, markup.encode(), HTML).links == [f"{URL}{n}" for n in range(6000)]


@pytest.mark.parametrize(
    "start", ["<iframe src=/ />", "<script src=x />", "<!-->", "<!-- --!>", "<style/>"]
)
def test_what_looks_like_raw_text_but_ends_at_once_hides_no_link(start):
    markup = f"{start}{'<b>' * 20_000}{'</i>' * 20_000}<a href=a>plum</a>".encode()
    assert max(part.count(b"<") for part in slices(markup, 100)) <= 101
    assert skim(URL, markup, HTML).links == [f"{URL}a"]
    assert read(URL, markup, HTML).text == "plum"


def test_a_script_full_of_markup_cannot_make_a_slice_slow():
    markup = f"<script>{'<a href=no>' * 20_000}</script><a href=a>".encode()
    assert max(part.count(b"<") for part in slices(markup, 100)) <= 400
    assert skim(URL, markup, HTML).links == [f"{URL}a"]
