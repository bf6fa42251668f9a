"""Neo4j in a Docker container, through testcontainers."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from importlib.util import find_spec

from .server import PRIVATE_SETTINGS, USERNAME, Server

IMAGE = "neo4j:5.26-community"


def is_available() -> bool:
    """Whether testcontainers is installed and a Docker engine answers."""
    if find_spec("testcontainers") is None:
        return False
    import docker

    try:
        with closing(docker.from_env(timeout=5)) as client:
            return bool(client.ping())
    except (docker.errors.DockerException, OSError):
        return False


@contextmanager
def run(password: str, settings: dict[str, str] | None = None) -> Iterator[Server]:
    from testcontainers.community.neo4j import Neo4jContainer

    container = Neo4jContainer(IMAGE, username=USERNAME, password=password)
    for setting, value in (PRIVATE_SETTINGS | (settings or {})).items():
        container.with_env(_variable_for(setting), value)
    with container:
        yield Server(container.get_connection_url(), USERNAME, password)


def _variable_for(setting: str) -> str:
    """The image reads `client.allow_telemetry` from NEO4J_client_allow__telemetry."""
    return "NEO4J_" + setting.replace("_", "__").replace(".", "_")
