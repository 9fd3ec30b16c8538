"""Behind a real PgBouncer, which `scripts/setup --dev` installs with apt."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
from pathlib import Path

import psycopg
import pytest
from psycopg.conninfo import conninfo_to_dict

from netcopy import db, settings
from netcopy.errors import NetcopyError
from tests.cli.processes import read_until, wait_for
from tests.support.home import Home

PROGRAM = shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")

pytestmark = pytest.mark.skipif(
    not PROGRAM or sys.platform != "linux", reason="it needs Linux and PgBouncer"
)


@pytest.fixture
def pooled(database_url, tmp_path):
    """The URL of a PgBouncer with some lines in its configuration."""
    server = conninfo_to_dict(database_url)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    # It refuses to run as root, and the server's account cannot walk the path to the socket.
    socket_folder, server["host"] = Path(server["host"]), "/proc/self/cwd"
    as_user = [] if os.geteuid() else ["--user", socket_folder.owner()]

    def start(*lines):
        target = " ".join(f"{name}={server[name]}" for name in ("host", "port", "dbname", "user"))
        own = [f"listen_port={port}", "listen_addr=127.0.0.1", "unix_socket_dir=", "auth_type=any"]
        file = tmp_path / "pgbouncer.ini"
        file.write_text("\n".join(["[databases]", f"pooled={target}", "[pgbouncer]", *own, *lines]))
        process = subprocess.Popen(
            [PROGRAM, *as_user, file], cwd=socket_folder, stderr=subprocess.PIPE, text=True
        )
        stack.enter_context(process)
        stack.callback(process.kill)
        read_until(process, "process up")
        return f"postgresql://anyone@127.0.0.1:{port}/pooled"

    with contextlib.ExitStack() as stack:
        yield start


@pytest.mark.parametrize(
    "lines",
    [
        ["pool_mode=transaction"],
        ["pool_mode=statement"],
        ["pool_mode=transaction", "server_round_robin=1"],
    ],
)
def test_a_pooler_that_shares_sessions_is_refused_by_name(pooled, tmp_path, lines):
    url = pooled(*lines)
    if "pool_mode=transaction" in lines:
        with psycopg.connect(url) as one, psycopg.connect(url) as two:  # fills the pool with two
            one.execute("SELECT")
            two.execute("SELECT")
    with pytest.raises(NetcopyError, match="PgBouncer's pool_mode to session"):
        db.connect(settings.load(tmp_path, {"NETCOPY_DATABASE_URL": url}))


def test_session_mode_works(pooled, tmp_path, serve):
    with contextlib.closing(Home(tmp_path / "home", pooled("pool_mode=session"))) as home:
        home.up(serve({"/": "<title>Plum</title>"}).url())
        assert home.found("plum") == ["/"]
        wait_for(lambda: home.sql("TABLE running_bot") == [])
