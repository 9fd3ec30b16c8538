"""The text that a visitor gets to see, and the banners that only stand in front of it."""

import pytest

from netcopy.parse import reader


def read(html):
    return reader.read("http://site.test/", html.encode(), [("Content-Type", "text/html")])


@pytest.mark.parametrize(
    "html",
    [
        "<div role=tabpanel hidden>plum</div>",
        '<section role="tabpanel" style="display: none"><pre>plum</pre></section>',
        '<div class="tab-pane fade" style="display:none">plum</div>',
        '<div role="region" aria-labelledby="q1" hidden>plum</div>',
        '<div hidden id="S:0"><p>plum</p></div><script>$RC("B:0","S:0")</script>',
        '<table hidden><tbody id="S:1f"><tr><td>plum</table>',
        '<table hidden><tbody><tr id="S:1"><td>plum</table>',
        "<button role=tab aria-controls=p2></button><div id=p2 hidden>plum</div>",
        '<div id="p2" hidden>plum</div><a href="#p2" data-bs-toggle="tab"></a>',
        "<button aria-controls=menu></button>plum",
    ],
)
def test_what_a_click_or_a_script_will_show_is_text(html):
    assert read(f"<div hidden id=menu>secret</div>{html}").text == "plum"


@pytest.mark.parametrize(
    "banner",
    [
        '<div id="cookie-banner">This site needs cookies. <a href="/privacy">More</a></div>',
        '<div id="onetrust-consent-sdk"><h2>Privacy</h2><p>Cookies help.<button>OK</button></div>',
        '<div role="dialog"><p>Wir speichern Cookies.</p><button>Alle akzeptieren</button></div>',
        '<aside class="cc-window"><span>Cookies!</span><a role=button>Got it</a></aside>',
        '<div class="fixed p-4"><p>We use cookies to count visits.</p><button>OK</button></div>',
        '<div class="cookie-banner"><h2>Cookies</h2><a class=btn href=/y>Accept</a></div>',
        '<div id="cookies"><p>Cookies help.</p><a href=/y role=button>Accept</a></div>',
        '<div id="cookies"><p>Cookies help.</p><div role=button><p>I agree</p></div></div>',
        "<div><p>We use cookies to improve.</p><input type=button value=Accept></div>",
        '<p class="cookie-notice">We use cookies. <a href=/p>OK</a></p>',
        '<div class="cookie-bar"><h3>Note</h3><p>We use cookies.<button>Close</button></div>',
    ],
)
def test_a_consent_banner_is_no_text(banner):
    for html in (f"{banner}<h1>Plums</h1><p>Ripe", f"<h1>Plums</h1><p>Ripe</p>{banner}"):
        assert read(html).text == "Plums\nRipe"


@pytest.mark.parametrize(
    "html",
    [
        '<div class="cookie-policy"><h1>Policy</h1><p>We use cookies that you accept.</div>',
        '<section id="cookie-consent"><h2>Cookie consent</h2><p>Ask before cookies.</section>',
        '<div class="cookie-recipe"><p>Bake the cookies.</p><button>Print</button></div>',
        '<div class="site has-cookie-banner"><button>Menu</button><p>Bake cookies.</div>',
        f'<div class="cookie-banner"><button>OK</button><p>{"cookies " * 500}</div>',
        '<div class="cookie-banner"><main><p>Bake cookies.</main><button>OK</button></div>',
        '<article class="cookie-consent"><p>Accept cookies.<button>Share</button></article>',
        '<main class="cookie-notice"><p>On cookies.<button>Accept</button></main>',
        '<section id="cookies"><h2>Jar</h2><p>To allow cookies:<button>Copy</button></section>',
        '<div id="cookie-consent"><p>Users accept cookies.<button>Copy</button></div>',
        "<p>If your site uses cookies, users must accept.<button>Copy</button>",
    ],
)
def test_a_page_about_cookies_keeps_its_text(html):
    assert "cookies" in read(f"<p>Intro</p>{html}").text


def test_data_nosnippet_marks_the_blocks_that_it_touches():
    html = "<p>a<p>b <span data-nosnippet>c</span> d<p>e</p><div data-nosnippet><p>f<p>g</div>h"
    assert [block.text for block in read(html).blocks if block.nosnippet] == ["b c d", "f", "g"]


@pytest.mark.parametrize("depth", [0, 3000])
def test_a_tag_in_an_escaped_script_hides_no_link(depth):
    script = "<script><!--<script></script><textarea></script>"
    html = ("<div>" * depth + (script + "<b>x</b>" * 100) * 30 + "<a href=/b>b</a>").encode()
    headers = [("Content-Type", "text/html")]
    assert reader.skim("http://site.test/", html, headers).links == ["http://site.test/b"]
    assert [link.url for link in read(html.decode()).links] == ["http://site.test/b"]
