"""Runs a crawler until its due work is done. Its only DNS is the NAME=ADDRESS arguments."""

import sys

from netcopy import db, settings
from netcopy.crawler.bot import Crawler
from netcopy.daemon import Daemon
from netcopy.fetch import Resolver

names = dict(argument.split("=") for argument in sys.argv[1:])
resolver = Resolver(lambda name: [names[name]] if name in names else [])
chosen, daemon = settings.load(), Daemon(once=True)
daemon.run(Crawler(chosen, daemon, resolver), db.connect(chosen), lambda: db.connect(chosen))
