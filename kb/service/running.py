"""Listening, and serving until told to stop."""

import socket
from collections.abc import Callable
from contextlib import suppress

import uvicorn

from kb.errors import InputError, NoStoreError
from kb.knowledge_base import KnowledgeBase
from kb.service.access import Access
from kb.service.app import create_app

_SECONDS_TO_FINISH = 5


def serve(db: str | None, access: Access, port: int, announce: Callable[[str], None]) -> None:
    """`announce` is told the address once callers may connect. Port 0 is any free one."""
    _check_store(db, may_be_empty=access.writes)
    config = uvicorn.Config(
        create_app(db, access),
        log_level="warning",
        access_log=False,  # it would hold people's questions
        server_header=False,
        proxy_headers=False,
        ws="none",
        timeout_graceful_shutdown=_SECONDS_TO_FINISH,
    )
    with _listen(access.host, port) as listener, suppress(KeyboardInterrupt):
        host = f"[{access.host}]" if ":" in access.host else access.host
        announce(f"http://{host}:{listener.getsockname()[1]}")
        uvicorn.Server(config).run([listener])


def _check_store(db: str | None, may_be_empty: bool) -> None:
    """A missing file is most likely a typing mistake. An empty Neo4j is waiting to be filled."""
    with KnowledgeBase(db) as kb:
        try:
            kb.scenarios()
        except NoStoreError as error:
            if not may_be_empty and "://" not in str(error):
                raise


def _listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=2048)
    except OSError as error:
        message = f"Can't listen on {host}, port {port}: {error.strerror}. See --host and --port."
        raise InputError(message) from error
