import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from netcopy.store.versions import Version
from netcopy.web.archive.rewriting import Prefixes, rewrite_css, rewrite_html

PREFIXES = Prefixes("/L/", "/F/", "/A/")


def rewritten(source, kind="text/html", rewrite=rewrite_html, encoding="utf-8"):
    version = Version("http://s.test/d/p", source.encode(encoding), [("Content-Type", kind)])
    return rewrite(version, PREFIXES).replace("http://s.test", "")


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("<A HREF=q#x target=_blank ping=p>", '<a href="/L//d/q#x" target="_top">'),
        ("<a href='#x'><a href=' java\nscript:x'>", '<a href="#x"><a>'),
        ('<a href="?a&amp;b&copy=1">', '<a href="/L//d/p?a&amp;b&amp;copy=1" target="_top">'),
        ("<!-- <base href=/no/> --><img src=i><base href=/b/>", '<img src="/A//b/i">'),
        ('<img srcset="a,1 1x, b 2x">', '<img srcset="/A//d/a,1 1x, /A//d/b 2x">'),
        ('<img src="data:,x" alt="<\'>" onerror=x>', '<img src="data:,x" alt="&lt;\'>">'),
        ("<iframe src=f srcdoc=x><img></iframe>", '<iframe src="/F//d/f"></iframe>'),
        ("<link rel=preconnect href=//live.test><meta http-equiv=refresh>", ""),
        ("<link rel='stylesheet preconnect' href=s>", '<link rel="stylesheet" href="/A//d/s">'),
        ("<link rel=stylesheet href=s integrity=x>", '<link rel="stylesheet" href="/A//d/s">'),
        ("<script>'<p>'</script ><object classid=x>fallback</object>", "fallback"),
        ("<object data=x>no</object>", '<iframe src="/F//d/x" frameborder="0"></iframe>'),
        ("<embed src=x.svg width=3>", '<img src="/A//d/x.svg" width="3">'),
        ("<img data-src=i><noscript><img src=i></noscript>", '<img data-src="i" src="/A//d/i">'),
        ("<p style='b:url(i)'>", '<p style="b:url(&quot;/A//d/i&quot;)">'),
        ("<style>a>b{content:'<'}</style>", "<style>a>b{content:'\\3c '}</style>"),
        ("<!DOCTYPE html><xmp><b>&</xmp>1 < 2", "<!DOCTYPE html><pre>&lt;b&gt;&amp;</pre>1 &lt; 2"),
        ("<textarea>cut <off", "<textarea>cut &lt;off</textarea>"),
        ("<b><p>a</b>b</p></p><body class=c>", '<b><p>a</b>b</p></p><body class="c">'),
        ("<!-- c --><!doctype html public x><p>", "<!doctype html public x><p>"),
        (
            "<p title='<b></b>'><title><i></i>",
            '<p title="&lt;b>&lt;/b>"><title>&lt;i&gt;&lt;/i&gt;</title>',
        ),
        ("<style>a{", "<style>a{</style>"),
        ("<svg><use href='#a'/><title/></svg>", '<svg><use href="#a"/><title></title></svg>'),
    ],
)
def test_html(source, expected):
    assert rewritten(source) == expected


def test_nothing_is_dropped_at_any_depth():
    assert rewritten("<div>plum" * 5000) == "<div>plum" * 5000


def test_xhtml_and_old_charsets_come_out_as_html_in_unicode():
    assert rewritten("<div/><br/><script/>é", "application/xhtml+xml") == "<div></div><br/>é"
    assert rewritten("<p>é", "text/html; charset=latin1", encoding="latin-1") == "<p>é"


@pytest.mark.parametrize(
    ("source", "expected"),
    [
        ("@import 's' print; /* url(no) */", '@import "/A//d/s" print; /* url(no) */'),
        ("a{b:URL( i\\).png#f )}", 'a{b:URL( "/A//d/i).png#f" )}'),
        ("a{b:image-set('i' 1x, 'j' 2x)}", 'a{b:image-set("/A//d/i" 1x, "/A//d/j" 2x)}'),
        ("a{b:url('data:,\"');c:url(ftp:x)}", 'a{b:url("data:,\\22 ");c:url("about:invalid")}'),
    ],
)
def test_css(source, expected):
    assert rewritten(source, "text/css", rewrite_css) == expected


PIECES = """< > </ / = " ' <!-- --> <![CDATA[ ]]> <svg> <math> <style> </style> <title> </title>
    <textarea> <noscript> </noscript> <script> </script> <img <a <link <iframe <p src= href= style=
    onerror=x rel=preconnect http://live.test/ url( ) &lt; &#60; <!doctype""".split()  # noqa: SIM905


@given(st.lists(st.sampled_from([*PIECES, " "]), max_size=30).map("".join))
def test_whatever_the_markup_every_tag_that_comes_out_is_harmless(source):
    for rest in rewritten(source).split("<")[1:]:
        if not rest.startswith("!doctype"):
            tag = re.match(r'/?([\w:.-]+)((?: [\w:.-]+="[^"]*")*)/?>', rest)
            assert tag[1] not in ("script", "link")
            for name, value in re.findall(r' ([\w:.-]+)="([^"]*)"', tag[2]):
                assert not name.startswith("on")
                assert name not in ("src", "href") or re.match("/[LFA]/|#|about:", value)
