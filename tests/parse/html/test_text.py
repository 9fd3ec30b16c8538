import pytest

from netcopy.parse.reader import read, skim

URL = "https://example.org/page"
HTML = [("Content-Type", "text/html")]


def page(markup):
    return read(URL, markup.encode(), HTML)


@pytest.mark.parametrize(
    ("markup", "text"),
    [
        ("<table><tr><td>plum</td><td>pear</td><tr><th>fig</table>", "plum pear|fig"),
        ("<table><tr><td><p>plum<p>pear<td><ul><li>fig</ul></table>", "plum pear fig"),
        ("<table><tr><td>menu<td><h1>Plum</h1><p>one<p>two</table>", "menu|Plum|one|two"),
        ("fig<br>lime</br>date</p>kiwi", "fig lime date kiwi"),
        ("<b>me</b>lon, <x-y>le</x-y><wbr>mon<!-- c -->s", "melon, lemons"),
        ('<code class="c"><span class="k">me</span>lon</code>s', "melons"),
        ('&<span class="k">lt;</span> <<span class="k">i</span>>', "&lt; <i>"),
        ('<span class="k">&</span>lt; <span hidden><span class="k">x</span>y</span>z', "&lt; z"),
        ("a<div>b<p>c</p>d</div><section>e</section>", "a|b|c|d|e"),
        ("<pre> plum\n\n\tpear&nbsp; fig </pre>", "plum pear fig"),
        ("<select><option>plum<option>pear</select>fig", "plum pear fig"),
        ("me\0l&shy;o\x01n&#8203;s &#27; pear", "melons pear"),
        ("<head><noscript>plum</noscript><x-y>pear</x-y></head>", "plumpear"),
        ("<p>plum</p></body>pear</html><p>fig", "plum|pear|fig"),
        ("<ruby>図<rt>と</rt>書<rt>しょ</rt></ruby>館", "図書館"),
        ("<body style='display:none'>plum <embed hidden>pear", "plum pear"),
        ("<p hidden=until-found>plum<p style='--display:none'>pear", "plum|pear"),
        ("<template shadowrootmode=open>plum</template>", "plum"),
    ],
)
def test_text_is_what_a_browser_shows(markup, text):
    assert page(markup).text == text.replace("|", "\n")


@pytest.mark.parametrize(
    "unseen",
    [
        "<script>if (a < b) write('<p>x')</script>",
        "<style>p { color: red }</style>",
        "<template><template>x</template><p>x</p></template>",
        "<div hidden><div hidden>x</div><h1>x</h1></div>",
        "<span style='color: red; DISPLAY : none !important'>x</span>",
        "<meta name=keywords content=x>",
        "<iframe><p>x</p></iframe>",
        "<svg><title>x</title><desc>x</desc></svg>",
        "<dialog>x</dialog>",
        "<img alt=x>",
        "<a href='#here'><span>¶</span></a>",
        "<a href='page#here'> § </a>",
    ],
)
def test_what_is_left_out(unseen):
    assert page(f"<div>plum {unseen} pear</div>").text == "plum pear"


def test_other_signs_stay():
    assert page("<a href='#plus'>+</a> <a href='/law'>§</a> C#").text == "+ § C#"


def test_xhtml_has_empty_tags_and_cdata():
    body = b"<html xml:lang='pt-BR'><script src='a'/><p><![CDATA[a <b> c]]></p></html>"
    read_page = read(URL, body, [("Content-Type", "application/xhtml+xml")])
    assert (read_page.text, read_page.language) == ("a <b> c", "pt")


@pytest.mark.parametrize("depth", [300, 5000])
def test_nothing_is_dropped_at_any_depth(depth):
    markup = "<h1>Deep</h1>" + "</i>" * 200 + "<div>plum " * depth + "<a href=/end>pear</a>"
    assert page(markup).text.split() == ["Deep", *["plum"] * depth, "pear"]
    found = skim(URL, markup.encode(), HTML)
    assert (found.heading, found.links) == ("Deep", ["https://example.org/end"])
    assert found.text.count("plum") == depth


def test_scripts_and_comments_stay_unseen_at_any_depth():
    level = "<div>plum<script>'<b>x'</script><!-- <b>x --></i>"
    assert page(level * 3000).text.split() == ["plum"] * 3000


def test_nothing_is_dropped_after_a_huge_node():
    markup = f"<p>{'x' * 10_500_000}</p><a href=/end>pear</a>"
    assert [len(block.text) for block in page(markup).blocks] == [10_500_000, 4]
    assert skim(URL, markup.encode(), HTML).links == ["https://example.org/end"]


def test_200_000_distinct_words():
    text = " ".join(f"w{number}" for number in range(200_000))
    assert page(f"<p>{text}").text == text


@pytest.mark.parametrize(
    ("markup", "title"),
    [
        ("<title> Plum\0s &amp;\n pears </title><title>No</title><h1>No</h1>", "Plums & pears"),
        ("<title>a&#xD800;</title>", "a\ufffd"),
        ("<svg><title>No</title></svg><h2>Plums<a href=#p>¶</a></h2><h1>No</h1>", "Plums"),
        ("<body><svg hidden><title>No</title></svg><title>Plums</title>", "Plums"),
        ("<title></title><h1><img></h1><h2>Plums</h2>", "Plums"),
        (f"<title>{'x' * 400}</title>", "x" * 300),
        ("<svg/><title>Plums</title>", "Plums"),
        ("<h1>C<span>#</span> guide</h1>", "C# guide"),
        ("<p>Plums", ""),
    ],
    ids=range(9),
)
def test_title(markup, title):
    assert page(markup).title == skim(URL, markup.encode(), HTML).title == title


def test_a_skim_has_rough_text_and_the_first_h1():
    found = skim(URL, b"<h2>a </h2><script>x</script><h1>b <i>c</i></h1> <h1>d</h1>", HTML)
    assert (found.heading, found.text) == ("b c", "a b c d")


@pytest.mark.parametrize(
    ("markup", "bold"),
    [
        ("a <b>ripe <strong>red</strong></b> plum, <strong>Note</strong>: x", "ripe red Note"),
        ("<b>me</b>lon and water<b>melon or fig tr</b>ee", "or fig"),
        ("<b>me</b><b>lon</b>", "melon"),
        ("これは<b>図書館</b>です", "図書館"),
        ("<b>one<div>two</div></b>three", "one|two|"),
    ],
)
def test_bold_holds_whole_words(markup, bold):
    assert "|".join(block.bold for block in page(markup).blocks) == bold


def test_headings_and_link_text_are_measured():
    blocks = page("<h3>A <a href=x>plum</a></h3>or <a href=y>pear<div>fig</div>s</a> too").blocks
    assert [(block.text, block.heading, block.linked) for block in blocks] == [
        ("A plum", 3, 4),
        ("or pear", 0, 4),
        ("fig", 0, 3),
        ("s too", 0, 1),
    ]


@pytest.mark.parametrize(
    ("markup", "words"),
    [
        ("<p>" + "&#1087;&#1072; " * 2000, {"па"}),
        ("<textarea>plum</textarea><xmp>pear</xmp>", {"plum", "pear"}),
        ("<img>" + " " * 20_000 + "<img>", set()),
    ],
    ids=range(3),
)
def test_a_skim_has_the_words_that_tell_pages_apart(markup, words):
    text = skim(URL, markup.encode(), HTML).text
    assert set(text.split(" ")) == (words or {""})
