"""The inputs that each parser's fuzzing starts from. parsers.py says how each is split."""

import gzip

_HTML = """<!doctype html><html lang=de><head><meta charset=utf-8><base href="/d/">
<title>Plum – Fruit</title><meta name=robots content="noarchive, unavailable_after: 2030-01-02">
<meta http-equiv=refresh content="9; url=next"><link rel=canonical href="//a.test/c">
<link rel=stylesheet href=a.css><style>@import "b.css"; p { background: url(c.png) }</style>
<script type="application/ld+json">{"datePublished": "2020-01-02"}</script></head>
<body><nav><a href="#top">Top</a><a href=/logout>Sign out</a></nav><div id=cookie-banner>OK</div>
<main><h1 id=top>Pflaume 梅</h1><dl><dt id=os.path>os.path.join<dd>Made at 12:01:07</dl>
<table><tr><td>a<td data-nosnippet>b</table><pre><code>git rebase -i v7.3.9</code></pre>
<img src=a srcset="a.png 1x, b.png 2x" alt=Plum><iframe src=f></iframe><!-- c -->
<div role=tabpanel hidden>Tab &amp; <b>b</b></div><svg><title>t</title></svg><textarea></textarea>
<form><input type=password name=p></form><a rel=nofollow href="?a=1&utm_source=x">Link</a></main>
""".encode()
_SITEMAP = b"""<?xml version="1.0"?><urlset xmlns="http://www.sitemaps.org/schemas/sitemap/0.9">
<url><loc>http://a.test/a</loc><lastmod>2020-01-02T03:04+01:00</lastmod>
<changefreq>daily</changefreq><priority>0.5</priority></url></urlset>"""
_FEEDS = [
    b'<feed xmlns="http://www.w3.org/2005/Atom" xml:base="/b/"><entry><link href="a"/>'
    b"<updated>2020-01-02</updated></entry></feed>",
    b'<rss xmlns:ror="http://rorweb.com/0.1/"><channel><item><link>http://a.test/</link><pubDate>'
    b"Thu, 02 Jan 2020 03:04:05 GMT</pubDate><ror:updatePeriod>day</ror:updatePeriod></item>",
    b"<sitemapindex><sitemap><loc>http://a.test/s.xml</loc></sitemap></sitemapindex>",
]
_RESPONSE = (
    b"HTTP/1.1 200 OK\r\nContent-Type: text/html; charset=latin1\r\nTransfer-Encoding: chunked\r\n"
    b"Set-Cookie: a=b; Path=/; Max-Age=9; Secure; Domain=a.test; Expires=Thu, 02 Jan 2031 03:04:05"
    b" GMT\r\nRetry-After: 5\r\nX-Robots-Tag: netcopy: noindex\r\nLocation: /b\r\n\r\n"
    b"4\r\nplum\r\n0\r\n\r\n"
)
_GZIPPED = b"HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\n\r\n" + gzip.compress(b"plum", mtime=0)
_WARC = b"".join(
    b"WARC/1.1\r\nWARC-Type: %s\r\nWARC-Target-URI: <http://a.test/>\r\nWARC-Record-ID: <urn:a>\r\n"
    b"WARC-Date: 2020-01-02T03:04:05.6Z\r\nWARC-Payload-Digest: sha1:AAAAAAAA\r\n"
    b"Content-Length: %d\r\n\r\n%s\r\n\r\n" % (kind, len(block), block)
    for kind, block in (
        (b"response", _RESPONSE),
        (b"request", b"GET / HTTP/1.1\r\n\r\n"),
        (b"revisit", b""),
        (b"response", _GZIPPED),
    )
)
_MARKDOWN = (
    b"# Plum\n\n## Slide 1\n\n> **Notes:** [a](b) <b>c</b>\n\n## Slide 2\n\n"
    b"| a | b\\|c |\n| --- | --- |\n"
    b"| 1 | 2 |\n\n- `x`\n"
)

SAMPLES = {
    "documents": [
        b"pptx\n---\ntitle: 'A: b'\ndate: 2020-01-02\ntags: [a, {b: c}]\n---\n" + _MARKDOWN,
        b'xlsx\n+++\ntitle = "A"\nlang = "de"\ndate = 2020-01-02\n+++\n' + _MARKDOWN * 3,
        b"ppt\n" + _MARKDOWN,
        b"rtf\n{\\title Plum}\\creatim\\yr2020\\mo1\\dy2 " + _MARKDOWN,
    ],
    "page": [b"text/html\n" + _HTML, "text/plain; charset=utf-8\nTitle\n\nCafé.".encode()],
    "archive": [_HTML, b'@import "a"; a { b: url( "c\\41" ), image-set("d" 1x) } /* e */'],
    "robots": [b"/a?b\nUser-agent: *\nCrawl-delay: 1.5\nDisallow: /a*b$\nAllow: /%7e\nSitemap: /s"],
    "listings": [
        *(_SITEMAP, gzip.compress(_SITEMAP, mtime=0), *_FEEDS),
        b'Sites\nname;URL\n"a; b";http://a.test/x,y\n# c\nd;=HYPERLINK("b.test")\n- [e](c.test/)',
    ],
    "values": [
        "https://me@Bücher.test:8080/a/../%7e/a/a/a;jsessionid=1?utm_source=x&page=2#!/c".encode(),
        *(b"http://[::1]/", b"Thu, 02 Jan 2020 03:04:05 +0100", b"2020-01-02T03:04:05.6Z", b"2020"),
        *(b"203.0.113.9:80, [2001:db8::1]:443", b"getElementById C++ e-mail 12:01:07"),
    ],
    "http": [_RESPONSE, _GZIPPED, b"HTTP/1.1 103 Hints\r\nA: b\r\n c\r\n\r\n" + _RESPONSE],
    "warc": [_WARC, gzip.compress(_WARC, mtime=0) * 2],
    "logs": [
        b"Jan  2 03:04:05 web nginx[1]: a.test:443 203.0.113.9 - me [02/Jan/2020:03:04:05 +0100]"
        b' "GET /a?b HTTP/1.1" 200 5 "http://b.test/" "Agent \\"1\\"" "10.0.0.1"',
        b'{"ts": 1577934245.5, "status": 200, "request": {"remote_ip": "203.0.113.9", "method":'
        b' "GET", "host": "a.test", "uri": "/", "headers": {"User-Agent": ["A"]}}}',
        b'{"time_iso8601": "2020-01-02T03:04:05+01:00", "remote_addr": "::1", "status": "200",'
        b' "request": "GET / HTTP/1.1", "http_user_agent": "A"}',
    ],
}
