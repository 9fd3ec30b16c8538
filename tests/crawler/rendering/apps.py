"""Single-page apps to crawl."""

import json

from tests.crawler.sites import plain

SHELL = """<!doctype html><title>App</title><noscript>Please enable JavaScript</noscript>
<div id=app></div><script src="/app.js"></script>"""

# It marks its markup at random, as frameworks do.
_ROUTER = """
fetch("/api" + location.pathname).then(r => r.ok ? r.json() : ["Oops", "Not a thing", []])
  .then(([title, text, links]) => {
    document.title = title;
    app.innerHTML = `<p id="r${Math.random()}">${text}</p>`
      + links.map(link => `<a href="${link}">more</a>`).join(" ");
  });
"""


def script(source):
    return plain(source, "text/javascript")


def view(title, text, *links):
    return plain(json.dumps([title, text, links]), "application/json")


def serve_app(serve, views):
    """Every path outside /api/ is answered with the one shell."""
    pages = {f"/api{path}": each for path, each in views.items()} | {"/app.js": script(_ROUTER)}
    return serve(pages, fallback=lambda hit: None if hit.path.startswith("/api/") else SHELL)


def scripted(source):
    return f"<!doctype html><title>Page</title><body><script>{source}</script>"
