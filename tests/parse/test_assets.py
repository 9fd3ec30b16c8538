from netcopy.parse.assets import assets_of


def found(text, media_type):
    urls = assets_of("http://a.test/d/x", text.encode(), [("Content-Type", media_type)])
    return [url.removeprefix("http://a.test") for url in urls]


def test_a_page():
    page = """
        <link rel="Shortcut Icon" href=i.ico><link rel=stylesheet href=/s.css><link rel=next href=n>
        <style>p { background: url(p.png) }</style><base href=/b/><script src=j.js></script>
        <picture><source srcset="w_1,h_2.png 1x,two.png, three.png 3x">
        <img src=" i.png#x"></picture>
        <img src=""><img src="data:image/png,x"><img src="http://["><!-- <img src=no.png> -->
        <p style='background: url("q.png")'><video><source src=film.mp4></video>
    """
    expected = "/b/i.ico /s.css /b/p.png /b/w_1,h_2.png /b/two.png /b/three.png /b/i.png /b/q.png"
    assert found(page, "text/html") == expected.split()
    assert found("", "text/html") == []


def test_a_style_sheet():
    css = r"""
        @import "a.css"; @import URL( 'b.css' ) print; /* url(no.png) */ @namespace url(no);
        @font-face { src: url(../f.woff2?v=1#iefix) format("woff2"), local("no") }
        p { content: "url(no.png)"; fill: url(#no); background: url(c\(\31 \).png) }
        q { background: image-set("d.png" 1x, "e.avif" type("image/avif"), url(g.png) 2x) }
    """
    expected = "/d/a.css /d/b.css /f.woff2?v=1 /d/c(1).png /d/d.png /d/e.avif /d/g.png"
    assert found(css, "text/css") == expected.split()
