"""Neo4j as a child process that listens on loopback only."""

import os
import socket
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from pathlib import Path

from .jars import java_command
from .server import PRIVATE_SETTINGS, USERNAME, Server, StartFailed

HOST = "127.0.0.1"
START_SECONDS = 180
STOP_SECONDS = 60

SETTINGS = PRIVATE_SETTINGS | {
    "server.default_listen_address": HOST,
    "server.http.enabled": "false",
    "server.https.enabled": "false",
    "server.bolt.enabled": "true",
    "dbms.security.auth_enabled": "true",
    "server.memory.pagecache.size": "256m",
    # Otherwise each database starts by reserving 256 MB of disk.
    "db.tx_log.preallocate": "false",
    # Otherwise stopping idles for ten seconds.
    "internal.dbms.bolt.netty_server_shutdown_quiet_period": "0",
}


@contextmanager
def run_temporary(password: str, settings: dict[str, str] | None = None) -> Iterator[Server]:
    """An empty server on a free port, whose data is deleted afterwards."""
    with tempfile.TemporaryDirectory(prefix="kb-neo4j-") as home, ExitStack() as running:
        port = _free_port()

        def start() -> Server:
            return running.enter_context(run(Path(home), port, password, settings))[0]

        @contextmanager
        def stopped() -> Iterator[None]:
            running.close()
            try:
                yield
            finally:
                start()

        yield replace(start(), stopped=stopped)


@contextmanager
def run(
    home: Path, port: int, password: str, settings: dict[str, str] | None = None
) -> Iterator[tuple[Server, subprocess.Popen[bytes]]]:
    """A server with its data in `home`. The password takes effect on a home's first start."""
    java = java_command()
    _write_config(home, port, SETTINGS | (settings or {}))
    if not (home / "data" / "dbms" / "auth.ini").exists():
        _set_initial_password(java, home, password)
    main = ["org.neo4j.server.CommunityEntryPoint", "--console-mode"]
    folders = [f"--home-dir={home}", f"--config-dir={home / 'conf'}"]
    with console_log(home).open("wb") as log:
        process = subprocess.Popen(
            [*java, *main, *folders], stdin=subprocess.DEVNULL, stdout=log, stderr=log
        )
    try:
        _wait_until_started(process, console_log(home))
        yield Server(f"bolt://{HOST}:{port}", USERNAME, password), process
    finally:
        _stop(process)


def console_log(home: Path) -> Path:
    return home / "console.log"


def _free_port() -> int:
    with socket.create_server((HOST, 0)) as probe:
        return int(probe.getsockname()[1])


def _write_config(home: Path, port: int, settings: dict[str, str]) -> None:
    settings = settings | {
        "server.bolt.listen_address": f"{HOST}:{port}",
        "server.bolt.advertised_address": f"{HOST}:{port}",
    }
    (home / "conf").mkdir(parents=True, exist_ok=True)
    lines = [f"{name}={value}\n" for name, value in settings.items()]
    (home / "conf" / "neo4j.conf").write_text("".join(lines))


def _set_initial_password(java: list[str], home: Path, password: str) -> None:
    # An argument file keeps the password out of the process list.
    with tempfile.NamedTemporaryFile("w", dir=home) as arguments:
        print(password, file=arguments, flush=True)
        admin = ["org.neo4j.cli.AdminTool", "dbms", "set-initial-password", f"@{arguments.name}"]
        result = subprocess.run(
            [*java, *admin],
            env=os.environ | {"NEO4J_HOME": str(home), "NEO4J_CONF": str(home / "conf")},
            capture_output=True,
            text=True,
            timeout=START_SECONDS,
            check=False,
        )
    if result.returncode != 0:
        raise StartFailed(f"Could not set Neo4j's password:\n{result.stdout}{result.stderr}")


def _wait_until_started(process: subprocess.Popen[bytes], log: Path) -> None:
    # Watch the log, since whatever answers on the port could be another server.
    deadline = time.monotonic() + START_SECONDS
    while b" Started." not in log.read_bytes():
        if process.poll() is not None:
            raise StartFailed(f"Neo4j exited with status {process.returncode}:\n{_tail(log)}")
        if time.monotonic() > deadline:
            raise StartFailed(f"Neo4j did not start in {START_SECONDS} s:\n{_tail(log)}")
        time.sleep(0.1)


def _tail(log: Path) -> str:
    # Without stack frames, which would crowd out the cause.
    lines = log.read_text(errors="replace").splitlines()
    return "\n".join([line for line in lines if not line.startswith("\t")][-20:])


def _stop(process: subprocess.Popen[bytes]) -> None:
    process.terminate()
    try:
        process.wait(STOP_SECONDS)
    except subprocess.TimeoutExpired:
        process.kill()
        process.wait()
