"""What the tests share: the command, the real corpora, a real S3 server and a real Ray cluster."""

import json
import os
import shutil
import socket
import subprocess
import tarfile
import tempfile
import time
import uuid
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import NamedTuple

import pytest
from hypothesis import HealthCheck, settings

from eduvl import storage
from eduvl.cli.app import main

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    max_examples=50,
    suppress_health_check=[HealthCheck.too_slow],
)
settings.load_profile("seeded")

S3_SERVICES = ("master", "volume", "filer", "s3")


def _need(available, reason):
    if available:
        return
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must provide this: {reason}")
    pytest.skip(reason)


@pytest.fixture(scope="session")
def need():
    """`need(available, reason)` skips the test without it, and fails it in CI."""
    return _need


@pytest.fixture(scope="session")
def data_dir():
    folder = os.environ.get("EDUVL_DATA")
    _need(folder and Path(folder).is_dir(), "EDUVL_DATA does not name the folder of real corpora")
    return Path(folder)


@pytest.fixture(scope="session")
def gum(data_dir, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gum")
    with tarfile.open(data_dir / "gum" / "gum.tar.gz") as archive:
        archive.extractall(folder, filter="data")
    return folder / "gum"


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.out.splitlines()]


@pytest.fixture
def eduvl(capsys):
    """Runs the command in this process."""

    def run(*arguments):
        capsys.readouterr()
        with pytest.raises(SystemExit) as ending:
            main([str(argument) for argument in arguments])
        return Run(ending.value.code, *capsys.readouterr())

    return run


@pytest.fixture
def earlier_fast(monkeypatch):
    """The name of a `fast` that an earlier release is taken to have bundled."""
    name = "fast@ffffffffffff"
    monkeypatch.setattr("eduvl.pipeline.settings.EARLIER_MODELS", (name,))
    return name


def _free_ports(count):
    with ExitStack() as stack:
        listeners = [
            stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)
        ]
        return [listener.getsockname()[1] for listener in listeners]


@pytest.fixture(scope="session", autouse=True)
def s3_ports():
    """Points AWS clients at loopback before any test runs, so Ray's workers inherit it."""
    names = [f"{service}.port{kind}" for service in S3_SERVICES for kind in ("", ".grpc")]
    ports = dict(zip(names, _free_ports(len(names)), strict=True))
    with pytest.MonkeyPatch.context() as patch:
        for name in [name for name in os.environ if name.startswith("AWS_")]:
            patch.delenv(name)
        patch.setenv("AWS_ENDPOINT_URL", f"http://127.0.0.1:{ports['s3.port']}")
        patch.setenv("AWS_ACCESS_KEY_ID", "eduvl-test-key")
        patch.setenv("AWS_SECRET_ACCESS_KEY", "eduvl-test-secret")
        patch.setenv("AWS_DEFAULT_REGION", "us-east-1")
        patch.setenv("AWS_EC2_METADATA_DISABLED", "true")
        patch.setenv("AWS_CONFIG_FILE", os.devnull)
        patch.setenv("AWS_SHARED_CREDENTIALS_FILE", os.devnull)
        yield ports


def _wait_until_writable(client, server, log):
    from botocore.exceptions import BotoCoreError, ClientError

    deadline = time.monotonic() + 120
    while server.poll() is None and time.monotonic() < deadline:
        try:
            if not client.list_buckets()["Buckets"]:
                client.create_bucket(Bucket="ready")
            client.put_object(Bucket="ready", Key="ready", Body=b"ready")
            return
        except (BotoCoreError, ClientError):
            time.sleep(0.2)
    pytest.fail(f"SeaweedFS did not start:\n{log.read_text()[-2000:]}")


@pytest.fixture(scope="session")
def s3_server(s3_ports, tmp_path_factory):
    """A boto3 client of SeaweedFS, which starts when a test first needs it."""
    import boto3
    from botocore.config import Config

    _need(shutil.which("weed"), "SeaweedFS (`weed`) is not on PATH")
    folder = tmp_path_factory.mktemp("seaweed")
    log = folder / "weed.log"
    options = {
        "dir": folder,
        "ip": "127.0.0.1",
        "ip.bind": "127.0.0.1",
        "master.telemetry": "false",
        "master.peers": "none",
        "master.volumeSizeLimitMB": 256,
        "volume.max": 2000,  # each bucket takes several
        "volume.preStopSeconds": 0,
        "s3.port.iceberg": 0,
        **s3_ports,
    }
    command = ["weed", "server", "-s3", *(f"-{name}={value}" for name, value in options.items())]
    with log.open("wb") as output:
        server = subprocess.Popen(command, cwd=folder, stdout=output, stderr=subprocess.STDOUT)
    try:
        client = boto3.Session().client("s3", config=Config(retries={"total_max_attempts": 1}))
        _wait_until_writable(client, server, log)
        yield client
    finally:
        server.kill()
        server.wait()


@pytest.fixture
def s3(s3_server):
    """The URI of a new, empty bucket."""
    bucket = f"test-{uuid.uuid4().hex[:12]}"
    s3_server.create_bucket(Bucket=bucket)
    return f"s3://{bucket}"


@pytest.fixture
def before_opening(monkeypatch):
    """`before_opening(name, *acts)`: one act of a rival ahead of each opening of that file."""

    def arrange(name, *acts):
        waiting, real = list(acts), storage.files.open_read

        def open_read(file):
            if waiting and str(getattr(file, "location", file)).endswith(name):
                waiting.pop(0)()
            return real(file)

        monkeypatch.setattr(storage.files, "open_read", open_read)

    return arrange


class RayCluster:
    """A head with the job server and a second node, of two logical CPUs each."""

    def __init__(self, home):
        from ray.cluster_utils import Cluster

        self._home = home
        self._scratch = tempfile.TemporaryDirectory(prefix="")  # short, for the sockets in it
        self._cluster = Cluster()
        port, agent_port = _free_ports(2)
        self.head = self._add(
            include_dashboard=True, dashboard_port=port, dashboard_agent_listen_port=agent_port
        )
        self.replace_second()
        self.address = self._cluster.address
        self.job_server = f"http://127.0.0.1:{port}"

    def _add(self, **options):
        from eduvl.cluster.session import quietly

        cache = os.environ.get("XDG_CACHE_HOME", str(Path.home() / ".cache"))
        with pytest.MonkeyPatch.context() as patch, quietly(self._home):
            patch.setenv("XDG_CACHE_HOME", cache)
            patch.chdir(Path(__file__).parents[1])
            return self._cluster.add_node(num_cpus=2, object_store_memory=400 << 20, **options)

    def kill_second(self):
        self._cluster.remove_node(self.second, allow_graceful=False)

    def replace_second(self):
        # Its own folder, as on another machine, or it would unpack uploads over the head's copy.
        self.second = self._add(temp_dir=tempfile.mkdtemp(prefix="", dir=self._scratch.name))

    @contextmanager
    def logical_gpu(self):
        """A third node, which claims to have a T4."""
        folder = tempfile.mkdtemp(prefix="", dir=self._scratch.name)
        node = self._add(temp_dir=folder, num_gpus=1, resources={"accelerator_type:T4": 1})
        try:
            yield
        finally:
            self._cluster.remove_node(node)

    def shutdown(self):
        self._cluster.shutdown()
        self._scratch.cleanup()


@pytest.fixture(scope="session")
def ray_cluster(s3_ports, tmp_path_factory):
    """One real cluster for all tests, started in the checkout when a test first needs it."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER", "0")  # drivers, too, stay on loopback
        cluster = RayCluster(tmp_path_factory.mktemp("ray-home"))
        yield cluster
        cluster.shutdown()


@pytest.fixture
def on_ray(ray_cluster, monkeypatch):
    """Commands that the test runs, in this process or another, join the shared cluster."""
    monkeypatch.setenv("RAY_ADDRESS", ray_cluster.address)
    return ray_cluster
