import ssl
import subprocess
import sys
from pathlib import Path

import pytest
import trustme

from netcopy.politeness import backoff
from tests.cli.conftest import cli  # noqa: F401


@pytest.fixture
def short_pauses(monkeypatch):
    """A failing host gets its quick tries within a moment rather than within seconds."""
    monkeypatch.setattr(backoff, "_QUICK_PAUSES", (0.01,) * len(backoff._QUICK_PAUSES))


@pytest.fixture
def certify(home, tmp_path):
    """Makes a server's TLS context, signed by an authority that the home trusts."""
    authority = trustme.CA()
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    home.configure(crawler__ca_file=tmp_path / "ca.pem")

    def make(*names):
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert(*names).configure_cert(context)
        return context

    return make


@pytest.fixture
def launch(home):
    """Starts a `--once` crawler as a process, with `home.names` for its DNS."""
    processes = []

    def start():
        names = [f"{name}={found[0]}" for name, found in home.names.items()]
        command = [sys.executable, Path(__file__).with_name("launcher.py"), *names]
        environ = home.environ | {"PYTHONPATH": str(Path(__file__).parents[2])}
        processes.append(subprocess.Popen(command, env=environ))
        return processes[-1]

    yield start
    for process in processes:
        process.kill()
        process.wait()
