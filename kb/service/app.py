"""The HTTP service: its routes, and listening until it is told to stop."""

import socket
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, closing, suppress
from importlib.metadata import version
from pathlib import Path

import uvicorn
from fastapi import FastAPI, Response
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from kb.errors import InputError, NoStoreError
from kb.knowledge_base import KnowledgeBase
from kb.service.access import Access, RequestGuard
from kb.service.question_routes import add_question_routes
from kb.service.replies import ERROR_RESPONSES, handle_errors, reply
from kb.service.store_routes import add_browsing_routes, add_cypher_route, add_writing_routes
from kb.service.threads import StoreThreads

_WEB = Path(__file__).parent.with_name("explorer")


def create_app(db: str | None, access: Access) -> FastAPI:
    """`db` is as for `KnowledgeBase`."""
    threads = StoreThreads(db)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        with closing(threads):
            yield

    app = FastAPI(
        title="scriptkb",
        summary="How everyday activities go: what happens, in which order, and on what evidence.",
        version=version("scriptkb"),
        responses=ERROR_RESPONSES,
        lifespan=lifespan,
        docs_url=None,  # FastAPI's own pages load their scripts from a CDN
        redoc_url=None,
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )
    app.add_middleware(RequestGuard, access=access)
    handle_errors(app)

    @app.get("/health", tags=["Service"], response_model=dict[str, str])
    async def health() -> Response:
        """Say that the service runs. The store is not asked."""
        return reply({"status": "ok"})

    add_question_routes(app, threads)
    add_browsing_routes(app, threads)
    add_cypher_route(app, threads, access.cypher)
    add_writing_routes(app, threads, access.writes)
    _add_pages(app)
    if access.token is not None:
        _document_token(app)
    return app


def _add_pages(app: FastAPI) -> None:
    @app.get("/", include_in_schema=False)
    async def explorer() -> Response:
        return FileResponse(_WEB / "index.html")

    @app.get("/docs", include_in_schema=False)
    async def docs() -> Response:
        return FileResponse(_WEB / "docs.html")

    app.mount("/web", StaticFiles(directory=_WEB))


def _document_token(app: FastAPI) -> None:
    schema = app.openapi()  # kept by the application
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    for path, methods in schema["paths"].items():
        for described in methods.values() if path.startswith("/v1/") else ():
            described["security"] = [{"token": []}]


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
