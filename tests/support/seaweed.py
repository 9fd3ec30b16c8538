"""A real S3-compatible server: SeaweedFS, which `scripts/setup --dev` takes from conda-forge."""

import contextlib
import os
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

KEYS = {"access_key": "netcopy", "secret_key": "hunter2"}


def find_weed():
    installed = Path(sys.prefix, "seaweedfs", "bin")
    return shutil.which("weed", path=os.pathsep.join([str(installed), os.environ["PATH"]]))


class Seaweed:
    """It makes a bucket when that is first written to."""

    def __init__(self, folder, address="127.0.0.1"):
        parts = [
            f"{part}.port{kind}"
            for part in ("s3", "master", "volume", "filer")
            for kind in ("", ".grpc")
        ]
        ports = dict(zip(parts, _free_ports(len(parts)), strict=True))
        self.url = f"http://{address}:{ports['s3.port']}"
        command = [
            *(find_weed(), "server", "-s3", "-dir=.", f"-ip={address}"),
            *(f"-{part}={port}" for part, port in ports.items()),
            *("-master.peers=none", "-master.telemetry=false", "-s3.port.iceberg=0"),
            *("-master.volumeSizeLimitMB=256", "-volume.max=200", "-volume.preStopSeconds=0"),
            *("-filer.localSocket=filer.sock", "-s3.localSocket=s3.sock"),
        ]
        keys = dict(zip(("AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"), KEYS.values(), strict=True))
        with (folder / "log").open("wb") as log:
            self.process = subprocess.Popen(
                command, cwd=folder, env=os.environ | keys, stdout=log, stderr=log
            )
        while not (folder / "s3.sock").exists():
            assert self.process.poll() is None, (folder / "log").read_text()
            time.sleep(0.05)
        self._ports = ports

    def close(self):
        self.process.kill()
        self.process.wait()
        for part, port in self._ports.items():
            Path(f"/tmp/seaweedfs-{part.split('.')[0]}-grpc-{port}.sock").unlink(missing_ok=True)


def _free_ports(count):
    with contextlib.ExitStack() as stack:
        held = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in held]
