"""A real OpenSearch cluster on loopback, from PATH or else from conda-forge."""

import contextlib
import http.client
import json
import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path

_START_SECONDS = 300
_USER = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root


def installation():
    """The folder that holds bin/opensearch and config/."""
    if program := shutil.which("opensearch"):
        return Path(program).resolve().parents[1]
    # Not under root's home folder, since the server runs as another user then.
    cache = Path(tempfile.gettempdir()) if _USER else Path.home() / ".cache"
    if not (prefix := cache / "netcopy-opensearch").exists():
        if not shutil.which("micromamba"):
            raise SystemExit("put opensearch or micromamba on PATH")
        channel = ("--override-channels", "-c", "conda-forge")
        subprocess.run(
            ["micromamba", "create", "-qy", "-p", prefix, *channel, "opensearch"], check=True
        )
    (prefix / "libexec/opensearch/plugins").mkdir(exist_ok=True)
    return prefix / "libexec/opensearch"


class Node:
    def __init__(self, folder, port, settings, heap):
        self.folder, self.port, self.url = folder, port, f"http://127.0.0.1:{port}"
        home = installation()
        config = shutil.copytree(home / "config", folder / "config")
        options = (config / "jvm.options").read_text().replace("logs/", f"{folder}/")
        (config / "jvm.options").write_text(f"{options}\n-Xms{heap}\n-Xmx{heap}\n")
        for each in (folder, config) if _USER else ():
            shutil.chown(each, _USER)
        settings |= {"network.host": "127.0.0.1", "http.port": port, "node.name": folder.name}
        settings |= {"path.data": folder / "data", "path.logs": folder / "logs"}
        settings["cluster.routing.allocation.disk.threshold_enabled"] = "false"
        self._command = [
            home / "bin/opensearch",
            "-q",
            *(f"-E{k}={v}" for k, v in settings.items()),
        ]
        self._environ = os.environ | {"OPENSEARCH_PATH_CONF": config, "OPENSEARCH_TMPDIR": folder}
        if (java := home.parents[1] / "lib/jvm").exists():
            self._environ["OPENSEARCH_JAVA_HOME"] = java
        self.start()

    def start(self):
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.process = subprocess.Popen(
            self._command, env=self._environ, user=_USER, cwd=self.folder, **quiet
        )

    def kill(self):
        self.process.kill()
        self.process.wait()

    def call(self, method, path, body=None):
        with contextlib.closing(http.client.HTTPConnection("127.0.0.1", self.port, 3600)) as line:
            line.request(
                method, path, body and json.dumps(body), {"Content-Type": "application/json"}
            )
            return json.load(line.getresponse())


class Cluster:
    """Only the first node can be its manager, so any other may be killed."""

    def __init__(self, nodes):
        self.nodes, self.call = nodes, nodes[0].call
        self.url = ",".join(node.url for node in nodes)

    def wait_until_whole(self):
        path = f"/_cluster/health?wait_for_nodes={len(self.nodes)}&wait_for_status=green&timeout=2s"
        give_up_at = time.monotonic() + _START_SECONDS
        while time.monotonic() < give_up_at and all(n.process.poll() is None for n in self.nodes):
            with contextlib.suppress(ConnectionError):
                if all(node.call("GET", path).get("timed_out") is False for node in self.nodes):
                    return
            time.sleep(0.3)
        logs = (
            log.read_text()[-2000:]
            for node in self.nodes
            for log in node.folder.glob("logs/*h.log")
        )
        raise SystemExit("OpenSearch did not start\n" + "\n".join(logs))


@contextlib.contextmanager
def running_cluster(size, heap="1g"):
    with contextlib.ExitStack() as stack:
        scratch = Path(stack.enter_context(tempfile.TemporaryDirectory()))
        scratch.chmod(0o755)
        with contextlib.ExitStack() as held:
            free = [
                held.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2 * size)
            ]
            ports = [each.getsockname()[1] for each in free]
        nodes = []
        for number in range(size):
            settings = {
                "transport.port": ports[size + number],
                "discovery.seed_hosts": f"127.0.0.1:{ports[size]}",
                "cluster.initial_cluster_manager_nodes": "node0",
                "node.roles": "data" if number else "cluster_manager,data",
            }
            nodes.append(Node(scratch / f"node{number}", ports[number], settings, heap))
            stack.callback(nodes[-1].kill)
        cluster = Cluster(nodes)
        cluster.wait_until_whole()
        yield cluster
