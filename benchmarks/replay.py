"""Compares archived copies with their live pages in Chromium, before and after an export.

It crawls five real sites and a single-page app, takes screenshots, stops the sites, and takes them
again from the archive. Then it carries the archive to an empty home in a WACZ file, and does the
same there. With --tools, it also has pywb replay the WARC file and py-wacz validate the package.
Exits 1 if a copy differs in 1% of its pixels, a request leaves the archive, or the homes differ.
"""

import argparse
import contextlib
import io
import random
import shutil
import socket
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import realweb
from harness import NETCOPY, clean_environment, report, web_server
from PIL import Image
from playwright.sync_api import Browser, Route, sync_playwright

from netcopy import db, settings
from netcopy.web.archive_paths import escape_route

_SITES = ("postgres", "python", "django", "apache", "sqlite")
_APP = Path(__file__).with_name("single_page_app")
_APP_ADDRESS = "127.20.0.1"
_MAX_DIFFERENCE = 0.01
_VIEWPORT = {"width": 1280, "height": 900}
_ARGUMENTS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.*",
]
_VIEWS = {
    "pages": "SELECT to_jsonb(pages) - 'next_visit_at' - 'storage' FROM pages",
    "versions": "SELECT to_jsonb(versions) - 'storage' FROM versions",
}


class Camera:
    """Takes screenshots, and lets no request leave the page's own origin."""

    def __init__(self, browser: Browser, kept: Path | None) -> None:
        self._browser, self._kept = browser, kept
        self.strays: list[str] = []

    def shoot(self, name: str, urls: list[str], prefix: str = "") -> list[np.ndarray]:
        return [self._shoot(prefix + url, f"{n}-{name}.png") for n, url in enumerate(urls)]

    def _shoot(self, url: str, name: str) -> np.ndarray:
        def guard(route: Route) -> None:
            if route.request.url.split("/")[:3] == url.split("/")[:3]:
                return route.continue_()
            self.strays.append(route.request.url)
            return route.abort()

        with self._browser.new_context(viewport=_VIEWPORT) as context:
            context.route("**/*", guard)
            tab = context.new_page()
            tab.goto(url, wait_until="networkidle")
            tab.evaluate("document.querySelector('netcopy-bar')?.remove()")
            png = tab.screenshot(path=self._kept and self._kept / name)
        return np.asarray(Image.open(io.BytesIO(png)).convert("RGB"))


def _netcopy(home: Path, command: str, *arguments: object) -> None:
    environ = clean_environment() | {"NETCOPY_EMBEDDER__MODEL": "none"}
    line = [*NETCOPY, command, "--home", home, *map(str, arguments)]
    subprocess.run(line, env=environ, check=True, stdout=sys.stderr)


def _sample(conn: db.Connection, seeds: list[str], each: int, seed: int) -> list[str]:
    chosen, chance = [], random.Random(seed)
    query = """SELECT url FROM pages WHERE starts_with(url, %s) AND state = 'indexed'
               AND filetype = 'html' ORDER BY url"""
    for start in seeds:
        urls = [row.url for row in conn.execute(query, ("/".join(start.split("/")[:3]) + "/",))]
        chosen += chance.sample(urls, min(each, len(urls)))
    return chosen


def _compare(name: str, urls: list[str], ones: list[np.ndarray], others: list[np.ndarray]) -> int:
    """Prints the shares of pixels that differ at all, and returns how many are too large."""
    shares = [float((a != b).any(axis=2).mean()) for a, b in zip(ones, others, strict=True)]
    print(f"{name}: median {statistics.median(shares):.3%}, worst {max(shares):.3%}")
    failed = [pair for pair in zip(shares, urls, strict=True) if pair[0] >= _MAX_DIFFERENCE]
    for share, url in failed:
        print(f"  {share:.2%} {url}")
    return len(failed)


@contextlib.contextmanager
def _pywb(tools: Path, warc: Path) -> Iterator[str]:
    """Gives the prefix under which it replays a URL."""
    for arguments in (["init", "c"], ["add", "c", warc]):
        subprocess.run([tools / "wb-manager", *arguments], cwd=warc.parent, check=True)
    (warc.parent / "config.yaml").write_text("framed_replay: false\nbanner_html: ''\n")
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    line = [tools / "wayback", "--bind", "127.0.0.1", "--port", str(port)]
    with subprocess.Popen(
        line, cwd=warc.parent, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    ) as server:
        try:
            while server.poll() is None:
                with contextlib.suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                    break
                time.sleep(0.2)
            yield f"http://127.0.0.1:{port}/c/"
        finally:
            server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", default=_SITES)
    parser.add_argument("--pages", type=int, default=6, help="compared, of each site")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--tools", type=Path, help="a folder with wayback, wb-manager and wacz")
    parser.add_argument("--keep", type=Path, help="a folder for the screenshots")
    options = parser.parse_args()
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        first, second = (settings.load(scratch / name, clean_environment()) for name in "ab")
        for each in (first, second):
            stack.callback(db.stop_cluster, each)
        conn, carried = (stack.enter_context(db.connect(each)) for each in (first, second))
        browser = stack.enter_context(sync_playwright()).chromium.launch(
            executable_path=shutil.which("chromium"), args=_ARGUMENTS
        )
        camera, app = Camera(browser, options.keep), f"http://{_APP_ADDRESS}:{realweb.PORT}/"

        with realweb.served(options.sites) as web, realweb.nginx({_APP_ADDRESS: _APP}):
            _netcopy(first.home, "add", "--delay", 0, "--assets", "--render", app)
            crawl = ("--once", "--delay", 0, "--assets", "--max-pages", 100)
            _netcopy(first.home, "up", *crawl, *web.seeds.values())
            urls = _sample(conn, [*web.seeds.values(), app], options.pages, options.seed)
            live = camera.shoot("live", urls)
        print(f"{len(urls)} pages")
        camera.strays.clear()

        _netcopy(first.home, "export", scratch / "all.wacz")
        _netcopy(second.home, "import", scratch / "all.wacz")
        wrong, escaped = {}, [escape_route(url) for url in urls]
        for name, each in (("archived", first), ("imported", second)):
            with web_server(each.home) as origin:
                copies = camera.shoot(name, escaped, f"{origin}/web/")
            wrong[f"{name} copies that look different"] = _compare(name, urls, live, copies)
        wrong["requests that left the archive"] = len(camera.strays)
        for view, query in _VIEWS.items():
            ours, theirs = ({str(row[0]) for row in c.execute(query)} for c in (conn, carried))
            wrong[f"of {len(ours)} rows of {view}, changed by the import"] = len(ours ^ theirs)
            print(*sorted(ours ^ theirs)[:6], sep="\n", end="")

        if options.tools:
            valid = subprocess.run([options.tools / "wacz", "validate", "-f", scratch / "all.wacz"])
            wrong["invalid WACZ files"] = bool(valid.returncode)
            _netcopy(first.home, "export", scratch / "all.warc.gz")
            static = [url for url in urls if not url.startswith(app)]
            with _pywb(options.tools, scratch / "all.warc.gz") as prefix:
                replayed = camera.shoot("pywb", static, prefix)
            wrong["pages that look different in pywb"] = _compare(
                "pywb", static, live[: len(static)], replayed
            )
    sys.exit(not report(wrong))


main()
