import pytest

from netcopy.parse.reader import read

URL = "http://a.test/notes/winter_pruning.md"
BODY = (
    "Cut **early**, see [tools](tools.md).\n\n## When to cut?\n\n| a | b |\n|---|---|\n| c | d |\n"
)


@pytest.mark.parametrize(
    "front",
    [
        "---\ntitle: 'Plums: a guide'\ndate: 2014-03-09\ntags: [x]\n---\n",
        "\ufeff---\r\nTitle: Plums: a guide\r\nDate: March 9, 2014\r\n---\r\n",
        '+++\r\ntitle = "Plums: a guide"\r\ndate = 2014-03-09T10:00:00Z\r\n+++\r\n',
    ],
)
def test_front_matter_is_read_and_not_shown(front):
    page = read(URL, (front + BODY).encode(), [("Content-Type", "text/plain")])
    assert page.title == "Plums: a guide"
    assert f"{page.published_at:%Y-%m-%d}" == "2014-03-09"
    assert [(block.text, block.bold, block.heading, block.anchor) for block in page.blocks] == [
        ("Cut early, see tools.", "early", 0, ""),
        *[
            (text, "", level, "when-to-cut")
            for text, level in (("When to cut?", 2), ("a b", 0), ("c d", 0))
        ],
    ]
    assert [link.url for link in page.links] == ["http://a.test/notes/tools.md"]


@pytest.mark.parametrize(
    ("text", "title"),
    [
        ("---\ntitle: Untitled\n---\n# Plums", "Plums"),
        ("Some words.", "winter pruning"),
        ("---\n\nSome words.\n\n---\n", "winter pruning"),
    ],
)
def test_a_title_gives_way_to_the_first_heading_and_then_the_files_name(text, title):
    page = read(URL, text.encode(), [])
    assert page.title == title
    assert page.text in ("Plums", "Some words.")
