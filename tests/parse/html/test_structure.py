import pytest

from netcopy.parse.reader import read


def blocks(markup):
    return read("https://example.org/", markup.encode(), [("Content-Type", "text/html")]).blocks


@pytest.mark.parametrize(
    "markup",
    [
        "<nav><ul><li>around</ul></nav>content",
        "<header>around</header><p>content</p><aside>around</aside><footer>around</footer>",
        "<article><header>content</header><aside>content</aside><footer>content</footer></article>",
        "<section><header>content</header></section><span role=banner>around</span>",
        "<div role=main><div class=sidebar>content</div><div class=toc>around</div></div>",
        "<div class='wide NavHeader'>around</div>content<div id=footer>around</div>",
        "<table><tr><td class=sidebar>around<td>content</table>",
        "<body class='has-sidebar menu'><div class=wy-grid-for-nav>content</div>",
        "<div class=sidebar><nav>around</nav><main>content</main></div>",
        "<div class=menu>content</div>",
        "<div id=menu><h1>content</h1><p>content</div><footer>around</footer>",
        "<section id=navigation>content</section><div class=section id=menu>content</div>content",
        "<p><span class=menu>content</span><p>content",
        "<header><nav>around</nav><div>" + "<p>content" * 80,
        "<main>content</main><footer>" + "<p>around" * 80,
    ],
    ids=lambda markup: markup[:40],
)
def test_navigation(markup):
    found = [(block.text, block.navigation) for block in blocks(markup)]
    assert len(found) == markup.count("around") + markup.count("content")
    assert set(found) <= {("around", True), ("content", False)}


@pytest.mark.parametrize(
    ("markup", "anchors"),
    [
        ("top<h2 id=a>A</h2><p id=note>text<h2>B</h2>", ["", "a", "a", "a"]),
        ("<div id=page><h2 id=a>A</h2>", ["a"]),
        ("<div id=a><div><h2>A</h2></div>text</div>", ["a", "a"]),
        ("<section id=a><span id=label></span><h2>A</h2>", ["a"]),
        ("<section id=id5><span id=label></span><h2>A</h2>", ["label"]),
        ("<h2 id=a>A</h2><div id=id-1.9.3><h2>B</h2>", ["a", "id-1.9.3"]),
        ("<h2><a name=a></a>A</h2><p>text<a name=b></a><h2>B</h2>", ["a", "a", "b"]),
        ("<p><a name=a></a>text<p><a id=id7></a>more", ["a", "a"]),
        ("<section id=a>A<section id=b>B</section>A</section>", ["a", "b", "a"]),
        ("<h1 id=a>A</h1><section id=b><h4>B</h4></section>text", ["a", "b", "b"]),
        ("<h2 id=a>A</h2><dl><dt id=f>f()<dd>text</dl>after", ["a", "f", "f", "a"]),
        ("<nav><h2 id=menu>Menu</h2></nav><h2 id=x hidden>X</h2>text", ["menu", ""]),
    ],
)
def test_anchors(markup, anchors):
    assert [block.anchor for block in blocks(markup)] == anchors


def test_a_term_with_an_id_defines():
    found = blocks("<dl><dt id=f>f()<dd>text<dt>g()<dt><a name=h></a>h()</dl>")
    assert [block.text for block in found if block.defines] == ["f()", "h()"]


def test_a_term_does_not_define_by_the_id_of_its_list():
    assert not blocks("<dl id=options><dt>f()</dl>")[0].defines


def test_a_form_control_is_no_anchor():
    assert [block.anchor for block in blocks("<input id=search><h1>Top</h1>")] == [""]
