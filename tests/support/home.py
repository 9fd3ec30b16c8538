"""A netcopy home with a database of its own, whose bots run in the test's process."""

import os
import subprocess
import sys
from functools import partial

from netcopy import db, settings
from netcopy.archiver.bot import Archiver
from netcopy.compressor.bot import Compressor
from netcopy.crawler.bot import Crawler
from netcopy.crawler.seeds import manage
from netcopy.daemon import Daemon
from netcopy.embedder.bot import Embedder
from netcopy.fetch import Resolver
from netcopy.indexer.bot import Indexer
from netcopy.notifier.bot import Notifier
from netcopy.proctor.bot import Proctor
from netcopy.search import search
from netcopy.tracker.bot import Tracker
from netcopy.web.archive_paths import event_link


class Home:
    def __init__(self, folder, database_url):
        self.folder = folder
        self.environ = {"NETCOPY_HOME": str(folder), "NETCOPY_DATABASE_URL": database_url}
        self.configure(tracker__port=0)  # any free one, so that tests can run side by side
        self.configure(embedder__model="none")  # those tests that need one name it
        self.names = {}  # all the DNS that the crawler has: a name's loopback addresses
        self.looked_up = []
        self.conn = db.connect(self.settings)
        self._processes = []

    @property
    def settings(self):
        return settings.load(environ=self.environ)

    def configure(self, **values):
        """configure(crawler__timeout=1)"""
        self.environ |= {f"NETCOPY_{name.upper()}": str(value) for name, value in values.items()}

    def add(self, *urls, secrets=None, **options):
        return manage.add(self.conn, self.settings, urls, {"delay": 0, **options}, secrets)

    def crawl(self):
        self._run(lambda chosen, daemon: Crawler(chosen, daemon, Resolver(self.look_up)))

    def index(self):
        self._run(Indexer)

    def embed(self):
        self._run(Embedder)

    def compress(self):
        self._run(Compressor)

    def archive(self):
        self._run(Archiver)

    def proctor(self):
        resolver = Resolver(self.look_up, lifetime=0, failure_lifetime=0)
        self._run(lambda chosen, daemon: Proctor(chosen, daemon, resolver))

    def notify(self):
        link_to = partial(event_link, "http://netcopy.test")
        self._run(partial(Notifier, link_to=link_to))

    def track(self):
        self._run(Tracker)

    def up(self, *urls, **options):
        if urls:
            self.add(*urls, **options)
        self.crawl()
        self.index()

    def recrawl(self, url=None):
        manage.recrawl(self.conn, self.settings, url)
        self.up()

    def search(self, query, **options):
        return search(self.conn, query, **options)

    def found(self, query, **options):
        """The paths of the results, in order."""
        return [_path(result.url) for result in self.search(query, **options)]

    def sql(self, statement, *arguments):
        return self.conn.execute(statement, arguments or None).fetchall()

    def page(self, url):
        rows = self.sql("SELECT * FROM pages WHERE url = %s", url)
        return rows[0] if rows else None

    def states(self):
        """Each page's state, by its path."""
        return {_path(row.url): row.state for row in self.sql("SELECT url, state FROM pages")}

    def start(self, *arguments, **options):
        """The real command, as a process. It is killed after the test if it still runs."""
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
        process = subprocess.Popen(
            [sys.executable, "-m", "netcopy", *map(str, arguments)],
            **{"env": os.environ | self.environ, "text": True, **pipes, **options},
        )
        self._processes.append(process)
        return process

    def run(self, *arguments, **options):
        process = self.start(*arguments, **options)
        output, errors = process.communicate(timeout=120)
        return subprocess.CompletedProcess(arguments, process.returncode, output, errors)

    def close(self):
        for process in self._processes:
            if process.poll() is None:
                process.kill()
                process.communicate()
        self.conn.close()

    def _run(self, make):
        chosen, daemon = self.settings, Daemon(once=True)
        daemon.run(make(chosen, daemon), db.connect(chosen), lambda: db.connect(chosen))

    def look_up(self, name):
        self.looked_up.append(name)
        if name not in self.names:
            raise OSError(f"{name} is unknown")
        return self.names[name]


def _path(url):
    return "/" + url.split("/", 3)[3]
