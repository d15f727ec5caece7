"""Joining the Ray cluster that a job was submitted to, or starting a private one."""

import logging
import os
import secrets
import site
import tempfile
from collections.abc import Callable, Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager
from functools import partial
from pathlib import Path

import ray
from ray._private import ray_constants

import eduvl
from eduvl.errors import EduvlError, UsageError

log = logging.getLogger(__name__)


@contextmanager
def ray_session(num_cpus: int | None = None, worker_logs: bool = True) -> Iterator[bool]:
    """Stay connected to Ray for a block. Yields whether Ray was started for it.

    `num_cpus` is the logical CPUs of a Ray that is started here; by default, the cores.
    """
    if ray.is_initialized():
        yield False
        return
    address = os.environ.get("RAY_ADDRESS", "local") or "local"
    init = partial(ray.init, address, logging_level=logging.ERROR, log_to_driver=worker_logs)
    with ExitStack() as stack:
        # Ray's core reports every actor pool of Ray Data as an error, though nothing is wrong.
        level = os.environ.get("RAY_BACKEND_LOG_LEVEL", "fatal")
        stack.enter_context(_environment({"RAY_BACKEND_LOG_LEVEL": level}))
        if address == "local":
            log.info("Starting Ray on this machine.")
        with _without_lines(b"Set ray log level from environment variable"):
            if address == "local":
                _start(init, stack, num_cpus)
            else:
                _join(init, address)
        stack.callback(ray.shutdown)
        yield address == "local"


def _join(init: Callable[..., object], address: str) -> None:
    if "://" in address:
        raise UsageError(
            "RAY_ADDRESS names a remote endpoint: send the job there with `ray job submit`, "
            "or unset the variable to run on this machine"
        )
    try:
        init()
    except ConnectionError as error:
        raise EduvlError(f"cannot join the Ray cluster at RAY_ADDRESS={address}: {error}") from None


def _start(init: Callable[..., object], stack: ExitStack, num_cpus: int | None) -> None:
    home = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="eduvl-")))
    # Workers get the real home back, for their AWS settings and caches.
    workers = {"env_vars": {"HOME": str(Path.home())}}
    # With no dashboard nothing reads these, and on a few cores they cost a share of the work.
    unwatched = {"RAY_enable_metrics_collection": "0", "RAY_task_events_report_interval_ms": "0"}
    with quietly(home), _environment(unwatched):
        try:
            init(num_cpus=num_cpus or usable_cores(), include_dashboard=False, runtime_env=workers)
        except Exception as error:  # Ray raises this very class
            raise EduvlError(f"Ray did not start; --local needs none. {error}") from error


def quietly(home: Path) -> AbstractContextManager[None]:
    """Ray nodes started in this block talk to loopback only, and have `home` as their home."""
    # Without this file, Ray asks cloud metadata services where it is running.
    (home / "ray_bootstrap_config.yaml").write_text("{}")
    # Otherwise it listens on the machine's outer address, which it finds by way of a DNS server.
    ray_constants.ENABLE_RAY_CLUSTER = False
    # Ray would keep its token in the home folder. It reads one once, so this lasts for the process.
    if "RAY_AUTH_TOKEN_PATH" not in os.environ:
        os.environ.setdefault("RAY_AUTH_TOKEN", secrets.token_hex(32))
    search_path = [str(Path(eduvl.__file__).parents[1]), os.environ.get("PYTHONPATH")]
    return _environment(
        {
            "HOME": str(home),
            ray_constants.ENABLE_RAY_CLUSTERS_ENV_VAR: "0",
            "RAY_USAGE_STATS_ENABLED": "0",
            "RAY_worker_niceness": "0",  # the priority that the user gave the command
            "PYTHONPATH": os.pathsep.join(filter(None, search_path)),
            "PYTHONUSERBASE": site.getuserbase(),
        }
    )


def usable_cores() -> int:
    """Ray counts a container's share of the cores, but not those that `taskset` leaves."""
    from ray._private.utils import get_num_cpus

    allowed = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    return max(1, min(int(get_num_cpus()), allowed or 1))


@contextmanager
def _without_lines(unwanted: bytes) -> Iterator[None]:
    """Holds back the process's standard error, which Ray's core writes to past `sys.stderr`."""
    with tempfile.TemporaryFile("a+b") as held, os.fdopen(os.dup(2), "wb") as real:
        os.dup2(held.fileno(), 2)
        try:
            yield
        finally:
            os.dup2(real.fileno(), 2)
            held.seek(0)
            real.writelines(line for line in held if unwanted not in line)


@contextmanager
def _environment(values: Mapping[str, str]) -> Iterator[None]:
    before = {name: os.environ[name] for name in values if name in os.environ}
    os.environ.update(values)
    try:
        yield
    finally:
        for name in values:
            del os.environ[name]
        os.environ.update(before)
