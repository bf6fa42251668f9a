"""Run a local Neo4j in the foreground, with its data in .neo4j/. Ctrl-C stops it."""

import argparse
import os
import secrets
import shlex
import signal
import sys

from . import local
from .jars import STATE_DIR
from .server import StartFailed, Unavailable

HOME = STATE_DIR / "server"
PASSWORD_FILE = STATE_DIR / "password"


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tests.neo4j_server", description=__doc__)
    parser.add_argument("--port", type=int, default=7687, help="Bolt port (default: %(default)s)")
    port = parser.parse_args().port
    if not 0 < port < 65536:
        parser.error("--port must be from 1 to 65535")

    # Treated as Ctrl-C, so that the server never outlives this process.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        _serve(port)
    except KeyboardInterrupt:
        print("Stopped.", file=sys.stderr)
    except (Unavailable, StartFailed) as error:
        sys.exit(str(error))


def _serve(port: int) -> None:
    print("Starting Neo4j; the first run downloads about 150 MB.", file=sys.stderr)
    with local.run(HOME, port, _kept_password()) as (server, process):
        print(f"export KB_DB={server.uri}")
        print(f"export NEO4J_USERNAME={server.username}")
        print(f"export NEO4J_PASSWORD={shlex.quote(server.password)}", flush=True)
        print("Ready. Paste those lines into another shell. Ctrl-C stops it.", file=sys.stderr)
        status = process.wait()
    sys.exit(f"Neo4j exited with status {status}; see {local.console_log(HOME)}")


def _kept_password() -> str:
    if not PASSWORD_FILE.exists():
        if (HOME / "data").exists():
            raise StartFailed(f"{PASSWORD_FILE} is gone. Restore it, or delete the data in {HOME}.")
        STATE_DIR.mkdir(exist_ok=True)
        descriptor = os.open(PASSWORD_FILE, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600)
        with open(descriptor, "w") as file:
            print(secrets.token_hex(16), file=file)
    return PASSWORD_FILE.read_text().strip()


if __name__ == "__main__":
    main()
