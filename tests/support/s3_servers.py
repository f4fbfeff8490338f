"""S3 servers on loopback. Each gives the variables with which boto3 reaches it and nothing else."""

import json
import os
import subprocess
from contextlib import contextmanager

from moto.server import ThreadedMotoServer

from sandbox.client import wait_for
from stack.ports import LOOPBACK, free_port, is_listening
from stack.programs import Bundle, program

# Its options, which keep it on loopback and silent, were read in this version.
SEAWEEDFS = Bundle(title="SeaweedFS", folder_name="seaweedfs-4.18", packages=("seaweedfs 4.18.*",))
KEY, SECRET = "till", "till-secret"


def variables(port):
    return {
        "AWS_ENDPOINT_URL": f"http://{LOOPBACK}:{port}",
        "AWS_ACCESS_KEY_ID": KEY,
        "AWS_SECRET_ACCESS_KEY": SECRET,
        "AWS_DEFAULT_REGION": "us-east-1",
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_CONFIG_FILE": os.devnull,
    }


def point_at(monkeypatch, server):
    for name in [name for name in os.environ if name.startswith("AWS_") or "proxy" in name.lower()]:
        monkeypatch.delenv(name)
    for name, value in server.items():
        monkeypatch.setenv(name, value)


@contextmanager
def moto(folder):
    server = ThreadedMotoServer(LOOPBACK, port=0, verbose=False)
    server.start()
    try:
        yield variables(server.get_host_and_port()[1])
    finally:
        server.stop()


@contextmanager
def seaweedfs(folder):
    weed = program("weed", SEAWEEDFS)
    login = {"accessKey": KEY, "secretKey": SECRET}
    identity = {
        "name": "till",
        "credentials": [login],
        "actions": ["Admin", "Read", "Write", "List"],
    }
    (folder / "s3.json").write_text(json.dumps({"identities": [identity]}))
    parts = ("master", "volume", "filer", "s3")
    ports = {f"{part}.port{kind}": free_port() for part in parts for kind in ("", ".grpc")}
    options = {
        **ports,
        "ip": LOOPBACK,
        "ip.bind": LOOPBACK,
        "dir": folder,
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 1024,
        "volume.max": 100,
        "filer.localSocket": "filer.sock",
        "s3": "true",
        "s3.config": "s3.json",
        "s3.localSocket": "s3.sock",
        "s3.port.iceberg": 0,
    }
    command = [weed, "-logtostderr", "server", *(f"-{k}={v}" for k, v in options.items())]
    with (
        (folder / "log").open("w") as log,
        subprocess.Popen(command, cwd=folder, env={}, stdout=log, stderr=log) as server,
    ):
        try:
            wait_for(lambda: is_listening(ports["s3.port"]) or server.poll() is not None, "weed")
            assert server.poll() is None, (folder / "log").read_text()
            yield variables(ports["s3.port"])
        finally:
            server.kill()
