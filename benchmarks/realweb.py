"""Real documentation sites, unpacked from Debian 12's packages and served by nginx.

Run by itself, it serves the sites named (or all) on loopback until Ctrl-C. Their pages link to the
public web, so crawl them only with the default scope.
"""

import argparse
import contextlib
import os
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

PORT = 8481
CACHE = Path(os.environ.get("REALWEB_HOME", "~/.cache/netcopy-benchmarks")).expanduser()


class Site(NamedTuple):
    package: str
    folder: str  # under usr/share/doc
    first_page: str = "index.html"


SITES = {
    "postgres": Site("postgresql-doc-15", "postgresql-doc-15/html"),
    "python": Site("python3.11-doc", "python3.11/html"),
    "django": Site("python-django-doc", "python-django-doc/html"),
    "sqlite": Site("sqlite3-doc", "sqlite3"),
    "git": Site("git-doc", "git-doc"),
    "apache": Site("apache2-doc", "apache2-doc/manual", "en/index.html"),
    "handbook": Site("debian-handbook", "debian-handbook/html", ""),
    "linux": Site("linux-doc-6.1", "linux-doc-6.1/html"),
    "java": Site("openjdk-17-doc", "openjdk-17-jre-headless/api"),
    "rust": Site("rust-doc", "rust-doc/html"),
}
FOUR = ("postgres", "python", "django", "sqlite")


def folder_of(name: str) -> Path:
    """The site's files, which are downloaded the first time. Nothing is installed."""
    site = SITES[name]
    unpacked = CACHE / site.package
    if not unpacked.exists():
        CACHE.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
            download = ["apt-get", "download", site.package]
            subprocess.run(download, cwd=scratch, stdout=sys.stderr, check=True)  # not in a table
            [archive] = Path(scratch).glob("*.deb")
            subprocess.run(["dpkg-deb", "--extract", archive, f"{scratch}/files"], check=True)
            Path(scratch, "files").rename(unpacked)
    return unpacked / "usr/share/doc" / site.folder


def address_of(name: str, form: str = "127.{}.0.1") -> str:
    """Each site has a network of its own."""
    return form.format(list(SITES).index(name) + 1)


class Served(NamedTuple):
    seeds: dict[str, str]
    log: Path  # a line for each request: the client, the server, the status and the path


@contextlib.contextmanager
def served(names: Sequence[str], addresses: str = "127.{}.0.1") -> Iterator[Served]:
    hosts = {name: address_of(name, addresses) for name in names}
    seeds = {name: f"http://{hosts[name]}:{PORT}/{SITES[name].first_page}" for name in names}
    with nginx({hosts[name]: folder_of(name) for name in names}) as log:
        yield Served(seeds, log)


@contextlib.contextmanager
def nginx(roots: dict[str, Path]) -> Iterator[Path]:
    """Serves a folder at each address, and gives the path of the log."""
    if not (program := shutil.which("nginx", path=f"{os.environ['PATH']}:/usr/sbin")):
        raise SystemExit("nginx is missing; Debian's package is nginx-light")
    servers = [f'server {{ listen {at}:{PORT}; root "{root}"; }}' for at, root in roots.items()]
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        (folder / "nginx.conf").write_text(f"""
            daemon off; master_process off; pid pid;
            events {{ worker_connections 2000; }}
            http {{
                include /etc/nginx/mime.types;
                log_format short '$remote_addr $server_addr $status $request_uri';
                access_log access.log short;
                autoindex on; log_not_found off; sendfile on; keepalive_requests 1000000;
                {" ".join(servers)}
            }}
        """)
        with subprocess.Popen(
            [program, "-p", folder, "-c", "nginx.conf", "-e", "stderr"]
        ) as server:
            try:
                while not (folder / "pid").exists():
                    if server.poll() is not None:
                        raise SystemExit("nginx did not start")
                    time.sleep(0.02)
                yield folder / "access.log"
            finally:
                server.terminate()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sites", nargs="*", metavar="SITE", help=", ".join(SITES))
    names = parser.parse_args().sites or list(SITES)
    if unknown := set(names) - set(SITES):
        parser.error(f"no such site: {', '.join(unknown)}")
    signal.signal(signal.SIGTERM, signal.default_int_handler)  # or nginx would be left running
    with served(names) as web, contextlib.suppress(KeyboardInterrupt):
        print(*web.seeds.values(), sep="\n", flush=True)
        signal.pause()


if __name__ == "__main__":
    main()
