import os
import pwd
import signal
import stat
import subprocess
import sys
import tempfile
import time
import traceback
from pathlib import Path

import psycopg
import pytest

from netcopy import db, settings
from netcopy.db import cluster_socket, initdb, runner
from netcopy.db.cluster import Cluster
from netcopy.errors import NetcopyError

as_root = pytest.mark.skipif(os.geteuid() != 0, reason="needs root")
on_linux = pytest.mark.skipif(sys.platform != "linux", reason="reads /proc")

START = """
import sys
from netcopy import settings
from netcopy.db.cluster import Cluster
cluster = Cluster(settings.load())
cluster.start()
print((cluster.data / "postmaster.pid").read_bytes().split()[0].decode(), flush=True)
sys.stdin.read()
"""


def starter(home, variables=(), **options):
    """A process that starts the cluster, prints the server's pid and waits for its input to end."""
    environment = os.environ | {"NETCOPY_HOME": str(home.home)} | dict(variables)
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    return subprocess.Popen([sys.executable, "-c", START], env=environment, **pipes, **options)


def value(home, query):
    with db.connect(home) as conn:
        return conn.execute(query).fetchone()[0]


def psql(home, statement):
    command = [db.psql(home), db.dsn(home), "-XAtc", statement]
    return subprocess.check_output(command, text=True).strip()


def server_pid(home):
    return int((home.home / "postgres/postmaster.pid").read_bytes().split()[0])


def mode(path):
    return stat.S_IMODE(path.stat().st_mode)


def test_an_empty_home_inside_a_closed_folder_gets_a_private_cluster(home_at, tmp_path):
    closed = tmp_path / "closed"
    closed.mkdir(mode=0o700)
    before = {folder: mode(folder) for folder in (closed, *closed.parents)}
    home = home_at(closed / "home")

    with db.connect(home) as conn:
        shown = dict(conn.execute("SELECT name, setting FROM pg_settings").fetchall())
        locale = conn.execute("SELECT datcollate FROM pg_database WHERE datname = 'netcopy'")
        assert locale.fetchall() == [("C",)]

    expected = {"listen_addresses": "", "server_encoding": "UTF8", "fsync": "on", "jit": "off"}
    assert {name: shown[name] for name in expected} == expected
    data = home.home / "postgres"
    assert [mode(path) for path in (home.home, data, data / cluster_socket.SOCKET)] == [0o700] * 3
    assert {folder: mode(folder) for folder in before} == before
    assert sorted(path.name for path in home.home.iterdir()) == ["postgres", "postgres.lock"]


def test_processes_that_start_at_once_share_one_server(home_at, tmp_path):
    home = home_at(tmp_path / "home")
    processes = [starter(home) for _ in range(4)]
    outputs = [process.communicate() for process in processes]
    assert outputs == [(b"%d\n" % server_pid(home), b"")] * 4


def test_stopping_keeps_the_data_and_a_reconnecting_bot_starts_nothing(home):
    with db.connect(home) as conn:
        conn.execute("INSERT INTO notes VALUES ('kept')")
        assert db.stop_cluster(home) is True
    assert db.stop_cluster(home) is False
    with pytest.raises(psycopg.OperationalError):
        db.connect(home, start=False)
    assert not (home.home / "postgres/postmaster.pid").exists()
    assert value(home, "SELECT text FROM notes") == "kept"


def test_neither_stopping_nor_reconnecting_makes_a_home(home_at, tmp_path):
    home = home_at(tmp_path / "home")
    assert db.stop_cluster(home) is False
    with pytest.raises(psycopg.OperationalError):
        db.connect(home, start=False)
    assert not home.home.exists()


def test_a_killed_server_recovers(home):
    with db.connect(home) as conn:
        conn.execute("INSERT INTO notes VALUES ('committed')")
        killed = server_pid(home)
        os.kill(killed, signal.SIGKILL)
        with pytest.raises(psycopg.OperationalError):
            conn.execute("SELECT pg_sleep(60)")
    assert value(home, "SELECT text FROM notes") == "committed"
    assert server_pid(home) != killed


def test_an_empty_pid_file_is_no_obstacle(home):
    for name in ("postmaster.pid", f"{cluster_socket.SOCKET}.lock"):
        (home.home / "postgres" / name).touch()
    assert value(home, "SELECT 1") == 1


def test_a_pid_file_that_names_another_server_neither_blocks_nor_harms(home, postgres):
    """As after a reboot, or in a copy of a running home."""
    names = ("postmaster.pid", f"{cluster_socket.SOCKET}.lock")
    theirs = [postgres.cluster.data / name for name in names]
    subprocess.run(["cp", "-p", *theirs, home.home / "postgres"], check=True)
    other = server_pid(postgres.settings)

    assert db.stop_cluster(home) is False
    assert value(home, "SELECT 1") == 1
    assert server_pid(home) != other
    postgres.execute("SELECT 1")


def test_any_home_path_works_even_in_the_c_locale(home_at, tmp_path):
    home = home_at(tmp_path / ('it\'s, "é" $x \\ 100%' + "long" * 40))
    ascii_only = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    assert starter(home, ascii_only).communicate()[1] == b""
    assert psql(home, "SHOW server_encoding") == "UTF8"

    link = cluster_socket.socket_folder(home.home / "postgres")
    link.unlink()  # as a cleaner of /tmp does
    db.connect(home, start=False).close()
    assert mode(link.parent) == 0o700
    assert db.stop_cluster(home)
    assert not link.is_symlink()


@pytest.mark.parametrize("name", ["a b'c&d=e%20", "a,b"])
def test_a_running_home_can_be_moved_to_a_path_that_needs_quoting(home, home_at, name):
    assert psql(home, "INSERT INTO notes VALUES ('moved')") == "INSERT 0 1"
    with tempfile.TemporaryDirectory(dir="/tmp") as short:
        if Path(short).stat().st_dev != home.home.stat().st_dev:
            pytest.skip("/tmp is on another file system")
        moved = home_at(home.home.rename(Path(short, name)))
        assert psql(moved, "SELECT text FROM notes") == "moved"
        assert db.stop_cluster(moved)


def test_variables_meant_for_other_servers_are_ignored(home, monkeypatch):
    stray = {
        "PGHOST": "/nowhere",
        "PGHOSTADDR": "127.0.0.1",
        "PGPORT": "1",
        "PGUSER": "someone",
        "PGDATABASE": "other",
        "PGDATA": "/nowhere",
        "PGOPTIONS": "-c default_transaction_read_only=on",
        "PGSSLMODE": "require",
        "PGGSSENCMODE": "require",
        "PGCHANNELBINDING": "require",
        "PGTARGETSESSIONATTRS": "standby",
        "PGCLIENTENCODING": "LATIN1",
        "PGTZ": "Asia/Tokyo",
        "PGDATESTYLE": "German",
    }
    for variable, text in stray.items():
        monkeypatch.setenv(variable, text)
    assert value(home, "SELECT '→ ' || to_timestamp(0)") == "→ 1970-01-01 00:00:00+00"
    assert psql(home, "SELECT current_user, current_database()") == "netcopy|netcopy"


def test_the_server_outlives_ctrl_c_and_holds_nothing_of_its_starter(home):
    reader, writer = os.pipe()
    process = starter(home, pass_fds=[writer], start_new_session=True)
    os.close(writer)
    pid = int(process.stdout.readline())
    assert os.getsid(pid) != process.pid

    os.killpg(process.pid, signal.SIGINT)
    process.communicate()  # these two would wait for ever on a pipe that the server held
    with os.fdopen(reader) as pipe:
        assert pipe.read() == ""
    db.connect(home).close()
    assert server_pid(home) == pid


def test_a_start_that_was_killed_during_initdb_is_done_again(home_at, tmp_path):
    home = home_at(tmp_path / "home")
    process = starter(home)
    while not (home.home / "postgres.unfinished/PG_VERSION").exists() and process.poll() is None:
        time.sleep(0.005)
    process.kill()
    process.communicate()
    assert value(home, "SELECT count(*) FROM notes") == 0
    assert not (home.home / "postgres.unfinished").exists()


def test_a_folder_of_other_files_is_left_alone(home_at, tmp_path):
    home = home_at(tmp_path / "home")
    (home.home / "postgres").mkdir(parents=True)
    (home.home / "postgres/notes.txt").write_text("mine")
    with pytest.raises(NetcopyError, match="holds files but no PostgreSQL cluster"):
        db.connect(home)
    assert (home.home / "postgres/notes.txt").read_text() == "mine"


def test_a_cluster_of_a_version_that_is_not_installed_names_it(home):
    (home.home / "postgres/PG_VERSION").write_text("99\n")
    with pytest.raises(NetcopyError, match=r"made by PostgreSQL 99.*postgresql-99"):
        db.connect(home)


@pytest.mark.parametrize(
    ("file", "line", "reason"),
    [
        ("postgresql.conf", "shared_buffers = plenty", 'invalid value for parameter "shared_b'),
        ("pg_hba.conf", "local all all guess", 'invalid authentication method "guess"'),
    ],
)
def test_a_server_that_cannot_start_gives_its_reason(home, file, line, reason):
    with (home.home / "postgres" / file).open("a") as opened:
        print(line, file=opened)
    with pytest.raises(NetcopyError, match=reason):
        db.connect(home)


def test_a_reason_that_is_logged_after_the_server_has_gone_is_given(home, monkeypatch):
    def fail(self, program, **_):
        late = "(sleep 0.5; echo 'FATAL:  a late reason' > log/late.log) & exit 1"
        return subprocess.Popen(["sh", "-c", late], cwd=self.data)

    db.connect(home).close()
    db.stop_cluster(home)
    monkeypatch.setattr(runner.Runner, "spawn", fail)
    with pytest.raises(NetcopyError, match="a late reason"):
        db.connect(home)


def test_last_weeks_logs_are_removed(home):
    [log] = (home.home / "postgres/log").iterdir()
    old = log.rename(log.with_name("Old.log"))
    os.utime(old, (0, 0))
    Cluster(home).start()
    assert not old.exists()


@as_root
@on_linux
def test_root_runs_the_server_as_another_user(home):
    if (owner := (home.home / "postgres").stat().st_uid) == 0:
        pytest.skip("no other user can run these programs")
    Cluster(home).start()
    status = Path(f"/proc/{server_pid(home)}/status").read_text()
    assert f"Uid:\t{owner}\t{owner}\t{owner}\t{owner}\n" in status


@as_root
@on_linux
def test_a_cluster_that_root_owns_runs_in_a_user_namespace(home):
    if subprocess.run([*runner._USER_NAMESPACE, "true"]).returncode:
        pytest.skip("user namespaces are unavailable")
    subprocess.run(["chown", "-R", "0:0", home.home], check=True)
    assert value(home, "SELECT 1") == 1


@as_root
def test_an_ordinary_user_keeps_a_home_that_root_has_used():
    user = pwd.getpwnam("nobody")
    with tempfile.TemporaryDirectory(dir="/tmp") as folder:
        os.chown(folder, user.pw_uid, user.pw_gid)
        home = settings.load(Path(folder))
        cluster = Cluster(home)
        cluster.start()
        cluster.stop()
        if cluster.data.stat().st_uid == 0:
            pytest.skip("no other user can run these programs")
        # A fork, as that user may be unable to read this Python.
        if (child := os.fork()) == 0:
            try:
                os.setgid(user.pw_gid)
                os.setuid(user.pw_uid)
                cluster.start()
                psycopg.connect(cluster.url()).close()
                os._exit(0 if cluster.stop() else 1)
            except BaseException:
                traceback.print_exc()
                os._exit(1)
        status = os.waitpid(child, 0)[1]
        cluster.stop()
        assert status == 0


def test_the_first_releases_wal_limit_is_lowered_but_not_an_owners(tmp_path):
    file = tmp_path / "postgresql.conf"
    for before, after in (("= 2GB", "80MB"), ("= 4GB", "4GB")):
        file.write_text(f"port = 5432\nmax_wal_size {before}\njit = off\n")
        initdb.update_settings(tmp_path)
        assert file.read_text().split()[-4:] == [after, "jit", "=", "off"]
