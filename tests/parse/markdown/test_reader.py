import cmarkgfm
import lxml.html
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from netcopy.parse import reader as plain_reader
from netcopy.parse.markdown import reader
from netcopy.parse.markdown.sections import into_parts, join, size_of
from tests.support.documents import SAVED, pdf

URL = "http://a.test/docs/guide.html"
HTML = [("Content-Type", "text/html; charset=utf-8")]
GUIDE = """
    <title>Guide</title><header><img src=logo.png alt=Logo><a href=/>Home</a></header>
    <nav><a href=/a>Menu</a></nav>
    <div id=cookie-banner>We use cookies. <button>Accept</button></div>
    <h1 id=guide>Guide<a href=#guide>¶</a></h1><p>Intro<p hidden>Unseen</p>
    <section id=install><h2>Install</h2><p id=first>Run it.
      <div class=note><h2>Note</h2><p>Careful.</div><p>After the note.
      <h3>On Linux</h3><p>Use apt.</p></section>
    <h2>API</h2>
    <dl><dt id=open>open(<em>file</em>)<dt id=fopen>fopen()<dd>Opens.
      <dl><dt id=open.mode>mode<dd>How.</dl><p>Raises.</dd>
    <dt id=close>close()<dd>Closes.</dl><p>The end.</p><footer>Copyright</footer>"""


def read(html, **options):
    return reader.read(URL, html.encode(), HTML, **options)


def markdown(html):
    return join(read(html).blocks)


def rendered(text):
    html = cmarkgfm.github_flavored_markdown_to_html(text, cmarkgfm.Options.CMARK_OPT_UNSAFE)
    return lxml.html.fragment_fromstring(html, create_parent=True)


def test_menus_banners_and_hidden_text_are_left_out():
    assert markdown(GUIDE).startswith("# Guide\n\nIntro\n\n## Install\n\nRun it.\n\n**Note**")
    assert markdown(GUIDE).endswith("Closes.\n\nThe end.")


@pytest.mark.parametrize(
    ("anchor", "first", "last"),
    [
        ("guide", "# Guide", "The end."),
        ("install", "## Install", "Use apt."),
        ("first", "## Install", "Use apt."),
        ("on-linux", "### On Linux", "Use apt."),
        ("open", "**open(file)**", "Raises."),
        ("fopen", "**open(file)**", "Raises."),
        ("open%2Emode", "**mode**", "How."),
        ("close", "**close()**", "Closes."),
    ],
)
def test_a_section_runs_to_the_next_of_its_level(anchor, first, last):
    blocks = read(GUIDE).section(anchor)
    assert (blocks[0].markdown, blocks[-1].markdown) == (first, last)


def test_every_anchor_that_search_gives_leads_to_its_text():
    for block in plain_reader.read(URL, GUIDE.encode(), HTML).blocks:
        if block.anchor and not block.navigation:
            assert block.text in [each.text for each in read(GUIDE).section(block.anchor)]
    assert read(GUIDE).section("nowhere") == []


def test_a_sites_template_goes_only_at_the_ends():
    html = "<p>Slogan<h2>Name</h2><p>Own<p>Parameters<p>More<pre>usual()</pre><p>Imprint"
    page = read(html, is_template=lambda block: block.text not in ("Own", "More"))
    assert join(page.blocks) == "## Name\n\nOwn\n\nParameters\n\nMore\n\n```\nusual()\n```"


def test_links_and_images_are_absolute():
    html = """<base href=/v2/><p><a href="a b.html#x y">A</a> <a href=#top>T</a>
        <a href="javascript:run()">J</a> <img src=i.png alt=Plan> <img src="data:," alt=D> end"""
    assert markdown(html) == (
        "[A](http://a.test/v2/a%20b.html#x%20y) [T](http://a.test/v2/#top) J "
        "![Plan](http://a.test/v2/i.png) end"
    )


@pytest.mark.parametrize(
    "around",
    [
        "{}",
        "<ul><li>a{}<li>b</ul>",
        "<ol><li><blockquote>{}</blockquote></ol>",
        "<table><tr><td class=linenos><pre>1\n2</pre><td>{}</table>",
        "<ul><li><table><tr><th>a<th>b<tr><td>c<td>{}</table></ul>",
        "<dl><dt>a<dd>{}</dl>",
        "<a href=/x><span>{}</span></a>",
        "<div role=tabpanel hidden>{}</div>",
        "<div>" * 3000 + "{}",
    ],
    ids=range(9),
)
def test_a_listing_survives_wherever_it_is(around):
    listing = "<pre><code class=language-sh><b>if</b> a &lt; *b*:\n\n\t```<br>  x | y</code></pre>"
    [code] = rendered(markdown(around.format(listing))).xpath(".//pre")
    assert (code.text_content(), code.get("lang")) == ("if a < *b*:\n\n\t```\n  x | y\n", "sh")


def test_an_element_ends_a_line_only_in_a_listing_without_line_ends():
    for listing in ("<div>a</div><div>b</div>", "<div>a</div>\nb"):
        assert markdown(f"<pre>{listing}</pre>") == "```\na\nb\n```"


@pytest.mark.parametrize(
    "html",
    [
        "<pre>" + "<span class=token-line><span>{}</span><br></span>" * 3,  # Docusaurus
        "<pre>" + "<div class=ec-line><div class=code>{}</div></div>" * 3,  # Starlight
        "<pre>" + "<div class=token-line><span>{}</span></div>" * 3,
        "<pre><span class=line>{0}</span><span class=line></span><span class=line>{2}</span>",
        "<pre><span class=line>{0}</span>\n<span class=line></span>\n<span class=line>{2}</span>",
        "<p><code>{0}<br><br>{2}</code>",
    ],
)
def test_a_highlighters_lines_stay_as_they_show(html):
    assert markdown(html.format("a", "\n", "  b")) == "```\na\n\n  b\n```"


@pytest.mark.parametrize(
    ("html", "expected"),
    [
        ("<pre class='brush: js notranslate'>a</pre>", "```js\na\n```"),
        ("<pre class='sourceCode c'>a</pre>", "```c\na\n```"),
        ("<pre><code data-lang=go>a</code></pre>", "```go\na\n```"),
        ("<div class=lang-en><pre>a</pre></div>", "```\na\n```"),
        ("<h2 id=a>A<a href=#a>&#8203;</a></h2>", "## A"),
        ("<p>See <code><a href=/l>List</a></code>", "See [`List`](http://a.test/l)"),
        ("<p>Try it!<a href=/l>Go</a>", "Try it\\![Go](http://a.test/l)"),
        ("<p>Get it <a href=ftp://a.test/f>here</a>", "Get it [here](ftp://a.test/f)"),
        ("<p>A <img src=0.gif data-src=/i.png alt=B>", "A ![B](http://a.test/i.png)"),
        ("<p>10<sup>-3</sup> 2<sup>n+1</sup> a<sup>®</sup>", "10^-3 2^(n+1) a®"),
        ("<math><mfrac><mn>1</mn><msup><mn>2</mn><mn>3</mn></msup></mfrac></math>", "1/2^3"),
        ("<math><msqrt><mi>a</mi><mo>+</mo><mi>b</mi></msqrt></math>", "√(a+b)"),
        ("<ul><li><input type=checkbox disabled checked> a</ul>", "- [x] a"),
        ("<ol><li>a</li><ol><li>b</ol><li>c</ol>", "1. a\n   1. b\n2. c"),
        ("<table><tr><td><p>a<ul><li>b</ul><td>c</table>", "a\n\n- b\n\nc"),
        ("<table role=presentation><tr><td>a<td>b</table>", "a\n\nb"),
    ],
)
def test_markup_keeps_its_meaning(html, expected):
    assert markdown(html) == expected


def test_emphasis_inside_a_word_leaves_no_asterisks():
    assert markdown("<p><em><code>a</code></em>s and\n<b>b</b>") == "`a`s and **b**"


def test_a_table_keeps_its_cells_in_their_columns():
    html = """<table><tr><th>a<th>b<th>c<tr><td rowspan=2>x|y<td colspan=2><p>*p*<p><code>q|_</code>
        <tr><td><td>&lt;b&gt;<td>more</table>"""
    rows = rendered(markdown(html)).xpath(".//tr")
    cells = [[cell.text_content() for cell in row] for row in rows]
    assert cells == [["a", "b", "c", ""], ["x|y", "*p*q|_", "", ""], ["", "", "<b>", "more"]]


def test_a_table_of_mostly_gaps_is_not_padded():
    html = f"<table><tr><td colspan=99999>wide{'<tr><td>x' * 500}</table>"
    assert markdown(html) == "wide" + "\n\nx" * 500


@settings(max_examples=300, derandomize=True, database=None, deadline=None)
@given(
    st.lists(st.sampled_from([*"ab1 *_`[]()<>&#;!\\|~=-+.:/", "amp;", "---"]), max_size=12),
    st.sampled_from(["<p>{}", "<h2>{}</h2>", "<ul><li>{}</ul>", "<table><tr><th>{}<th></table>"]),
)
def test_text_stays_text(pieces, around):
    text = " ".join(f"{''.join(pieces)}z".split())
    html = around.format(text.replace("&", "&amp;").replace("<", "&lt;"))
    assert rendered(markdown(html)).text_content().strip() == text


def test_parts_hold_everything_and_each_is_whole_markdown():
    code = "\n".join(f"line {n}" for n in range(400))
    rows = "".join(f"<tr><td>é{n}<td>x" for n in range(200))
    html = (
        f"<h2>A</h2><pre>{code}</pre><h2>B</h2><table><tr><th>k<th>v{rows}</table><p>{'梅' * 900}"
    )
    parts = [join(part) for part in into_parts(read(html).blocks, 800)]
    assert max(map(size_of, parts)) <= 800
    trees = [rendered(part) for part in parts]
    assert "".join(pre.text_content() for t in trees for pre in t.xpath(".//pre")) == code + "\n"
    assert [td for t in trees for td in t.xpath(".//td[1]/text()")] == [f"é{n}" for n in range(200)]
    assert "".join(parts).count("梅") == 900
    assert not any(part.splitlines()[-1].startswith("#") for part in parts)


def test_a_passage_starts_at_its_snippet_and_stops_where_snippets_must():
    html = f"<h2 id=a>A</h2><p>{'far ' * 200}<p>The <b>answer</b>.<pre>x</pre><p data-nosnippet>no"
    blocks = read(html).passage("a", "The ⟦answer⟧. x", 600)
    assert join(blocks) == "The **answer**.\n\n```\nx\n```"
    assert [heading.text for heading in blocks[0].path] == ["A"]


@pytest.mark.parametrize("name", sorted(SAVED))
def test_a_documents_results_lead_to_sections_with_their_words(name):
    arguments = (f"http://a.test/{name}", SAVED[name], [])
    page = reader.read(*arguments)
    for block in plain_reader.read(*arguments).blocks:
        text = " ".join(
            b.text for b in (page.section(block.anchor) if block.anchor else page.blocks)
        )
        assert block.text.replace(" ", "") in text.replace(" ", ""), block
    if not name.endswith((".pdf", ".ppt", ".csv")):
        assert "Greengage" in rendered(join(page.blocks)).xpath(".//td//text()")


def test_a_pdf_has_a_section_for_each_page_and_text_keeps_its_layout():
    page = reader.read("http://a.test/a.pdf", pdf(["one *a*"], ["two"]), [])
    assert join(page.blocks) == "## Page 1\n\none \\*a\\*\n\n## Page 2\n\ntwo"
    text = reader.read(URL, b"a\r\n  b\x1b", [("Content-Type", "text/plain")])
    assert join(text.blocks) == "```\na\n  b\n```"
