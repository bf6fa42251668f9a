"""Neo4j's own jars, resolved by Maven, and the Java command that runs them."""

import hashlib
import os
import shutil
import subprocess
import tempfile
from pathlib import Path

from filelock import FileLock

from .server import StartFailed, Unavailable

POM = Path(__file__).resolve().with_name("pom.xml")
STATE_DIR = POM.parents[2] / ".neo4j"

JVM_OPTIONS = [
    "-Xmx1g",
    # These two trade peak speed for a quicker start.
    "-XX:+UseSerialGC",
    "-XX:TieredStopAtLevel=1",
    "-Dfile.encoding=UTF-8",
    "--add-opens=java.base/java.nio=ALL-UNNAMED",
    "--add-opens=java.base/java.io=ALL-UNNAMED",
    "--add-opens=java.base/sun.nio.ch=ALL-UNNAMED",
]


def java_command() -> list[str]:
    """The command up to the main class. The first call downloads about 150 MB."""
    return [_require("java"), *JVM_OPTIONS, "-cp", _classpath()]


def _require(program: str) -> str:
    path = shutil.which(program)
    if path is None:
        raise Unavailable(
            f"Cannot run Neo4j: `{program}` is not on PATH. Install Java 17 or 21 and Maven "
            "(Debian 12: apt install openjdk-17-jre-headless maven). Tests can also use Docker "
            "with testcontainers, or a server they may wipe, named by KB_TEST_NEO4J_URI."
        )
    return path


def _classpath() -> str:
    cache = STATE_DIR / f"classpath-{hashlib.sha256(POM.read_bytes()).hexdigest()[:12]}"
    STATE_DIR.mkdir(exist_ok=True)
    with FileLock(STATE_DIR / "lock"):  # the test processes share Maven's downloads
        if not _is_usable(cache):
            _resolve_into(cache)
    return cache.read_text().strip()


def _is_usable(cache: Path) -> bool:
    # Maven's local repository may have been cleared since.
    return cache.exists() and all(map(os.path.isfile, cache.read_text().strip().split(os.pathsep)))


def _resolve_into(cache: Path) -> None:
    maven = [_require("mvn"), "--batch-mode", "--quiet", "--file", str(POM)]
    # Moved into place when complete, since an interrupted run would leave half of it.
    with tempfile.TemporaryDirectory(dir=STATE_DIR) as scratch:
        output = Path(scratch) / "classpath"
        result = subprocess.run(
            [*maven, "dependency:build-classpath", f"-Dmdep.outputFile={output}"],
            capture_output=True,
            text=True,
            check=False,
        )
        if result.returncode != 0:
            raise StartFailed(f"Maven could not resolve Neo4j:\n{result.stdout}{result.stderr}")
        output.replace(cache)
