import os
import re
import shlex
import signal
import subprocess
import sys
import sysconfig

import click

from netcopy import db, settings
from netcopy.cli import netcopy


def test_a_bot_reports_that_it_is_ready_alive_and_stopping(home, systemd):
    home.configure(store__min_free_bytes=2**60)
    crawler = home.start("crawler")
    systemd("READY=1")
    assert "STATUS=Paused: the disk of" in systemd("WATCHDOG=1")
    crawler.terminate()
    systemd("STOPPING=1")
    assert crawler.wait(60) == 0


def test_in_the_journal_each_line_has_its_priority(home, tmp_path):
    with (tmp_path / "journal").open("w+") as journal:
        stream = os.fstat(journal.fileno())
        home.environ["JOURNAL_STREAM"] = f"{stream.st_dev}:{stream.st_ino}"
        home.run("recrawl", "http://127.0.0.1:9/", stderr=journal)
        journal.seek(0)
        assert journal.read().startswith("<3>netcopy: ")
    assert home.run("recrawl", "http://127.0.0.1:9/", stderr=subprocess.PIPE).stderr[0] == "n"


def test_the_units_run_this_installation_and_the_target_wants_them_all(cli, tmp_path):
    cli("systemd", tmp_path / "units")
    common = (tmp_path / "units" / "netcopy-.service.d" / "10-common.conf").read_text()
    assert f'"PATH={sysconfig.get_path("scripts")}:' in common
    target = (tmp_path / "units" / "netcopy.target").read_text()
    commands = set()
    for unit in (tmp_path / "units").glob("*.service"):
        assert unit.name.replace("@", "@1") in target
        [line] = re.findall(r"^ExecStart=/usr/bin/env netcopy (.*)", unit.read_text(), re.MULTILINE)
        commands.add(shlex.split(line)[0])
    bots = {
        "crawler",
        "compressor",
        "indexer",
        "embedder",
        "archiver",
        "proctor",
        "notifier",
        "tracker",
    }
    assert commands == {*bots, "web", "database"}
    assert commands <= set(netcopy.list_commands(click.Context(netcopy)))


def test_the_cluster_lives_in_its_own_service_and_no_bot_starts_it(home, systemd):
    del home.environ["NETCOPY_DATABASE_URL"]
    home.configure(database__autostart="false")
    try:
        refused = home.run("indexer", "--once")
        assert (refused.returncode, "database.autostart is off" in refused.stderr) == (1, True)
        assert not (home.folder / "postgres").exists()

        service = home.start("database")
        systemd("READY=1")
        assert home.run("sql", "TABLE pages").returncode == 0
        pid_file = home.folder / "postgres" / "postmaster.pid"
        os.kill(int(pid_file.read_text().split()[0]), signal.SIGKILL)
        assert (service.wait(60), "PostgreSQL has died" in service.stderr.read()) == (1, True)

        service = home.start("database")
        systemd("READY=1")
        service.terminate()
        assert (service.wait(60), pid_file.exists()) == (0, False)
    finally:
        db.stop_cluster(settings.load(home.folder, {}))


def test_a_signal_that_interrupts_the_wait_for_it_is_no_deadlock():
    script = """
import signal
from netcopy.cli.supervisor import StopFlag
for _ in range(3000):
    stop = StopFlag()
    signal.signal(signal.SIGALRM, stop.set)
    signal.setitimer(signal.ITIMER_REAL, 1e-4)
    while not stop.wait(0):
        pass
"""
    assert subprocess.run([sys.executable, "-c", script], timeout=60).returncode == 0
